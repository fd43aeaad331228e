"""The token, the channel and the permissions, and what to say when one of them is wrong."""

import os
from dataclasses import dataclass, field

import discord

from disputa.errors import DisputaError, UsageError

STEERING = "DISPUTA_DISCORD_STEERING"
BAD_TOKEN = (
    "Discord refused DISCORD_TOKEN. In the Developer Portal, open your application, choose Bot, "
    "then Reset Token, and put the new token in the environment or .env."
)
NO_INTENT = (
    "The personas cannot read what people write, because the bot lacks the Message Content "
    "intent. Switch it on in the Developer Portal, under Bot, and start again."
)
_CHANNEL_HELP = "With Developer Mode on in Discord, right-click the channel and Copy Channel ID."
_NEEDED = {
    "view_channel": "View Channel",
    "send_messages": "Send Messages",
    "read_message_history": "Read Message History",
}
NEEDED_FOR_DEBATES = {
    "create_public_threads": "Create Public Threads",
    "send_messages_in_threads": "Send Messages in Threads",
}


@dataclass(frozen=True)
class Access:
    token: str = field(repr=False)
    channel_id: int
    anyone_steers: bool = False

    @property
    def run_id(self) -> str:
        """The same channel always goes on with the same chat."""
        return f"discord-{self.channel_id}"


def read_access() -> Access:
    token = os.environ.get("DISCORD_TOKEN", "").strip().removeprefix("Bot ")
    channel = os.environ.get("DISCORD_CHANNEL_ID", "").strip()
    steering = os.environ.get(STEERING) or "managers"
    if not token:
        raise UsageError(
            "Set DISCORD_TOKEN, in the environment or .env, to the token on your application's "
            "Bot page in the Discord Developer Portal."
        )
    if not (token.isascii() and token.isprintable()):
        raise UsageError("DISCORD_TOKEN holds characters that no token has. Copy it again.")
    # The value is not shown, in case the two variables were swapped.
    if not (channel.isdecimal() and len(channel) <= 19 and 0 < int(channel) < 2**63):
        raise UsageError(f"Set DISCORD_CHANNEL_ID to the channel's number. {_CHANNEL_HELP}")
    if steering not in ("managers", "anyone"):
        raise UsageError(f"Set {STEERING} to managers or anyone.")
    return Access(token, int(channel), steering == "anyone")


def find_channel(client: discord.Client, channel_id: int) -> discord.TextChannel:
    channel = client.get_channel(channel_id)
    if channel is None:
        raise DisputaError(
            f"The bot knows no channel {channel_id}. Invite it to that server with "
            f"{invitation(client)} or check DISCORD_CHANNEL_ID. {_CHANNEL_HELP}"
        )
    if not isinstance(channel, discord.TextChannel):
        raise DisputaError(
            f"Channel {channel_id} is not a server's text channel. Set DISCORD_CHANNEL_ID to one."
        )
    require_permissions(channel, _NEEDED)
    return channel


def invitation(client: discord.Client) -> str:
    wanted = [*_NEEDED, *NEEDED_FOR_DEBATES, "manage_webhooks", "manage_messages"]
    permissions = discord.Permissions(**dict.fromkeys(wanted, True))
    return discord.utils.oauth_url(client.application_id or 0, permissions=permissions)


def require_permissions(channel: discord.TextChannel, needed: dict[str, str]) -> None:
    held = channel.permissions_for(channel.guild.me)
    if missing := [label for name, label in needed.items() if not getattr(held, name)]:
        raise DisputaError(
            f"The bot lacks {', '.join(missing)} in #{channel.name}. Allow that under "
            "Edit Channel, Permissions."
        )
