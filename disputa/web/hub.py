"""The runs that this server drives, their queue, and the pages that watch them."""

import asyncio
import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from disputa.errors import DisputaError
from disputa.records.events import (
    Event,
    Notice,
    Progress,
    QuoteFound,
    Token,
    TurnAbandoned,
    TurnEnded,
    TurnRestarted,
    TurnStarted,
)
from disputa.records.run import RunRecord
from disputa.records.turns import Turn
from disputa.reports.labels import turn_heading
from disputa.runs.driver import Driver
from disputa.text.printable import printable
from disputa.web.advice import for_the_page

Message = dict[str, Any]
LOOK: Message = {"type": "look"}
"""Tells a stream to look in the store."""

_LONGEST_QUEUE = 50
_NOTICES_KEPT = 5


@dataclass
class Live:
    """What a page that opens now needs, beyond the store."""

    driver: Driver
    status: str = "queued"
    job: Future[None] | None = None
    draft: Message | None = None
    tasks: dict[str, Message] = field(default_factory=dict)
    notices: list[Message] = field(default_factory=list)
    found: list[Message] = field(default_factory=list)


class Hub:
    def __init__(self, limit: int, turn_message: Callable[[RunRecord, Turn], Message]) -> None:
        self._limit, self._turn_message = limit, turn_message
        self._workers = ThreadPoolExecutor(limit, "disputa-run")
        self._lock = threading.RLock()
        self._live: dict[str, Live] = {}
        self._watchers: dict[str, list[asyncio.Queue[Message]]] = {}
        self._loop: asyncio.AbstractEventLoop | None = None

    def live(self, run_id: str) -> Live | None:
        return self._live.get(run_id)

    def submit(self, make_driver: Callable[[], Driver]) -> str:
        with self._lock:
            if len(self._live) >= self._limit + _LONGEST_QUEUE:
                raise DisputaError("The queue is full. Wait for a run to end, or stop one.")
            driver = make_driver()
            if driver.id in self._live:
                raise DisputaError("That run is already under way.")
            # It holds what a person typed, which no terminal's history has.
            driver.disposable = False
            live = self._live[driver.id] = Live(driver)
            live.job = self._workers.submit(self._drive, live)
            self._send(driver.id, LOOK)
        return driver.id

    def stop(self, run_id: str) -> None:
        with self._lock:
            live = self._live.get(run_id)
            if live is None:
                raise DisputaError("This server is not running it. Stop it where it was started.")
            live.driver.stop.set()
            if live.job and live.job.cancel():
                self._end(live)

    def close(self) -> None:
        with self._lock:
            self._loop = None
            for run_id in list(self._live):
                self.stop(run_id)
        self._workers.shutdown()

    @contextmanager
    def watching(self, run_id: str) -> Iterator[asyncio.Queue[Message]]:
        """Messages from now on, after those that catch a page up."""
        inbox: asyncio.Queue[Message] = asyncio.Queue()
        with self._lock:
            self._loop = asyncio.get_running_loop()
            inbox.put_nowait(LOOK)
            if live := self._live.get(run_id):
                so_far = (*live.found, *live.notices, *live.tasks.values(), live.draft)
                for message in filter(None, so_far):
                    inbox.put_nowait(dict(message))
            self._watchers.setdefault(run_id, []).append(inbox)
        try:
            yield inbox
        finally:
            with self._lock:
                self._watchers[run_id].remove(inbox)
                if not self._watchers[run_id]:
                    del self._watchers[run_id]

    def _drive(self, live: Live) -> None:
        live.status = "running"
        try:
            live.driver.drive(lambda event: self._publish(live, event))
        except DisputaError:
            # The store has it, and the page shows it.
            pass
        except Exception:
            logging.getLogger(__name__).exception("Run %s failed.", live.driver.id)
        finally:
            self._end(live)

    def _end(self, live: Live) -> None:
        with self._lock:
            del self._live[live.driver.id]
            self._send(live.driver.id, LOOK)

    def _publish(self, live: Live, event: Event) -> None:
        with self._lock:
            if message := self._message(live, event):
                self._send(live.driver.id, message)

    def _message(self, live: Live, event: Event) -> Message | None:
        match event:
            case TurnStarted(turn=turn, total=total):
                about = {"n": turn.n, "speaker": turn.speaker, "side": turn.side, "total": total}
                live.draft = {"type": "draft", "heading": turn_heading(turn), "text": "", **about}
                return dict(live.draft) if turn.model else None
            case Token() if live.draft:
                live.draft["text"] += event.text
                return {"type": "token", "text": event.text}
            case TurnRestarted() if live.draft:
                live.draft |= {"text": "", "reason": event.reason}
                return dict(live.draft)
            case TurnAbandoned():
                live.draft = None
                return {"type": "abandoned"}
            case TurnEnded(turn=turn):
                live.draft, live.found, live.notices = None, [], []
                return self._turn_message(live.driver.load(last=0), turn)
            case QuoteFound():
                shown = {"quote": printable(event.quote), "place": printable(event.place)}
                live.found.append(event.model_dump() | shown)
                return live.found[-1]
            case Progress():
                message = event.model_dump() | {"finished": event.over}
                live.tasks[event.task] = message
                if event.over:
                    del live.tasks[event.task]
                return message
            case Notice():
                if event.level == "detail":
                    return None
                message = event.model_dump() | {"text": printable(for_the_page(event.text))}
                live.notices = [*live.notices, message][-_NOTICES_KEPT:]
                return message
        return LOOK

    def _send(self, run_id: str, message: Message) -> None:
        def deliver(inboxes: list[asyncio.Queue[Message]]) -> None:
            for inbox in inboxes:
                inbox.put_nowait(message)

        if self._loop and not self._loop.is_closed() and run_id in self._watchers:
            self._loop.call_soon_threadsafe(deliver, list(self._watchers[run_id]))
