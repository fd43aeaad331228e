"""Libraries on a Chroma server: read and embedded once, and copied by whoever searches them.

Each version is a collection of its own. A library's name is an empty collection, whose metadata
says which version is current, which came before it, and what embedded it.
"""

import re
import sqlite3
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from disputa.documents.pages import Stretch
from disputa.errors import DisputaError, UsageError
from disputa.options.settings import Settings
from disputa.records.events import Emit, Progress
from disputa.retrieval.catalog import Catalog, Damaged, FileRecord
from disputa.retrieval.indexing import IndexReport
from disputa.retrieval.library import Library
from disputa.validation import suggestion

if TYPE_CHECKING:
    from disputa.retrieval.chroma import ClientAPI

_BATCH = 1000
_PREFIX = "disputa."
_ABANDONED_SECONDS = 24 * 3600
_NAME = re.compile(r"[A-Za-z0-9]([\w-]{0,60}[A-Za-z0-9])?", re.ASCII)


@contextmanager
def _server(settings: Settings) -> Iterator["ClientAPI"]:
    from disputa.retrieval.chroma import server_client

    url = settings.knowledge.chroma_url
    if not url:
        raise UsageError("Name the Chroma server: set chroma_url under [knowledge].")
    try:
        yield server_client(url)
    except (DisputaError, Damaged, OSError, sqlite3.Error):
        raise
    except Exception as error:  # Chroma raises plain exceptions for most faults of a server.
        reason = " ".join(str(error).split())[:160].rstrip(".") or type(error).__name__
        raise DisputaError(f"Chroma at {url} failed ({reason}). Check it, and try again.") from None


def publish(library: Library, name: str, emit: Emit) -> None:
    """Readers see the old version or the new, since the name moves only when the new is whole."""
    if not _NAME.fullmatch(name) or name in ("default", "example"):
        raise UsageError(
            f"'{name}' cannot name a library. Use another, of letters, digits, - and _."
        )

    def send(catalog: Catalog) -> None:
        version = f"disputa-passages.{name}.{uuid.uuid4().hex}"
        with _server(library.settings) as client:
            _upload(client, version, catalog, emit)
            _switch(client, name, version, library.embedder.identity)

    library.use_catalog(send, emit)


def _upload(client: "ClientAPI", version: str, catalog: Catalog, emit: Emit) -> None:
    places, files = catalog.places(), catalog.files()
    begun = {"begun": time.time()}
    collection = client.create_collection(version, metadata=begun, embedding_function=None)
    for at in range(0, len(places), _BATCH):
        batch = places[at : at + _BATCH]
        collection.add(
            ids=[str(at + n) for n in range(len(batch))],
            embeddings=catalog.vectors([place.text_id for place in batch]),
            documents=list(catalog.texts(batch)),
            metadatas=[
                {
                    "source": source,
                    "page": page or 0,
                    "label": label or "",
                    "section": section or "",
                    "part": part,
                    "about": files[source].about,
                }
                for source, page, label, _, section, part in batch
            ],
        )
        emit(Progress(task="Publishing", done=at + len(batch), total=len(places)))


def _switch(client: "ClientAPI", name: str, version: str, embedder: str) -> None:
    """Make `version` current, and delete those that never can be again.

    Chroma has no locks, so a version that we do not know may be another publisher's, about to
    become current. But none becomes current twice, and no upload takes a day.
    """
    from disputa.retrieval.chroma import ChromaError

    pointer = client.get_or_create_collection(_PREFIX + name, embedding_function=None)
    old = pointer.metadata or {}
    # Somebody may still be copying the one before.
    before = old.get("collection", "")
    pointer.modify(metadata={"collection": version, "before": before, "embedder": embedder})
    for each in client.list_collections():
        if each.name.startswith(f"disputa-passages.{name}.") and each.name not in (version, before):
            age = time.time() - (each.metadata or {}).get("begun", 0)
            if each.name == old.get("before") or age > _ABANDONED_SECONDS:
                # Another publisher may have been quicker.
                with suppress(ChromaError):
                    client.delete_collection(each.name)


class SharedLibrary(Library):
    """Searched like any other, in a local copy, so that its results are the publisher's."""

    def __init__(self, name: str, settings: Settings, **options: Any) -> None:
        super().__init__(Path.cwd(), settings=settings, **options)
        self._name = name

    @cached_property
    def _origin(self) -> str:
        return f"{self.settings.knowledge.chroma_url} {self._name}"

    def _refresh(self, catalog: Catalog, emit: Emit) -> IndexReport:
        with _server(self.settings) as client:
            # A version may be replaced and deleted while it is being copied.
            while (version := self._current(client)) != catalog.note("copied"):
                try:
                    _download(client, version, catalog)
                except Exception:
                    if self._current(client) == version:
                        raise
        return IndexReport(files=len(catalog.files()), passages=catalog.count())

    def _current(self, client: "ClientAPI") -> str:
        libraries = {
            each.name.removeprefix(_PREFIX): each.metadata
            for each in client.list_collections()
            if each.name.startswith(_PREFIX) and each.metadata
        }
        if (about := libraries.get(self._name)) is None:
            raise UsageError(
                f"There is no library '{self._name}'. "
                + suggestion(self._name, [*libraries, "example"])
            )
        if about["embedder"] != self.embedder.identity:
            raise UsageError(
                f"The library '{self._name}' was embedded by {about['embedder']}. "
                "Set the same embedding model here, or publish it again."
            )
        return str(about["collection"])


def _download(client: "ClientAPI", version: str, catalog: Catalog) -> None:
    collection = client.get_collection(version, embedding_function=None)
    rows: list[tuple[int, str, Any]] = []
    for at in range(0, collection.count(), _BATCH):
        got: Any = collection.get(
            limit=_BATCH, offset=at, include=["documents", "metadatas", "embeddings"]
        )
        catalog.add_texts(got["documents"], np.asarray(got["embeddings"]))
        rows += zip(map(int, got["ids"]), got["documents"], got["metadatas"], strict=True)
    files: dict[FileRecord, list[Stretch]] = {}
    for _, text, given in sorted(rows):
        # The first release published no titles, sections or parts.
        place = (given.get(key) or None for key in ("page", "label", "section"))
        record = FileRecord(given["source"], about=given.get("about", "{}"))
        files.setdefault(record, []).append(
            Stretch._make((text, *place, given.get("part", "body")))
        )
    catalog.put(files.items())
    catalog.remove(catalog.files().keys() - {record.source for record in files})
    catalog.set_note("copied", version)
