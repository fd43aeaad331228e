"""How a verdict came about, for the appendix: the ballots, the scores and the judges' notes."""

from collections.abc import Sequence

from disputa.records.marks import inline
from disputa.records.verdict import TOP_SCORE, Ballot, Decision, QuoteOpinion, SpeechScore, Verdict
from disputa.reports.sections import Item, Section


def method_sections(verdict: Verdict | None) -> list[Section]:
    if verdict is None:
        return []
    sections = [
        Section(f"Scores, from 1 to {TOP_SCORE}", _totals(verdict), _scores(verdict)),
        _opinions(verdict.opinions),
        *([_decision(verdict.decision)] if verdict.decision else []),
        Section("How it was judged", items=[Item(inline(note)) for note in verdict.notes]),
    ]
    return list(filter(None, sections))


def _decision(decision: Decision) -> Section:
    title = f"Winner: {decision.winner}"
    if decision.probability is None or decision.margin is None:
        return Section(title, ["No judge gave an answer that could be read."])
    orders = "agreed" if decision.orders_agreed else "did not agree"
    line = (
        f"Affirmative {decision.points}%, negative {100 - decision.points}%: "
        f"a margin of {abs(2 * decision.points - 100)} points. The two orders {orders}."
    )
    return Section(title, [line], [Item(_ballot(ballot)) for ballot in decision.ballots])


def _ballot(ballot: Ballot) -> str:
    if ballot.orders is None:
        return f"{ballot.judge}: no readable answer"
    first, second = ballot.orders
    return (
        f"{ballot.judge}: {first:.0%} for the affirmative when shown first, {second:.0%} when "
        f"second (from {'token probabilities' if ballot.method == 'probabilities' else 'answers'})"
    )


def _totals(verdict: Verdict) -> list[str]:
    totals = [
        f"{side.title()} {score.total:.1f} of {score.out_of}."
        for side, score in verdict.totals.items()
    ]
    return [" ".join(totals)] if totals else []


def _scores(verdict: Verdict) -> list[Item]:
    def line(score: SpeechScore) -> str:
        marks = ", ".join(f"{name} {mark:.1f}" for name, mark in score.marks.items())
        judge = f", by {score.judge}" * (len(verdict.judges) > 1)
        reason = inline(score.reason)
        return f"Turn {score.turn} ({score.side}{judge}): {marks or 'no score'}. {reason}"

    return [Item(line(score)) for score in verdict.scores]


def _opinions(opinions: Sequence[QuoteOpinion]) -> Section:
    said = {False: "does not support", None: "may or may not support"}
    backed = sum(opinion.supports is True for opinion in opinions)
    unsure = sum(opinion.supports is None for opinion in opinions)
    tally = f"It thinks that {backed} of {len(opinions)} found quotes support their claims"
    return Section(
        "The judge's opinion of the quotes",
        [tally + f", and is unsure of {unsure}" * bool(unsure) + "."] * (backed < len(opinions)),
        [
            Item(f"Turn {each.turn}: [{each.marker}] {said[each.supports]} “{inline(each.claim)}”")
            for each in opinions
            if not each.supports
        ],
    )
