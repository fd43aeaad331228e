"""A run, as users keep it."""

from typing import Any, Literal

from pydantic import BaseModel, Field, computed_field

from disputa.records.cards import Card
from disputa.records.case import Case
from disputa.records.people import Waiting
from disputa.records.turns import Citation, Claim, FlowPoint, Turn, make_flow
from disputa.records.usage import Usage
from disputa.records.verdict import Verdict
from disputa.records.versions import Document

FORMAT = 1
Json = dict[str, Any]
Kind = Literal["debate", "refine", "chat", "check", "case"]
Status = Literal["running", "waiting", "stopped", "failed", "done"]


def too_new(what: object, format: int) -> str:
    return (
        f"{what} has format {format}, and this Disputa reads up to {FORMAT}. "
        "Upgrade Disputa to open it."
    )


class RunHeading(BaseModel):
    """What a list of runs shows."""

    format: int = FORMAT
    id: str
    kind: Kind
    status: Status
    topic: str
    created: str = Field(description="In UTC, as ISO 8601.")
    parent: str | None = Field(None, description="The run that this one was forked from.")
    error: str | None = Field(None, description="Why it failed.")


class FollowUp(BaseModel):
    """A question that was put to a run, and its answer."""

    question: str
    answer: str
    answered: bool = Field(description="False if the run and its documents do not tell.")
    citations: list[Citation] = []
    model: str
    usage: Usage = Usage()


class RunRecord(RunHeading):
    settings: dict[str, Any] = {}
    usage: Usage = Usage()
    cards: list[Card] = []
    turns: list[Turn] = []
    verdict: Verdict | None = None
    case: Case | None = None
    waiting: Waiting | None = Field(None, description="What it waits for a person to give.")
    documents: list[Document] = []
    claims: list[Claim] = Field([], description="Of a check, whose text is in `settings`.")
    questions: list[FollowUp] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def flow(self) -> list[FlowPoint]:
        return make_flow(self.turns)

    @property
    def speeches(self) -> list[Turn]:
        """The debaters' turns, without the moderator's."""
        return [turn for turn in self.turns if turn.side]
