"""What a model can do, found when it is opened or learned from its replies."""

from dataclasses import dataclass
from typing import Literal

from disputa.text.tokens import OVERHEAD

_SMALL_MODEL = 3_000_000_000
_LARGE_MODEL = 6_000_000_000
_ROOMY_CONTEXT = 16_000
LEAST_HOSTED_TOKENS = 16
"""Some providers refuse a lower limit."""


@dataclass(frozen=True)
class Budget:
    """How much a model is shown at a time, and how much code does for it."""

    whole_passages: bool
    """It sees the passage around each sentence of evidence."""
    whole_turns: bool = True
    """Else only their points: a small model copies whole turns, even the other side's."""
    framed: bool = False
    """Code writes the first words of its replies, so that they keep their form and side."""
    led: bool = False
    """In an argument, code gives it only the first words of each move."""
    sentences: int | None = None
    """In a row. A small model that goes on for longer starts to argue both sides."""


@dataclass(frozen=True)
class Abilities:
    context: int
    parameters: int | None = None
    prefills: bool = False
    """It goes on from a reply's first words."""
    local: bool = False
    """It has one prompt cache and shares its server's memory, so calls are best made in order."""
    thinks: bool = False
    """It spends tokens on reasoning that cannot be switched off."""
    refuses: frozenset[str] = frozenset()
    """Parameters, or values of them, that its server has refused."""

    @property
    def small(self) -> bool:
        return (self.parameters or _SMALL_MODEL) < _SMALL_MODEL

    @property
    def large(self) -> bool:
        """One of unknown size is taken to be."""
        return (self.parameters or _LARGE_MODEL) >= _LARGE_MODEL

    def prompt_limit(self, reply_tokens: int) -> int:
        """Tokens left for a prompt, as `estimate_tokens` counts them."""
        return self.context - reply_tokens - OVERHEAD

    def budget(
        self, english: bool = True, guidance: Literal["auto", "on", "off"] = "auto"
    ) -> Budget:
        """The frames are in English, so other languages go without unless `guidance` is on."""
        roomy = self.context >= _ROOMY_CONTEXT
        small = english and self.small
        if self.prefills and (small if guidance == "auto" else guidance == "on"):
            return Budget(roomy, whole_turns=False, framed=True, sentences=2)
        return Budget(
            roomy, led=self.prefills and english and guidance == "auto" and not self.large
        )
