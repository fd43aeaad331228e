"""What a browser may ask for. There is no field for a path, an address or a key."""

from typing import Literal

from pydantic import Field

from disputa.controls import LONGEST_MESSAGE
from disputa.records.turns import Side
from disputa.runs.forking import Whose
from disputa.validation import Strict


class Form(Strict):
    documents: str | None = Field(
        None, description="`none`, `example`, `default` or a library's name."
    )
    upload: str | None = Field(None, description="The id of uploaded documents, which come first.")


class DebateForm(Form):
    motion: str
    format: str | None = None
    model: str | None = None
    negative_model: str | None = None
    judge_model: str | None = None
    rounds: int | None = None
    team_size: int | None = None
    winner: bool | None = None
    you: Literal["affirmative", "negative", "judge"] | None = None
    questions: bool | None = None


class RefineForm(Form):
    brief: str | None = None
    draft: str | None = None
    models: list[str] = Field([])
    rubric: str | None = None
    rounds: int | None = None
    threshold: float | None = None


class CheckForm(Form):
    text: str
    model: str | None = None


class CaseForm(Form):
    motion: str
    side: Side = "affirmative"
    model: str | None = None


class ChatForm(Form):
    topic: str | None = None
    model: str | None = None
    turns: int | None = None
    pause: float | None = None


FORMS: dict[str, type[Form]] = {
    "debate": DebateForm,
    "check": CheckForm,
    "case": CaseForm,
    "refine": RefineForm,
    "chat": ChatForm,
}


class ForkForm(Strict):
    at: int
    whose: Whose = "everyone"
    model: str | None = None
    text: str | None = Field(None, max_length=20_000)


class SayForm(Strict):
    text: str = Field(max_length=LONGEST_MESSAGE)
    name: str = Field("You", min_length=1)


class AskForm(Strict):
    question: str


class ContestForm(Strict):
    strike: list[str] = Field([])
    weigh: dict[str, float] = Field({})


class NameForm(Strict):
    name: str = Field("", max_length=80, description="Empty, the set is no longer kept.")
