"""From a page's blocks to its paragraphs, headings and rows."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median_low

from disputa.documents.cleaning import BULLET, Hyphens
from disputa.documents.pages import LOWEST_HEADING, TITLE, Paragraph
from disputa.documents.pdf.frame import Box
from disputa.documents.pdf.grids import Table, cell_lines
from disputa.documents.pdf.layout import Block
from disputa.documents.pdf.lines import CAPTION, MARKER, Span
from disputa.documents.tables import Grid, count_heading_rows, row_texts
from disputa.text.words import words

_ENDED = re.compile(r"[.!?:。！？][\"”’)\]]*[⁰¹²³⁴-⁹]*$")
_LEADER = re.compile(r"(?: ?\.){5,}")
_BULLET = re.compile(rf"\A(?:{BULLET} ?|o (?=[A-Z]))")
_LARGER = 1.13
_LONGEST_HEADING = 130

Outline = Sequence[tuple[str, int]]
"""The headings that the file's bookmarks name on a page, with their depths from 0."""


class Composer:
    """Is given a document's pages in order, since a table may go on without its headings."""

    def __init__(self, hyphens: Hyphens) -> None:
        self._hyphens = hyphens
        self._headings: Grid = []
        """Those of the last table, and whether they are bold."""
        self._bold = False

    def paragraphs(
        self, blocks: list[Block], body_size: float, outline: Outline, is_cover: bool
    ) -> list[Paragraph]:
        carried, self._headings = self._headings, []
        bookmarks = {_key(title): depth for title, depth in outline}
        sizes = [line.size for b in blocks if isinstance(b, list) for line in b if line.text[3:]]
        title_size = max(sizes, default=0) if is_cover else None
        found: list[Paragraph] = []
        for block in blocks:
            if isinstance(block, Table):
                found += map(Paragraph, self._rows(block, [] if found else carried))
                continue
            for at, lines in enumerate(_grouped(block)):
                texts = [_BULLET.sub("", line.text) for line in lines]
                if not (text := _LEADER.sub(" …", self._hyphens.joined(texts))):
                    continue
                level = _level(text, lines, body_size, bookmarks, title_size)
                if found and not at and _runs_on(found[-1], text):
                    found[-1] = Paragraph(self._hyphens.joined([found[-1].text, text]))
                elif found and _ends_title(found[-1], text, level):
                    found[-1] = Paragraph(f"{found[-1].text} {text}", TITLE)
                else:
                    found.append(Paragraph(text, level))
        return found

    def _rows(self, table: Table, carried: Grid) -> list[str]:
        grid = [[self._hyphens.in_cell(cell_lines(cell)) for cell in row] for row in table.rows]
        is_bold = [all(span.bold for cell in row for span in cell) for row in table.rows]
        count = count_heading_rows(grid, [*is_bold, False].index(False))
        has_its_own = count and is_bold[0] >= self._bold
        if carried and len(carried[0]) == len(grid[0]) and not has_its_own:
            self._headings, count = carried, 0
        else:
            self._headings, self._bold = grid[:count], is_bold[0]
        return [_LEADER.sub(" …", row) for row in row_texts(self._headings, grid[count:])]


def _grouped(lines: list[Span]) -> Iterator[list[Span]]:
    box = Box.around(lines)
    steps = [(b.base - a.base) / b.size for a, b in pairwise(lines) if b.text[:1].islower()]
    leading = median_low(steps) if steps else 1.3
    group = [lines[0]]
    for line in lines[1:]:
        if _begins_paragraph(group, line, box, leading):
            yield group
            group = []
        group.append(line)
    yield group


def _begins_paragraph(group: list[Span], line: Span, box: Box, leading: float) -> bool:
    above, first_word = group[-1], line.text.partition(" ")[0]
    step = (line.base - above.base) / max(line.size, above.size)
    if _BULLET.match(line.text) or max(line.size, above.size) > _LARGER * min(
        line.size, above.size
    ):
        return True
    if (
        line.text[:1].islower()
        and not _ENDED.search(above.text)
        and not MARKER.fullmatch(first_word)
    ):
        return step > 2.6
    if step > 1.2 * leading or (above.bold != line.bold and len(group) < 4):
        return True
    if _LEADER.search(above.text) or "⁰" <= line.text[:1] <= "⁹" or line.text[:1] in "¹²³":
        return True
    if (
        abs(line.left + line.right - above.left - above.right)
        < line.size
        < abs(line.left - above.left)
    ):
        return bool(_ENDED.search(above.text))
    # It would have fitted on the line above, had that not been ended on purpose.
    room = above.left - box.left if line.right_to_left else box.right - above.right
    needed = (line.right - line.left) * len(first_word) / max(len(line.text), 1) + 2 * line.size
    if _ENDED.search(above.text):
        indented = abs(line.left - above.left) > 0.7 * line.size and len(group) > 1
        return room > needed or indented or bool(MARKER.fullmatch(first_word))
    return room > needed + 0.15 * (box.right - box.left) and not above.text.endswith((",", "-"))


def _ends_title(above: Paragraph, text: str, level: int) -> bool:
    """A title of a word or two in capitals goes on in those below it."""
    is_short = len(above.text.split()) < 3 and text.isupper() and above.text.isupper()
    return above.level == TITLE and (level == TITLE or (level > TITLE and is_short))


def _runs_on(above: Paragraph, text: str) -> bool:
    """From the foot of one column to the head of the next."""
    unfinished = not (above.level or _ENDED.search(above.text) or ": " in above.text[:40])
    return unfinished and text[0].islower()


def _level(
    text: str,
    lines: list[Span],
    body_size: float,
    bookmarks: dict[str, int],
    title_size: float | None,
) -> int:
    size = lines[0].size
    if title_size and size > 0.97 * title_size > _LARGER * body_size:
        return TITLE
    if len(text) > _LONGEST_HEADING or sum(map(str.isalpha, text)) < 4 or CAPTION.match(text):
        return 0
    if (depth := bookmarks.get(_key(text))) is not None:
        return min(TITLE + 1 + depth, LOWEST_HEADING)
    if text.endswith((".", ",", ";")) or text[0].islower() or "…" in text:
        return 0
    stands_out = all(line.bold for line in lines) and size > 0.95 * body_size
    # Without bookmarks their depths are a guess, so any heading ends the section before it.
    return TITLE + 1 if stands_out or size > _LARGER * body_size else 0


def _key(heading: str) -> str:
    return "".join(word for word in words(heading) if not word.isdecimal())
