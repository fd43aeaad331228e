"""Reading a PDF: PDFium gives the words, and pypdf labels, bookmarks, forms and metadata."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pypdf import PdfReader
from pypdfium2 import PdfDocument, PdfiumError

from disputa.documents import ocr
from disputa.documents.about import Declared, describe
from disputa.documents.cleaning import Hyphens, tidy
from disputa.documents.pages import Cause, Document, Locked, Page, Paragraph, check_page_count
from disputa.documents.pdf.fields import typed_pieces
from disputa.documents.pdf.frame import PDFIUM, Box, Piece
from disputa.documents.pdf.grids import Table, ruled_tables
from disputa.documents.pdf.layout import Block, blocks_of
from disputa.documents.pdf.lines import Span, spans_of
from disputa.documents.pdf.margins import Edge, Mark, edges_of, running, without_line_numbers
from disputa.documents.pdf.paragraphs import Composer
from disputa.documents.pdf.sheet import Sheet, picture_of, read_sheet
from disputa.documents.sections import Sections

# pypdf logs each flaw that it works around, which would otherwise land on the terminal.
logging.getLogger("pypdf").addHandler(logging.NullHandler())

# Enough to tell running heads and the body's type, and few enough to keep memory flat.
_PAGES_AT_ONCE = 24
_FRONT_PAGES = 3
_OCR_PIXELS = 2000


@dataclass
class _Leaf:
    index: int
    spans: list[Span]
    tables: list[Table]
    sideways: list[Span]
    height: float


def read_pdf(path: Path, password: str | None, ocr: bool) -> Iterator[Page | Document]:
    with path.open("rb") as file:
        structure = PdfReader(file)
        _unlock(structure, password)
        with open_pdf(path, password) as pdf:
            yield from _Reading(pdf, structure, ocr).pages(path.name)


@contextmanager
def open_pdf(path: Path, password: str | None) -> Iterator[PdfDocument]:
    with PDFIUM:
        try:
            # Many files are encrypted with an empty password, and refuse that of another file.
            pdf = PdfDocument(path)
        except PdfiumError:
            pdf = PdfDocument(path, password=password)
    try:
        yield pdf
    finally:
        with PDFIUM:
            pdf.close()


def _unlock(structure: PdfReader, password: str | None) -> None:
    if structure.is_encrypted and not structure.decrypt(""):
        if not password:
            raise Locked("it needs a password; give --password or set DISPUTA_PDF_PASSWORD")
        if not structure.decrypt(password):
            raise Locked("the password does not open it")


class _Reading:
    def __init__(self, pdf: PdfDocument, structure: PdfReader, ocr: bool) -> None:
        self._pdf, self._structure, self._ocr = pdf, structure, ocr
        with PDFIUM:
            self._count = len(pdf)
        check_page_count(self._count)
        self._unread: dict[int, Cause] = {}
        self._wants_ocr = False
        self._sizes = Counter[float]()
        self._marks: list[set[Mark]] = []
        self._front: list[Paragraph] = []
        self._hyphens = Hyphens()

    def pages(self, name: str) -> Iterator[Page | Document]:
        labels, outline = _labels(self._structure), _outline(self._structure)
        composer, sections, pages = Composer(self._hyphens), Sections(), []
        for leaf, edges, size in self._leaves():
            heads, printed = running(edges, leaf.index, self._marks)
            body = [span for span in leaf.spans if span not in heads]
            # A page of nothing but repeated lines is a repeated page, and keeps its text.
            blocks = _blocks(body if body or leaf.tables or printed else leaf.spans, leaf.tables)
            blocks += [[line] for line in leaf.sideways]
            paragraphs = composer.paragraphs(
                blocks, size, outline.get(leaf.index, ()), not self._front
            )
            if leaf.index < _FRONT_PAGES or not self._front:
                self._front += paragraphs
            number = leaf.index + 1
            pages.append(
                sections.page(paragraphs, number, labels.get(leaf.index, printed or str(number)))
            )
            yield pages[-1]
        about = describe(self._front, _declared(self._structure), name)
        yield Document(pages, about, self._unread, self._ocr if self._wants_ocr else None)

    def _leaves(self) -> Iterator[tuple[_Leaf, list[list[Edge]], float]]:
        """Each page, with what may be its head and foot, and the size of the body's type."""
        for start in range(0, self._count, _PAGES_AT_ONCE):
            leaves = [
                self._leaf(at) for at in range(start, min(start + _PAGES_AT_ONCE, self._count))
            ]
            size = max(self._sizes, key=self._sizes.__getitem__, default=10.0)
            edges = [edges_of(leaf.spans, leaf.height, leaf.index, size) for leaf in leaves]
            self._marks += [{m for side in page for e in side for m in e.marks} for page in edges]
            yield from ((leaf, own, size) for leaf, own in zip(leaves, edges, strict=True))

    def _leaf(self, index: int) -> _Leaf:
        try:
            sheet = self._sheet(index)
        except PdfiumError:
            self._unread[index + 1] = "damaged"
            return _Leaf(index, [], [], [], 0)
        if sheet.unread:
            self._unread[index + 1] = sheet.unread
        self._hyphens.learn(" ".join(piece.text for piece in sheet.pieces))
        tables, rest = ruled_tables(sheet.pieces + sheet.sideways, sheet.rules)
        sideways = set(sheet.sideways)
        spans = spans_of(without_line_numbers([piece for piece in rest if piece not in sideways]))
        for span in spans:
            self._sizes[round(span.size, 1)] += len(span.text)
        lines = [Span([piece]) for piece in rest if piece in sideways]
        return _Leaf(index, [s for s in spans if s.text], tables, lines, sheet.frame.size[1])

    def _sheet(self, index: int) -> Sheet:
        with PDFIUM, closing(self._pdf[index]) as page:
            sheet = read_sheet(page, layered="/OCProperties" in self._structure.root_object)
            is_scan = sheet.unread in ("picture", "font")
            self._wants_ocr |= is_scan
            if recognizes := is_scan and self._ocr:
                picture = picture_of(page, sheet.frame, _OCR_PIXELS, grey=False)
        if recognizes:
            _add_recognized(sheet, ocr.recognize(picture))
        if sheet.has_notes:
            # A broken form must not cost the page its text.
            with suppress(Exception):
                sheet.pieces += typed_pieces(self._structure.pages[index], sheet.frame)
        if sheet.unread == "blank" and not self._is_whole(index):
            sheet.unread = "damaged"
        return sheet

    def _is_whole(self, index: int) -> bool:
        """PDFium shows a page that it cannot unpack as a blank one."""
        try:
            page = self._structure.pages[index]
            content = page.get_contents()
            if content is None:
                return "/Contents" not in page
            return bool(content.operations) or len(getattr(page["/Contents"], "_data", b"")) < 20
        except Exception:
            return False


def _add_recognized(sheet: Sheet, lines: list[tuple[str, list[float]]]) -> None:
    """What was typed onto the scan is read more surely from the file."""
    typed, scale = list(sheet.pieces), max(sheet.frame.size) / _OCR_PIXELS
    heights = sorted(bottom - top for _, (_, top, _, bottom) in lines)
    for order, (text, edges) in enumerate(lines, 1 + max((p.order for p in typed), default=0)):
        box = Box(*(edge * scale for edge in edges))
        usual, height = heights[len(heights) // 2] * scale, box.bottom - box.top
        size = 0.85 * (height if height > 1.5 * usual else usual)
        if sum(len(piece.text) for piece in typed if box.holds(piece)) < len(text) / 2:
            base = (box.top + box.bottom) / 2 + 0.3 * size
            sheet.pieces.append(
                Piece(text, box.left + size / 5, box.right - size / 5, base, size, order)
            )
            sheet.unread = None


def _blocks(spans: list[Span], tables: list[Table]) -> list[Block]:
    """A ruled table takes its place among the lines as one of them."""
    stand_ins: dict[Piece, Table] = {}
    for table in tables:
        order = min(span.order for row in table.rows for cell in row for span in cell)
        left, top, right, _ = table.box
        stand_ins[Piece(" ", left, right, top + 1, 1, order)] = table
    blocks: list[Block] = []
    for block in blocks_of([*spans, *(Span([each]) for each in stand_ins)]):
        if isinstance(block, Table):
            blocks.append(block)
            continue
        blocks.append([])
        for line in block:
            if line.text and isinstance(blocks[-1], list):
                blocks[-1].append(line)
            for piece in filter(stand_ins.__contains__, line.pieces if stand_ins else ()):
                blocks += [stand_ins.pop(piece), []]
    return [block for block in (*blocks, *stand_ins.values()) if block]


def _labels(structure: PdfReader) -> dict[int, str]:
    """Those that the file declares."""
    with suppress(Exception):
        if "/PageLabels" in structure.root_object:
            return {
                at: tidy(label) for at, label in enumerate(structure.page_labels) if tidy(label)
            }
    return {}


def _outline(structure: PdfReader) -> dict[int, list[tuple[str, int]]]:
    outline: dict[int, list[tuple[str, int]]] = {}
    with suppress(Exception):
        stack: list[tuple[Any, int]] = [(structure.outline, -1)]
        while stack:
            item, depth = stack.pop()
            if isinstance(item, list):
                stack += [(each, depth + 1) for each in item]
            elif (index := structure.get_destination_page_number(item)) is not None:
                outline.setdefault(index, []).append((item.title or "", depth))
    return outline


def _declared(structure: PdfReader) -> Declared:
    with suppress(Exception):
        if about := structure.metadata:
            authors = str(about.author or "").replace(" and ", ";")
            several = authors.replace(",", ";") if " " in authors.partition(",")[0] else authors
            created = about.get("/CreationDate") and about["/CreationDate"]
            return Declared(str(about.title or ""), [several], created=str(created))
    return Declared()
