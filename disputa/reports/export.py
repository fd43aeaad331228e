"""Writing results to files."""

import json
import re
from collections.abc import Callable
from pathlib import Path

from disputa.errors import UsageError
from disputa.records.experiments import ComparisonRecord, TournamentRecord
from disputa.records.run import Kind, RunRecord
from disputa.records.versions import best_document
from disputa.reports.experiments import findings
from disputa.reports.html import findings_to_html, to_html
from disputa.reports.markdown import to_markdown
from disputa.reports.tables import experiment_tables, to_csv
from disputa.text.files import require_writable, write_whole
from disputa.text.printable import printable

Experiment = TournamentRecord | ComparisonRecord
_ENDINGS = (".html", ".htm", ".md", ".markdown", ".json", ".docx")


def to_json(run: RunRecord) -> str:
    """Control characters are escaped, so that the data stays whole and the file is safe to show."""

    def escaped(found: re.Match[str]) -> str:
        return printable(found[0]) or json.dumps(found[0])[1:-1]

    return re.sub(r"[^\n -~]", escaped, run.model_dump_json(indent=2)) + "\n"


def best_text(run: RunRecord) -> str:
    """The best version of a refinement's best document."""
    if not ((document := best_document(run.documents)) and document.best_version):
        raise UsageError(f"Run {run.id} has no document yet.")
    return document.best_version.whole


def export(run: RunRecord, path: Path, clippings: Callable[[], dict[str, str]]) -> None:
    """In the form that the file's name asks for."""
    write_whole(path, rendered(run, path, clippings))


def rendered(run: RunRecord, path: Path, clippings: Callable[[], dict[str, str]]) -> str | bytes:
    match _ending(path, run.kind):
        case ".html" | ".htm":
            return to_html(run, clippings())
        case ".md" | ".markdown":
            return to_markdown(run)
        case ".json":
            return to_json(run)
    from disputa.reports.word import document_to_word, to_word

    return document_to_word(run, best_text(run)) if run.kind == "refine" else to_word(run)


def require_exportable(path: Path, kind: Kind) -> None:
    """Before a run, so that a slip does not show only at its end."""
    _ending(path, kind)
    require_writable(path.parent, "Name another place.")


def _ending(path: Path, kind: Kind) -> str:
    if (ending := path.suffix.lower()) not in _ENDINGS:
        raise UsageError(f"End the file's name in one of: {', '.join(_ENDINGS)}.")
    if ending == ".docx" and kind not in ("debate", "case", "refine"):
        raise UsageError(f"A {kind} has no export to Word. End the file's name in .html or .md.")
    return ending


def export_experiment(result: Experiment, folder: Path, name: str) -> list[Path]:
    texts = {"report.html": findings_to_html(findings(result))}
    texts |= {f"{of}.csv": to_csv(table) for of, table in experiment_tables(result).items()}
    files = {folder / f"{name}-{ending}": text for ending, text in texts.items()}
    for path, text in files.items():
        write_whole(path, text)
    return list(files)
