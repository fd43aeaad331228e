"""A checked text as HTML, with its marks."""

from markupsafe import Markup, escape

from disputa.documents.readers import MARKDOWN
from disputa.records.marks import mark_of
from disputa.records.run import RunRecord
from disputa.reports import check
from disputa.reports.rendering import CLOSE, OPEN, parser, with_marks_set

_BADGE = Markup('<a class="status {}" id="claim-{n}" href="#note-{n}">{}</a>')


def checked_text(run: RunRecord) -> Markup:
    name = run.settings["name"].lower()
    text = check.with_marks(run, lambda note: CLOSE.format(note.n), before=OPEN)
    if name.endswith(MARKDOWN) or "." not in name:
        html = _with_badges(parser(links=False).render(text), run)
        # Markdown drops some text, such as a row's surplus cells, and no claim may go with it.
        if html.count('id="claim-') == len(run.claims):
            return html
    return Markup('<div class="as-typed">{}</div>').format(_with_badges(escape(text), run))


def _with_badges(html: str, run: RunRecord) -> Markup:
    claims = {note.n: note.claim for note in check.notes(run)}

    def badge(n: int) -> Markup:
        mark = mark_of(claims[n])
        return _BADGE.format(mark.tone, str(mark), n=n)

    return with_marks_set(html, '<span class="failed">{}</span>', badge)
