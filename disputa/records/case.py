"""One side's prepared case. Each text is also a turn of its run, with its checks."""

from pydantic import BaseModel, Field

from disputa.records.turns import Side


class Argument(BaseModel):
    text: str = Field(description="Without any sentence that failed its check.")
    turn: int
    cards: list[str] = Field([], description="The ids of those that it cites.")


class Objection(Argument):
    answer: Argument


class Case(BaseModel):
    side: Side
    reading: str = Field(description="How to read the motion, and what this side must show.")
    contentions: list[Argument]
    objections: list[Objection] = Field(description="The other side's likely arguments.")
    questions: list[str] = Field(description="For cross-examination.")
    weak_spots: list[str]
