"""A debate, a case or a refined text for Word, with its own headings, lists and links."""

import io
from collections.abc import Iterable

import docx
from docx.document import Document
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt
from docx.text.paragraph import Paragraph
from markdown_it.tree import SyntaxTreeNode

from disputa.records.marks import inline, mark_of, unmarked
from disputa.records.run import RunRecord
from disputa.records.turns import Turn
from disputa.reports.brief import brief_sections, question_sections
from disputa.reports.labels import coaching_lines, evidence_line, turn_heading
from disputa.reports.method import method_sections
from disputa.reports.rendering import parser
from disputa.reports.sections import Item, Section
from disputa.text.printable import printable

_LONGEST_TITLE = 255
_CODE_FONT = "Consolas"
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
    return _saved(document)


def document_to_word(run: RunRecord, markdown: str) -> bytes:
    document = _blank(run)
    _add_blocks(document, SyntaxTreeNode(parser().parse(_safe(markdown))).children)
    return _saved(document)


def _saved(document: Document) -> bytes:
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _add_blocks(
    document: Document, blocks: list[SyntaxTreeNode], style: str | None = None, depth: int = 0
) -> None:
    for block in blocks:
        match block.type:
            case "heading":
                _add_words(document.add_heading("", int(block.tag[1])), block)
            case "paragraph":
                _add_words(document.add_paragraph(style=style), block)
            case "fence" | "code_block":
                document.add_paragraph().add_run(block.content.rstrip()).font.name = _CODE_FONT
            case "blockquote":
                _add_blocks(document, block.children, "Quote", depth)
            case "bullet_list" | "ordered_list":
                _add_list(document, block, depth + 1)
            case "table":
                rows = [row.children for part in block.children for row in part.children]
                table = document.add_table(len(rows), len(rows[0]), "Table Grid")
                for cells, row in zip(rows, table.rows, strict=True):
                    for words, cell in zip(cells, row.cells, strict=True):
                        _add_words(cell.paragraphs[0], words)
                document.add_paragraph()


def _add_list(document: Document, block: SyntaxTreeNode, depth: int) -> None:
    """Numbers are written out, since Word's own would count on from the list before."""
    kind = "List" if block.type == "ordered_list" else "List Bullet"
    for number, item in enumerate(block.children, int(block.attrs.get("start", 1))):
        line = document.add_paragraph(
            f"{number}.\t" * (kind == "List"), kind if depth == 1 else f"{kind} {min(depth, 3)}"
        )
        opens = bool(item.children) and item.children[0].type == "paragraph"
        if opens:
            _add_words(line, item.children[0])
        _add_blocks(document, item.children[opens:], "List Continue", depth)


def _add_words(line: Paragraph, node: SyntaxTreeNode, within: tuple[str, ...] = ()) -> None:
    for child in node.children:
        _add_words(line, child, (*within, node.type))
    if not node.children:
        run = line.add_run({"softbreak": " ", "hardbreak": "\n"}.get(node.type) or node.content)
        run.bold = "strong" in within or "th" in within or None
        run.italic, run.underline = "em" in within or None, "link" in within or None
        run.font.strike = "s" in within or None
        run.font.name = _CODE_FONT if node.type == "code_inline" else None
        while "link" in within and node.type != "link" and node.parent:
            node = node.parent
        if node.type == "link":
            address = str(node.attrs["href"])
            target = line.part.relate_to(address, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
            link = OxmlElement("w:hyperlink", {qn("r:id"): target})
            link.append(run.element)
            line.paragraph_format.element.append(link)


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
