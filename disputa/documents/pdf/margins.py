"""What stands beside a page's text and is no part of it: line numbers, running heads and feet."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from disputa.documents.pdf.frame import Piece
from disputa.documents.pdf.lines import Row, Span, line_of, rows_of, spans_of

_PAGE = r"(?:page|pg?\.|seite|p[aá]gina|pag\.|стр\.)"
_ALONE = re.compile(rf"\W*(?:{_PAGE} ?)?(?P<n>\d{{1,5}})(?: ?(?:of|von|de|/) ?\d+)?\W*", re.I)
_SET_APART = re.compile(
    rf"(?:{_PAGE}|[|•·–—]) ?(?P<n>\d{{1,5}})\b|^(?P<m>\d{{1,5}}) ?[|•·–—]", re.I
)
_OTHER_LABEL = re.compile(r"\W*([ivxl]{1,7}|[A-Z]{1,2}-\d{1,3})\W*")
_MARGIN = 0.095
_WIDE_MARGIN = 0.2
_EDGE_ROWS = 3
_NEARBY_PAGES = 5
_LEAST_LINE_NUMBERS = 4


class Mark(NamedTuple):
    """What a running head keeps from page to page."""

    words: str
    offset: int | None
    """Its number, less the page's place in the file."""
    at_top: bool


_LONE_NUMBER = Mark("\0", None, True)


class Edge(NamedTuple):
    row: Row
    marks: set[Mark]
    label: str | None = None
    """One that is no plain number."""


def without_line_numbers(pieces: list[Piece]) -> list[Piece]:
    """They count up evenly in a margin of their own, beside lines that run on."""
    columns: dict[tuple[bool, int], list[Piece]] = {}
    for piece in pieces:
        if piece.text.isdecimal() and len(piece.text) < 6:
            for key in ((True, round(piece.left / 4)), (False, round(piece.right / 4))):
                columns.setdefault(key, []).append(piece)
    for numbers in sorted(columns.values(), key=len, reverse=True):
        numbers.sort(key=lambda piece: piece.base)
        steps = Counter(int(b.text) - int(a.text) for a, b in pairwise(numbers))
        even = max(steps[1], steps[5], steps[10]) + 1
        drops = Counter(round((b.base - a.base) / 2) for a, b in pairwise(numbers))
        spaced_evenly = 2 * max(drops.values(), default=0) >= len(numbers)
        if spaced_evenly and even >= max(_LEAST_LINE_NUMBERS, 0.8 * len(numbers)):
            rest = [piece for piece in pieces if piece not in numbers]
            if _number_prose(numbers, rest):
                return without_line_numbers(rest)
    return pieces


def _number_prose(numbers: list[Piece], rest: list[Piece]) -> bool:
    """A list's numbers and a table's first column each begin something. These do not."""
    left, right = min(piece.left for piece in numbers), max(piece.right for piece in numbers)
    beside = [p for p in rest if numbers[0].top < p.base < numbers[-1].bottom + p.size]
    if not beside or any(piece.left < right and piece.right > left for piece in beside):
        return False
    rows = rows_of(spans_of(beside))
    lines = [row[0] for row in rows if any(abs(row[0].base - n.base) < n.size for n in numbers)]
    long = [line.text for line in lines if line.right - line.left > 12 * line.size]
    return len(long) > len(lines) / 2 and sum(t[:1].islower() for t in long) >= len(long) / 4


def edges_of(spans: list[Span], height: float, index: int, body_size: float) -> list[list[Edge]]:
    """The rows that may be a head, from the top, and those that may be a foot, from the bottom."""
    rows = rows_of(spans)
    sides = []
    for at_top, inward in ((True, rows), (False, rows[::-1])):
        depths = [row[0].bottom if at_top else height - row[0].top for row in inward]
        side = []
        for at, row in enumerate(inward[:_EDGE_ROWS]):
            gaps = (b - a for a, b in pairwise([*depths[at:], height][: _EDGE_ROWS - at + 1]))
            apart = any(gap > 1.8 * body_size for gap in gaps)
            line, outer = line_of(row), depths[at] < _MARGIN * height
            if not (outer or (apart and depths[at] < _WIDE_MARGIN * height)):
                break
            modest = outer or line.size < 0.95 * body_size
            marks = _marks(row, index, at_top, line.size < 0.95 * body_size)
            # Further in, only small type and page numbers: a form's heading may repeat too.
            marks = {mark for mark in marks if modest or mark.offset is not None or not mark.words}
            if outer and len(row) == 1 and re.fullmatch(r"\d{1,3}|[ivx]+", line.text):
                marks.add(_LONE_NUMBER)
            other = next(filter(None, (_OTHER_LABEL.fullmatch(span.text) for span in row)), None)
            side.append(Edge(row, marks, other[1] if other else None))
        sides.append(side)
    return sides


def running(
    sides: list[list[Edge]], index: int, marks: list[set[Mark]]
) -> tuple[set[Span], str | None]:
    """The heads and feet among a page's edges, and the page's number as they print it."""
    # Nearby pages only, since heads change with the chapter and alternate left and right.
    pages = marks[max(0, index - _NEARBY_PAGES) : index + _NEARBY_PAGES + 1]
    nearby = Counter(mark for page in pages for mark in page)
    spans: set[Span] = set()
    printed = None
    for side in sides:
        for row, own, label in side:
            found = [
                mark
                for mark in own
                if nearby[mark] >= (3 if mark.words and mark.offset is None else 2)
                or mark == _LONE_NUMBER
                or (not mark.words and mark.offset == 1 and len(row) == 1)
            ]
            if not found:
                break
            spans.update(row)
            numbers = (str(index + mark.offset) for mark in found if mark.offset is not None)
            printed = min(numbers, default=label or printed)
    return spans, printed


def _marks(row: Row, index: int, at_top: bool, small: bool) -> set[Mark]:
    text = line_of(row).text
    marks = {Mark(text, None, at_top)}
    for span in (row[0], row[-1]):
        if _OTHER_LABEL.fullmatch(span.text):
            marks.add(Mark("", None, at_top))
        elif (alone := _ALONE.fullmatch(span.text)) and not _is_year(alone["n"], index):
            marks.add(Mark("", int(alone["n"]) - index, at_top))
    # "Results for 2019" and "Question 3" count up too, but are neither small nor set apart.
    numbers = re.finditer(r"(?P<n>\b\d{1,5}\b)", text) if small else _SET_APART.finditer(text)
    for found in numbers:
        if not _is_year(number := found[found.lastgroup or 0], index):
            words = text[: found.start()] + text[found.end() :]
            marks.add(Mark(words.strip(), int(number) - index, at_top))
    return marks


def _is_year(number: str, index: int) -> bool:
    return 1900 < int(number) < 2100 and int(number) - index > 1000
