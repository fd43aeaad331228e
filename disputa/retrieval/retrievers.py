"""A caller's LangChain retriever, in a library's place."""

import json
from collections.abc import Collection
from pathlib import Path, PureWindowsPath
from typing import Any

from langchain_core.documents import Document
from langchain_core.runnables import Runnable

from disputa.errors import DisputaError, redact
from disputa.records.events import Emit
from disputa.records.turns import About, Passage
from disputa.retrieval.catalog import text_id
from disputa.retrieval.chunking import split_passages
from disputa.retrieval.library import Library


class RetrieverLibrary(Library):
    """It has no index. Its embedder only picks sentences from what the retriever finds."""

    def __init__(self, retriever: Runnable[str, list[Document]], **options: Any) -> None:
        super().__init__(Path.cwd(), **options)
        self._retriever = retriever

    def prepare(self, emit: Emit) -> None:
        """Its owner keeps it up to date."""

    def sources(self) -> dict[str, About]:
        """Only a search shows what it has."""
        return {}

    def search(
        self, query: str, k: int = 5, *, sources: Collection[str] = (), **_: Any
    ) -> list[Passage]:
        """The passages of its first `k` documents, each of which may be a whole page or file."""
        try:
            found = self._retriever.invoke(query)
        except Exception as error:
            raise DisputaError(redact(f"The retriever failed: {error!r:.300}")) from error
        if not (isinstance(found, list) and all(isinstance(each, Document) for each in found)):
            raise DisputaError(f"A retriever must return a list of Documents, not {found!r:.60}.")
        size = self.settings.knowledge.chunk_size, self.settings.knowledge.chunk_overlap
        wanted = [each for each in found if not sources or _passage(each, "").source in sources]
        return [
            _passage(document, text)
            for document in wanted[:k]
            for text in split_passages(" ".join(document.page_content.split()), *size)
        ]


def _passage(document: Document, text: str) -> Passage:
    about = document.metadata
    names = (about.get(key) for key in ("source", "file_path", "url", "filename", "title"))
    source = str(next(filter(None, names), document.id or "document"))
    if (path := PureWindowsPath(source)).root:
        # A report is passed on, and should not show the folders of this computer.
        source = path.name
    # LangChain's PDF loaders count `page` from 0; Unstructured counts `page_number` from 1.
    pages = ((str(about.get(key)), step) for key, step in (("page", 1), ("page_number", 0)))
    page = next((int(number) + step for number, step in pages if number.isdecimal()), None)
    return Passage(
        id=text_id(json.dumps([source, page, text]))[:16],
        source=source,
        page=page,
        page_label=str(about.get("page_label") or "") or None,
        text=text,
    )
