"""What a run asks of a person, and what the person answers."""

from typing import Literal

from pydantic import BaseModel, Field

from disputa.errors import UsageError
from disputa.records.turns import Evidence, Point, Side
from disputa.records.verdict import Winner
from disputa.validation import Strict, validate

HUMAN = "human"
"""In place of a model's name: a person takes this role."""
AUDIENCE = "Audience"
QUESTION = "question"
PERSON = "person"
"""The stage of a person's message to a chat."""


class Waiting(BaseModel):
    kind: Literal["speech", "question", "verdict"]
    n: int = Field(description="The number of the next turn.")
    prompt: str
    side: Side | None = None
    target: Point | None = None
    evidence: list[Evidence] = []

    @property
    def key(self) -> str:
        """A question that is passed over leaves its number to the next speech."""
        return f"{self.kind} {self.n}"


class Answer(Strict):
    text: str = Field("", max_length=20_000)
    winner: Winner | None = None
    n: int | None = Field(None, description="If given, the answer is refused for any other turn.")


def read_answer(given: object, waiting: Waiting) -> Answer:
    answer = validate(Answer, {"text": given} if isinstance(given, str) else given)
    if answer.n not in (None, waiting.n):
        raise UsageError("That turn has already been taken. Look at the debate again.")
    if waiting.kind == "speech" and not answer.text:
        raise UsageError("The speech is empty. Give it some words.")
    if waiting.kind == "verdict" and answer.winner is None:
        raise UsageError("Name the winner: affirmative, negative or undecided.")
    return answer
