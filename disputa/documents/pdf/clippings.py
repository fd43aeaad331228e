"""A picture of a PDF's page, with a quote marked on it."""

import io
import os
import re
import unicodedata
from contextlib import closing
from pathlib import Path

from PIL import Image, ImageChops, ImageDraw
from pypdfium2 import PdfiumError, PdfPage

from disputa.documents.pages import Unreadable
from disputa.documents.pdf.frame import PDFIUM, Box, Piece
from disputa.documents.pdf.grids import Table, ruled_tables
from disputa.documents.pdf.layout import blocks_of
from disputa.documents.pdf.lines import Span, rows_of, spans_of
from disputa.documents.pdf.margins import without_line_numbers
from disputa.documents.pdf.reading import open_pdf
from disputa.documents.pdf.sheet import Sheet, read_sheet

_LONGEST_SIDE = 1400
_MARKER_PEN = (255, 226, 92)
_MARGIN = 70
# An ellipsis leaves words out, and a table's row has its headings put in.
_JOINTS = re.compile(r"…|\.\.\.|[;:|] |\n")


def page_picture(path: Path, number: int, quote: str, *, clipped: bool = False) -> bytes:
    """A PNG. `clipped`, it has only the lines around the quote, which must then be found."""
    try:
        password = os.environ.get("DISPUTA_PDF_PASSWORD")
        with open_pdf(path, password) as pdf, PDFIUM, closing(pdf[number - 1]) as page:
            with closing(page.render(_LONGEST_SIDE / max(page.get_size()))) as bitmap:
                image = bitmap.to_pil().convert("RGB")
            boxes = _boxes(page, quote, max(image.size))
    except (PdfiumError, IndexError, OSError):
        raise Unreadable("its page cannot be drawn; it may have changed since the run") from None

    pen = Image.new("RGB", image.size, "white")
    for box in boxes:
        ImageDraw.Draw(pen).rectangle(box, _MARKER_PEN)
    image = ImageChops.multiply(image, pen)
    if clipped:
        if not boxes:
            raise Unreadable("the quote is not in the page's own text")
        around = Box.around(boxes)
        bottom = min(around.bottom + _MARGIN, image.height)
        image = image.crop((0, max(around.top - _MARGIN, 0), image.width, bottom))
    file = io.BytesIO()
    image.quantize(32 if clipped else 128, Image.Quantize.FASTOCTREE).save(file, "PNG")
    return file.getvalue()


def _boxes(page: PdfPage, quote: str, longest_side: int) -> list[Box]:
    """One for each line, in a picture of that size."""
    sheet = read_sheet(page)
    turns = page.get_rotation() // 90 - sheet.frame.quarters
    scale = longest_side / max(sheet.frame.size)
    lines = (Box.around(span.pieces) for span in spans_of(_quoted(quote, _in_order(sheet))))
    return [Box(*(edge * scale for edge in box.turned(turns, *sheet.frame.size))) for box in lines]


def _in_order(sheet: Sheet) -> list[Piece]:
    tables, rest = ruled_tables(sheet.pieces, sheet.rules)
    lines: list[Span] = []
    for block in (*blocks_of(spans_of(without_line_numbers(rest))), *tables):
        if isinstance(block, Table):
            cells = (cell for row in block.rows for cell in row)
            lines += dict.fromkeys(span for cell in cells for row in rows_of(cell) for span in row)
        else:
            lines += block
    return [piece for line in lines for piece in line.pieces[:: -1 if line.right_to_left else 1]]


def _quoted(quote: str, pieces: list[Piece]) -> list[Piece]:
    """By letters and digits alone, since spaces, hyphens and ligatures differ."""
    letters = [_letters(piece.text) for piece in pieces]
    owners = [piece for piece, own in zip(pieces, letters, strict=True) for _ in own]
    page = "".join(letters)
    parts = [_letters(quote)] if _letters(quote) in page else map(_letters, _JOINTS.split(quote))
    places = [
        [range(*found.span()) for found in re.finditer(re.escape(part), page)]
        for part in parts
        if part
    ]
    if not any(places) or sum(map(bool, places)) < len(places) / 2:
        return []
    # A figure may stand in many rows, so each part is taken from beside the one that is rarest.
    anchor = min(filter(None, places), key=lambda each: (len(each), -each[0].start))[0].start
    nearest = (min(each, key=lambda place: abs(place.start - anchor)) for each in places if each)
    return list(dict.fromkeys(owners[at] for place in nearest for at in place))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
