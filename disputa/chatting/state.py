"""What the chat graph keeps between steps, a typed view of it, and the one way to add a turn."""

import json
import random
from functools import lru_cache
from typing import Any

from typing_extensions import TypedDict

from disputa.chatting.roster import Roster
from disputa.options.chat import ChatPlan
from disputa.options.debate import MODERATOR
from disputa.options.seeds import derive_seed
from disputa.records.events import TurnEnded
from disputa.records.run import Json
from disputa.records.turns import Turn
from disputa.step import Spent, Step

CHAT, NOTICE = "chat", "notice"
_LEAST_KEPT = 64


class ChatOutput(TypedDict):
    plan: Json
    recent: list[Json]
    """The latest turns. The run store has them all."""
    usage: Spent


class ChatState(ChatOutput):
    room: Json
    """The `Roster`, under the key that stored checkpoints have."""
    history: list[Json]


@lru_cache(maxsize=16)
def _plan(plan_json: str) -> ChatPlan:
    return ChatPlan.model_validate_json(plan_json)


class Chat:
    def __init__(self, state: ChatState) -> None:
        self.plan = _plan(json.dumps(state["plan"]))
        self.roster = Roster.model_validate(state.get("room") or {})
        self._turns = list(state.get("recent") or ())
        self._added = False

    @property
    def next_n(self) -> int:
        return int(self._turns[-1]["n"]) + 1 if self._turns else 1

    @property
    def chance(self) -> random.Random:
        return random.Random(self.plan.topic_seed + self.next_n)

    @property
    def seed(self) -> int | None:
        return derive_seed(self.plan.seed, self.next_n)

    def messages(self, after: int) -> list[Turn]:
        """What personas and people said after that turn, as far back as the window goes."""
        said = [turn for turn in self._turns if turn["n"] > after and turn["stage"] != NOTICE]
        return [Turn.model_validate(turn) for turn in said[-self.plan.window :]]

    def add(self, turn: Turn, step: Step) -> None:
        self._turns.append(turn.model_dump())
        self._added = True
        step.emit(TurnEnded(turn=turn))

    def announce(self, text: str, step: Step) -> None:
        self.add(Turn(n=self.next_n, stage=NOTICE, speaker=MODERATOR, text=text), step)

    def update(self) -> dict[str, Any]:
        update: dict[str, Any] = {"room": self.roster.model_dump()}
        if self._added:
            # With one seat, every message comes with a notice.
            update["recent"] = self._turns[-max(_LEAST_KEPT, 3 * self.plan.window) :]
        return update
