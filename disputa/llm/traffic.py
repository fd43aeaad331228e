"""How many calls a server gets at once, and which of a model's servers gets each."""

import threading
import time
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import ClassVar

from disputa.errors import Stopped
from disputa.llm.calls import Backend, Transient

_STOP_CHECK_SECONDS = 0.1
# Calls for one model that may jump the queue before another model must get its turn.
_LONGEST_STREAK = 64
# A finished call is often followed by another for its model. Waiting costs less than a load.
_LINGER_SECONDS = 0.3
_SHUNNED_SECONDS = 20
# Calls queued inside Ollama would run out their deadline before they start.
_LOCAL_CONCURRENCY = 4


class Gate:
    """Lets in `limit` calls of one group at a time, and finishes a group before the next.

    On Ollama a group is a model, since every change of model may be a load from disk.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._changed = threading.Condition()
        self._waiting: Counter[str] = Counter()
        self._inside = 0
        self._streak = 0
        self._lingers_until = 0.0
        self.group = ""

    @contextmanager
    def admit(self, group: str, stop: threading.Event) -> Iterator[None]:
        with self._changed:
            self._waiting[group] += 1
            try:
                while not (stop.is_set() or self._open(group)):
                    self._changed.wait(_STOP_CHECK_SECONDS)
                if stop.is_set():
                    raise Stopped("Stopped.")
            finally:
                self._waiting[group] -= 1
            self._streak = self._streak + 1 if group == self.group else 0
            self.group = group
            self._inside += 1
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._inside -= 1
                contested = self._waiting.total() > 0
                self._lingers_until = time.monotonic() + _LINGER_SECONDS * contested
                self._changed.notify_all()

    def _open(self, group: str) -> bool:
        others_wait = self._waiting.total() > self._waiting[self.group]
        overdue = others_wait and self._streak >= _LONGEST_STREAK
        if group == self.group:
            return self._inside < self._limit and not overdue
        over = not self._waiting[self.group] and time.monotonic() >= self._lingers_until
        return self._inside == 0 and (overdue or over)


_GATES: dict[tuple[str, int], Gate] = {}


def admitted(
    backend: Backend, model: str, limit: int, stop: threading.Event
) -> AbstractContextManager[None]:
    """Through the one gate that this process has for the backend's server."""
    group = ""
    if backend.abilities.local:
        group, limit = model, min(limit, _LOCAL_CONCURRENCY)
    return _GATES.setdefault((backend.server, limit), Gate(limit)).admit(group, stop)


class Replicas:
    # Calls under way on each Ollama server, for every model: it runs one model at a time.
    _on_ollama: ClassVar[Counter[str]] = Counter()
    _lock = threading.Lock()

    def __init__(self, backends: Sequence[Backend]) -> None:
        self.backends = backends
        self._busy = [0] * len(backends)
        self._shunned_until = [0.0] * len(backends)

    @contextmanager
    def lend(self, beginning: str) -> Iterator[Backend]:
        """The least busy that works. Among equals, prompts that begin alike share one cache."""
        count = len(self.backends)
        usual = zlib.crc32(beginning.encode(errors="replace"))
        with self._lock:
            now = time.monotonic()
            load = [
                (max(until, now), max(self._on_ollama[backend.server] - busy, 0), busy)
                for backend, until, busy in zip(
                    self.backends, self._shunned_until, self._busy, strict=True
                )
            ]
            chosen = min(range(count), key=lambda n: (load[n], (n - usual) % count))
            self._count(chosen, 1)
        try:
            yield self.backends[chosen]
        except Transient as failure:
            # With no wait, the fault was the request's and not the server's.
            if failure.wait != 0:
                self._shunned_until[chosen] = time.monotonic() + _SHUNNED_SECONDS
            raise
        finally:
            with self._lock:
                self._count(chosen, -1)

    def _count(self, chosen: int, change: int) -> None:
        backend = self.backends[chosen]
        self._busy[chosen] += change
        self._on_ollama[backend.server] += change * backend.abilities.local
