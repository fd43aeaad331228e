"""PowerPoint files, a slide to a page. Hidden slides and speaker's notes are not shown, or read."""

from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from pptx import Presentation
from pptx.shapes.group import GroupShape

from disputa.documents.about import Declared, describe
from disputa.documents.markup import paragraphs_of
from disputa.documents.numbering import Count, Level
from disputa.documents.pages import Cause, Document, Page, Paragraph, check_page_count
from disputa.documents.sections import Sections

_FURNITURE = ("SLIDE_NUMBER", "FOOTER")
_STYLES = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
}
_PATTERNS = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}."}
_LEVELS = 9


def read_slides(path: Path) -> Document:
    deck = Presentation(str(path))
    check_page_count(len(deck.slides))
    sections, pages, front = Sections(), list[Page](), list[Paragraph]()
    unread: dict[int, Cause] = {}
    for number, slide in enumerate(deck.slides, 1):
        if slide.element.get("show") in ("0", "false"):
            continue
        title, tag = slide.shapes.title, "h2" if pages else "h1"
        html = f"<{tag}>{_text(title.text_frame, 'span')}</{tag}>" if title is not None else ""
        shapes = [shape for shape in slide.shapes if shape != title and _is_on(deck, shape)]
        paragraphs = paragraphs_of(html + "".join(_shapes(shapes)))
        if not paragraphs:
            unread[number] = "picture" if slide.element.xpath(".//p:pic") else "blank"
        front += paragraphs if len(pages) < 2 else []
        pages.append(sections.page(paragraphs, number, str(number)))
    core = deck.core_properties
    declared = Declared(core.title, [core.author], created=str(core.created))
    return Document(pages, describe(front, declared, path.name), unread)


def _is_on(deck: Any, shape: Any) -> bool:
    """People park spare text beside a slide."""
    if None in (shape.left, shape.top, shape.width, shape.height, deck.slide_width):
        return True
    across = -shape.width <= shape.left < deck.slide_width
    return bool(across and -shape.height <= shape.top < deck.slide_height)


def _shapes(shapes: Any) -> Iterator[str]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        hidden = shape.element.xpath("./*/p:cNvPr[@hidden='1' or @hidden='true']")
        if hidden or (shape.is_placeholder and shape.placeholder_format.type.name in _FURNITURE):
            continue
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes)
        elif shape.has_text_frame:
            yield _text(shape.text_frame, "p")
        elif getattr(shape, "has_table", False):
            yield _table(shape.table)
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart)


def _text(frame: Any, tag: str) -> str:
    count, html = Count(), ""
    for paragraph in frame.paragraphs:
        runs = "".join(
            map(_run, paragraph._p.content_children + tuple(paragraph._p.xpath("a:fld")))
        )
        numbered = paragraph._p.xpath("a:pPr/a:buAutoNum")
        level = _level(numbered[0], paragraph.level) if numbered else Level()
        label = count.label([level] * _LEVELS, paragraph.level) if runs else ""
        if not numbered:
            count.numbers.pop(paragraph.level, None)
        html += f"<{tag}>{label}{runs} </{tag}>"
    return html


def _level(numbering: Any, depth: int) -> Level:
    kind = numbering.get("type", "")
    pattern = next((each for name, each in _PATTERNS.items() if kind.endswith(name)), "{}")
    start = int(numbering.get("startAt", 1))
    return Level(pattern.format(f"%{depth + 1}"), _STYLES.get(kind[:7], "decimal"), start)


def _run(run: Any) -> str:
    style = run.find("{*}rPr")
    style = {} if style is None else style.attrib
    if style.get("strike", "noStrike") != "noStrike":
        return ""
    text = escape(run.text.replace("\v", " "))
    return f"<sup>{text}</sup>" if float(style.get("baseline", "0").rstrip("%")) > 0 else text


def _table(table: Any) -> str:
    rows = []
    for at, row in enumerate(table.rows):
        tag = "th" if table.first_row and not at else "td"
        cells = (
            f"<{tag} colspan={cell.span_width} rowspan={cell.span_height}>"
            f"{_text(cell.text_frame, 'p')}</{tag}>"
            for cell in row.cells
            if not cell.is_spanned
        )
        rows.append(f"<tr>{''.join(cells)}</tr>")
    return f"<table>{''.join(rows)}</table>"


def _chart(chart: Any) -> Iterator[str]:
    """The figures that it plots."""
    if chart.has_title and chart.chart_title.has_text_frame:
        yield _text(chart.chart_title.text_frame, "p")
    for plot in chart.plots:
        for series in plot.series:
            shown_as_percent = "%" in "".join(series._element.xpath("c:val//c:formatCode/text()"))
            scale, unit = (100, "%") if shown_as_percent else (1, "")
            for category, value in zip(plot.categories, series.values, strict=False):
                if value is not None:
                    text = f"{category}; {series.name}: {value * scale:.12g}{unit}"
                    yield f"<p>{escape(text)}</p>"
