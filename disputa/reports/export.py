"""Writing a run to a file, in the form that the file's name asks for."""

from collections.abc import Callable
from pathlib import Path

from disputa.domain.errors import UsageError
from disputa.domain.run import RunRecord
from disputa.reports.html import to_html
from disputa.reports.markdown import to_markdown
from disputa.textfiles import write_text


def to_json(run: RunRecord) -> str:
    return run.model_dump_json(indent=2) + "\n"


RENDERERS: dict[str, Callable[[RunRecord], str]] = {
    ".html": to_html,
    ".htm": to_html,
    ".md": to_markdown,
    ".markdown": to_markdown,
    ".json": to_json,
}


def export(run: RunRecord, path: Path) -> None:
    render = RENDERERS.get(path.suffix.lower())
    if render is None:
        raise UsageError(f"End the file's name in one of: {', '.join(RENDERERS)}.")
    write_text(path, render(run))
