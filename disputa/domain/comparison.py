"""Questions with known answers, and how each way of answering them did."""

from typing import Literal

from pydantic import BaseModel, Field

from disputa.domain.run import FORMAT
from disputa.domain.tournament import Share
from disputa.domain.usage import Usage

Method = Literal["direct", "vote", "debate"]
METHODS: tuple[Method, ...] = ("direct", "vote", "debate")


class Question(BaseModel):
    text: str = Field(description="A claim, or a question to be answered yes or no.")
    truth: bool


class Outcome(Question):
    run: str = Field(description="The id of its debate.")
    answers: dict[Method, bool | None] = Field(description="Null where it was undecided.")
    usage: dict[Method, Usage]
    votes: int


class Accuracy(BaseModel):
    method: Method
    right: Share = Field(description="Undecided counts half, as a coin would.")
    undecided: int
    usage: Usage


class ComparisonRecord(BaseModel):
    format: int = FORMAT
    model: str
    debate_models: list[str] = Field([], description="Others that took part in the debates alone.")
    questions: list[Outcome]
    methods: list[Accuracy]
    commonest: Share = Field(description="What always giving the commoner answer would score.")
    failures: dict[str, str] = Field({}, description="Questions left out, each with the reason.")

    @property
    def failed(self) -> bool:
        return bool(self.failures)
