"""The one stream of events that every front end draws."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from disputa.records.turns import Side, Turn
from disputa.records.versions import Document


class TurnStarted(BaseModel):
    type: Literal["turn_started"] = "turn_started"
    turn: Turn
    total: int | None = Field(None, description="How many turns the run will have, if known.")


class Token(BaseModel):
    """A preview of the turn's text. The text in `TurnEnded` is the one that counts."""

    type: Literal["token"] = "token"
    n: int
    text: str


class TurnRestarted(BaseModel):
    """The tokens of this turn so far are withdrawn."""

    type: Literal["turn_restarted"] = "turn_restarted"
    n: int
    reason: str


class TurnAbandoned(BaseModel):
    """The turn will not end. Its number goes to whatever comes next."""

    type: Literal["turn_abandoned"] = "turn_abandoned"
    n: int
    reason: str


class TurnEnded(BaseModel):
    type: Literal["turn_ended"] = "turn_ended"
    turn: Turn


class DocumentUpdated(BaseModel):
    """A refinement's document, whole, after a new version, a scoring or its end."""

    type: Literal["document_updated"] = "document_updated"
    document: Document


class QuoteFound(BaseModel):
    """Research has chosen a quote for a side. It becomes a card if it passes its check."""

    type: Literal["quote_found"] = "quote_found"
    side: Side
    quote: str
    place: str


class Notice(BaseModel):
    type: Literal["notice"] = "notice"
    text: str
    level: Literal["detail", "info", "warning"] = "info"


class Progress(BaseModel):
    """Slow work. The task is over when `finished` is set or `done` reaches `total`."""

    type: Literal["progress"] = "progress"
    task: str
    done: float = 0
    total: float | None = None
    unit: str = ""
    finished: bool = False

    @property
    def over(self) -> bool:
        return self.finished or (self.total is not None and self.done >= self.total)


Event = (
    TurnStarted
    | Token
    | TurnRestarted
    | TurnAbandoned
    | TurnEnded
    | DocumentUpdated
    | QuoteFound
    | Notice
    | Progress
)
Emit = Callable[[Event], None]

_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])


def parse_event(data: object) -> Event:
    return _EVENT.validate_python(data)


def ignore(event: Event) -> None:
    """The listener for callers who want no events."""


Meter = Callable[[float, float], None]
"""Takes the bytes that are done, and their total."""


@contextmanager
def metering(task: str, emit: Emit) -> Iterator[Meter]:
    """One bar for as long as the block lasts. It is not shown full before, as more may follow."""
    latest = Progress(task=task)

    def show(done: float, total: float) -> None:
        nonlocal latest
        latest = Progress(task=task, done=done, total=total or None, unit="bytes")
        if not latest.over:
            emit(latest)

    emit(latest)
    try:
        yield show
    finally:
        emit(latest.model_copy(update={"finished": True}))
