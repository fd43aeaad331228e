"""What the judge concludes."""

from typing import Literal

from pydantic import BaseModel

Winner = Literal["affirmative", "negative", "undecided"]


class Verdict(BaseModel):
    summary: str
    winner: Winner | None = None
