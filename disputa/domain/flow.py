"""The flow of a debate: which point was answered by which turn, and which were dropped."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from disputa.domain.transcript import Side, Turn, opposite


class FlowPoint(BaseModel):
    id: str
    text: str
    turn: int
    speaker: str
    side: Side
    answers: list[str] = Field([], description="The points that this one was made against.")
    answered_by: list[int] = Field([], description="The turns that took it up.")
    status: Literal["answered", "dropped", "open"] = Field(
        description="`open`: the other side has had no rebuttal since."
    )


def make_flow(turns: Sequence[Turn]) -> list[FlowPoint]:
    answered: dict[str, list[int]] = {}
    last_chance: dict[Side | None, int] = {}
    for turn in turns:
        for point_id in turn.answers:
            answered.setdefault(point_id, []).append(turn.n)
        if turn.answers or turn.round:
            last_chance[turn.side] = turn.n
    return [
        FlowPoint(
            id=point.id,
            text=point.text,
            turn=turn.n,
            speaker=turn.speaker,
            side=turn.side,
            answers=turn.answers,
            answered_by=answered.get(point.id, []),
            status="answered"
            if point.id in answered
            else "dropped"
            if last_chance.get(opposite(turn.side), 0) > turn.n
            else "open",
        )
        for turn in turns
        if turn.side
        for point in turn.points
    ]
