"""From a run, which has a thread of its own, to its posts, which the event loop makes."""

import asyncio
import concurrent.futures
from contextlib import suppress

from disputa.chatting.state import NOTICE
from disputa.discord.poster import Poster
from disputa.discord.wording import Voice, turn_parts
from disputa.errors import DisputaError, Stopped
from disputa.records.events import Emit, Event, TurnAbandoned, TurnEnded, TurnStarted
from disputa.records.run import RunRecord
from disputa.records.turns import Turn
from disputa.runs.driver import Driver

# A chat that went on elsewhere for hours should not flood the channel on its return.
_MOST_CAUGHT_UP = 20
_GRACE_SECONDS = 3


class Relay:
    def __init__(self, driver: Driver, poster: Poster, report: Emit) -> None:
        self.driver, self._poster, self._report = driver, poster, report
        self._avatars = {persona.name: persona.avatar for persona in driver.settings.chat.personas}
        self._loop = asyncio.get_running_loop()
        self._caught_up = False
        self.model: str | None = None
        """The latest speaker's, which is in memory."""
        self.between_turns = asyncio.Event()
        self.between_turns.set()

    async def run(self) -> None:
        """To the run's end. Cancelling stops the run, and waits until it has stopped."""
        await self._begin()
        driving = asyncio.ensure_future(asyncio.to_thread(self.driver.drive, self._listen))
        try:
            await asyncio.shield(driving)
            await self._catch_up()
        finally:
            self.driver.stop.set()
            await asyncio.gather(driving, return_exceptions=True)
            # If Discord is out of reach now, the next start tidies up.
            with suppress(TimeoutError, DisputaError):
                await asyncio.wait_for(self._poster.tidy(), _GRACE_SECONDS)

    async def stored(self, last: int = 0) -> RunRecord:
        return await asyncio.to_thread(self.driver.load, last)

    async def _begin(self) -> None:
        await self._poster.tidy()
        run, page = await self.stored(last=1), self._poster.page
        if (page.run, page.created) != (run.id, run.created):
            # With no record of what was posted, nothing old is posted again.
            page.run, page.created, page.turns = run.id, run.created, {}
            page.skipped = run.turns[-1].n if run.turns else 0
            self._poster.save()
        await self._catch_up()

    async def _catch_up(self, before: int | None = None) -> None:
        page = self._poster.page
        for turn in (await self.stored(_MOST_CAUGHT_UP)).turns:
            if turn.n >= page.latest and turn.n > page.skipped and turn.n < (before or turn.n + 1):
                await self._post(turn)

    def _listen(self, event: Event) -> None:
        """Blocks the run until the post is made, so that talk never runs ahead of the channel."""
        self._report(event)
        if not isinstance(event, TurnStarted | TurnEnded | TurnAbandoned):
            return
        drawing = asyncio.run_coroutine_threadsafe(self._draw(event), self._loop)
        while not concurrent.futures.wait([drawing], _GRACE_SECONDS).done:
            if self.driver.stop.is_set():
                drawing.cancel()
                raise Stopped("Stopped.")
        drawing.result()

    async def _draw(self, event: TurnStarted | TurnEnded | TurnAbandoned) -> None:
        if isinstance(event, TurnAbandoned):
            await self._poster.tidy()
            self.between_turns.set()
            return
        turn = event.turn
        if not self._caught_up:
            # A step that finished just before a kill reaches the store only once the run resumes.
            await self._catch_up(before=turn.n)
            self._caught_up = True
        if isinstance(event, TurnEnded):
            await self._post(turn)
            self.between_turns.set()
        elif turn.model:
            self.model = turn.model
            self.between_turns.clear()
            if turn.n > self._poster.page.latest:
                await self._poster.think(self._voice(turn))

    async def _post(self, turn: Turn) -> None:
        voice = None if turn.stage == NOTICE else self._voice(turn)
        await self._poster.post(turn.n, voice, turn_parts(turn))

    def _voice(self, turn: Turn) -> Voice:
        return Voice(turn.speaker, self._avatars.get(turn.speaker))
