"""Marks for each speech, worked out from what of it counts in the clashes."""

from collections.abc import Sequence
from statistics import fmean

from disputa.judging.rule import Tally, favour
from disputa.records.turns import SIDES, Side, Turn
from disputa.records.verdict import (
    CRITERIA,
    TOP_SCORE,
    Criterion,
    FailedClaim,
    SideScore,
    SpeechScore,
)


def score_speech(
    tally: Tally, judge: str, speech: Turn, failed: Sequence[FailedClaim]
) -> SpeechScore:
    assert speech.side
    cards: dict[str, float] = {}
    reasons: dict[str, float] = {}
    for clash in tally.clashes:
        better = favour(clash, speech.side, judge)
        for each in tally.counting(clash, speech.side):
            strength = each.strength_by(judge) * (speech.n in each.turns)
            if strength and each.card:
                cards[each.card] = strength
            elif strength:
                reasons[clash.id] = max(reasons.get(clash.id, 0), strength * better)
    failures = sum(claim.turn == speech.n for claim in failed)
    evidence = max(cards.values(), default=0) / (1 + failures)
    shares: dict[Criterion, float] = {
        "evidence": evidence,
        "reasoning": max(reasons.values(), default=0),
    }
    if speech.stage != "opening" or speech.answers:
        others = (each for clash in tally.clashes for each in clash.arguments)
        answers = any(speech.n in each.answered_by for each in others)
        shares["rebuttal"] = max(shares.values()) * answers
    remarks = [
        f"It counts for nothing, since it {' and '.join(speech.forfeit)}." * bool(speech.forfeit),
        f"Its cards that count: {', '.join(cards)}." * bool(cards),
        f"Its reasons count in {', '.join(reasons)}." * bool(reasons),
        f"Claims that failed their check: {failures}." * bool(failures),
    ]
    return SpeechScore(
        turn=speech.n,
        side=speech.side,
        judge=judge,
        marks={name: round(1 + (TOP_SCORE - 1) * share, 2) for name, share in shares.items()},
        reason=" ".join(filter(None, remarks)) or "Nothing in it counts.",
    )


def add_up(scores: Sequence[SpeechScore]) -> dict[Side, SideScore]:
    """Means, so that neither a side with more speeches nor a missing mark tips the totals."""
    marks = {side: _means([score for score in scores if score.side == side]) for side in SIDES}
    shared = [name for name in CRITERIA if all(name in marks[side] for side in SIDES)]
    return {
        side: SideScore(
            marks=marks[side],
            total=round(sum(marks[side][name] for name in shared), 2),
            out_of=TOP_SCORE * len(shared),
        )
        for side in (SIDES if shared else ())
    }


def _means(scores: Sequence[SpeechScore]) -> dict[Criterion, float]:
    given = {name: [s.marks[name] for s in scores if name in s.marks] for name in CRITERIA}
    return {name: round(fmean(marks), 2) for name, marks in given.items() if marks}
