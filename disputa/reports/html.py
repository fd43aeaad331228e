"""A run as HTML: the one rendering that the report, notebooks and the web app share.

Templates escape every value. Only a document's Markdown is read as markup, by `rendering`.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from disputa.checking.quotes import find_quote
from disputa.records.marks import excerpt, inline, mark_of, placed_citations
from disputa.records.quotations import Quoted, has_a_page, key_of
from disputa.records.run import RunRecord
from disputa.records.turns import Turn
from disputa.records.versions import best_document
from disputa.reports import check, refinement
from disputa.reports.brief import brief_sections, question_sections
from disputa.reports.changed_text import changed_text
from disputa.reports.checked_text import checked_text
from disputa.reports.experiments import Findings
from disputa.reports.labels import coaching_lines, evidence_line, turn_heading, whence
from disputa.reports.method import method_sections
from disputa.reports.pictures import flow_picture, speech_chart, version_chart
from disputa.reports.rendering import as_document
from disputa.text.printable import printable

TEMPLATES = Path(__file__).parent / "templates"
_QUOTED = re.compile(r"“([^“”]*)”")
_MARKER = re.compile(r"\[\d+\]")
_DIFF_KINDS = {"+": "added", "-": "removed", "@": "place"}


def environment(*more_folders: Path) -> Environment:
    jinja = Environment(
        loader=FileSystemLoader([*more_folders, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=_without_controls,
    )
    helpers = (_speech, _marked_passage, _diff_lines, cast_of, turn_heading, coaching_lines)
    sections = (brief_sections, question_sections, method_sections)
    pictures = (flow_picture, speech_chart, version_chart)
    marks = (mark_of, inline, excerpt, whence, evidence_line, checked_text)
    documents = (as_document, best_document, changed_text, _picture_of)
    for each in (*helpers, *sections, *pictures, *marks, *documents):
        jinja.globals[each.__name__.lstrip("_")] = each
    jinja.globals |= {"refinement": refinement, "check": check}
    return jinja


def _without_controls(value: object) -> object:
    if isinstance(value, Markup):
        return Markup(printable(value))
    return printable(value) if isinstance(value, str) else value


_ours = cache(environment)


def to_html(run: RunRecord, clippings: Mapping[str, str] | None = None) -> str:
    """One file that needs no network and runs no script."""
    return _page("report.html", run=run, clippings=clippings or {})


def findings_to_html(findings: Findings) -> str:
    return _page("experiment.html", findings=findings)


def _page(template: str, **values: object) -> str:
    style = Markup((TEMPLATES / "run.css").read_text(encoding="utf-8"))
    return _ours().get_template(template).render(values, style=style)


def framed(page: str, title: str) -> str:
    """For a notebook: in a frame of its own, so that its styles and the notebook's stay apart."""
    # Without a base of its own, the report's inner links would lead to the notebook's address.
    page = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    return (
        f'<iframe sandbox title="{escape(printable(title))}" srcdoc="{escape(page)}" '
        'style="width:100%;height:640px;border:0;resize:vertical"></iframe>'
    )


def cast_of(run: RunRecord) -> list[str]:
    """A persona's place here gives it its colour."""
    return [persona["name"] for persona in run.settings.get("personas", ())]


def _speech(turn: Turn, prefix: str) -> Markup:
    """Its text, with each marker a link to its citation, and found quotes set apart."""
    placed = placed_citations(turn.text, turn.citations)
    found = [c.quote for c in turn.citations if c.quote and c.status == "verified" and not c.failed]
    link = Markup('<a class="marker {}" href="#{}cite-{}-{}" title="{}">{}</a>')

    def linked(start: int, end: int) -> Markup:
        parts: list[str] = []
        for marker in _MARKER.finditer(turn.text, start, end):
            if (index := placed.get(marker.start())) is not None:
                mark = mark_of(turn.citations[index])
                parts.append(turn.text[start : marker.start()])
                parts.append(link.format(mark.tone, prefix, turn.n, index, str(mark), marker[0]))
                start = marker.end()
        return Markup("").join([*parts, turn.text[start:end]])

    parts, end = [], 0
    for quoted in _QUOTED.finditer(turn.text):
        if any(find_quote(quoted[1], quote) for quote in found):
            parts.append(linked(end, quoted.start()))
            parts.append(Markup('<span class="quote">{}</span>').format(linked(*quoted.span())))
            end = quoted.end()
    return Markup("").join([*parts, linked(end, len(turn.text))])


def _picture_of(quoted: Quoted, base: str | Mapping[str, str]) -> str:
    """Its address. `base` is the run's own in the web app, and in a report the clippings by key."""
    if not isinstance(base, str):
        return base.get(key_of(quoted), "")
    return f"{base}/pages/{key_of(quoted)}.png" if base and has_a_page(quoted) else ""


def _marked_passage(quoted: Quoted) -> Markup:
    passage, quote = getattr(quoted, "passage", None) or "", quoted.quote or ""
    start = passage.find(quote)
    span = (start, start + len(quote)) if start >= 0 else find_quote(quote, passage)
    if not quote or span is None:
        return escape(passage)
    return Markup("{}<mark>{}</mark>{}").format(
        passage[: span[0]], passage[span[0] : span[1]], passage[span[1] :]
    )


def _diff_lines(diff: str) -> Iterator[tuple[str, str]]:
    for line in diff.splitlines()[2:]:
        yield _DIFF_KINDS.get(line[:1], "same"), line
