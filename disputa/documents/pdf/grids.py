"""Tables: those that rules enclose, and those that only line up."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, filterfalse, pairwise
from statistics import median_low
from typing import NamedTuple

from disputa.documents.cleaning import join_lines
from disputa.documents.pdf.frame import Box, Piece
from disputa.documents.pdf.lines import Row, Span, line_of, rows_of, spans_of
from disputa.documents.tables import is_figure

_SLACK = 3.0
_MOST_RULES = 600
_LEAST_FILLED = 0.25

Cell = list[Span]


@dataclass
class Table:
    box: Box
    rows: list[list[Cell]]
    """A cell that spans rows or columns stands in each."""


class _Rule(NamedTuple):
    at: float
    start: float
    end: float

    def passes(self, place: float) -> bool:
        return self.start - _SLACK <= place <= self.end + _SLACK


def cell_lines(cell: Cell) -> list[str]:
    return [line_of(row).text for row in rows_of(cell)]


def ruled_tables(pieces: list[Piece], rules: list[Box]) -> tuple[list[Table], list[Piece]]:
    """And the pieces that are in none."""
    level = _merged(
        [_Rule((t + b) / 2, left, right) for left, t, right, b in rules if right - left > b - t]
    )
    upright = _merged(
        [_Rule((left + right) / 2, t, b) for left, t, right, b in rules if right - left <= b - t]
    )
    tables = []
    if len(level) + len(upright) <= _MOST_RULES:
        for across, down in _networks(level, upright):
            box = Box(
                min(rule.start for rule in across),
                min(rule.start for rule in down),
                max(rule.end for rule in across),
                max(rule.end for rule in down),
            )
            inside = list(filter(box.holds, pieces))
            if table := _ruled(inside, box, across, down):
                tables.append(table)
                pieces = list(filterfalse(set(inside).__contains__, pieces))
    return tables, pieces


def _merged(rules: list[_Rule]) -> list[_Rule]:
    """A word processor draws each side of each cell by itself."""
    at, aligned = -2 * _SLACK, []
    for rule in sorted(rules):
        at = rule.at if rule.at - at > _SLACK else at
        aligned.append(_Rule(at, rule.start, rule.end))
    merged: list[_Rule] = []
    for rule in sorted(aligned):
        if merged and merged[-1].at == rule.at and rule.start <= merged[-1].end + _SLACK:
            merged[-1] = _Rule(rule.at, merged[-1].start, max(rule.end, merged[-1].end))
        else:
            merged.append(rule)
    return merged


def _networks(
    level: list[_Rule], upright: list[_Rule]
) -> Iterator[tuple[list[_Rule], list[_Rule]]]:
    """Each set of rules that touch each other."""
    networks: list[tuple[set[_Rule], set[_Rule]]] = []
    for rule in upright:
        across = {each for each in level if each.passes(rule.at) and rule.passes(each.at)}
        joined = [network for network in networks if network[0] & across]
        networks = [network for network in networks if not network[0] & across]
        networks.append(
            (across.union(*(each[0] for each in joined)), {rule}.union(*(e[1] for e in joined)))
        )
    return ((sorted(across), sorted(down)) for across, down in networks if len(across) > 1)


def _ruled(pieces: list[Piece], box: Box, across: list[_Rule], down: list[_Rule]) -> Table | None:
    xs, ys = _edges(down, box.left, box.right), _edges(across, box.top, box.bottom)
    # A diagram's boxes and arrows touch too, but few of its lines go right across.
    whole = sum(rule.end - rule.start > 0.6 * (box.right - box.left) for rule in across)
    if len(xs) < 3 or whole < max(2, len(ys) / 3):
        return None
    places: dict[tuple[int, int], list[Piece]] = {}
    for piece in pieces:
        column = bisect_right(xs, (piece.left + piece.right) / 2, 1, len(xs) - 1) - 1
        row = bisect_right(ys, piece.base - piece.size / 4, 1, len(ys) - 1) - 1
        places.setdefault((row, column), []).append(piece)
    cells: dict[tuple[range, range], list[Piece]] = {}
    for (row, column), held in places.items():
        x, y = (xs[column] + xs[column + 1]) / 2, (ys[row] + ys[row + 1]) / 2
        reach = _reach(row, ys, across, x), _reach(column, xs, down, y)
        cells.setdefault(reach, []).extend(held)
    grid: list[list[Cell]] = [[[] for _ in xs[1:]] for _ in ys[1:]]
    for (rows, columns), held in cells.items():
        spans = spans_of(sorted(held, key=lambda piece: piece.order))
        for row in rows:
            for column in columns:
                grid[row][column] = grid[row][column] + spans
    filled = sum(bool(cell) for row in grid for cell in row)
    if len(cells) < 2 or filled < _LEAST_FILLED * len(grid) * len(grid[0]):
        return None
    return Table(box, [row for ruled in grid if any(ruled) for row in _unstacked(ruled)])


def _edges(rules: list[_Rule], first: float, last: float) -> list[float]:
    inner = {rule.at for rule in rules if first + 2 * _SLACK < rule.at < last - 2 * _SLACK}
    return [first, *sorted(inner), last]


def _reach(index: int, edges: list[float], rules: list[_Rule], place: float) -> range:
    """The rows or columns that no rule parts from this one."""
    closed = {rule.at for rule in rules if rule.start < place < rule.end}
    start, stop = index, index + 1
    while start > 0 and edges[start] not in closed:
        start -= 1
    while stop < len(edges) - 1 and edges[stop] not in closed:
        stop += 1
    return range(start, stop)


def _unstacked(row: list[Cell]) -> list[list[Cell]]:
    """Many tables rule their columns, but not each row. Figures one above another show that."""
    stacks = [lines for cell in row if len(cell) > 1 and len(lines := rows_of(cell)) > 1]
    figures = [lines for lines in stacks if all(is_figure(line_of(each).text) for each in lines)]
    lowest = [line_of(rows_of(cell)[-1]).text for cell in row if cell]
    if stacks and not figures and _repeat_in_groups(lowest):
        parted = [(lines[:-1], lines[-1:]) for lines in map(rows_of, row)]
        return [[list(chain(*part)) for part in parts] for parts in zip(*parted, strict=True)]
    if not figures or len(rows_of(row[0])) < (most := max(map(len, figures))):
        return [row]
    tops = [each[0].top for each in next(lines for lines in figures if len(lines) == most)]
    return [
        [[span for span in cell if bisect_right(tops, span.base, 1) == n + 1] for cell in row]
        for n in range(most)
    ]


def _repeat_in_groups(texts: list[str]) -> bool:
    """As the headings of columns do, under those of their groups."""
    pairs = [pair for pair in pairwise(texts) if pair[0] != pair[1]]
    return len(set(pairs)) < len(pairs) - 1 and not any(map(is_figure, texts))


def aligned_table(rows: list[Row]) -> Table:
    usual = median_low(len(row) for row in rows if len(row) > 1)
    columns: list[list[float]] = []
    for span in sorted((s for row in rows if len(row) >= usual for s in row), key=lambda s: s.left):
        if columns and span.left < columns[-1][1]:
            columns[-1][1] = max(columns[-1][1], span.right)
        else:
            columns.append([span.left, span.right])
    grid: list[list[Cell]] = []
    for row in rows:
        cells: list[Cell] = [[] for _ in columns]
        for span in row:
            gaps = [max(left - span.right, span.left - right, 0) for left, right in columns]
            for cell, gap in zip(cells, gaps, strict=True):
                cell += [span] * (gap == min(gaps))
        if grid and _continues(grid[-1], cells):
            grid[-1] = [above + cell for above, cell in zip(grid[-1], cells, strict=True)]
        else:
            grid.append(cells)
    return Table(Box.around(span for row in rows for span in row), grid)


def _continues(above: list[Cell], cells: list[Cell]) -> bool:
    """Whether a line is the rest of cells that wrap."""
    pairs = [
        (upper[-1], cell[0]) for upper, cell in zip(above, cells, strict=True) if upper and cell
    ]
    if any(
        is_figure(upper.text) and is_figure(lower.text) and not lower.text.startswith(("(", "["))
        for upper, lower in pairs
    ) or any(lower.base - upper.base > 1.45 * lower.size for upper, lower in pairs):
        return False
    if not pairs:
        return cells[0] == [] or cells[0][0].top < max(s.bottom for cell in above for s in cell)
    # Drawn cell by cell, the second line of one comes before the first of the next.
    drawn_first = pairs[0][1].order < max(span.order for cell in above for span in cell)
    begins_small = all(lower.text[:1].islower() or lower.text[:1] in "([" for _, lower in pairs)
    text_above = join_lines(cell_lines(above[0]))
    wraps = begins_small and not (cells[0] and text_above[:1].islower())
    return wraps or (not all(cells) and (drawn_first or not cells[0]) and not _spans_columns(above))


def _spans_columns(row: list[Cell]) -> bool:
    firsts = [cell[0] for cell in row if cell]
    return len(set(firsts)) < len(firsts)
