"""Embedding in the background, while the next pages are read."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context

import numpy as np

from disputa.records.events import Emit, Progress
from disputa.retrieval.catalog import Catalog, text_id
from disputa.retrieval.embeddings import Embedder

BATCH = 64
_MOST_AHEAD = 16


class EmbeddingQueue:
    """Each batch is stored as soon as the caller's thread, which owns the catalog, gets to it."""

    def __init__(self, catalog: Catalog, embedder: Embedder, emit: Emit) -> None:
        self._catalog, self._embedder, self._emit = catalog, embedder, emit
        self._worker = ThreadPoolExecutor(1)
        self._batch: list[str] = []
        self._sent: deque[tuple[list[str], Future[np.ndarray]]] = deque()
        self._asked: set[str] = set()
        self._stored, self._task = 0, ""

    def add(self, texts: list[str], source: str) -> None:
        self._task = f"Embedding {source}"
        for text in texts:
            if text_id(text) not in self._asked and not self._catalog.has_text(text):
                self._asked.add(text_id(text))
                self._batch.append(text)
            if len(self._batch) == BATCH:
                self._send()
            while self._sent and (self._sent[0][1].done() or len(self._sent) > _MOST_AHEAD):
                self._store(finishing=False)

    def finish(self) -> int:
        """Waits for all that was added. Returns how many texts were new."""
        if self._batch:
            self._send()
        while self._sent:
            self._store(finishing=True)
        count, self._stored, self._asked = self._stored, 0, set()
        return count

    def close(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)

    def _send(self) -> None:
        batch, self._batch = self._batch, []
        before = self._sent[-1][1] if self._sent else None
        job = self._worker.submit(copy_context().run, self._embed, batch, before)
        self._sent.append((batch, job))

    def _embed(self, texts: list[str], before: Future[np.ndarray] | None) -> np.ndarray:
        if before:
            # If that failed so does this, without trying a dead server again.
            before.result()
        return self._embedder.documents(texts, self._emit)

    def _store(self, *, finishing: bool) -> None:
        texts, job = self._sent.popleft()
        self._catalog.add_texts(texts, job.result())
        self._stored += len(texts)
        if len(self._asked) > 2 * BATCH:
            total = len(self._asked) if finishing else None
            self._emit(Progress(task=self._task, done=self._stored, total=total, unit="passages"))
