"""A checked text as HTML, with its marks."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from disputa.documents.readers import MARKDOWN
from disputa.records.marks import mark_of
from disputa.records.run import RunRecord
from disputa.reports import check
from disputa.text.printable import printable

# Control characters hold the marks' places through rendering, since no text keeps its own.
_OPEN, _CLOSE = "\1", " \2{}\3"
_PIECE = re.compile(r"<[^>]*>|\x01|\x02(\d+)\x03|[^<\x01\x02]+")
_BADGE = Markup('<a class="status {}" id="claim-{n}" href="#note-{n}">{}</a>')


def checked_text(run: RunRecord) -> Markup:
    name = run.settings["name"].lower()
    text = check.with_marks(run, lambda note: _CLOSE.format(note.n), before=_OPEN)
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
    pieces, failing = [], False
    for piece in _PIECE.finditer(html):
        if piece[1]:
            mark, failing = mark_of(claims[int(piece[1])]), False
            pieces.append(_BADGE.format(mark.tone, str(mark), n=piece[1]))
        elif piece[0] == _OPEN:
            failing = True
        elif failing and piece[0].strip() and not piece[0].startswith("<"):
            pieces.append(Markup(f'<span class="failed">{piece[0]}</span>'))
        else:
            pieces.append(Markup(printable(piece[0])))
    return Markup("").join(pieces)
