"""Libraries on a Chroma server: read and embedded once, and copied by whoever searches them."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from disputa.documents.pages import Stretch
from disputa.errors import DisputaError, UsageError
from disputa.options.settings import Settings
from disputa.records.events import Emit, Progress
from disputa.retrieval.catalog import Catalog, FileRecord
from disputa.retrieval.indexing import IndexReport
from disputa.retrieval.library import Library
from disputa.validation import suggestion

if TYPE_CHECKING:
    from disputa.retrieval.chroma import ClientAPI

_BATCH = 1000
_PREFIX = "disputa."
_NAME = re.compile(r"[A-Za-z0-9]([\w-]{0,60}[A-Za-z0-9])?", re.ASCII)


@contextmanager
def _server(settings: Settings) -> Iterator["ClientAPI"]:
    from disputa.retrieval.chroma import server_client

    url = settings.knowledge.chroma_url
    if not url:
        raise UsageError("Name the Chroma server: set chroma_url under [knowledge].")
    try:
        yield server_client(url)
    except (DisputaError, OSError):
        raise
    except Exception as error:  # Chroma raises plain exceptions for most faults of a server.
        reason = " ".join(str(error).split())[:160].rstrip(".") or type(error).__name__
        raise DisputaError(f"Chroma at {url} failed ({reason}). Check it, and try again.") from None


def _published(client: "ClientAPI") -> dict[str, dict[str, Any]]:
    """By name: the collection that holds each library now, and its embedder."""
    return {
        each.name.removeprefix(_PREFIX): each.metadata
        for each in client.list_collections()
        if each.name.startswith(_PREFIX) and each.metadata
    }


def publish(library: Library, name: str, emit: Emit) -> None:
    """Readers see the old version or the new, since the name moves only when the new is whole."""
    if not _NAME.fullmatch(name) or name in ("default", "example"):
        raise UsageError(
            f"'{name}' cannot name a library. Use another, of letters, digits, - and _."
        )

    def send(catalog: Catalog) -> None:
        places, versions = catalog.places(), f"disputa-passages.{name}."
        files = catalog.files()
        with _server(library.settings) as client:
            new = client.create_collection(versions + uuid.uuid4().hex, embedding_function=None)
            for at in range(0, len(places), _BATCH):
                batch = places[at : at + _BATCH]
                new.add(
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
            about = {"collection": new.name, "embedder": library.embedder.identity}
            pointer = client.get_or_create_collection(_PREFIX + name, embedding_function=None)
            # Somebody may still be copying the one before.
            kept = (new.name, (pointer.metadata or {}).get("collection"))
            pointer.modify(metadata=about)
            for old in client.list_collections():
                if old.name.startswith(versions) and old.name not in kept:
                    client.delete_collection(old.name)

    library.use_catalog(send, emit)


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
            libraries = _published(client)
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
            is_new = catalog.note("copied") != about["collection"]
            files = _download(client, about["collection"], catalog) if is_new else {}
        if files:
            catalog.put(files.items())
            catalog.remove(catalog.files().keys() - {record.source for record in files})
            catalog.set_note("copied", about["collection"])
        return IndexReport(files=len(catalog.files()), passages=catalog.count())


def _download(client: "ClientAPI", name: str, catalog: Catalog) -> dict[FileRecord, list[Stretch]]:
    """Each file's passages in order, after storing their vectors."""
    collection = client.get_collection(name, embedding_function=None)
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
    return files
