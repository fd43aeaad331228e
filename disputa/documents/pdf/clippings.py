"""Where a quote stands on its page, and the page as a picture."""

import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from pypdfium2 import PdfiumError, PdfPage

from disputa.documents.pdf.frame import PDFIUM, Box, Piece
from disputa.documents.pdf.grids import Table, ruled_tables
from disputa.documents.pdf.layout import blocks_of
from disputa.documents.pdf.lines import Span, rows_of, spans_of
from disputa.documents.pdf.margins import without_line_numbers
from disputa.documents.pdf.reading import open_pdf
from disputa.documents.pdf.sheet import Sheet, read_sheet
from disputa.errors import UsageError

_MOST_PIXELS = 4000
_HIGHLIGHT = (255, 232, 110)
# An ellipsis leaves words out, and a table's row has its headings put in.
_JOINTS = re.compile(r"…|\.\.\.|[;:|] |\n")


def quote_boxes(path: Path, number: int, quote: str, password: str | None = None) -> list[Box]:
    """One for each line, as shares of the page's width and height. None if it is not found."""
    with _page(path, number, password) as page:
        sheet, rotation = read_sheet(page), page.get_rotation()
    width, height = sheet.frame.size
    boxes = (Box.around(span.pieces) for span in spans_of(_quoted(quote, _in_order(sheet))))
    return [
        Box(left / width, top / height, right / width, bottom / height).turned(
            rotation // 90 - sheet.frame.quarters, 1, 1
        )
        for left, top, right, bottom in boxes
    ]


def page_picture(
    path: Path,
    number: int,
    boxes: Sequence[Box] = (),
    pixels: int = 1400,
    password: str | None = None,
) -> bytes:
    """A PNG with `boxes` highlighted, and `pixels` along its longer side."""
    from PIL import Image, ImageChops, ImageDraw

    with _page(path, number, password) as page:
        scale = min(max(pixels, 1), _MOST_PIXELS) / max(page.get_size())
        with closing(page.render(scale)) as bitmap:
            picture = bitmap.to_pil().convert("RGB")
    marker = Image.new("RGB", picture.size, "white")
    for box in boxes:
        corners = [edge * side for edge, side in zip(box, picture.size * 2, strict=True)]
        ImageDraw.Draw(marker).rectangle(corners, _HIGHLIGHT, _HIGHLIGHT)
    file = io.BytesIO()
    ImageChops.multiply(picture, marker).save(file, "PNG")
    return file.getvalue()


@contextmanager
def _page(path: Path, number: int, password: str | None) -> Iterator[PdfPage]:
    try:
        with open_pdf(path, password) as pdf, PDFIUM:
            if not 1 <= number <= len(pdf):
                raise UsageError(
                    f"{path.name} has no page {number}. Choose one from 1 to {len(pdf)}."
                )
            with closing(pdf[number - 1]) as page:
                yield page
    except (PdfiumError, OSError) as error:
        raise UsageError(
            f"Cannot show {path.name}: {str(error).rstrip('.')}. Check the file and its password."
        ) from None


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
