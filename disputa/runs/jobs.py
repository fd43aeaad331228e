"""What the driver must know of each job, beyond its graph."""

from dataclasses import dataclass
from typing import Any

from langgraph.graph import StateGraph

from disputa.graphs import case, chat, check, debate, refine
from disputa.records.run import Kind


@dataclass(frozen=True)
class Job:
    builder: StateGraph[Any, Any, Any, Any]
    turns: str = "turns"
    """The key of the state that holds its turns."""
    history: int = -1
    """How many stored turns it needs to go on without checkpoints; -1 for all."""
    endless: bool = False
    """Only its latest checkpoints are kept, and it can be asked to go on in a new way."""
    remote: bool = False
    """It runs on the settings' `server`, if they name one."""
    starts_over_at: str | None = None
    """A node that would only fail again. A new start finds finished calls in the journal."""


JOBS: dict[Kind, Job] = {
    "debate": Job(debate.builder, remote=True),
    "case": Job(case.builder, remote=True),
    "check": Job(check.builder, remote=True),
    "refine": Job(refine.builder, starts_over_at="gather"),
    "chat": Job(chat.builder, turns="recent", history=200, endless=True),
}
