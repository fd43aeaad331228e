"""The one mark that says whether to trust a sentence. Readers and judges get it from here."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from disputa.records.turns import Citation, Claim, Sourced, Turn, shortened

Tone = Literal["bad", "neutral", "good"]
SIGNS: dict[Tone, str] = {"bad": "✗", "neutral": "○", "good": "✓"}
# Worst first.
TONES: dict[str, Tone] = {
    "unsupported": "bad",
    "contradicted": "bad",
    "not shown": "bad",
    "not checked": "neutral",
    "cited, not checked": "neutral",
    "quote found, claim not checked": "neutral",
    "quote accurate": "good",
    "supported": "good",
}
_SIGN_BEFORE_WORDS = re.compile(r"[✓✔✅☑√🗸🗹✗✘✕✖❌❎☒○◯][^\w|]{0,4}(?=[^\W\d])")
_MARKER = re.compile(r"\[(\d+)\]")
_LONGEST_EXCERPT = 70


class Mark(NamedTuple):
    label: str
    reason: str = ""

    @property
    def tone(self) -> Tone:
        return TONES[self.label]

    @property
    def rank(self) -> int:
        """The worst has the lowest."""
        return list(TONES).index(self.label)

    def __str__(self) -> str:
        return f"{SIGNS[self.tone]} {self.label}"


def mark_of(found: Sourced) -> Mark:
    reason = inline(found.reason or "")
    if isinstance(found, Citation):
        if found.status == "unsupported":
            return Mark("unsupported", inline(found.problem or "") or reason)
        if found.only_quotes and found.support == "supported":
            return Mark("quote accurate")
        if found.support == "unchecked":
            quoted = found.status == "verified"
            return Mark("quote found, claim not checked" if quoted else "cited, not checked")
    if isinstance(found, Claim) and found.figure and found.failed:
        figure = inline(found.figure)
        if figure not in reason:
            reason = "; ".join(filter(None, (reason, f"the source has {figure}")))
    match found.support:
        case "contradicted":
            return Mark("contradicted", reason or "the source says otherwise")
        case "not_shown":
            where = "the passage does" if isinstance(found, Citation) else "the documents do"
            return Mark("not shown", reason or f"{where} not show it")
        case "supported":
            return Mark("supported", reason)
    return Mark("not checked", reason)


def unmarked(text: str) -> str:
    """Others' words, to stand beside our marks: without a sign that would make them one."""
    return _SIGN_BEFORE_WORDS.sub("", text)


def inline(text: str) -> str:
    return unmarked(" ".join(text.split()))


def excerpt(text: str) -> str:
    return f"“{shortened(inline(text), _LONGEST_EXCERPT)}”"


def notes_on(turn: Turn) -> Iterator[tuple[Mark, str]]:
    """Each of its marks, and one line on what it is for and why."""
    for citation in turn.citations:
        mark = mark_of(citation)
        alike = all(mark_of(c) == mark for c in turn.citations if c.marker == citation.marker)
        which = "" if alike else f", for {excerpt(citation.claim)}"
        yield mark, _with_reason(f"[{citation.marker}] {inline(citation.place)}{which}", mark)
    for claim in turn.claims:
        mark = mark_of(claim)
        place = f" {inline(claim.place)}" if claim.source and claim.support != "not_shown" else ""
        yield mark, _with_reason(excerpt(claim.text) + place, mark)


def _with_reason(what: str, mark: Mark) -> str:
    return f"{what}: {mark.reason}" if mark.reason else what


def placed_citations(text: str, citations: Sequence[Citation]) -> dict[int, int]:
    """By the position of each marker in the text, the index of its citation.

    Where it is unclear which of several a marker stands for, it gets the worst.
    """
    positions: dict[int, list[int]] = {}
    for found in _MARKER.finditer(text):
        positions.setdefault(int(found[1][:9]), []).append(found.start())
    placed: dict[int, int] = {}
    for marker, starts in positions.items():
        own = [n for n, citation in enumerate(citations) if citation.marker == marker]
        if len(own) == len(starts):
            placed |= zip(starts, own, strict=True)
        elif own:
            placed |= dict.fromkeys(starts, min(own, key=lambda n: mark_of(citations[n]).rank))
    return placed
