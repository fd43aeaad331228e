"""What a tournament may be asked, and what it finds."""

from typing import Any, Literal

from pydantic import BaseModel, Field, field_validator

from disputa.domain.run import FORMAT, Status
from disputa.domain.transcript import SIDES, Side
from disputa.domain.usage import Usage
from disputa.domain.validation import Names, Strict
from disputa.domain.verdict import Winner

Variant = dict[str, Any]
"""One value for each swept setting."""


class TournamentSettings(Strict):
    models: Names = Field(
        [], examples=[["llama3.2:3b", "qwen3:4b-instruct"]], description="The contestants."
    )
    name: str | None = Field(
        None,
        pattern=r"^\w[\w .-]{0,79}$",
        examples=["cup"],
        description="Names its files. Under another name, every debate is held anew.",
    )
    concurrency: int | None = Field(
        None,
        ge=1,
        le=256,
        examples=[4],
        description="Debates at once. Default: 1 if any model is on Ollama here, else 8.",
    )
    max_tokens: int | None = Field(
        None, ge=1, examples=[2000000], description="A cap on its tokens, read and written."
    )
    max_cost: float | None = Field(
        None,
        gt=0,
        examples=[5],
        description="A cap in US dollars, where the provider reports cost.",
    )
    sweep: dict[str, list[Any]] = Field(
        {},
        examples=[{"debate.rounds": [0, 2]}],
        description="Values to try for any settings. Every combination is debated and rated apart.",
    )

    @field_validator("sweep", mode="before")
    @classmethod
    def _with_dotted_keys(cls, sweep: object) -> object:
        """TOML reads `debate.rounds = […]` as a table within a table."""
        if not isinstance(sweep, dict):
            return sweep
        flat: dict[str, object] = {}
        waiting = list(sweep.items())
        while waiting:
            key, values = waiting.pop(0)
            if isinstance(values, dict):
                waiting = [(f"{key}.{name}", each) for name, each in values.items()] + waiting
            elif isinstance(values, list | tuple) and values:
                flat[key] = values
            else:
                raise ValueError(f"give {key} a list of values, such as [1, 2].")
        return flat


class Share(BaseModel):
    """A count of a whole, with its 95% interval."""

    count: float
    of: int
    share: float | None
    low: float | None
    high: float | None

    def __str__(self) -> str:
        if self.share is None:
            return "none"
        return f"{self.count:g} of {self.of}: {self.share:.0%} ({self.low:.0%} to {self.high:.0%})"


class Bout(BaseModel):
    """One debate of a tournament. `disputa show` has the rest."""

    id: str
    motion: str
    affirmative: str
    negative: str
    judge: str
    variant: Variant = {}
    status: Status | Literal["pending"] = Field("pending", description="If pending, no run yet.")
    winner: Winner | None = None
    error: str | None = None
    usage: Usage = Usage()
    citations: dict[Side, int] = dict.fromkeys(SIDES, 0)
    verified: dict[Side, int] = dict.fromkeys(SIDES, 0)


class Rating(BaseModel):
    model: str
    variant: Variant = {}
    rating: float = Field(description="Bradley-Terry on Elo's scale; the mean is 1000.")
    low: float
    high: float
    wins: int
    undecided: int
    losses: int
    verified: Share = Field(description="Of its own citations.")
    debate_tokens: float = Field(description="The mean of its debates, rival and judge included.")
    debate_cost: float | None = Field(description="Likewise.")


class Bias(BaseModel):
    variant: Variant = {}
    affirmative_wins: Share = Field(description="Undecided counts half.")


class TournamentRecord(BaseModel):
    format: int = FORMAT
    name: str
    status: Status = Field(description="`stopped` by its budget, `failed` if any debate failed.")
    runs: list[Bout]
    ratings: list[Rating]
    bias: list[Bias]
    verified: Share
    usage: Usage

    @property
    def failed(self) -> bool:
        return self.status == "failed"
