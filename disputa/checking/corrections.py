"""Where a claim's figure or date is not in its evidence, the evidence's own that may be meant."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from disputa.checking.figures import Figure, dates, unmatched_figures
from disputa.checking.layout import blotted
from disputa.checking.leads import Lead
from disputa.records.turns import Claim

_MOST_TRIED = 2
_PART = re.compile(r"(?:[^,;]|,(?=\d))+")
_JOINING = re.compile(r"^(?:and|but|so)\s+")
_LEAST_WORDS = 5
# A slip of the pen, and not a count of something else.
_MOST_TIMES = 10


@dataclass(frozen=True)
class Correction:
    stated: str
    figure: str
    claim: str
    """The part of the claim that has it, corrected. It is right if `lead` shows this."""
    lead: Lead


def corrections(claim: str, leads: Sequence[Lead]) -> list[Correction]:
    """The likeliest few: from sentences near in meaning, and alike in their digits."""
    leads = [lead for lead in leads if lead.source == leads[0].source]
    if not (wrong := _lacking(claim, " ".join(lead.evidence for lead in leads))):
        return []
    ranked: dict[tuple[str, str], tuple[float, Correction]] = {}
    for lead in leads:
        for sentence in lead.sentences:
            for ours, theirs in _rivals(wrong, _lacking(sentence.text, claim)):
                part = _corrected_part(claim, ours, theirs.text)
                found = Correction(ours.text, theirs.text, part, lead.around(sentence, part))
                score = sentence.nearness + SequenceMatcher(None, ours.text, theirs.text).ratio()
                if score > ranked.get(key := (ours.text, theirs.text), (0,))[0]:
                    ranked[key] = score, found
    return [each for _, each in sorted(ranked.values(), key=lambda each: -each[0])][:_MOST_TRIED]


def corrected(claim: Claim) -> str | None:
    """Its text with the source's figure, if there is no doubt where that goes."""
    if not (claim.stated and claim.figure):
        return None
    pattern = rf"(?<![\w.,]){re.escape(claim.stated)}(?!\w|[.,]\d)"
    before, *after = re.split(pattern, claim.text)
    return f"{before}{claim.figure}{after[0]}" if len(after) == 1 else None


def _lacking(text: str, other: str) -> list[Figure]:
    """The dates and figures of `text` that `other` does not have."""
    own, known = dates(text), {each.value for each in dates(other)}
    undated = blotted(text, [(each.start, each.end) for each in own], " ")
    rest = [each for each in unmatched_figures(undated, other) if not each.is_count]
    return [each for each in own if each.value not in known] + rest


def _rivals(wrong: list[Figure], spare: list[Figure]) -> Iterator[tuple[Figure, Figure]]:
    for ours in wrong:
        for theirs in spare:
            # A change in a share is given in points, and as often with a per cent sign.
            is_alike = ours.unit == theirs.unit or {ours.unit, theirs.unit} == {"points", "%"}
            if not is_alike or ours.is_year != theirs.is_year:
                continue
            if isinstance(ours.value, str) or isinstance(theirs.value, str):
                is_near = bool(ours.unit)
            else:
                low, high = sorted((abs(ours.value), abs(theirs.value)))
                is_near = bool(ours.unit) or high <= low * _MOST_TIMES
            if is_near:
                yield ours, theirs


def _corrected_part(claim: str, ours: Figure, figure: str) -> str:
    claim = claim[: ours.start] + figure + claim[ours.end :]
    part = next(each[0] for each in _PART.finditer(claim) if each.end() > ours.start).strip()
    return _JOINING.sub("", part) if len(part.split()) >= _LEAST_WORDS else claim
