"""The numbers that a program puts before a list's items, and that the text refers to."""

from collections.abc import Sequence
from dataclasses import dataclass, field

_ROMAN = list(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        "m cm d cd c xc l xl x ix v iv i".split(),
        strict=True,
    )
)
_MOST_IN_LETTERS = 4000
STYLE_OF_FIRST = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
"""HTML and OpenDocument name a style by its first numeral."""


def numeral(number: int, style: str) -> str:
    """`style` is Word's name for it."""
    if not (0 < number < _MOST_IN_LETTERS and style.endswith(("Letter", "Roman"))):
        return "" if style == "none" else f"{number:02}" if style == "decimalZero" else str(number)
    if style.endswith("Letter"):
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    else:
        text = ""
        for value, letters in _ROMAN:
            times, number = divmod(number, value)
            text += letters * times
    return text.upper() if style.startswith("upper") else text


@dataclass(frozen=True)
class Level:
    pattern: str = ""
    """Such as "Clause %1.%2", where %1 is the number at the first level. Empty for a bullet."""
    style: str = "decimal"
    start: int = 1


@dataclass
class Count:
    """How far one list has got, at each depth."""

    numbers: dict[int, int] = field(default_factory=dict)

    def label(self, levels: Sequence[Level], depth: int, restart: int | None = None) -> str:
        """Of its next item, with a space after it."""
        if depth >= len(levels):
            return ""
        following = self.numbers.get(depth, levels[depth].start - 1) + 1
        self.numbers = {at: number for at, number in self.numbers.items() if at < depth}
        self.numbers[depth] = following if restart is None else restart
        label = levels[depth].pattern
        for at, level in enumerate(levels):
            label = label.replace(
                f"%{at + 1}", numeral(self.numbers.get(at, level.start), level.style)
            )
        return f"{label} " if label else ""
