"""A checked text as HTML, with its marks."""

from functools import cache

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from disputa.documents.readers import MARKDOWN
from disputa.records.marks import mark_of
from disputa.records.run import RunRecord
from disputa.reports import check
from disputa.reports.rendering import CLOSE, OPEN, with_marks_set

_BADGE = Markup('<a class="status {}" id="claim-{n}" href="#note-{n}">{}</a>')


def checked_text(run: RunRecord) -> Markup:
    name = run.settings["name"].lower()
    text = check.with_marks(run, lambda note: CLOSE.format(note.n), before=OPEN)
    if name.endswith(MARKDOWN) or "." not in name:
        html = _with_badges(_markdown().render(text), run)
        # Markdown drops some text, such as a row's surplus cells, and no claim may go with it.
        if html.count('id="claim-') == len(run.claims):
            return html
    return Markup('<div class="as-typed">{}</div>').format(_with_badges(escape(text), run))


@cache
def _markdown() -> MarkdownIt:
    """Headings, lists, tables and emphasis. Tags, links and pictures are shown as typed."""
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    return parser.disable(["link", "image", "autolink", "reference", "entity"])


def _with_badges(html: str, run: RunRecord) -> Markup:
    claims = {note.n: note.claim for note in check.notes(run)}

    def badge(n: int) -> Markup:
        mark = mark_of(claims[n])
        return _BADGE.format(mark.tone, str(mark), n=n)

    return with_marks_set(html, '<span class="failed">{}</span>', badge)
