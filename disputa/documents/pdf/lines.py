"""From pieces of words to rows, and to their text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import attrgetter

from disputa.documents.cleaning import BULLET, RIGHT_TO_LEFT, lowered, raised, tidy
from disputa.documents.pdf.frame import Piece

MARKER = re.compile(rf"{BULLET}|[-–*o]|\(?(?:\d{{1,3}}|[a-zA-Z]|[ivx]+)[.)]|\[\d{{1,3}}\]")
CAPTION = re.compile(r"(?i)(?:figure|fig\.|abbildung|source|note)s?\b")
_RIGHT_TO_LEFT = re.compile(f"[{RIGHT_TO_LEFT}]")
_LATIN = re.compile("[A-Za-z]")
# In ems. A gutter between columns is seldom under 1, and a space between words seldom over.
WIDE_GAP = 0.85
_WORD_GAP = 0.14
_SMALLER = 0.9
_DROP_CAP = 1.9
_LEFT, _RIGHT, _SIZE, _ORDER = map(attrgetter, ("left", "right", "size", "order"))


@dataclass(eq=False)
class Span:
    """Pieces side by side with no wide gap, from left to right."""

    pieces: list[Piece]

    def __post_init__(self) -> None:
        self.pieces.sort(key=_LEFT)
        main = max(self.pieces, key=_SIZE)
        if main.size > min(map(_SIZE, self.pieces)):
            main = max(self.pieces, key=lambda piece: (piece.right - piece.left) * piece.size)
        self.base, self.size, self.top, self.bottom = main.base, main.size, main.top, main.bottom
        self.left, self.right = self.pieces[0].left, max(map(_RIGHT, self.pieces))
        self.order = min(map(_ORDER, self.pieces))

    @cached_property
    def bold(self) -> bool:
        return all(piece.bold or not piece.text[0].isalnum() for piece in self.pieces)

    @cached_property
    def right_to_left(self) -> bool:
        letters = "".join(piece.text for piece in self.pieces)
        count = len(_RIGHT_TO_LEFT.findall(letters))
        return count > 0 and count >= len(_LATIN.findall(letters)) / 2

    @cached_property
    def text(self) -> str:
        words = self._words()
        text = " ".join(map("".join, words))
        if _RIGHT_TO_LEFT.search(text):
            text = " ".join(_in_reading_order(words, self.right_to_left))
        if text.isascii() and text.isprintable():
            return text.strip()
        # Some fonts give a control code for the minus sign. A gap is shown, not closed.
        text = re.sub(r"[\0-\x06](?=\d)", "\ufffd", text)
        return tidy(text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore"))

    def _words(self) -> list[list[str]]:
        words: list[list[str]] = []
        last = None
        for piece in self.pieces:
            if last is None or _is_spaced(last, piece):
                words.append([])
            text = piece.text
            if piece.size < _SMALLER * self.size:
                lift = (self.base - piece.base) / self.size
                if lift > 0.15:
                    text = raised(text)
                elif lift < -0.08 and words[-1] and words[-1][-1][-1:].isdigit():
                    text = lowered(text)
            words[-1].append(text)
            last = piece
        return words


Row = list[Span]


def spans_of(pieces: list[Piece]) -> list[Span]:
    """`pieces` are in the file's order."""
    runs: list[list[Piece]] = []
    last = None
    for piece in pieces:
        if last is not None and last.size > _DROP_CAP * piece.size and _is_drop_cap(last, piece):
            last.base, last.size, last.right = piece.base, piece.size, piece.left
        if last is None or not (_is_level(last, piece) and _is_near(last, piece)):
            runs.append([])
        runs[-1].append(piece)
        last = piece
    if len(runs) == 1:
        return [Span(runs[0])]
    return [span for row in rows_of(map(Span, runs)) for span in _joined(row)]


def rows_of(spans: Iterable[Span]) -> list[Row]:
    """From the top, each from the left."""
    rows: list[Row] = []
    anchor = None
    for span in sorted(spans, key=lambda span: span.base):
        if anchor is None or not _is_level(anchor, span) or _is_below(span, rows[-1]):
            rows.append([])
            anchor = span
        elif anchor.size < _SMALLER * span.size:
            anchor = span
        rows[-1].append(span)
    return [sorted(row, key=lambda span: span.left) for row in rows]


def line_of(row: Row) -> Span:
    return row[0] if len(row) == 1 else Span([piece for span in row for piece in span.pieces])


def _joined(row: Row) -> Row:
    """A file may draw a line's words in any order. A list's marker goes with its item."""
    groups = [[row[0]]]
    for span in row[1:]:
        last = groups[-1][-1]
        alone = last.pieces[0].text if len(groups[-1]) == len(last.pieces) == 1 else ""
        reach = WIDE_GAP
        if MARKER.fullmatch(alone) and span.pieces[0].text[-1:].isalpha():
            reach = 4
        elif alone.isdecimal() and len(alone) < 4 and span.right - span.left > 10 * span.size:
            # A note's bare number, which stands closer to its text than a table's cell does.
            reach = 1.5
        if span.left - last.right < reach * min(span.size, last.size) and _is_level(last, span):
            groups[-1].append(span)
        else:
            groups.append([span])
    return [line_of(group) for group in groups]


def _is_level(one: Piece | Span, other: Piece | Span) -> bool:
    if abs(one.base - other.base) < 0.3 * one.size:
        return True
    shared = min(one.bottom, other.bottom) - max(one.top, other.top)
    return shared > 0.45 * min(one.size, other.size)


def _is_below(span: Span, row: Row) -> bool:
    """A heading in large type is level with two lines of the column beside it."""
    return span.base - row[0].base > 0.7 * span.size and any(
        span.base - each.base > 0.7 * span.size
        and min(span.right, each.right) - max(span.left, each.left) > span.size
        for each in row
    )


def _is_near(one: Piece, other: Piece) -> bool:
    return max(other.left - one.right, one.left - other.right) < WIDE_GAP * one.size


def _is_drop_cap(letter: Piece, rest: Piece) -> bool:
    return (
        len(letter.text) == 1
        and letter.text.isupper()
        and letter.base - rest.base > 0.8 * rest.size
        and abs(rest.left - letter.right) < rest.size
    )


def _is_spaced(last: Piece, piece: Piece) -> bool:
    gap = (piece.left - last.right) / max(piece.size, last.size)
    if piece.spaced is not None and 0 < piece.order - last.order <= len(last.text) + 1:
        return piece.spaced or gap > 2 * _WORD_GAP
    return gap > _WORD_GAP


def _in_reading_order(words: list[list[str]], right_to_left: bool) -> list[str]:
    """From left to right on the page. Latin words keep their order among Hebrew or Arabic ones."""
    texts = ["".join(parts) for parts in words]
    texts = [
        "".join(reversed(parts)) if _RIGHT_TO_LEFT.search(text) else text
        for parts, text in zip(words, texts, strict=True)
    ]
    against = _LATIN if right_to_left else _RIGHT_TO_LEFT
    ordered: list[str] = []
    for is_against, run in groupby(texts, lambda text: bool(against.search(text))):
        ordered += list(run)[:: -1 if is_against else 1]
    return ordered[::-1] if right_to_left else ordered
