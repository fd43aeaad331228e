"""A debate or a case as a Word document, with Word's own headings, lists and links."""

import io
from collections.abc import Iterable

import docx
from docx.document import Document
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt
from docx.text.paragraph import Paragraph

from disputa.records.marks import inline, mark_of, unmarked
from disputa.records.run import RunRecord
from disputa.records.turns import Turn
from disputa.reports.brief import brief_sections, question_sections
from disputa.reports.labels import coaching_lines, evidence_line, turn_heading
from disputa.reports.method import method_sections
from disputa.reports.sections import Item, Section
from disputa.text.printable import printable

_LONGEST_TITLE = 255
_SIZES = {"Normal": 10, "Title": 18, "Heading 1": 12, "Heading 2": 10.5}


def to_word(run: RunRecord) -> bytes:
    document = _blank(run)
    document.add_heading(_safe(run.topic), 0)
    if run.status != "done":
        document.add_paragraph(f"This run is not finished ({run.status}).")
    _add_sections(document, [*brief_sections(run), *question_sections(run.questions)])
    title = "Appendix: the transcript" if run.verdict else "Transcript"
    title = f"The case for the {run.settings.get('side')}" if run.kind == "case" else title
    document.add_heading(title).paragraph_format.page_break_before = bool(run.verdict)
    for turn in run.turns:
        _add_turn(document, turn, titled=run.kind == "case")
    cards = [
        Item(f"“{inline(card.quote)}”", f"{card.id}, {card.side}", inline(card.place))
        for card in run.cards
    ]
    _add_sections(document, [*method_sections(run.verdict), Section("Cards", items=cards)])
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _blank(run: RunRecord) -> Document:
    document = docx.Document()
    about = document.core_properties
    about.title, about.author, about.comments = _safe(run.topic)[:_LONGEST_TITLE], "Disputa", ""
    page = document.sections[0]
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2)
    for name, size in _SIZES.items():
        style = document.styles[name]
        style.font.name, style.font.size = "Calibri", Pt(size)
        style.paragraph_format.line_spacing = 1
        style.paragraph_format.space_before = Pt(8 if name.startswith("Heading") else 0)
        style.paragraph_format.space_after = Pt(3)
    return document


def _add_sections(document: Document, sections: Iterable[Section]) -> None:
    for section in filter(None, sections):
        document.add_heading(_safe(section.title))
        for text in section.paragraphs:
            document.add_paragraph(_safe(text))
        for n, item in enumerate(section.items, 1):
            line = document.add_paragraph(
                style="List Number" if section.numbered else "List Bullet"
            )
            if section.numbered:
                _bookmark(line, n)
            _add_item(line, item)


def _add_item(line: Paragraph, item: Item) -> None:
    if item.label:
        line.add_run(_safe(f"{item.label}: "), "Strong")
    line.add_run(_safe(item.text))
    if item.source:
        line.add_run(_safe(f" — {item.source}"), "Emphasis")
    if item.reference:
        link = OxmlElement("w:hyperlink", {qn("w:anchor"): f"reference{item.reference}"})
        link.append(line.add_run(f" [{item.reference}]").element)
        line.paragraph_format.element.append(link)


def _bookmark(line: Paragraph, n: int) -> None:
    number = {qn("w:id"): str(n)}
    start = OxmlElement("w:bookmarkStart", number | {qn("w:name"): f"reference{n}"})
    line.paragraph_format.element.extend([start, OxmlElement("w:bookmarkEnd", number)])


def _add_turn(document: Document, turn: Turn, titled: bool) -> None:
    if turn.model is None and turn.side is None:
        document.add_paragraph().add_run(_safe(f"{turn.speaker}: {turn.text}"), "Emphasis")
        return
    heading = turn.speaker if titled else f"{turn.n}. {turn.speaker} ({turn_heading(turn)})"
    document.add_heading(_safe(inline(heading)), 2)
    for text in filter(str.strip, unmarked(turn.text).splitlines()):
        document.add_paragraph(_safe(text))
    found = [(f"[{each.marker}]", each) for each in turn.citations]
    notes = [
        Item(f"{what} {evidence_line(each)} {mark_of(each).reason}".strip(), str(mark_of(each)))
        for what, each in [*found, *((f"“{inline(each.text)}”", each) for each in turn.claims)]
    ]
    notes += [Item(inline(flag), "Flag") for flag in turn.flags]
    for item in [*notes, *(Item(line, "Coach") for line in coaching_lines(turn))]:
        _add_item(document.add_paragraph(style="List Bullet"), item)


def _safe(text: str) -> str:
    """XML has no way to write the last two."""
    return printable(text).replace("\ufffe", "").replace("\uffff", "")
