"""Places on a page, in points from its top left corner once its text is upright."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

# PDFium must not be entered by two threads, even for different files.
PDFIUM = threading.RLock()
GONE = "\u200b"
"""Holds a letter's place until the words are put together."""


class Placed(Protocol):
    @property
    def left(self) -> float: ...
    @property
    def top(self) -> float: ...
    @property
    def right(self) -> float: ...
    @property
    def bottom(self) -> float: ...


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, things: Iterable[Placed]) -> "Box":
        lefts, tops, rights, bottoms = zip(
            *((each.left, each.top, each.right, each.bottom) for each in things), strict=True
        )
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)

    def holds(self, other: Placed) -> bool:
        """Its middle."""
        return (
            self.left <= (other.left + other.right) / 2 <= self.right
            and self.top <= (other.top + other.bottom) / 2 <= self.bottom
        )

    def turned(self, quarters: int, width: float, height: float) -> "Box":
        """Where it comes to be when a page of that size is turned clockwise."""
        box = self
        for _ in range(quarters % 4):
            box = Box(height - box.bottom, box.left, height - box.top, box.right)
            width, height = height, width
        return box


@dataclass(frozen=True)
class Frame:
    crop: tuple[float, float, float, float]
    """The visible part in the file's own coordinates: left, bottom, right, top."""
    quarters: int
    """Clockwise turns that make the text upright."""

    @property
    def size(self) -> tuple[float, float]:
        left, bottom, right, top = self.crop
        return (top - bottom, right - left) if self.quarters % 2 else (right - left, top - bottom)

    def box(self, left: float, bottom: float, right: float, top: float) -> Box:
        x, low, far, y = self.crop
        box = Box(left - x, y - top, right - x, y - bottom)
        return box.turned(self.quarters, far - x, y - low) if self.quarters else box


@dataclass(slots=True, eq=False)
class Piece:
    """A word, or as much of one as is set alike."""

    text: str
    left: float
    right: float
    base: float
    size: float
    order: int
    """In the file, which mostly draws text in the order that it is read."""
    spaced: bool | None = None
    """Whether a space parts it from the piece before it in the file. None leaves it to the gap."""
    bold: bool = False

    @property
    def top(self) -> float:
        return self.base - 0.75 * self.size

    @property
    def bottom(self) -> float:
        return self.base + 0.2 * self.size
