"""A table as text. Each row repeats the headings, so that a figure in it can be checked alone."""

import re
from itertools import groupby, zip_longest

Grid = list[list[str]]
"""A cell that spans rows or columns stands in each."""

_FIGURE = re.compile(r"[\W_]*(?:[A-Z]{1,3}\W?)?\d[^a-zA-Z]*(?:[a-zA-Z]{1,3}\W*)?")
_PERIOD = re.compile(r"(?:FY ?|Q[1-4] )?(?:19|20)\d\d(?:[/–-]\d{2,4})?\W?|[QH][1-4]")
_MOST_HEADING_ROWS = 3
_WIDE = 7
_LONGEST_ALIKE = 20
_LONGEST_HEADING = 120


def is_figure(cell: str) -> bool:
    return _FIGURE.fullmatch(cell) is not None


def count_heading_rows(grid: Grid, marked: int = 0) -> int:
    """`marked` rows are set apart as headings, by their tags or their type."""
    if 0 < marked < len(grid):
        # Those under a heading that spans their columns may be set plainly.
        last, below = ([cell for cell in row if cell] for row in grid[marked - 1 : marked + 1])
        is_grouped = len(set(last)) < len(last) and len(set(below)) > len(set(last))
        return marked + (is_grouped and marked + 1 < len(grid) and not _has_data(below))
    for count, row in enumerate(grid[: min(_MOST_HEADING_ROWS, len(grid) - 1)], 1):
        if _has_data(row) or any(
            len(cell) > _LONGEST_HEADING or cell.endswith(":") for cell in row
        ):
            return count - 1
        # Under a heading that spans columns there is another row of them.
        named = [cell for cell in row if cell]
        is_grouped = len(set(named)) < len(named) or len(named) <= len(row) / 2 < len(row) - 1
        if is_grouped and not _has_data(grid[count]):
            continue
        # Two columns are as often a name beside each value.
        values = [cells[-1] for cells in grid[count:] if cells and cells[-1]]
        return count if len(row) > 2 or all(map(is_figure, values)) else count - 1
    return 0


def row_texts(headings: Grid, rows: Grid) -> list[str]:
    """Such as "City: Oslo; Rate: 3.5", or without headings "Oslo | 3.5"."""
    captions = [row[len(row) // 2] for row in headings if _is_caption(row)]
    columns = zip_longest(*_spread([row for row in headings if not _is_caption(row)]), fillvalue="")
    names = [" ".join(dict.fromkeys(filter(None, column))).rstrip(":") for column in columns]
    if len(set(names)) <= max((len(set(row) - {""}) for row in rows), default=0) / 2:
        # A form's boxes, of which the first few only look like headings.
        names, rows, captions = [], headings + rows, []
    texts = (row[0] if _is_one_cell(row) else _row_text(names, row) for row in rows)
    body = [text for text, _ in groupby(texts) if text]
    return captions + (body or [_row_text([], names)])


def table_texts(grid: Grid, marked: int = 0) -> list[str]:
    count = count_heading_rows(grid, marked)
    return row_texts(grid[:count], grid[count:])


def _has_data(row: list[str]) -> bool:
    return any(is_figure(cell) and not _PERIOD.fullmatch(cell) for cell in row)


def _is_caption(row: list[str]) -> bool:
    return _is_one_cell(row) or (len(row) > _WIDE and _is_one_cell(row[1:-1]))


def _spread(headings: Grid) -> Grid:
    """Where the lowest headings repeat in groups, each group gets the one heading above it."""
    if len(headings) < 2:
        return headings
    *upper, above, lowest = (list(row) for row in headings)
    for size in range(2, _WIDE):
        for start in range(len(lowest) - size + 1):
            group, named = lowest[start : start + size], set(above[start : start + size]) - {""}
            beside = lowest[start + size : start + 2 * size], lowest[max(start - size, 0) : start]
            is_from_first = min(map(lowest.index, group)) == lowest.index(group[0])
            if group in beside and is_from_first and len(set(group)) == size and len(named) == 1:
                above[start : start + size] = [*named] * size
    return [*upper, above, lowest]


def _is_one_cell(row: list[str]) -> bool:
    return len(row) > 1 and len(set(row)) == 1 and not is_figure(row[0])


def _row_text(names: list[str], row: list[str]) -> str:
    texts = []
    for cell, pairs in groupby(zip_longest(names, row, fillvalue=""), lambda pair: pair[1]):
        above = [name for name, _ in pairs]
        # Short cells may be alike by chance. A long one spans its columns.
        if len(cell) > _LONGEST_ALIKE or not (is_figure(cell) or any(above)):
            above = [", ".join(dict.fromkeys(filter(None, above)))]
        once = dict.fromkeys(above) if any(above) else above
        texts += [f"{name}: {cell}" if name else cell for name in once if cell]
    return ("; " if any(names) else " | ").join(texts)
