"""A check's result, for every rendering."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from disputa.documents.readers import EXTRACTED
from disputa.records.marks import Mark, inline, mark_of
from disputa.records.run import RunRecord
from disputa.records.turns import Claim, Sourced
from disputa.reports.labels import evidence_line
from disputa.text.printable import printable


class Note(NamedTuple):
    n: int
    """The claim's place in the text, from 1."""
    claim: Claim
    where: str

    @property
    def settled(self) -> bool:
        """Nothing about it needs a second look."""
        return self.claim.support == "supported" and not _disputed(self.claim)


def _disputed(claim: Claim) -> bool:
    return claim.support == "supported" and any(o.support == "contradicted" for o in claim.others)


def is_extracted(run: RunRecord) -> bool:
    """Its text was drawn from a file, and is not what was typed into one."""
    return bool(run.settings.get("name", "").lower().endswith(EXTRACTED))


def notes(run: RunRecord) -> list[Note]:
    """The worst first."""
    breaks = [found.end() for found in re.finditer("\n", run.settings.get("text", ""))]
    has_lines = not is_extracted(run)
    listed = [
        Note(n, claim, f"line {bisect_right(breaks, claim.start) + 1}" * has_lines)
        for n, claim in enumerate(sorted(run.claims, key=lambda claim: claim.start), 1)
    ]
    return sorted(listed, key=lambda note: (mark_of(note.claim).rank, note.settled))


def counts(claims: Sequence[Claim]) -> list[tuple[Mark, int]]:
    counted = Counter(Mark(mark_of(claim).label) for claim in claims)
    return sorted(counted.items(), key=lambda item: item[0].rank)


def headline(run: RunRecord) -> str:
    total = len(run.claims)
    if run.status != "done":
        return "This check is not finished."
    if not total:
        return (
            "No claims to check were found. Opinions, questions, headings and code are passed over."
        )
    supported = sum(claim.support == "supported" for claim in run.claims)
    disputed = sum(map(_disputed, run.claims))
    lines = [
        f"The documents bear out {supported:,} of {_claims(total)}.",
        f"They disagree on {disputed:,} of those." * bool(disputed),
        unchecked_notice(run.claims),
    ]
    return " ".join(filter(None, lines))


def unchecked_notice(claims: Sequence[Claim]) -> str:
    count = sum(claim.support == "unchecked" for claim in claims)
    return (
        f"{_claims(count)} could not be checked, for want of a readable answer from the model."
        if count
        else ""
    )


def _claims(count: int) -> str:
    return f"{count:,} claim" + "s" * (count != 1)


def method(run: RunRecord) -> str:
    return (
        f"Checked by {inline(run.settings['model'])}, with figures compared by code. A model can "
        "be wrong, so read the quote where it matters. “Not shown” does not mean false."
    )


def claim_text(claim: Claim) -> str:
    """On one line, and without the bars around a table's row or the stars around bold words."""
    return inline(claim.text.replace("**", "")).strip("| ")


def details(claim: Claim) -> list[str]:
    """Its evidence, a line for each piece."""
    others = (f"{other_lead(claim, other)} {evidence_line(other)}" for other in claim.others)
    return list(filter(None, [evidence_line(claim), *others, credit(claim)]))


def other_lead(claim: Claim, other: Sourced) -> str:
    """In place of a mark, since a quote may show its claim only together with another."""
    if other.support == "supported":
        return "Together with:" if claim.support == "supported" else "For it, or a part of it:"
    if other.support == "contradicted":
        return "But another source disagrees:" if claim.support == "supported" else "Against it:"
    return "For another part of it,"


def credit(claim: Claim) -> str:
    """Whether the document that the text names shows the claim."""
    if not claim.named_source or claim.named_source in (claim.reason or ""):
        return ""
    found = [each for each in (claim, *claim.others) if each.source == claim.named_source]
    credited = f"The text credits {inline(claim.named_source)}"
    if claim.support == "unchecked":
        return f"{credited}."
    if any(each.support == "supported" for each in found):
        return f"{credited}, which shows {'only a part of it' if claim.failed else 'it'}."
    return f"{credited}, which does not show it."


def with_marks(
    run: RunRecord,
    after: Callable[[Note], str],
    before: str = "",
    escape: Callable[[str], str] = printable,
) -> str:
    """The text, with `after` at each claim's end, and `before` at a failed one's first word."""
    text: str = run.settings.get("text", "")
    insertions = []
    for note in notes(run):
        start, words = note.claim.start, note.claim.text
        # After a row's last bar, a mark would be a cell too many, which viewers drop.
        end = start + len(re.sub(r"(?<!\\)\|\Z", "", words.rstrip()).rstrip())
        insertions.append((end, note.n, after(note)))
        if note.claim.failed and (first := re.search(r"[^\W_]", words)):
            insertions.append((start + first.start(), note.n, before))
    pieces, done = [], 0
    for position, _, inserted in sorted(insertions):
        pieces += [escape(text[done:position]), inserted]
        done = position
    return "".join([*pieces, escape(text[done:])])
