"""Titled sections of plain text, which the terminal, Discord and every export draw alike."""

from dataclasses import dataclass, field

from disputa.records.quotations import Quoted
from disputa.records.turns import Side


@dataclass
class Item:
    text: str
    label: str = ""
    source: str = ""
    side: Side | None = None
    reference: int | None = None
    """The number of its document among the references."""
    turn: int | None = None
    quoted: Quoted | None = None
    """What it quotes, for a page that can show that in its place."""

    def __str__(self) -> str:
        number = f" [{self.reference}]" if self.reference else ""
        source = f" — {self.source}{number}" if self.source else ""
        return f"{self.label}: " * bool(self.label) + self.text + source


@dataclass
class Section:
    title: str
    paragraphs: list[str] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    numbered: bool = False

    def __bool__(self) -> bool:
        return bool(self.paragraphs or self.items)

    def listed(self) -> list[tuple[str, Item]]:
        """Each item with its bullet or number."""
        return [(f"{n}." if self.numbered else "-", item) for n, item in enumerate(self.items, 1)]
