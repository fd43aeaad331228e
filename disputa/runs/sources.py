"""The files behind a run's quotations, and pictures of their pages."""

import base64
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from disputa.context import Services
from disputa.documents.folders import list_files
from disputa.documents.pages import MAX_FILE_BYTES, Unreadable, check_size
from disputa.errors import DisputaError, UsageError
from disputa.options.debate import EXAMPLE_LIBRARY
from disputa.options.models import is_object_name
from disputa.options.settings import Settings
from disputa.records.quotations import Quoted, has_a_page, key_of, quotations
from disputa.records.run import RunRecord
from disputa.retrieval.sharing import SharedLibrary
from disputa.runs.starting import settings_of
from disputa.runs.store import RunStore

_MOST_CLIPPINGS = 60


class Sources:
    def __init__(self, run: RunRecord, current: Settings) -> None:
        self._run, self._current = run, current
        # A report asks for many files from the same few folders.
        self._root, self._files = cache(self._find_root), cache(list_files)

    def file(self, source: str | None, library: str | None) -> Path:
        """With no `library`, from any of the run's."""
        holders = [*self._run.settings.get("speakers", ()), self._run.settings]
        names = [library] if library else [each.get("library") for each in holders]
        roots = {name: root for name in names if name and (root := self._root(name))}
        if not roots:
            raise UsageError("This run has no documents on this computer.")
        for name, root in roots.items():
            if listed := self._files(root).get(source or ""):
                # In a checkout the example's own files are links.
                if name == EXAMPLE_LIBRARY or Path(listed).resolve().is_relative_to(root.resolve()):
                    return Path(listed)
                raise UsageError("That document is a link to a file outside the knowledge folder.")
        raise UsageError("That document has been moved or deleted since the run.")

    def picture(self, quoted: Quoted, library: str | None, *, clipped: bool = False) -> bytes:
        from disputa.documents.pdf.clippings import page_picture

        path = self.file(quoted.source, library)
        try:
            check_size(path.stat().st_size, MAX_FILE_BYTES)
            return page_picture(path, quoted.page or 1, quoted.quote or "", clipped=clipped)
        except Unreadable as error:
            raise UsageError(f"There is no picture of {quoted.source}: {error}.") from None

    def clippings(self) -> dict[str, str]:
        """By key, as addresses that hold the picture. A report does without those that are gone."""
        wanted = {key_of(each): (each, name) for each, name in quotations(self._run)}
        found: dict[str, str] = {}
        for key, (quoted, library) in wanted.items():
            if has_a_page(quoted) and len(found) < _MOST_CLIPPINGS:
                with suppress(DisputaError):
                    data = base64.b64encode(self.picture(quoted, library, clipped=True))
                    found[key] = f"data:image/png;base64,{data.decode()}"
        return found

    @cached_property
    def _settings(self) -> Settings:
        with RunStore(self._current.home) as store:
            return settings_of(store, store.resolve(self._run.id), self._current)

    def _find_root(self, name: str) -> Path | None:
        if is_object_name(name) or (self._settings.server and name != EXAMPLE_LIBRARY):
            return None
        library = Services(self._settings).find_library(name)
        return None if isinstance(library, SharedLibrary) else library.path
