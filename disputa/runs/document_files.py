"""A refinement's files, named as debaite names them."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from disputa.records.versions import MERGED, Critique, Document, Version
from disputa.text.files import base_name, write_new

_LONGEST_SLUG = 80


def slug(model: str) -> str:
    """Safe in a file's name on every system."""
    safe = re.sub(r"[^A-Za-z0-9._-]+", "-", model).strip("-.") or "model"
    if len(safe) > _LONGEST_SLUG:
        safe = f"{safe[: _LONGEST_SLUG - 7]}-{hashlib.sha256(model.encode()).hexdigest()[:6]}"
    return safe


class DocumentFiles:
    """Writes each version and critique once. A file that the user then changes stays theirs."""

    def __init__(self, folder: Path, name: str, run_id: str, known: Iterable[Document]) -> None:
        self._folder, self._base, self._run_id = folder, base_name(name), run_id
        self._written = {
            wanted: item.file
            for document in known
            for wanted, item in self._names(document)
            if item.file
        }

    def publish(self, document: Document) -> None:
        """Write what is new in `document`, and fill in every `file`."""
        for wanted, item in self._names(document):
            if wanted not in self._written:
                text = item.whole if isinstance(item, Version) else _critique_text(item)
                self._written[wanted] = str(write_new(self._folder / wanted, text, self._run_id))
            item.file = self._written[wanted]

    def _names(self, document: Document) -> Iterable[tuple[str, Version | Critique]]:
        stem = f"{self._base}-{slug(document.model)}-{document.id}"
        for version in document.versions:
            yield (
                f"{self._base}-merged.md"
                if document.id == MERGED
                else f"{stem}-{version.round}.md",
                version,
            )
            for critique in version.critiques:
                if not critique.error:
                    yield f"{stem}-{critique.round}-{critique.critic}.md", critique


def _critique_text(critique: Critique) -> str:
    score = "none that could be read" if critique.score is None else f"{critique.score:g}/10"
    return f"{critique.comments}\n\nScore: {score}\n".lstrip()
