"""What the graphs keep between steps. Only JSON-like values, so that any release can load them."""

from collections.abc import Sequence
from typing import Annotated, Any, TypedDict

from langgraph.channels import DeltaChannel

from disputa.domain.usage import add_usage

Json = dict[str, Any]
# Rounds and turns end a job; LangGraph's own limit of 10,007 steps must not.
NO_STEP_LIMIT = 10**9


def extend(items: list[Json], writes: Sequence[list[Json]]) -> list[Json]:
    return items + [item for write in writes for item in write]


# A checkpoint stores only what a step added, so disk grows with the text and not with its square.
Log = Annotated[list[Json], DeltaChannel(extend, snapshot_frequency=100_000)]
Spent = Annotated[Json, add_usage]


class DebateOutput(TypedDict):
    plan: Json
    turns: Log
    verdict: Json | None
    usage: Spent


class DebateState(DebateOutput):
    position: int
    """The next slot of the schedule."""
    reasons: dict[str, list[str]]
    """Each side's lines of argument, which steer its searches."""
    leanings: dict[str, float]
    """How far sentences lean toward the motion, by their hash."""
    summary: str
    summarized: int
    """The last turn that the summary covers."""
    brief: Json | None
    """The next speaker, the point to answer, and the evidence found."""
