"""Where a model's own draft states what it was never told, code leaves a marked gap."""

import re

from disputa.checking.figures import figures, missing_figures
from disputa.checking.layout import blotted, read_layout
from disputa.checking.names import is_reported
from disputa.checking.statements import statements_in
from disputa.checking.wording import coverage

GAP = re.compile(r"\[To (?:add|confirm): [^\]\n]*\]", re.IGNORECASE)
# Numbers that name a thing, and measure nothing.
_NUMBERING = re.compile(
    r"(?m)^#+ +[\d.]+|(?i:\b(?:section|step|phase|table|figure|version|port)) [\d.]*\d"
    r"|(?<=[a-z] )[A-Z]\w+ \d+\.[\d.]*\d\b(?! ?%)"
)
_SPLIT_GAP = re.compile(r"(\[To add: figure\])[:/–-]\1")
_RETOLD = 0.6


def with_gaps(text: str, known: str) -> tuple[str, list[str]]:
    """Also the figures that were taken out."""
    for statement in reversed(statements_in(text)):
        words, start = statement.text, statement.start
        is_open = not re.search(r"[\[\]|\n]", words)
        if is_open and is_reported(words) and coverage(statement.wording, known) < _RETOLD:
            text = f"{text[:start]}[To confirm: {words}]{text[start + len(words) :]}"
    skipped = [found.span() for marks in (GAP, _NUMBERING) for found in marks.finditer(text)]
    prose = blotted(read_layout(text).prose, skipped, "\0")
    unknown = set(missing_figures(prose, known))
    invented = [each for each in figures(prose) if each.text in unknown and not each.is_count]
    for figure in reversed(invented):
        gap = "[To add: year]" if figure.is_year else "[To add: figure]"
        text = text[: figure.start] + gap + text[figure.end :]
    return _SPLIT_GAP.sub(r"\1", text), list(dict.fromkeys(figure.text for figure in invented))
