"""One channel: its chat, and the formal debates that interrupt it."""

import asyncio
from contextlib import suppress

import discord

from disputa.discord.access import NEEDED_FOR_DEBATES, require_permissions
from disputa.discord.ledger import Ledger, Page
from disputa.discord.log import log, reason
from disputa.discord.place import Place
from disputa.discord.poster import Poster
from disputa.discord.relay import Relay
from disputa.discord.splitting import split
from disputa.discord.webhooks import Webhooks
from disputa.discord.wording import brief_text
from disputa.errors import DisputaError, UsageError
from disputa.options.loading import override
from disputa.options.resolving import debate_input
from disputa.options.settings import Settings
from disputa.records.events import Emit, Event, Notice
from disputa.runs.driver import Driver
from disputa.runs.starting import start_debate

_LONGEST_THREAD_NAME = 100
_SPOKEN = (discord.MessageType.default, discord.MessageType.reply)


class Venue:
    def __init__(
        self,
        client: discord.Client,
        channel: discord.TextChannel,
        driver: Driver,
        ledger: Ledger,
        report: Emit,
    ) -> None:
        self._client, self.channel, self._ledger = client, channel, ledger
        self._report = report
        self._webhooks = Webhooks(channel)
        self._chat = Relay(driver, self._poster(ledger.page(channel.id)), report)
        self.controls = driver.controls
        self.paused = False
        self.debating = False
        self._debate: asyncio.Task[None] | None = None

    async def run(self) -> None:
        for page in self._ledger.threads():
            await self._sign_off(self._poster(page), _unfinished(page))
        try:
            await self._chat.run()
        finally:
            if self._debate:
                self._debate.cancel()
                await asyncio.gather(self._debate, return_exceptions=True)

    def hear(self, message: discord.Message) -> None:
        from_a_person = not (message.author.bot or message.webhook_id) and message.type in _SPOKEN
        text = message.clean_content.strip()
        if message.channel.id != self.channel.id or not from_a_person or not text:
            return
        answered = message.reference and message.reference.resolved
        if isinstance(answered, discord.Message) and answered.webhook_id:
            text = f"{answered.author.name}, {text}"
        name = message.author.display_name
        if not self.controls.say(name, text, str(message.author.id)):
            self._report(Notice(text=f"Too many messages wait: one by {name} is left out."))

    def set_paused(self, paused: bool) -> None:
        self.paused = paused
        self.controls.paused = paused or self.debating

    def begin_debate(self, motion: str) -> None:
        if self.debating:
            raise UsageError("A debate is under way. Ask again when it is over.")
        channel = self._client.get_channel(self.channel.id)
        if isinstance(channel, discord.TextChannel):
            require_permissions(channel, NEEDED_FOR_DEBATES)
        motion = debate_input(self._debate_settings(motion)).motion
        self._set_debating(True)
        self._debate = asyncio.create_task(self._hold_debate(motion))

    def _set_debating(self, debating: bool) -> None:
        self.debating = debating
        self.set_paused(self.paused)

    def _debate_settings(self, motion: str) -> Settings:
        settings = self._chat.driver.settings
        model = settings.debate.model or self._chat.model or settings.chat.model
        # Nobody in a thread can take a seat, so the debate must not wait for one.
        changes = {"motion": motion, "model": model, "you": (), "questions": False}
        return override(settings, {f"debate.{key}": value for key, value in changes.items()})

    async def _hold_debate(self, motion: str) -> None:
        try:
            thread = await self.channel.create_thread(
                name=motion[:_LONGEST_THREAD_NAME], type=discord.ChannelType.public_thread
            )
            await self._chat.between_turns.wait()
            await self._debate_in(self._poster(self._ledger.page(thread.id)), motion)
        except Exception as error:
            # Nobody awaits this task, and no fault of a debate should end the chat.
            log.warning(f"The debate failed: {reason(error)}")
        finally:
            self._set_debating(False)

    async def _debate_in(self, poster: Poster, motion: str) -> None:
        def report_notices(event: Event) -> None:
            if isinstance(event, Notice):
                self._report(event)

        try:
            driver = await asyncio.to_thread(start_debate, self._debate_settings(motion))
            relay = Relay(driver, poster, report_notices)
            await relay.run()
            run = await relay.stored(last=-1)
        except Exception:
            await self._sign_off(poster, _unfinished(poster.page))
            raise
        await self._sign_off(poster, brief_text(run) or "The debate is over.")

    async def _sign_off(self, poster: Poster, text: str) -> None:
        with suppress(DisputaError):
            await poster.tidy()
            await poster.post(poster.page.latest + 1, None, split(text))
        self._ledger.forget(poster.page)

    def _poster(self, page: Page) -> Poster:
        return Poster(Place(self._client, page, self._webhooks), self._ledger, page)


def _unfinished(page: Page) -> str:
    if not page.turns:
        return "This debate could not begin."
    return f"This debate broke off before its end. It is run `{page.run}`."
