"""The moderator's words, which need no model, and the votes that the moderator takes."""

from itertools import islice, takewhile
from statistics import fmean

from disputa.debating.schedule import ScheduledTurn
from disputa.debating.state import Debate
from disputa.judging.blind import BlindTranscript
from disputa.judging.judge import Judge
from disputa.judging.panel import Panel
from disputa.judging.polling import poll
from disputa.records.turns import SIDES
from disputa.research.researcher import lack_of_cards
from disputa.step import Step

# Above a half, which is what a model gets that always picks the first answer.
_AGREED = 0.65
_STAGES = {
    "opening": "Opening speeches",
    "rebuttal": "Rebuttals",
    "closing": "Closing speeches",
    "cross_examination": "Cross-examination",
    "discussion": "Discussion",
}


def announcement(debate: Debate) -> str:
    plan = debate.plan
    if debate.due.action == "introduce":
        pro, con = (_listed([seat.name for seat in plan.team(side)], "and") for side in SIDES)
        lacking = [side for side in SIDES if debate.lacks_cards(side)]
        aside = f" {lack_of_cards(lacking)}" if lacking else ""
        return f"The motion is: “{plan.question}” For it: {pro}. Against it: {con}.{aside}"
    if debate.due.action == "close":
        return "That closes the debate." + " It goes to the judge." * plan.judge

    due = debate.due
    title = due.stage.name or _STAGES[due.stage.kind]
    title += f", round {due.round} of {plan.rounds}" * bool(due.round)
    called = list(
        takewhile(lambda later: later.side, islice(debate.schedule, debate.position + 1, None))
    )
    if due.stage.kind == "cross_examination":
        pairs = zip(called[::2], called[1::2], strict=True)
        return (
            f"{title}: "
            + ", then ".join(f"{_speaker(a)} asks {_speaker(b)}" for a, b in pairs)
            + "."
        )
    if plan.order == "evidence" and due.stage.kind == "rebuttal":
        return f"{title}: in each team, whoever has the best answer speaks first."
    return f"{title}: " + _listed([_speaker(later) for later in called], "then") + "."


def take_vote(debate: Debate, step: Step) -> tuple[float | None, str]:
    """The judges' support for the motion, after the speeches so far, and its announcement."""
    panel = Panel(step, debate.plan, debate.turns)
    heard = panel.transcript.exchange(panel.transcript.speeches)
    label, motion = f"the vote at turn {debate.next_n}", debate.plan.question
    with step.busy("The judges vote"):
        votes = [poll(judge, label, "judge/vote", motion, heard) for judge in panel.judges]
    cast = [share for share in votes if share is not None]
    support = round(fmean(cast), 4) if cast else None
    when = "after the speeches" if heard else "before the debate"
    words = [f"The vote {when} is void."]
    if support is not None:
        share = round(support * 100)
        words = [f"The vote {when}: {share}% for the motion, {100 - share}% against."]
        earlier = [turn.vote for turn in debate.turns if turn.vote is not None]
        words += [f"In the first vote, {first:.0%} were for it." for first in earlier[:1]]
    return support, " ".join(words + [note for judge in panel.judges for note in judge.notes])


def speakers_agree(debate: Debate, step: Step, round: int) -> bool:
    plan = debate.plan
    speeches = list(takewhile(lambda speech: speech.round == round, debate.latest()))[::-1]
    heard = BlindTranscript(plan.question, debate.turns, step).exchange(speeches)
    judge = Judge(step, plan.judge_models[0] if plan.judge else plan.summarizer_model, plan.seed)
    with step.busy("Looking for agreement"):
        label = f"the agreement after round {round}"
        return (poll(judge, label, "judge/agreement", plan.question, heard) or 0) >= _AGREED


def _speaker(due: ScheduledTurn) -> str:
    return due.seats[due.place]


def _listed(names: list[str], last: str) -> str:
    joint = " and " if last == "and" else f", {last} "
    return joint.join(filter(None, (", ".join(names[:-1]), names[-1])))
