"""Fingerprints of what a debate reads, by which an experiment notices an edit."""

import json
from functools import cache, cached_property

from disputa.context import Services
from disputa.options.debate import DebateInput
from disputa.options.settings import Settings
from disputa.records.events import Emit
from disputa.retrieval.catalog import Catalog, text_id
from disputa.text.files import read_text


class Contents:
    def __init__(self, settings: Settings, emit: Emit) -> None:
        self._settings, self._emit = settings, emit
        self._services = Services(settings)
        self._documents = cache(self._index)

    def of(self, request: DebateInput) -> str:
        """Empty if it reads no file here. A server's files cannot be seen."""
        if self._settings.server:
            return ""
        names = [self._services.library_for(request), *(s.library for s in request.speakers)]
        libraries = sorted({name for name in names if name and request.rag})
        return "".join(map(self._documents, libraries)) + self.prompts

    @cached_property
    def prompts(self) -> str:
        """Only the user's own, so that an upgrade repeats no debate."""
        if not (folder := self._settings.prompts):
            return ""
        texts = {p.relative_to(folder).as_posix(): read_text(p) for p in folder.rglob("*.md")}
        return text_id(json.dumps(texts, sort_keys=True))

    def _index(self, name: str) -> str:
        library = self._services.library(name, self._emit)
        return library.use_catalog(Catalog.fingerprints, self._emit)[0]
