"""The steps of a debate, and the rule for which comes next."""

from typing import Literal

from langgraph.types import Overwrite, interrupt

from disputa.debating.coach import coach
from disputa.debating.history import new_summary
from disputa.debating.moderator import announcement, speakers_agree, take_vote
from disputa.debating.notes import make_notes
from disputa.debating.planning import plan_debate, plan_judging, researcher_for
from disputa.debating.schedule import make_schedule, position_after, position_after_rounds
from disputa.debating.speech import Debater, check_speech
from disputa.debating.state import Debate, DebateState
from disputa.errors import UsageError
from disputa.judging.panel import Panel
from disputa.judging.verdict import persons_verdict
from disputa.options.debate import MODERATOR, DebateInput, Plan
from disputa.records.events import Notice, TurnStarted
from disputa.records.people import AUDIENCE, HUMAN, QUESTION, Answer, Waiting, read_answer
from disputa.records.turns import Turn
from disputa.research.researcher import report_research, with_notes
from disputa.research.scope import Scope, survey
from disputa.speaking.writer import Draft
from disputa.step import Step, Subgraph, Update

Next = Literal[
    "moderate",
    "retrieve",
    "summarize",
    "vote",
    "agreement",
    "take_question",
    "judge",
    "hear_verdict",
    "__end__",
]
_TASKS = {"ask": "ask your question", "answer": "answer the question"}


def next_step(state: DebateState) -> Next:
    debate = Debate(state)
    if debate.over:
        chair: Next = "hear_verdict" if debate.plan.judge_model == HUMAN else "judge"
        return chair if debate.plan.judge else "__end__"
    if debate.may_end_rounds:
        return "agreement"
    if debate.due.action == "vote":
        return "vote"
    if debate.needs_summary:
        return "summarize"
    if debate.takes_questions:
        return "take_question"
    return "retrieve" if debate.due.side else "moderate"


def prepare(request: DebateInput, step: Step) -> Update:
    """Fill in defaults, check every model and key, and index the documents."""
    plan = plan_debate(request, step)
    return _beginning(plan, request, position_after(request.history, make_schedule(plan)))


def convene(request: DebateInput, step: Step) -> Update:
    """Take a finished transcript straight to the judge."""
    plan = plan_judging(request, step)
    return _beginning(plan, request, len(make_schedule(plan)))


def research(state: DebateState, step: Step, researching: Subgraph) -> Update:
    """Find each side's lines of argument, and cut cards from the documents."""
    debate = Debate(state)
    plan = debate.plan.model_copy()
    libraries = {seat.library for seat in plan.speakers if seat.library}
    if debate.cards and plan.searched:
        scope = Scope(plan.searched.aside, (), plan.searched.lack, plan.searched.unfound)
    else:
        scope = survey(step, plan.researcher, plan.question, libraries)
    reasons, cards = researching(researcher_for(debate, step, scope))
    documented = {seat.side for seat in plan.speakers if seat.library}
    held = [*debate.cards, *cards]
    if plan.searched:
        plan.searched = with_notes(step, scope, plan.searched, held, libraries)
    return {
        "plan": plan.model_dump(mode="json"),
        "reasons": reasons,
        "cards": [card.model_dump() for card in cards],
        "without_cards": report_research(step, held, documented, scope),
    }


def moderate(state: DebateState, step: Step) -> Update:
    """Every turn comes back here. When it is time, open the debate, call a stage, or close."""
    if next_step(state) != "moderate":
        return {}
    debate = Debate(state)
    turn = debate.blank_turn(MODERATOR)
    step.emit(TurnStarted(turn=turn, total=len(debate.schedule)))
    return debate.publish(turn.model_copy(update={"text": announcement(debate)}), step)


def retrieve(state: DebateState, step: Step) -> Update:
    """Hand the speaker the cards that answer the last speech, and search for one if none does."""
    notes, cards = make_notes(Debate(state), step)
    return {"brief": notes.model_dump(), "cards": [card.model_dump() for card in cards]}


def speak(state: DebateState, step: Step, take_turn: Subgraph) -> Update:
    """The speaker writes its speech, which is checked, and repaired once if a check fails."""
    debate = Debate(state)
    if debate.plan.pause and next(debate.latest(), None):
        step.pause(debate.plan.pause)
    debater = Debater(debate, step)
    step.emit(TurnStarted(turn=debater.blank, total=len(debate.schedule)))
    return debate.publish(take_turn(debater).work, step)


def summarize(state: DebateState, step: Step) -> Update:
    """Fold the recent speeches into the running summary, so that prompts stay bounded."""
    debate = Debate(state)
    return {"summary": new_summary(debate, step), "summarized": next(debate.latest()).n}


def vote(state: DebateState, step: Step) -> Update:
    """The judges say how far they support the motion itself."""
    debate = Debate(state)
    turn = debate.blank_turn(MODERATOR)
    step.emit(TurnStarted(turn=turn, total=len(debate.schedule)))
    support, text = take_vote(debate, step)
    return debate.publish(turn.model_copy(update={"vote": support, "text": text}), step)


def agreement(state: DebateState, step: Step) -> Update:
    """Ask whether the last round ended in agreement. If so, skip the rounds that are left."""
    debate = Debate(state)
    ended = debate.schedule[debate.position - 1].round
    onward = position_after_rounds(debate.position, debate.schedule)
    # A fork may begin just after the agreement was announced.
    if state["turns"][-1]["stage"] == "notice" and state["turns"][-1]["round"] == ended:
        return {"position": onward}
    if not speakers_agree(debate, step, ended):
        step.emit(Notice(text=f"No agreement after round {ended}."))
        return {"polled": debate.position}
    text = f"The speakers agree, so the rounds end after round {ended} of {debate.plan.rounds}."
    turn = Turn(n=debate.next_n, stage="notice", round=ended, speaker=MODERATOR)
    step.emit(TurnStarted(turn=turn, total=turn.n + len(debate.schedule) - onward))
    return debate.publish(turn.model_copy(update={"text": text}), step) | {"position": onward}


def judge(state: DebateState, step: Step, judging: Subgraph) -> Update:
    """Group what survived into clashes, and write the brief. If asked, name a winner."""
    debate = Debate(state)
    verdict, cards = judging(Panel(step, debate.plan, debate.turns, debate.cards))
    new_cards = [card.model_dump() for card in cards[len(debate.cards) :]]
    return {"verdict": verdict.model_dump(mode="json"), "cards": new_cards}


def hear(state: DebateState, step: Step) -> Update:
    """A person gives this speech. It is checked like any other, and a coach comments."""
    debate = Debate(state)
    notes, due = debate.notes, debate.due
    task = _TASKS.get(due.action, f"give your {due.title}")
    waiting = Waiting(
        kind="speech",
        n=debate.next_n,
        prompt=f"{notes.speaker}, {task} for the {due.side}.",
        side=due.side,
        target=notes.target,
        evidence=notes.evidence,
    )
    text, blank = _wait_for(waiting).text, debate.blank_turn(notes.speaker, HUMAN)
    speech = check_speech(debate, blank, Draft(text, [text]), step, verbatim=True).work
    speech.coaching = coach(debate, speech, step)
    return debate.publish(speech, step)


def take_question(state: DebateState, step: Step) -> Update:
    """Between rounds, a person may put a question to both sides."""
    debate = Debate(state)
    prompt = "Put a question to both sides, or leave it empty to go on."
    text = _wait_for(Waiting(kind="question", n=debate.next_n, prompt=prompt)).text
    turn = Turn(n=debate.next_n, stage=QUESTION, speaker=AUDIENCE, model=HUMAN, text=text)
    asked = debate.publish(turn, step) if text else {}
    return asked | {"asked": debate.position, "position": debate.position}


def hear_verdict(state: DebateState, step: Step) -> Update:
    """A person in the judge's chair decides. Code writes the brief."""
    debate = Debate(state)
    answer = _wait_for(Waiting(kind="verdict", n=debate.next_n, prompt="Who won, and why?"))
    return {"verdict": persons_verdict(answer, debate.turns).model_dump(mode="json")}


def _beginning(plan: Plan, request: DebateInput, position: int) -> Update:
    """Every key is set, since Studio may start a new debate on a thread that already holds one."""
    turns = [turn.model_dump() | {"n": n} for n, turn in enumerate(request.history, 1)]
    return {
        "plan": plan.model_dump(mode="json"),
        "cards": Overwrite([card.model_dump() for card in request.cards]),
        "turns": Overwrite(turns),
        "usage": Overwrite({}),
        "position": position,
        "reasons": {},
        "without_cards": [],
        "summary": "",
        "summarized": 0,
        "asked": 0,
        "polled": 0,
        "brief": None,
        "verdict": None,
    }


def _wait_for(waiting: Waiting) -> Answer:
    # LangGraph keeps an answer once it is given, so a bad one is passed over and not raised.
    while True:
        try:
            return read_answer(interrupt(waiting.model_dump(mode="json")), waiting)
        except UsageError as error:
            waiting = waiting.model_copy(update={"prompt": str(error)})
