"""What the debate graph keeps between steps, as JSON-like values, and a typed view of it."""

import json
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice, takewhile

from pydantic import BaseModel
from typing_extensions import TypedDict

from disputa.debating.schedule import ScheduledTurn, make_schedule
from disputa.llm.abilities import Budget
from disputa.options.debate import Plan
from disputa.options.motions import is_english
from disputa.records.cards import Card
from disputa.records.events import TurnEnded
from disputa.records.people import AUDIENCE, HUMAN
from disputa.records.run import Json
from disputa.records.turns import Evidence, Point, Side, Turn
from disputa.step import Log, Spent, Step


class DebateOutput(TypedDict):
    plan: Json
    cards: Log
    turns: Log
    verdict: Json | None
    usage: Spent


class DebateState(DebateOutput):
    position: int
    """How many turns of the schedule are done."""
    reasons: dict[str, list[str]]
    """Each side's lines of argument, which steer its searches."""
    without_cards: list[Side]
    """The sides that have documents, in which research found nothing for them."""
    summary: str
    summarized: int
    """The last turn that the summary covers."""
    asked: int
    """The position at which questions were last taken."""
    polled: int
    """The position at which agreement was last looked for."""
    brief: Json | None
    """The next speaker's `Notes`, under the key that stored checkpoints have."""


class OpenPoint(Point):
    speaker: str
    side: Side


class Notes(BaseModel):
    """What the next speaker is handed."""

    speaker: str
    target: OpenPoint | None = None
    reason: str | None = None
    evidence: list[Evidence] = []


@lru_cache(maxsize=64)
def _planned(plan_json: str) -> tuple[Plan, list[ScheduledTurn]]:
    plan = Plan.model_validate_json(plan_json)
    return plan, make_schedule(plan)


class Debate:
    def __init__(self, state: DebateState) -> None:
        self.state = state
        self.plan, self.schedule = _planned(json.dumps(state["plan"]))
        self.position = state["position"]
        self.next_n = len(state["turns"]) + 1

    @property
    def over(self) -> bool:
        return self.position >= len(self.schedule)

    @property
    def due(self) -> ScheduledTurn:
        return self.schedule[self.position]

    @property
    def upcoming(self) -> ScheduledTurn | None:
        """The next turn that a debater takes."""
        return next(
            (each for each in islice(self.schedule, self.position, None) if each.side), None
        )

    @cached_property
    def notes(self) -> Notes:
        return Notes.model_validate(self.state["brief"])

    @cached_property
    def turns(self) -> list[Turn]:
        return [Turn.model_validate(turn) for turn in self.state["turns"]]

    @cached_property
    def cards(self) -> list[Card]:
        return [Card.model_validate(card) for card in self.state.get("cards", ())]

    def lacks_cards(self, side: Side) -> bool:
        return side in self.state.get("without_cards", ())

    def latest(self, side: Side | None = None) -> Iterator[Turn]:
        """Speeches, newest first. Lazy, so that a turn costs the same however long the debate."""
        for turn in reversed(self.state["turns"]):
            if turn["side"] and side in (None, turn["side"]):
                yield Turn.model_validate(turn)

    @property
    def since_summary(self) -> int:
        """How many speeches the summary does not cover."""
        summarized = self.state["summarized"]
        fresh = takewhile(lambda turn: turn["n"] > summarized, reversed(self.state["turns"]))
        return sum(bool(turn["side"]) for turn in fresh)

    @property
    def needs_summary(self) -> bool:
        """Never between a question and its answer, nor after the last speech."""
        coming = self.upcoming is not None and self.upcoming.action != "answer"
        return coming and self.since_summary >= self.plan.summarize_every

    @property
    def may_end_rounds(self) -> bool:
        """Whether a round has just ended, late enough to stop at and with more to come."""
        least = self.plan.format.min_rounds
        if least is None or self.position in (0, self.state.get("polled")):
            return False
        return least <= self.schedule[self.position - 1].round < self.due.round

    @property
    def takes_questions(self) -> bool:
        between_rounds = self.due.action == "call" and next(self.latest(), None) is not None
        return self.plan.questions and between_rounds and self.state.get("asked") != self.position

    @property
    def question(self) -> str | None:
        """What the audience asked just before this stage was called."""
        turns = self.state["turns"]
        called = next((n for n in range(len(turns) - 1, 0, -1) if not turns[n]["side"]), 0)
        before = turns[called - 1] if called else None
        return before["text"] if before and before["speaker"] == AUDIENCE else None

    def open_points(self, side: Side | None = None, until: int | None = None) -> list[OpenPoint]:
        """Points that had no answer by turn `until`, oldest first."""
        turns = self.state["turns"][:until]
        answered = {point for turn in turns for point in turn["answers"]}
        return [
            OpenPoint.model_construct(**point, speaker=turn["speaker"], side=turn["side"])
            for turn in turns
            for point in turn["points"]
            if point["id"] not in answered and side in (None, turn["side"])
        ]

    def budget(self, model: str, step: Step) -> Budget:
        if model == HUMAN:
            return Budget(whole_passages=True)
        return step.abilities(model).budget(is_english(self.plan.question), self.plan.guidance)

    def blank_turn(self, speaker: str, model: str | None = None) -> Turn:
        due = self.due
        return Turn(
            n=self.next_n,
            stage=due.title,
            round=due.round,
            side=due.side,
            speaker=speaker,
            model=model,
        )

    def publish(self, turn: Turn, step: Step) -> Json:
        """Make `turn` known, and return the update that adds it to the state and moves on."""
        step.emit(TurnEnded(turn=turn))
        return {"turns": [turn.model_dump()], "position": self.position + 1, "brief": None}
