"""What people have typed onto a page: a form's values, and text boxes."""

import sys
from collections.abc import Iterator
from typing import Any

from pypdf import PageObject

from disputa.documents.cleaning import one_line
from disputa.documents.pdf.frame import Frame, Piece

_HIDDEN, _NOT_ON_SCREEN = 2, 32
_PASSWORD, _PUSH_BUTTON = 1 << 13, 1 << 16
_USUAL_SIZE = 11.0


def typed_pieces(page: PageObject, frame: Frame) -> Iterator[Piece]:
    for reference in page.annotations or ():
        note = reference.get_object()
        if not note or "/Rect" not in note or note.get("/F", 0) & (_HIDDEN | _NOT_ON_SCREEN):
            continue
        kind = note.get("/Subtype")
        value = (
            _value(note) if kind == "/Widget" else note.get("/Contents", "") * (kind == "/FreeText")
        )
        if text := one_line(str(value)):
            x0, y0, x1, y1 = map(float, note["/Rect"])
            box = frame.box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
            size = min(_USUAL_SIZE, box.bottom - box.top) or _USUAL_SIZE
            middle = min((box.top + box.bottom) / 2, box.top + size)
            right = min(box.right, box.left + len(text) * size / 2)
            yield Piece(text, box.left + size / 4, right, middle + 0.3 * size, size, sys.maxsize)


def _value(widget: Any) -> str:
    value, flags = widget.get_inherited("/V", ""), widget.get_inherited("/Ff", 0)
    kind = widget.get_inherited("/FT")
    if kind == "/Sig" or flags & (_PASSWORD | _PUSH_BUTTON):
        return ""
    if kind == "/Btn":
        return "☐" if widget.get("/AS", value) in ("/Off", "") else "☒"
    options = (option.get_object() for option in widget.get_inherited("/Opt", ()))
    shown = {option[0]: option[1] for option in options if isinstance(option, list)}
    chosen = value if isinstance(value, list) else [value]
    return ", ".join(shown.get(each, each) for each in chosen if isinstance(each, str))
