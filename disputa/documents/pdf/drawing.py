"""What a page draws besides text: rules, pictures and filled shapes."""

from collections.abc import Iterator
from ctypes import c_float, c_int, c_uint
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pypdfium2.raw as raw
from pypdfium2 import PdfMatrix, PdfPage

from disputa.documents.pdf.frame import Box, Frame

_THIN = 3.0
# A path of more segments is a curve in a chart, or letters drawn as outlines.
_MOST_SEGMENTS = 2000
_DEEPEST_FORM = 12


class Cover(NamedTuple):
    box: Box
    depth: int
    """Its place in the order of drawing."""
    shade: float | None
    """From 0 for black to 255. None for a picture."""


@dataclass
class Drawing:
    rules: list[Box] = field(default_factory=list)
    covers: list[Cover] = field(default_factory=list)
    depths: dict[bytes, int] = field(default_factory=dict)
    """Of the page's own text objects, by address. Those inside a form are not listed."""


def read_drawing(page: PdfPage, frame: Frame) -> Drawing:
    drawing = Drawing()
    left, bottom, right, top = c_float(), c_float(), c_float(), c_float()
    filled, stroked = c_int(), c_int()
    for depth, (thing, kind, outer) in enumerate(_objects(page.raw, None, 0)):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            if outer is None:
                drawing.depths[bytes(thing)] = depth
            continue
        raw.FPDFPageObj_GetBounds(thing, left, bottom, right, top)
        bounds = (left.value, bottom.value, right.value, top.value)
        box = frame.box(*(outer.on_rect(*bounds) if outer else bounds))
        shorter, longer = sorted((box.right - box.left, box.bottom - box.top))
        if kind != raw.FPDF_PAGEOBJ_PATH:
            drawing.covers.append(Cover(box, depth, None))
        elif shorter <= _THIN:
            if longer > _THIN:
                drawing.rules.append(box)
        elif raw.FPDFPath_GetDrawMode(thing, filled, stroked):
            if filled.value:
                drawing.covers.append(Cover(box, depth, fill_of(thing)[0]))
            drawing.rules += _rules_in(thing, outer, frame, bool(stroked.value))
    return drawing


def fill_of(thing: Any) -> tuple[float, int]:
    """Its shade and its opacity, each up to 255."""
    red, green, blue, opacity = c_uint(), c_uint(), c_uint(), c_uint(255)
    raw.FPDFPageObj_GetFillColor(thing, red, green, blue, opacity)
    return 0.3 * red.value + 0.59 * green.value + 0.11 * blue.value, opacity.value


def _objects(
    holder: Any, outer: PdfMatrix | None, nesting: int
) -> Iterator[tuple[Any, int, PdfMatrix | None]]:
    count = raw.FPDFFormObj_CountObjects if nesting else raw.FPDFPage_CountObjects
    get = raw.FPDFFormObj_GetObject if nesting else raw.FPDFPage_GetObject
    for index in range(count(holder)):
        thing = get(holder, index)
        kind = raw.FPDFPageObj_GetType(thing)
        if kind != raw.FPDF_PAGEOBJ_FORM:
            yield thing, kind, outer
        elif nesting < _DEEPEST_FORM:
            yield from _objects(thing, _matrix(thing, outer), nesting + 1)


def _matrix(thing: Any, outer: PdfMatrix | None) -> PdfMatrix:
    own = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(thing, own)
    matrix = PdfMatrix.from_raw(own)
    return matrix.multiply(outer) if outer else matrix


def _rules_in(path: Any, outer: PdfMatrix | None, frame: Frame, stroked: bool) -> list[Box]:
    """The straight edges of an outline, or the thin parts of a filled shape."""
    count = raw.FPDFPath_CountSegments(path)
    if count > _MOST_SEGMENTS or (not stroked and count <= 5):
        return []
    matrix, x, y = _matrix(path, outer), c_float(), c_float()
    shapes: list[list[Box]] = []
    edges = []
    for index in range(count):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        point = frame.box(*matrix.on_point(x.value, y.value) * 2)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_MOVETO or not shapes:
            shapes.append([])
        elif kind == raw.FPDF_SEGMENT_LINETO:
            edges.append(Box.around((shapes[-1][-1], point)))
        shapes[-1].append(point)
    return [
        box
        for box in (edges if stroked else map(Box.around, shapes))
        if (box.right - box.left <= _THIN) != (box.bottom - box.top <= _THIN)
    ]
