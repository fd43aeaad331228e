"""A folder of documents that can be searched."""

import hashlib
import json
import logging
import os
from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from disputa.documents.folders import example_path, list_files
from disputa.documents.pages import Document, Unreadable
from disputa.documents.readers import KINDS, READABLE, read_document, suffix
from disputa.errors import DisputaError, UsageError
from disputa.options.loading import load_settings, override
from disputa.options.settings import Settings
from disputa.records.events import Emit, Event, Notice, ignore
from disputa.records.turns import About, Passage
from disputa.retrieval.catalog import Catalog, Damaged
from disputa.retrieval.embeddings import Embedder, LangChainEmbedder, choose_embedder
from disputa.retrieval.index import Index, open_index
from disputa.retrieval.indexing import Indexer, IndexReport, reads_scans, unread_notices

if TYPE_CHECKING:
    from disputa.retrieval.ranking import Weights

__all__ = ["IndexReport", "Library", "example_path", "has_documents"]

Result = TypeVar("Result")

# Part of an index's name, so another would orphan every index. To have files read again, see
# `_RULES` in indexing.py.
_FORMAT = 1
_MOST_REMEMBERED = 4000


def has_documents(settings: Settings) -> bool:
    """Whether the operator named documents, or keeps some in `knowledge/`."""
    if settings.knowledge.path:
        return True
    return Path("knowledge").is_dir() and bool(Library(settings=settings).documents())


class Library:
    """The documents in a folder, or one file. Safe to share between threads and processes.

    Further keywords replace settings of the `[knowledge]` table, as in `chunk_size=800`.
    `embedding_model` may also be a LangChain `Embeddings`.
    """

    def __init__(
        self,
        path: str | Path | None = None,
        *,
        config: str | Path | None = None,
        password: str | None = None,
        settings: Settings | None = None,
        **knowledge_overrides: Any,
    ) -> None:
        if hasattr(knowledge_overrides.get("embedding_model"), "embed_documents"):
            self.embedder = LangChainEmbedder(knowledge_overrides.pop("embedding_model"))
        overrides = {f"knowledge.{key}": value for key, value in knowledge_overrides.items()}
        self.settings = override(settings or load_settings(config), overrides)
        chosen = Path(path or self.settings.knowledge.path or "knowledge").expanduser()
        self.path = Path(os.path.normpath(chosen.absolute()))
        self._password = password or os.environ.get("DISPUTA_PDF_PASSWORD")
        self._logged: set[str] = set()
        self._embedded: dict[str, np.ndarray] = {}
        if not os.path.exists(self.path):  # noqa: PTH110 - this form never raises
            raise UsageError(f"There is no folder or file at {self.path}. Check the path.")

    def __repr__(self) -> str:
        return f"Library({str(self.path)!r})"

    def documents(self) -> list[Path]:
        """The files of a kind that can be read. None is opened."""
        files = list_files(self.path)
        return [Path(path) for source, path in files.items() if suffix(source) in READABLE]

    def sources(self) -> dict[str, About]:
        """The indexed files, by the names that passages give them."""
        files = self.use_catalog(Catalog.files, ignore).values()
        return {f.source: About.model_validate_json(f.about) for f in files if not f.problem}

    def evidence(self, query: str, k: int, sources: Collection[str] = ()) -> list[Passage]:
        """A search of the index as it stands, without contents and references."""
        return self.search(query, k, refresh=False, evidence_only=True, sources=sources)

    def openings(self, sources: Collection[str], count: int) -> list[Passage]:
        """The first `count` passages of the body of each of these indexed files."""

        def read(catalog: Catalog) -> list[Passage]:
            firsts: dict[str, list[Passage]] = {source: [] for source in sources}
            for place in catalog.places():
                held = firsts.get(place.source)
                if held is not None and len(held) < count and place.part == "body":
                    held.append(catalog.passage(place, 0))
            return [passage for held in firsts.values() for passage in held]

        return self.use_catalog(read, ignore)

    def update(self, on_event: Emit = ignore) -> IndexReport:
        """Index new and changed files, and forget deleted ones."""

        def remembering(event: Event) -> None:
            # The caller has been told, so a later search need not log it.
            if isinstance(event, Notice):
                self._logged.add(event.text)
            on_event(event)

        return self.use_catalog(lambda catalog: self._update(catalog, remembering), remembering)

    def prepare(self, emit: Emit) -> None:
        """Make it ready for a run, which has no use for an empty library."""
        if not self.update(emit).passages:
            raise UsageError(
                f"No text was found in {self.path}. Add {KINDS} files. "
                "A debate can also go without documents (--no-rag)."
            )

    def search(
        self,
        query: str,
        k: int = 5,
        *,
        refresh: bool = True,
        on_event: Emit | None = None,
        weights: "Weights | None" = None,
        sources: Collection[str] = (),
        evidence_only: bool = False,
    ) -> list[Passage]:
        """The `k` best passages, best first, from the documents in `sources` or else from all.

        `evidence_only` leaves out contents and reference lists. Without `on_event`, warnings
        go to `logging`.
        """
        query = query.encode(errors="replace").decode()
        if not query.strip():
            raise UsageError("The query is empty. Say what to search for.")
        if k < 1:
            raise UsageError(f"k must be at least 1 (got {k}).")
        tell = on_event or self._log

        def count(catalog: Catalog) -> int:
            indexed = not refresh and catalog.revision
            return catalog.count() if indexed else self._update(catalog, tell).passages

        if not self.use_catalog(count, tell):
            return []
        from disputa.retrieval.ranking import Query, Weights

        # Outside the lock: a server may take its time.
        vector = self.embedder.query(query, tell)
        wanted = {sources} if isinstance(sources, str) else set(sources)
        asked = Query(query, vector, k, weights or Weights(), wanted, evidence_only)

        def find(catalog: Catalog) -> list[Passage]:
            if not catalog.revision:
                self._update(catalog, tell)
            catalog.check_dimensions(vector)
            return self._index.search(catalog, asked, tell)

        return self.use_catalog(find, tell)

    def read(self, emit: Emit) -> Document:
        """A library of one file, as indexing reads it."""
        knowledge = self.settings.knowledge
        try:
            document = read_document(self.path, password=self._password, ocr=reads_scans(knowledge))
        except Unreadable as error:
            raise DisputaError(f"Cannot read {self.path.name}: {error}.") from None
        except OSError as error:
            raise DisputaError(
                f"Cannot read {self.path}: {error.strerror}. Check the path."
            ) from None
        for text in unread_notices(self.path.name, document.unread, knowledge):
            emit(Notice(text=text, level="warning"))
        return document

    def forget(self) -> None:
        """Delete the index, which holds a copy of the documents' text."""
        self._index.delete()

    def embed(self, texts: list[str]) -> np.ndarray:
        """A row of length 1 for each text, embedded as passages are."""
        # A debate weighs the same sentences for speech after speech.
        known = self._embedded
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            fresh = dict(zip(new, self.embedder.documents(new, ignore), strict=True))
            known = known | fresh
            self._embedded = known if len(known) <= _MOST_REMEMBERED else fresh
        return np.array([known[text] for text in texts], dtype=np.float32)

    @cached_property
    def embedder(self) -> Embedder:
        return choose_embedder(self.settings)

    @cached_property
    def _origin(self) -> str:
        # A link to a single file gives its passages another source name than the file does.
        return str(self.path.resolve() if self.path.is_dir() else self.path)

    @cached_property
    def _folder(self) -> Path:
        knowledge = self.settings.knowledge
        sizes = knowledge.chunk_size, knowledge.chunk_overlap
        key = json.dumps([_FORMAT, self._origin, self.embedder.identity, sizes])
        name = hashlib.sha256(key.encode()).hexdigest()[:20]
        return self.settings.home.resolve() / "indexes" / name

    @property
    def _index(self) -> Index:
        return open_index(self._folder)

    def _update(self, catalog: Catalog, emit: Emit) -> IndexReport:
        report = self._refresh(catalog, emit)
        self._index.search(catalog, None, emit)
        return report

    def _refresh(self, catalog: Catalog, emit: Emit) -> IndexReport:
        indexer = Indexer(catalog, self.embedder, self.settings.knowledge, self._password, emit)
        return indexer.update(list_files(self.path))

    def use_catalog(self, job: Callable[[Catalog], Result], emit: Emit) -> Result:
        """Run `job` with the index to itself, and again if that had to be rebuilt."""
        try:
            return self._index.use(job, emit)
        except Damaged as damage:
            emit(Notice(text=f"The index of {self.path} {damage}. Rebuilding it.", level="warning"))
        try:
            return self._index.use(job, emit)
        except Damaged:
            raise DisputaError(
                f"The index in {self._folder} broke again when rebuilt. "
                "Check the disk and the embedding model."
            ) from None

    def _log(self, event: Event) -> None:
        if isinstance(event, Notice) and event.level == "warning":
            if event.text not in self._logged:
                logging.getLogger("disputa").warning(event.text)
            self._logged.add(event.text)
