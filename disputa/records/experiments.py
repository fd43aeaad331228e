"""What a tournament and a comparison find."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from disputa.records.run import FORMAT, Status
from disputa.records.turns import SIDES, Side
from disputa.records.usage import Usage
from disputa.records.verdict import Winner

Variant = dict[str, Any]
"""One value for each swept setting."""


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


_NO_SHARE = Share(count=0, of=0, share=None, low=None, high=None)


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
    claims: dict[Side, int] = Field(dict.fromkeys(SIDES, 0), description="Checked, cited or not.")
    supported: dict[Side, int] = dict.fromkeys(SIDES, 0)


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
    supported: Share = Field(_NO_SHARE, description="Of its own checked claims.")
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
    supported: Share = _NO_SHARE
    usage: Usage

    @property
    def failed(self) -> bool:
        return self.status == "failed"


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
