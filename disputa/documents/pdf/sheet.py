"""The words that a reader sees on one page, each with its place and size."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_double, create_string_buffer
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pypdfium2.raw as raw
from pypdfium2 import PdfPage, PdfTextPage

from disputa.documents.cleaning import RIGHT_TO_LEFT
from disputa.documents.pages import Cause
from disputa.documents.pdf.drawing import fill_of, read_drawing
from disputa.documents.pdf.frame import GONE, Box, Frame, Piece
from disputa.documents.pdf.lines import CAPTION
from disputa.documents.pdf.overlaps import ACCENT, printed_once, with_accents

# PDFium puts a code of its own for the hyphen at a line's end, and no line break.
_WORD = re.compile(
    rf"(?:[{RIGHT_TO_LEFT}][^\s\d\ufffeA-Za-z]*|[^ \t\r\n\xa0\ufffe{RIGHT_TO_LEFT}]+)\ufffe?|\ufffe"
)
_RIGHT_TO_LEFT = re.compile(f"[{RIGHT_TO_LEFT}]")
# It spells these out itself, from the one code that each has.
_TURNED_RIGHT = re.compile("ل[اآأإ]|الله")
_PLAUSIBLE = re.compile(r"\W*(?:[A-Z]?[a-z]*[aeiouy][a-z]*|\d[\d.,]*|[′←-⋿])\W*")
_NO_LETTER = re.compile("[\0-\x1f\ue000-\uf8ff\ufffd]")
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi|cmbx|sfbx|\.b$", re.IGNORECASE)
# TeX's fonts of signs give only their codes, which read as false figures and letters.
_TEX_SIGNS = {
    "6=": (b"CMSY", "≠"),
    "7→": (b"CMSY", "↦"),
    "0": (b"CMSY", "′"),
    "X": (b"CMEX", "∑"),
    "P": (b"CMEX", "∑"),
}
_TEX_CODE = re.compile("|".join(_TEX_SIGNS))
_INVISIBLE_MODES = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
_TYPED = (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT)
_LEAST_SIZE = 1.5
_LEAST_CONTRAST = 12
_NEAR_SHADE = 40
_LONGEST_SIDE = 1200
_LETTERS_OF_A_STAMP = 300
_SCAN_SHARE = 0.5


class _Style(NamedTuple):
    """Of one of PDFium's text objects."""

    origin: tuple[float, float]
    size: float
    quarters: float
    bold: bool
    font: bytes
    shade: float
    invisible: bool
    faint: bool
    """Translucent, or perhaps cut off."""
    unmapped: bool
    address: bytes


class _Run(NamedTuple):
    start: int
    end: int
    style: _Style


@dataclass
class Sheet:
    frame: Frame
    pieces: list[Piece] = field(default_factory=list)
    sideways: list[Piece] = field(default_factory=list)
    """Whole lines that run another way than the rest."""
    rules: list[Box] = field(default_factory=list)
    unread: Cause | None = None
    has_notes: bool = False
    """Form fields or text boxes, which are no part of the page's own text."""


def read_sheet(page: PdfPage, *, layered: bool = False) -> Sheet:
    """`layered` says that the file has layers, any of which may be switched off."""
    with closing(page.get_textpage()) as text:
        return _Reader(page, text, layered).sheet()


def picture_of(page: PdfPage, frame: Frame, longest_side: float, *, grey: bool) -> np.ndarray:
    rotation = (90 * frame.quarters - page.get_rotation()) % 360
    scale = longest_side / max(frame.size)
    with closing(page.render(scale, rotation, grayscale=grey, draw_annots=True)) as bitmap:
        return np.array(bitmap.to_numpy())


class _Reader:
    def __init__(self, page: PdfPage, text: PdfTextPage, layered: bool) -> None:
        self._page, self._handle, self._layered = page, text.raw, layered
        self._text = _TEX_CODE.sub(self._tex_sign, _characters(text))
        self._styles: dict[bytes, _Style] = {}
        self._fonts: dict[bytes, bool] = {}
        self._rect = raw.FS_RECTF()
        self._runs = list(self._split())
        turns = Counter[float]()
        for start, end, style in self._runs:
            turns[style.quarters] += end - start
        # A stamp or a margin's note does not decide which way up a page is.
        turns[page.get_rotation() // 90] += min(turns.total(), _LETTERS_OF_A_STAMP) + 1
        self._frame = Frame(page.get_bbox(), int(max(range(4), key=turns.__getitem__)))
        self._drawing = read_drawing(page, self._frame)

    def sheet(self) -> Sheet:
        sheet = Sheet(self._frame, rules=self._drawing.rules)
        noise = self._fonts_without_letters()
        runs = [run for run in self._runs if run.style.font not in noise]
        boxes = self._boxes([(start, end) for start, end, _ in runs])
        seen = self._seen(boxes, [run.style for run in runs])
        bases: dict[bytes, float] = {}
        last_end, text = 0, self._text
        for (start, end, style), box in compress(zip(runs, boxes.tolist(), strict=True), seen):
            left, top, right, bottom = box
            if (base := bases.get(style.address)) is None:
                base = bases[style.address] = self._frame.box(*style.origin * 2).top
            if not top <= base <= bottom + style.size / 2:
                base = bottom - 0.2 * style.size
            between, last_end = text[last_end:start], end
            spaced = True if between in (" ", "\xa0") else None if between else False
            word = text[start:end].replace("\ufffe", "-")
            piece = Piece(word, left, right, base, style.size, start, spaced, style.bold)
            if style.quarters == self._frame.quarters and bottom - top < 3 * style.size:
                sheet.pieces.append(piece)
            else:
                _add_sideways(sheet.sideways, piece, (top + bottom) / 2)
        if _RIGHT_TO_LEFT.search(text):
            self._mend_ligatures(sheet.pieces)
        sheet.pieces = self._unstruck(with_accents(printed_once(sheet.pieces)))
        lost = sum(end - start for start, end, style in self._runs if style.font in noise)
        has_layer = any(run.style.invisible for run in compress(runs, seen))
        sheet.unread = self._cause(sheet, lost, has_layer)
        sheet.has_notes = any(kind in _TYPED for kind, _ in self._annotations)
        return sheet

    def _tex_sign(self, code: re.Match[str]) -> str:
        if not raw.FPDFText_HasUnicodeMapError(self._handle, code.start()):
            return code[0]
        name = create_string_buffer(128)
        raw.FPDFText_GetFontInfo(self._handle, code.start(), name, len(name), None)
        font, sign = _TEX_SIGNS[code[0]]
        return sign.rjust(len(code[0]), GONE) if font in name.value else code[0]

    def _split(self) -> Iterator[_Run]:
        """Asking about each character would take several times as long as about each word."""
        has_accents = ACCENT.search(self._text)
        for word in _WORD.finditer(self._text):
            start, end = word.span()
            first = self._style(start)
            is_even = first is self._style(end - 1) and not (has_accents and ACCENT.search(word[0]))
            for at in range(end if is_even else start + 1, end + 1):
                style = self._style(at) if at < end else None
                if style is not first or ACCENT.search(self._text, at - 1, at + 1):
                    if first:
                        yield _Run(start, at, first)
                    start, first = at, style

    def _style(self, at: int) -> _Style | None:
        thing = raw.FPDFText_GetTextObject(self._handle, at)
        style = self._styles.get(bytes(thing))
        if style is None and thing:
            style = self._styles[bytes(thing)] = self._read_style(thing, at)
        return style

    def _read_style(self, thing: Any, at: int) -> _Style:
        handle, matrix, x, y = self._handle, raw.FS_MATRIX(), c_double(), c_double()
        raw.FPDFText_GetMatrix(handle, at, matrix)
        raw.FPDFText_GetCharOrigin(handle, at, x, y)
        a, b, c, d = matrix.a, matrix.b, matrix.c, matrix.d
        size = abs(raw.FPDFText_GetFontSize(handle, at) * (a * d - b * c)) / (math.hypot(a, b) or 1)
        font = raw.FPDFTextObj_GetFont(thing)
        if bytes(font) not in self._fonts:
            name = create_string_buffer(128)
            raw.FPDFFont_GetBaseFontName(font, name, len(name))
            self._fonts[bytes(font)] = bool(_BOLD.search(name.value))
        if size < _LEAST_SIZE:
            # A font of bitmaps has a scale of its own.
            raw.FPDFText_GetLooseCharBox(handle, at, self._rect)
            size = abs(self._rect.top - self._rect.bottom)
        shade, opacity = fill_of(thing)
        mode = raw.FPDFTextObj_GetTextRenderMode(thing)
        clipped = raw.FPDFClipPath_CountPaths(raw.FPDFPageObj_GetClipPath(thing)) > 0
        return _Style(
            origin=(x.value, y.value),
            size=size,
            # Text within ten degrees or so of level is level, as on a crooked scan.
            quarters=round(math.atan2(b, a) / (math.pi / 2) * 4) / 4 % 4,
            bold=self._fonts[bytes(font)] or mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE,
            font=bytes(font),
            shade=shade,
            invisible=mode in _INVISIBLE_MODES or not (opacity or mode),
            faint=clipped or opacity < _NEAR_SHADE,
            unmapped=raw.FPDFText_HasUnicodeMapError(handle, at) == 1,
            address=bytes(thing),
        )

    def _boxes(self, spans: list[tuple[int, int]]) -> np.ndarray:
        """For each stretch of characters: left, top, right and bottom."""
        rects = (raw.FS_RECTF * (2 * len(spans)))()
        ends = (at for start, end in spans for at in (start, end - 1))
        for at, rect in zip(ends, rects, strict=True):
            raw.FPDFText_GetLooseCharBox(self._handle, at, rect)
        corners = np.frombuffer(rects, np.float32).reshape(-1, 4, 2).astype(float)
        low, high = corners.min(axis=1).T, corners.max(axis=1).T
        return np.array(self._frame.box(*low, *high)).T

    def _letter_boxes(self, piece: Piece) -> np.ndarray:
        return self._boxes(
            [(piece.order + at, piece.order + at + 1) for at in range(len(piece.text))]
        )

    def _mend_ligatures(self, pieces: list[Piece]) -> None:
        """PDFium turns right-to-left text around, and with it the letters within one glyph."""
        for piece in pieces:
            if _RIGHT_TO_LEFT.match(piece.text):
                placed = zip(self._letter_boxes(piece).tolist(), piece.text, strict=True)
                glyphs = ("".join(c for _, c in same) for _, same in groupby(placed, itemgetter(0)))
                piece.text = "".join(g if _TURNED_RIGHT.fullmatch(g) else g[::-1] for g in glyphs)

    def _fonts_without_letters(self) -> set[bytes]:
        """Such a font gives its glyphs' numbers, which in old files may be the letters' codes."""
        suspects = {style.font for style in self._styles.values() if style.unmapped}
        if not suspects and len(_NO_LETTER.findall(self._text)) < len(self._text) / 3:
            return set()
        total, lost, plausible = Counter[bytes](), Counter[bytes](), Counter[bytes]()
        for start, end, style in self._runs:
            word = self._text[start:end]
            total[style.font] += len(word)
            lost[style.font] += len(word) if style.unmapped else len(_NO_LETTER.findall(word))
            plausible[style.font] += len(word) * bool(_PLAUSIBLE.fullmatch(word))
        return {
            font
            for font, count in total.items()
            # A few signs from a font of symbols are shown as gaps.
            if count > 10 and lost[font] > count / 2 > plausible[font]
        }

    def _seen(self, boxes: np.ndarray, styles: list[_Style]) -> list[bool]:
        """Whether each word shows. The page is drawn only if that is in doubt."""
        depths, (width, height) = self._drawing.depths, self._frame.size
        facts = [(depths.get(s.address, -1), s.shade, s.size, s.faint, s.invisible) for s in styles]
        depth, shade, size, faint, invisible = np.array(facts, float).reshape(-1, 5).T
        left, top, right, bottom = boxes.T
        x, y = (left + right) / 2, (top + bottom) / 2
        doubt = (depth < 0) | (shade > 255 - _NEAR_SHADE) | (faint > 0) | self._layered
        pictured, patched = np.zeros_like(doubt), np.zeros_like(doubt)
        for box, over, tone in self._drawing.covers:
            inside = (box.left < x) & (x < box.right) & (box.top < y) & (y < box.bottom)
            beneath = inside & (depth < over)
            doubt |= beneath | (inside & (tone is None or abs(shade - tone) < _NEAR_SHADE))
            pictured |= inside & (tone is None)
            # Where a patch has new words on it, their ink says nothing of the old ones.
            on_top = inside & (depth > over) & (tone is not None)
            for at in np.flatnonzero(beneath & (depth >= 0)) if on_top.any() else ():
                crosses = (left < x[at]) & (x[at] < right + size) & (abs(y - y[at]) < size / 2)
                patched[at] |= (on_top & crosses).any()
        seen = (size >= _LEAST_SIZE) & (x >= 0) & (x <= width) & (y >= 0) & (y <= height)
        # A scan's text layer is invisible, but its words are to be seen in the picture.
        seen &= ((invisible == 0) | pictured) & ~patched
        for at in np.flatnonzero(seen & doubt):
            seen[at] = self._has_ink(Box(*boxes[at]), size[at])
        return list(seen)

    @cached_property
    def _picture(self) -> np.ndarray:
        return picture_of(self._page, self._frame, _LONGEST_SIDE, grey=True)

    def _pixels(self, box: Box) -> np.ndarray:
        scale = _LONGEST_SIDE / max(self._frame.size)
        left, top, right, bottom = (max(0, round(edge * scale)) for edge in box)
        return self._picture[top : bottom + 1, left : right + 1]

    def _has_ink(self, box: Box, size: float) -> bool:
        if box.right - box.left > size:
            # Its middle has none of its neighbours' ink. A stop or a comma has no such middle.
            inset, margin = (box.bottom - box.top) / 4, size / 5
            box = Box(box.left + margin, box.top + inset, box.right - margin, box.bottom - inset)
        pixels = self._pixels(box)
        return bool(pixels.size) and int(np.ptp(pixels)) >= _LEAST_CONTRAST

    def _unstruck(self, pieces: list[Piece]) -> list[Piece]:
        """Struck-out letters go, and leave their place, so that no space comes between the rest."""
        level = [r for r in self._drawing.rules if r.right - r.left > r.bottom - r.top]
        strokes = level + [box for _, struck in self._annotations for box in struck]
        if not (strokes and pieces):
            return pieces
        base, size, left, right = np.array([(p.base, p.size, p.left, p.right) for p in pieces]).T
        for stroke in strokes:
            height = (base - (stroke.top + stroke.bottom) / 2) / size
            crossed = (
                (height > 0.14) & (height < 0.5) & (left < stroke.right) & (right > stroke.left)
            )
            if not crossed.any():
                continue
            # A chart's or a table's line goes on beyond the words that it crosses.
            covered = np.minimum(right, stroke.right) - np.maximum(left, stroke.left)
            slack = size[crossed].max()
            length = stroke.right - stroke.left
            if covered[crossed].sum() > min(0.7 * length, length - 0.7 * slack):
                for at in np.flatnonzero(crossed):
                    self._strike(pieces[at], stroke)
        return pieces

    def _strike(self, piece: Piece, stroke: Box) -> None:
        middles = self._letter_boxes(piece)[:, ::2].mean(axis=1)
        piece.text = "".join(
            GONE if stroke.left <= x <= stroke.right else letter
            for x, letter in zip(middles, piece.text, strict=True)
        )

    @cached_property
    def _annotations(self) -> list[tuple[int, list[Box]]]:
        """The kind of each, and the lines that it strikes out."""
        found: list[tuple[int, list[Box]]] = []
        for index in range(raw.FPDFPage_GetAnnotCount(self._page)):
            note, quad = raw.FPDFPage_GetAnnot(self._page, index), raw.FS_QUADPOINTSF()
            found.append((raw.FPDFAnnot_GetSubtype(note), []))
            is_strike = found[-1][0] == raw.FPDF_ANNOT_STRIKEOUT
            for line in range(raw.FPDFAnnot_CountAttachmentPoints(note) * is_strike):
                raw.FPDFAnnot_GetAttachmentPoints(note, line, quad)
                xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
                found[-1][1].append(self._frame.box(min(xs), min(ys), max(xs), max(ys)))
            raw.FPDFPage_CloseAnnot(note)
        return found

    def _cause(self, sheet: Sheet, lost: int, has_text_layer: bool) -> Cause | None:
        letters = sum(len(piece.text) for piece in (*sheet.pieces, *sheet.sideways))
        if lost > letters / 4:
            return "font"
        if not letters:
            return "picture" if self._ink(sheet) else "blank"
        pictures = (cover.box for cover in self._drawing.covers if cover.shade is None)
        pictured = sum(box.area for box in pictures) / math.prod(self._frame.size)
        if has_text_layer or letters > _LETTERS_OF_A_STAMP or pictured < _SCAN_SHARE:
            return None
        if any(CAPTION.match(line.strip()) for line in self._text.splitlines()):
            return None
        # A scan is mostly paper, where a photograph or a slide's background is not.
        return "picture" if 0.002 < self._ink(sheet) < 0.45 else None

    def _ink(self, sheet: Sheet) -> float:
        """The share of the page that is dark, and is none of its words."""
        for piece in (*sheet.pieces, *sheet.sideways):
            self._pixels(Box.around([piece]))[:] = 255
        return float((self._picture < 160).mean())


def _characters(text: PdfTextPage) -> str:
    """One for each that PDFium counts, so that a place in the string is a character's number."""
    whole, count = text.get_text_range(), text.count_chars()
    if len(whole) == count:
        return str(whole)
    codes = (raw.FPDFText_GetUnicode(text.raw, at) for at in range(count))
    return "".join(
        "\ufffe" if code == 2 and raw.FPDFText_IsHyphen(text.raw, at) else chr(min(code, 0x10FFFF))
        for at, code in enumerate(codes)
    )


def _add_sideways(lines: list[Piece], piece: Piece, middle: float) -> None:
    piece.base = middle
    last = lines[-1] if lines else None
    follows = last and piece.spaced is not None and abs(piece.base - last.base) < 20 * piece.size
    if last and follows and (piece.left < last.right or not piece.spaced):
        last.text += " " * bool(piece.spaced) + piece.text
    else:
        lines.append(piece)
