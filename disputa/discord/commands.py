"""The slash commands, and who may use them how often."""

import time
from collections import deque

import discord
from discord import app_commands

from disputa.discord.place import NO_MENTIONS
from disputa.discord.splitting import split
from disputa.discord.venue import Venue
from disputa.errors import DisputaError

_MOST_COMMANDS, _WITHIN_SECONDS = 6, 60
_Words = app_commands.Range[str, 1, 500]


class FloodLimit:
    """Remembers only the last minute, so it stays small however many people come by."""

    def __init__(self) -> None:
        self._uses: deque[tuple[float, int]] = deque()

    def allows(self, user: int) -> bool:
        now = time.monotonic()
        while self._uses and self._uses[0][0] < now - _WITHIN_SECONDS:
            self._uses.popleft()
        if sum(who == user for _, who in self._uses) >= _MOST_COMMANDS:
            return False
        self._uses.append((now, user))
        return True


class Commands(app_commands.CommandTree[discord.Client]):
    def __init__(self, client: discord.Client, venue: Venue, *, anyone_steers: bool) -> None:
        super().__init__(client)
        self._venue, self._flood = venue, FloodLimit()
        for command in _commands(venue):
            if command.name != "awake" and not anyone_steers:
                command.default_permissions = discord.Permissions(manage_channels=True)
            self.add_command(command, guild=venue.channel.guild)

    async def interaction_check(self, interaction: discord.Interaction) -> bool:
        command, channel = interaction.command, self._venue.channel
        needed = command.default_permissions if command else None
        if interaction.channel_id != channel.id:
            refusal = f"Use this in {channel.mention}."
        elif needed and not interaction.permissions.is_superset(needed):
            refusal = "Only those who may manage this channel can steer the chat."
        elif not self._flood.allows(interaction.user.id):
            refusal = "That is too many commands. Try again in a minute."
        else:
            return True
        await _answer(interaction, refusal, private=True)
        return False


def _commands(venue: Venue) -> list[app_commands.Command[app_commands.Group, ..., None]]:
    @app_commands.command(description="Change the topic.")
    @app_commands.describe(topic="Leave it out to have one drawn.")
    async def topic(interaction: discord.Interaction, topic: _Words | None = None) -> None:
        venue.controls.change_topic(topic or "")
        await _answer(interaction, "The topic changes before the next turn.", private=True)

    @app_commands.command(description="Pause the chat.")
    async def pause(interaction: discord.Interaction) -> None:
        venue.set_paused(True)
        await _answer(interaction, "The chat is paused. /resume goes on.")

    @app_commands.command(description="Let the chat go on.")
    async def resume(interaction: discord.Interaction) -> None:
        venue.set_paused(False)
        await _answer(interaction, "The chat goes on" + " after the debate" * venue.debating + ".")

    @app_commands.command(description="Who is awake, and what is the topic?")
    async def awake(interaction: discord.Interaction) -> None:
        controls = venue.controls
        names = ", ".join(controls.awake)
        state = f"Awake: {names}. The topic: {controls.topic}" if names else "The chat is starting."
        await _answer(interaction, "The chat is paused. " * controls.paused + state, private=True)

    @app_commands.command(description="Hold a formal debate in a thread.")
    @app_commands.describe(motion="Such as: Cities should ban cars")
    async def debate(interaction: discord.Interaction, motion: _Words) -> None:
        try:
            venue.begin_debate(motion)
        except DisputaError as error:
            await _answer(interaction, str(error), private=True)
        else:
            await _answer(interaction, "The debate begins in a thread. The chat waits for its end.")

    return [topic, pause, resume, awake, debate]


async def _answer(interaction: discord.Interaction, text: str, *, private: bool = False) -> None:
    first, *rest = split(text)
    await interaction.response.send_message(first, ephemeral=private, allowed_mentions=NO_MENTIONS)
    for part in rest:
        await interaction.followup.send(part, ephemeral=private, allowed_mentions=NO_MENTIONS)
