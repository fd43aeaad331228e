"""Posting each turn exactly once, whatever fails and wherever the process dies.

A webhook takes no nonce. So each message is entered in the ledger before it is sent, and an entry
that was never closed is settled by looking for the message in the history.
"""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable

import discord
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_exponential

from disputa.discord.access import BAD_TOKEN
from disputa.discord.ledger import Ledger, Page, Sending, Sent
from disputa.discord.log import DISCORD_ERRORS, log, reason
from disputa.discord.place import Place
from disputa.discord.webhooks import UNKNOWN_WEBHOOK
from disputa.discord.wording import THINKING, Voice
from disputa.errors import DisputaError

_FIRST_WAIT, _LONGEST_WAIT = 0.5, 300
_INVALID_FORM = 50035
# AutoMod's verdicts, and the filter on harmful links.
_BLOCKED = (200000, 200001, 240000)


class Poster:
    def __init__(self, place: Place, ledger: Ledger, page: Page) -> None:
        self._place, self._ledger, self.page = place, ledger, page
        self._busy = asyncio.Lock()

    async def think(self, voice: Voice) -> None:
        async def work() -> None:
            if self.page.placeholder is None:
                await self._send(voice, None)

        await self.tidy()
        await self._patiently(work)

    async def post(self, n: int, voice: Voice | None, parts: list[str]) -> None:
        """Those parts that are not there yet. The first takes the place of a placeholder."""
        digest = hashlib.sha256(repr((voice and voice.name, parts)).encode()).hexdigest()[:16]

        async def work() -> None:
            posted = self.page.open_turn(n, digest)
            self.save()
            while posted.parts < len(parts):
                await self._post_part(voice, parts[posted.parts])

        await self._patiently(work)
        await self.tidy()

    async def tidy(self) -> None:
        """Settle what was left unfinished, and leave no placeholder."""

        async def work() -> None:
            if placeholder := self.page.placeholder:
                text = await self._place.text_of(placeholder)
                if text and not text.endswith(THINKING):
                    self._close_entry(placeholder, is_placeholder=False)
                else:
                    await self._remove_placeholder()

        await self._patiently(work)

    async def _post_part(self, voice: Voice | None, text: str) -> None:
        placeholder = self.page.placeholder
        try:
            if placeholder and voice and await self._place.edit(placeholder, voice, text):
                self._close_entry(placeholder, is_placeholder=False)
                return
            if placeholder:
                log.warning("The placeholder is gone, so the answer is posted afresh.")
                await self._remove_placeholder()
            await self._send(voice, text)
        except discord.HTTPException as error:
            if not _is_refusal(error):
                raise
            log.warning(f"Discord refused a post, which is left out: {reason(error)}")
            await self._remove_placeholder()
            self._close_entry(None, is_placeholder=False)

    async def _send(self, voice: Voice | None, text: str | None) -> None:
        """With no text, the voice's placeholder."""
        try:
            await self._send_through(await self._place.webhook_for(voice), voice, text)
        except discord.HTTPException as error:
            if error.code != _INVALID_FORM or voice is None:
                raise
            log.warning(f"Discord refused the name or avatar of {voice.name}: {reason(error)}")
            await self._send_through(None, voice, text)

    async def _send_through(
        self, webhook: discord.Webhook | None, voice: Voice | None, text: str | None
    ) -> None:
        sending = self.page.sending = Sending(
            after=await self._place.newest(),
            webhook=webhook.id if webhook else None,
            placeholder=text is None,
        )
        self.save()
        if voice is None:
            sent = await self._place.send_as_bot(text or "")
        elif webhook:
            sent = await self._place.send_as(voice, webhook, text or voice.thinking)
        else:
            sent = await self._place.send_as_bot(voice.signed(text) if text else voice.thinking)
        await self._settle(sending, sent)

    async def _settle(self, sending: Sending, sent: Sent | None = None) -> None:
        """discord.py sends again after a server error, so even a success may have left twins."""
        arrivals = await self._place.arrivals(sending)
        if arrivals:
            sent = sent or Sent(id=arrivals[0].id, webhook=sending.webhook)
            for message in arrivals:
                if message.id != sent.id and message.content == arrivals[0].content:
                    await self._place.delete(Sent(id=message.id, webhook=sending.webhook))
        if sent:
            self._close_entry(sent, is_placeholder=sending.placeholder)
        else:
            self.page.sending = None
            self.save()

    def _close_entry(self, sent: Sent | None, *, is_placeholder: bool) -> None:
        page = self.page
        page.sending, page.placeholder = None, sent if is_placeholder else None
        if not is_placeholder and page.turns:
            page.turns[page.latest].parts += 1
        self.save()

    async def _remove_placeholder(self) -> None:
        if self.page.placeholder:
            await self._place.delete(self.page.placeholder)
            self.page.placeholder = None
            self.save()

    def save(self) -> None:
        self._ledger.save(self.page)

    async def _patiently(self, work: Callable[[], Awaitable[None]]) -> None:
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(DISCORD_ERRORS),
            wait=wait_exponential(_FIRST_WAIT, max=_LONGEST_WAIT),
            before_sleep=_warn_of_retry,
        )
        async with self._busy:
            await retrying(self._attempt, work)

    async def _attempt(self, work: Callable[[], Awaitable[None]]) -> None:
        try:
            if self.page.sending:
                await self._settle(self.page.sending)
            await work()
        except discord.HTTPException as error:
            if not _is_refusal(error):
                self._give_up_if_hopeless(error)
                raise
            self.page.sending = None
            log.warning(f"Discord refused a request: {reason(error)}")

    def _give_up_if_hopeless(self, error: discord.HTTPException) -> None:
        if error.status == 401:
            raise DisputaError(BAD_TOKEN) from None
        # The chat waits for a debate, so a debate must not wait for a permission.
        if self.page.is_thread and error.status in (403, 404) and error.code != UNKNOWN_WEBHOOK:
            raise DisputaError(f"The thread is closed to the bot: {reason(error)}") from None
        if error.status == 404 and error.code != UNKNOWN_WEBHOOK:
            raise DisputaError("The channel is gone. Set DISCORD_CHANNEL_ID to another.") from None


def _warn_of_retry(state: RetryCallState) -> None:
    if state.outcome and (error := state.outcome.exception()):
        advice = " Check the bot's permissions." * isinstance(error, discord.Forbidden)
        log.warning(
            f"Posting failed: {reason(error)}.{advice} Again in {state.upcoming_sleep:g} s."
        )


def _is_refusal(error: discord.HTTPException) -> bool:
    """Whether the same request would only be refused again."""
    return error.status == 400 or error.code in _BLOCKED
