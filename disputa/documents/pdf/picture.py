"""A picture of a PDF's page, with a quote marked on it."""

import io
import os
import unicodedata
from contextlib import closing
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import pypdfium2
from PIL import Image, ImageChops, ImageDraw

from disputa.documents.pages import Unreadable
from disputa.documents.pdf.frame import PDFIUM, Box

_LONGEST_SIDE = 1400
_MOST_CHARACTERS = 30_000
_LEAST_RUN = 14
_MARKER_PEN = (255, 226, 92)
_MARGIN = 70


def page_picture(path: Path, number: int, quote: str, *, clipped: bool = False) -> bytes:
    """A PNG. `clipped`, it has only the lines around the quote, which must then be found."""
    password = os.environ.get("DISPUTA_PDF_PASSWORD")
    try:
        with PDFIUM, closing(pypdfium2.PdfDocument(path, password)) as pdf:
            page = pdf[number - 1]
            bitmap = page.render(scale=_LONGEST_SIDE / max(page.get_size()))
            to_pixels = bitmap.get_posconv(page).to_bitmap
            corners = [(*to_pixels(a, b), *to_pixels(c, d)) for a, b, c, d in _lines(page, quote)]
            image = bitmap.to_pil().convert("RGB")
    except (pypdfium2.PdfiumError, IndexError, OSError):
        raise Unreadable("its page cannot be drawn; it may have changed since the run") from None

    boxes = [
        Box(min(a, c) - 2, min(b, d) - 3, max(a, c) + 2, max(b, d) + 3) for a, b, c, d in corners
    ]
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


def _lines(page: Any, quote: str) -> list[tuple[float, float, float, float]]:
    """By letters alone, since the quote has lost the page's hyphens, ligatures and line breaks."""
    text = page.get_textpage()
    count = min(text.count_chars(), _MOST_CHARACTERS)
    characters = (chr(pypdfium2.raw.FPDFText_GetUnicode(text, at)) for at in range(count))
    placed = [(letter, at) for at, each in enumerate(characters) for letter in _letters(each)]
    theirs, ours = "".join(letter for letter, _ in placed), _letters(quote)
    if ours and (start := theirs.find(ours)) >= 0:
        runs = [(start, len(ours))]
    else:
        blocks = SequenceMatcher(None, theirs, ours, autojunk=False).get_matching_blocks()
        runs = [(block.a, block.size) for block in blocks if block.size >= _LEAST_RUN]
        # A few common words are no quote.
        runs = runs if sum(size for _, size in runs) * 2 >= len(ours) else []
    lines = []
    for start, size in runs:
        first, last = placed[start][1], placed[start + size - 1][1]
        lines += [text.get_rect(n) for n in range(text.count_rects(first, last - first + 1))]
    return lines


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
