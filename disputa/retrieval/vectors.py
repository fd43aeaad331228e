"""Nearest neighbours, in Chroma. The caller holds the index's lock around every use."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from disputa.retrieval.chroma import Chroma, local_client

# Under Chroma's limit of 5,461, and small enough to keep memory flat.
_BATCH = 2000
_NAME = "passages"


class Vectors:
    """An open Chroma does not see what other processes write: close it and open another."""

    def __init__(self, folder: Path) -> None:
        self._client = local_client(str(folder))

    @cached_property
    def _store(self) -> Chroma:
        return Chroma(
            _NAME,
            client=self._client,
            # Without these it makes its own, from .env and the environment.
            client_settings=self._client.get_settings(),
            collection_configuration={"hnsw": {"space": "cosine", "ef_search": 400}},
        )

    def mirror(self, ids: set[str], lookup: Callable[[Sequence[str]], np.ndarray]) -> None:
        """Hold exactly these ids. Each stands for its text, which stays in the catalog."""
        store = self._store
        held: set[str] = set()
        while page := store.get(include=[], limit=10 * _BATCH, offset=len(held))["ids"]:
            held.update(page)
        stale, missing = sorted(held - ids), sorted(ids - held)
        if len(stale) > len(held) // 2:
            # Deleted vectors stay in Chroma's graph, where many of them hide the live ones.
            store.reset_collection()
            stale, missing = [], sorted(ids)
        for start in range(0, len(stale), _BATCH):
            store.delete(stale[start : start + _BATCH])
        # LangChain's class takes no ready vectors.
        collection = self._client.get_collection(_NAME, embedding_function=None)
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            collection.upsert(batch, lookup(batch), documents=batch)

    def nearest(self, vector: np.ndarray, count: int) -> list[str]:
        found = self._store.similarity_search_by_vector(vector.tolist(), count)
        return [document.page_content for document in found]

    def close(self) -> None:
        self._client.close()  # type: ignore[attr-defined]
