"""Spreading one model's calls over several servers."""

import threading
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from disputa.models.calls import Backend, Transient

_SHUNNED_SECONDS = 20


class Replicas:
    def __init__(self, backends: Sequence[Backend]) -> None:
        self.backends = backends
        self._busy = [0] * len(backends)
        self._shunned_until = [0.0] * len(backends)
        self._lock = threading.Lock()

    @contextmanager
    def lend(self, beginning: str) -> Iterator[Backend]:
        """The least busy that works. Among equals, prompts that begin alike share one cache."""
        count = len(self.backends)
        usual = zlib.crc32(beginning.encode(errors="replace"))
        with self._lock:
            now = time.monotonic()
            chosen = min(
                range(count),
                key=lambda n: (
                    max(self._shunned_until[n], now),
                    self._busy[n],
                    (n - usual) % count,
                ),
            )
            self._busy[chosen] += 1
        try:
            yield self.backends[chosen]
        except Transient as failure:
            # With no wait, the fault was the request's and not the server's.
            if failure.wait != 0:
                self._shunned_until[chosen] = time.monotonic() + _SHUNNED_SECONDS
            raise
        finally:
            with self._lock:
                self._busy[chosen] -= 1
