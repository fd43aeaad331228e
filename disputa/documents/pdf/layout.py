"""The order in which a page is read: down each column, and across each table."""

import math
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from disputa.documents.pdf.grids import Table, aligned_table
from disputa.documents.pdf.lines import WIDE_GAP, Row, Span, line_of, rows_of
from disputa.documents.tables import is_figure

Block = list[Span] | Table
"""Lines that follow each other, or a table."""

_PROSE_LENGTH = 18
_MOST_SPANS = 5000
_DEEPEST = 30


class _Gutter(NamedTuple):
    """A strip of white that runs down some rows."""

    left: float
    right: float
    start: int
    stop: int


def blocks_of(spans: list[Span], depth: int = 0) -> Iterator[Block]:
    rows = rows_of(spans)
    gutter = _longest_gutter(rows) if depth < _DEEPEST and len(spans) < _MOST_SPANS else None
    if gutter is None:
        yield from [[line_of(row) for row in rows]] if rows else []
        return
    start, stop = gutter.start, gutter.stop
    before, beside, after = rows[:start], rows[start:stop], rows[stop:]
    left = [span for row in beside for span in row if span.right <= gutter.left]
    right = [span for row in beside for span in row if span.right > gutter.left]
    middle: list[Block]
    if _are_columns(left, right, beside):
        parts = _columns_in_order(beside, gutter)
        middle = [block for part in parts for block in blocks_of(part, depth + 1)]
    else:
        start, stop = _table_rows(beside, gutter)
        before, beside, after = before + beside[:start], beside[start:stop], beside[stop:] + after
        is_table = _is_table(beside, gutter)
        middle = [aligned_table(beside) if is_table else [line_of(row) for row in beside]]
    yield from blocks_of([span for row in before for span in row], depth + 1)
    yield from middle
    yield from blocks_of([span for row in after for span in row], depth + 1)


def _longest_gutter(rows: list[Row]) -> _Gutter | None:
    if all(len(row) == 1 for row in rows) and all(
        min(a.right, b.right) > max(a.left, b.left) for (a,), (b,) in pairwise(rows[::3])
    ):
        return None
    ended: list[_Gutter] = []
    running: dict[tuple[float, float], int] = {}
    for at, row in enumerate(rows):
        least = 0.9 * WIDE_GAP * min(span.size for span in row)
        edges = [-math.inf, *(edge for span in row for edge in (span.left, span.right)), math.inf]
        gaps = list(zip(edges[::2], edges[1::2], strict=True))
        going: dict[tuple[float, float], int] = {}
        for (left, right), start in running.items():
            narrowed = [
                (max(left, a), min(right, b))
                for a, b in gaps
                if min(right, b) - max(left, a) > least
            ]
            if (left, right) not in narrowed and math.isfinite(right - left):
                ended.append(_Gutter(left, right, start, at))
            for gap in narrowed:
                going[gap] = min(start, going.get(gap, start))
        running = {gap: at for gap in gaps if gap[1] - gap[0] > least} | going
    ended += [_Gutter(*gap, start, len(rows)) for gap, start in running.items()]

    def length(gutter: _Gutter) -> tuple[int, int]:
        beside = rows[gutter.start : gutter.stop]
        on_left = sum(row[0].right <= gutter.left for row in beside)
        return min(on_left, sum(row[-1].left >= gutter.right for row in beside)), len(beside)

    best = max((each for each in ended if each.stop - each.start > 1), key=length, default=None)
    return best if best and length(best)[0] > 1 else None


def _are_columns(left: list[Span], right: list[Span], rows: list[Row]) -> bool:
    """And not a table's, which are read across."""
    sides = set(left)
    drawn = sorted([*left, *right], key=lambda span: span.order)
    visits = [list(spans) for _, spans in groupby(drawn, sides.__contains__)]
    shared = sum(row[0] in sides and row[-1] not in sides for row in rows)
    fewer = min(len(rows_of(left)), len(rows_of(right)))
    if _is_prose(left) and _is_prose(right):
        # Cells that wrap are drawn one after another, each beside the last.
        beside = sum(abs(a[0].base - b[0].base) < 1 for a, b in pairwise(visits))
        return not (2 <= beside < 0.7 * fewer and len(visits) <= 2.5 * beside)
    if len(visits) <= 3:
        figures = any(
            sum(is_figure(s.text) for s in side) > len(side) / 2 for side in (left, right)
        )
        return not (figures and shared >= 0.8 * len(rows))
    return shared < fewer / 2


def _is_prose(spans: list[Span]) -> bool:
    """Long lines, many of which begin within a sentence."""
    long = [span.text for span in spans if span.right - span.left > _PROSE_LENGTH * span.size / 2]
    carried_on = sum(text[:1].isalpha() and not text[0].isupper() for text in long)
    return len(long) > len(spans) / 2 and carried_on >= len(long) / 4


def _columns_in_order(rows: list[Row], gutter: _Gutter) -> Iterator[list[Span]]:
    """Below a gap across both, the columns may begin again. The file's own order tells."""
    start = 0
    for at in range(1, len(rows) + 1):
        if at < len(rows) and not _begins_again(rows[start:at], rows[at:], gutter):
            continue
        spans = [span for row in rows[start:at] for span in row]
        sides = [[s for s in spans if (s.right <= gutter.left) == is_left] for is_left in (1, 0)]
        right_to_left = sum(span.right_to_left for span in spans) > len(spans) / 2
        yield from reversed(sides) if right_to_left else sides
        start = at


def _begins_again(above: list[Row], below: list[Row], gutter: _Gutter) -> bool:
    if below[0][0].top - max(span.bottom for span in above[-1]) < below[0][0].size:
        return False
    last = max(span.order for row in above for span in row)
    row_by_row = len(above) > 1 and all(a[-1].order < b[0].order for a, b in pairwise(above))
    has_right = any(row[-1].right > gutter.left for row in above)
    return has_right and not row_by_row and all(s.order > last for row in below for s in row)


def _table_rows(rows: list[Row], gutter: _Gutter) -> tuple[int, int]:
    """Without the short lines above and below, which only happen to leave the gutter free."""
    wide = [at for at, row in enumerate(rows) if len(row) > 1]
    if not wide:
        return 0, len(rows)
    start, stop = wide[0], wide[-1] + 1
    while (
        start and rows[start - 1][0].left >= gutter.right and _touch(*rows[start - 1 : start + 1])
    ):
        start -= 1
    while stop < len(rows) and _touch(*rows[stop - 1 : stop + 1]):
        if rows[stop][0].left < gutter.right and not rows[stop][0].text[:1].islower():
            break
        stop += 1
    return start, stop


def _touch(above: Row, below: Row) -> bool:
    return below[0].base - above[0].base < 1.7 * below[0].size


def _is_table(rows: list[Row], gutter: _Gutter) -> bool:
    """The wide spaces of two justified lines can line up by chance."""
    wide = [row for row in rows if len(row) > 1]
    roomy = gutter.right - gutter.left > 1.5 * rows[0][0].size
    return len(wide) > 2 or (len(wide) == 2 and roomy and len(rows) < 12)
