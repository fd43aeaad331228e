"""The channel's one webhook, through which personas post under their own names."""

import time

import discord

from disputa.discord.log import Warn, reason

_NAME = "Disputa"
_SECONDS_BETWEEN_TRIES = 600


class Webhooks:
    def __init__(self, channel: discord.TextChannel, bot_id: int, warn: Warn) -> None:
        self._channel, self._bot_id, self._warn = channel, bot_id, warn
        self._webhook: discord.Webhook | None = None
        self._next_try = 0.0
        self._warned = False

    async def get(self) -> discord.Webhook | None:
        """None where the bot may not have one. Refusals count towards a ban, so tries are rare."""
        if self._webhook is None and time.monotonic() >= self._next_try:
            try:
                self._webhook = await self._find() or await self._channel.create_webhook(name=_NAME)
            except discord.HTTPException as error:
                if error.status not in (400, 403):
                    raise
                self._next_try = time.monotonic() + _SECONDS_BETWEEN_TRIES
                if not self._warned:
                    self._warn(
                        f"Personas post under the bot's name ({reason(error)}). For their own, the "
                        f"bot needs Manage Webhooks and a free slot in #{self._channel.name}."
                    )
                self._warned = True
        return self._webhook

    async def with_id(self, webhook_id: int | None) -> discord.Webhook | None:
        webhook = await self.get() if webhook_id else None
        return webhook if webhook and webhook.id == webhook_id else None

    def lost(self) -> None:
        self._warn("The webhook was deleted. Another takes its place.")
        self._webhook = None

    async def _find(self) -> discord.Webhook | None:
        for webhook in await self._channel.webhooks():
            if webhook.token and webhook.user and webhook.user.id == self._bot_id:
                return webhook
        return None
