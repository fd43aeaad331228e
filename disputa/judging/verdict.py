"""A whole verdict: from the judges' answers, from a reader's changes to them, or from a person."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from disputa.errors import UsageError
from disputa.judging import wording
from disputa.judging.points import make_brief
from disputa.judging.rule import Method, Tally, ahead
from disputa.judging.scores import add_up, score_speech
from disputa.options.debate import Plan
from disputa.options.motions import is_factual, names_a_whole
from disputa.records.cards import Card
from disputa.records.people import HUMAN, Answer
from disputa.records.run import RunRecord
from disputa.records.turns import SIDES, Turn, opposite
from disputa.records.verdict import TOP_WEIGHT, Argument, Swing, Verdict

_SCORES_DIFFER = (
    "The side that lost has the higher scores. They are means over all speeches, while the result "
    "counts each side's best arguments, by the weight of their clash."
)
_NOT_COMPARED = "The judges did not compare the sides' reasons, so those count alike."


def conclude(
    findings: Verdict,
    plan: Plan,
    turns: Sequence[Turn],
    cards: Sequence[Card],
    methods: Mapping[str, Method],
) -> Verdict:
    """All that follows from the clashes of `findings`, with no model call."""
    verdict, speeches = findings.model_copy(deep=True), [turn for turn in turns if turn.side]
    needs_a_card = plan.rag and is_factual(plan.question)
    tally = Tally(verdict.clashes, methods, verdict.struck, needs_a_card, plan.is_unanswered)
    for clash in verdict.clashes:
        clash.strengths = {side: tally.strength(clash, side) for side in SIDES}
        clash.leads = ahead(*clash.strengths.values()) or "even"
        clash.reason = wording.why_it_leads(tally, clash)
        counted = (each for side in SIDES for each in tally.counting(clash, side))
        clash.cards = [each.card for each in sorted(counted, key=_best_first) if each.card]
    for side in SIDES:
        own = [each for clash in verdict.clashes for each in tally.counting(clash, side)]
        verdict.sides[side] = wording.side_summary(own)
    verdict.summary = "\n\n".join(f"{side.title()}: {text}" for side, text in verdict.sides.items())
    if plan.winner:
        _decide(verdict, tally, speeches)
    weighed = {id for clash in verdict.clashes if clash.weight for id in clash.cards}
    results = [card for card in cards if card.outcome and card.id in weighed]
    verdict.settled = plan.is_unanswered or bool(results)
    wholes = {n.source for n in (plan.searched.notes if plan.searched else ()) if n.kind == "parts"}
    of_wholes = bool(results) and wholes.issuperset(card.source for card in results)
    if verdict.confidence and of_wholes and not names_a_whole(plan.question):
        verdict.confidence = "low"
    unsure, tried = verdict.confidence == "low", wording.tried(results, of_wholes)
    verdict.answer = (
        wording.no_answer(plan.searched.lack)
        if plan.searched and plan.is_unanswered
        else wording.answer(plan.question, tally, verdict.decision, unsure, tried)
    )
    # The brief shows no card that was cited and then counted for nothing.
    spent = {each.card for speech in speeches for each in speech.citations}
    spent -= {each.card for each in tally.cards()}
    shown = [card for card in cards if card.id not in spent]
    # The clashes' gaps do not matter where they decide nothing.
    telling = replace(tally, clashes=[]) if verdict.settled else tally
    verdict.gaps = list(wording.gaps(telling, shown, plan.searched, documented=bool(cards)))
    verdict.brief = make_brief(speeches, verdict.sides, verdict.scores, verdict.opinions)
    verdict.swing = _swing(turns)
    return verdict


def _best_first(argument: Argument) -> tuple[int, int, str]:
    """Among cards of about the same strength, research cut the most telling first."""
    card = argument.card or ""
    return -math.ceil(4 * argument.strength), len(card), card


def _decide(verdict: Verdict, tally: Tally, speeches: Sequence[Turn]) -> None:
    decision = verdict.decision = tally.decision()
    verdict.winner, verdict.turns_on = decision.winner, tally.turning()
    verdict.confidence = wording.confidence(tally, decision, verdict.turns_on)
    verdict.scores = [
        score_speech(tally, ballot.judge, speech, verdict.failed_claims)
        for ballot in decision.ballots
        for speech in (speeches if ballot.orders else ())
    ]
    totals = verdict.totals = add_up(verdict.scores)
    verdict.notes = [note for note in verdict.notes if note != _SCORES_DIFFER]
    won = decision.winner
    if won != "undecided" and totals and totals[won].total < totals[opposite(won)].total:
        verdict.notes.append(_SCORES_DIFFER)


def contested(
    run: RunRecord, plan: Plan, strike: Sequence[str], weigh: Mapping[str, float]
) -> Verdict:
    """The verdict of `run` again, with cards struck and clashes given new weights."""
    if run.verdict is None or run.verdict.answer is None:
        raise UsageError(
            f"Run {run.id} has no clashes to contest. First: disputa judge {run.id} --winner"
        )
    verdict = run.verdict.model_copy(deep=True)
    cards, clashes = [card.id for card in run.cards], {clash.id: clash for clash in verdict.clashes}
    struck = [_named(name, "card", cards) for name in strike]
    verdict.struck = list(dict.fromkeys([*verdict.struck, *struck]))
    for name, weight in weigh.items():
        clash = clashes[_named(name, "clash", list(clashes))]
        if not (isinstance(weight, int | float) and 0 <= weight <= TOP_WEIGHT):
            raise UsageError(f"Give {clash.id} a weight from 0 to {TOP_WEIGHT}, not {weight!r}.")
        clash.weight = weight
        verdict.reweighed = list(dict.fromkeys([*verdict.reweighed, clash.id]))
    methods: dict[str, Method] = dict.fromkeys(verdict.judges, "answers")
    if verdict.decision:
        methods = {ballot.judge: ballot.method for ballot in verdict.decision.ballots}
    elif plan.winner:
        verdict.notes.append(_NOT_COMPARED)
    verdict = conclude(verdict, plan, run.turns, run.cards, methods)
    if run.verdict.decision and run.verdict.settled and not verdict.settled:
        verdict.notes.append(_NOT_COMPARED)
    return verdict


def _named(name: object, kind: str, ids: Sequence[str]) -> str:
    if (wanted := str(name).strip().upper()) not in ids:
        known = f"Name one of: {', '.join(ids)}." if ids else "It has none."
        raise UsageError(f"The run has no {kind} '{name}'. {known}")
    return wanted


def persons_verdict(answer: Answer, turns: Sequence[Turn]) -> Verdict:
    return Verdict(
        summary=answer.text or "The judge gave no reasons.",
        winner=answer.winner,
        judges=[HUMAN],
        swing=_swing(turns),
        brief=make_brief([turn for turn in turns if turn.side], {}),
    )


def _swing(turns: Sequence[Turn]) -> Swing | None:
    votes = [turn.vote for turn in turns if turn.vote is not None]
    return Swing(before=votes[0], after=votes[-1]) if len(votes) > 1 else None
