"""An index on disk, shared safely between threads and processes, and mended when damaged.

The catalog is the record. Chroma and the keyword index are made from it, so that losing them
costs no reading and no embedding.
"""

import hashlib
import shutil
import sqlite3
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from disputa.errors import DisputaError
from disputa.locks import exclusively
from disputa.records.events import Emit, Notice, ignore, metering
from disputa.records.turns import Passage
from disputa.retrieval.catalog import Catalog, Damaged, open_catalog

if TYPE_CHECKING:
    from disputa.retrieval.ranking import Query, Ranker

Result = TypeVar("Result")

_KEPT_OPEN = 8
_indexes: dict[Path, "Index"] = {}
_indexes_lock = threading.Lock()


def open_index(folder: Path) -> "Index":
    """One object for each folder, because Chroma shares its state by path within a process."""
    with _indexes_lock:
        index = _indexes.pop(folder) if folder in _indexes else Index(folder)
        _indexes[folder] = index
        for idle in list(_indexes.values())[:-_KEPT_OPEN]:
            idle.release()
    return index


class Index:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._derived = folder / "search"
        self._threads = threading.RLock()
        self._ranker: Ranker | None = None

    def use(self, job: Callable[[Catalog], Result], emit: Emit) -> Result:
        """Run `job` with the index to itself. Raises `Damaged` after emptying a damaged one."""
        try:
            with self._locked(emit):
                try:
                    with open_catalog(self._folder / "catalog.sqlite") as catalog:
                        return job(catalog)
                except Damaged:
                    self._empty()
                    raise
        except (OSError, sqlite3.Error) as error:
            raise self._unwritable(error) from None

    def search(
        self, catalog: Catalog, query: "Query | None", emit: Emit, *, mend: bool = True
    ) -> list[Passage]:
        """Without a query, it only makes Chroma and the keyword index match the catalog."""
        try:
            self._derive(catalog, emit)
            return self._open(catalog).search(catalog, query) if query and catalog.count() else []
        except (Damaged, DisputaError, sqlite3.Error):
            raise
        except Exception as error:
            # Chroma and bm25s fail in many ways on damaged files; all have the same cure.
            self.release()
            if not mend:
                raise self._unwritable(error) from error
        catalog.set_note("published", "")
        emit(Notice(text="The search index was damaged. Rebuilding it.", level="warning"))
        return self.search(catalog, query, emit, mend=False)

    def delete(self) -> None:
        try:
            with self._locked(ignore):
                self._empty()
        except OSError as error:
            raise DisputaError(f"Cannot delete {self._folder}: {error.strerror}.") from None

    def release(self) -> None:
        """Free the memory and files of the search structures, unless a thread is using them."""
        if self._threads.acquire(blocking=False):
            try:
                ranker, self._ranker = self._ranker, None
                if ranker:
                    ranker.close()
            finally:
                self._threads.release()

    @contextmanager
    def _locked(self, emit: Emit) -> Iterator[None]:
        with self._threads:
            self._folder.parent.mkdir(parents=True, exist_ok=True)
            with exclusively(self._folder.with_suffix(".lock"), "indexing these documents", emit):
                # The index holds the documents' text, that of protected ones too.
                self._folder.mkdir(mode=0o700, exist_ok=True)
                yield

    def _empty(self) -> None:
        """Windows keeps search files that another process has open, but never the text."""
        self.release()
        (self._folder / "catalog.sqlite").unlink(missing_ok=True)
        shutil.rmtree(self._folder, ignore_errors=True)

    def _derive(self, catalog: Catalog, emit: Emit) -> None:
        if catalog.note("published") == catalog.revision:
            return
        self.release()
        # Unset while writing: Chroma's files cannot be trusted after a kill in mid-write.
        intact = bool(catalog.note("published")) and catalog.note("seal") == self._seal()
        catalog.set_note("published", "")
        catalog.drop_unused_texts()
        count = catalog.count()
        if not (intact and count):
            shutil.rmtree(self._derived, ignore_errors=True)
            # A new name: once Chroma has failed to open a path, it does so for the whole process.
            catalog.set_note("chroma", f"chroma-{uuid.uuid4().hex[:8]}")
        if count:
            with metering("Preparing the search", emit):
                from disputa.retrieval.ranking import write_search_files

                write_search_files(catalog, self._derived)
        catalog.set_note("seal", self._seal())
        catalog.set_note("published", catalog.revision)

    def _seal(self) -> str:
        """A checksum of the search files. Chroma crashes the process on a damaged graph."""
        # A graph without this file is not saved yet, and is made anew at each opening.
        graphs = [path.parent for path in self._derived.glob("*/*/index_metadata.pickle")]
        seal = hashlib.sha256()
        for folder in (self._derived / "keywords", *sorted(graphs)):
            for path in sorted(folder.rglob("[!.]*.*")):
                with path.open("rb") as file:
                    seal.update(hashlib.file_digest(file, "sha256").digest())
        return seal.hexdigest()

    def _open(self, catalog: Catalog) -> "Ranker":
        from disputa.retrieval.ranking import Ranker

        if self._ranker is None or self._ranker.revision != catalog.revision:
            self.release()
            if catalog.note("seal") != self._seal():
                raise ValueError("its files change after they are written")
            self._ranker = Ranker(catalog, self._derived)
        return self._ranker

    def _unwritable(self, error: Exception) -> DisputaError:
        reason = getattr(error, "strerror", None) or error
        return DisputaError(
            f"Cannot keep the index in {self._folder.parent}: {reason}. "
            "Free some space, or set DISPUTA_HOME to a folder that you can write to."
        )
