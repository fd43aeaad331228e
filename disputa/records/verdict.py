"""What the judge concludes."""

from statistics import fmean
from typing import Literal

from pydantic import BaseModel, Field, computed_field

from disputa.records.turns import Citation, Side

Winner = Literal["affirmative", "negative", "undecided"]
Criterion = Literal["evidence", "reasoning", "rebuttal"]
CRITERIA: tuple[Criterion, ...] = ("evidence", "reasoning", "rebuttal")
TOP_SCORE = 5
TOP_WEIGHT = 5


class SpeechScore(BaseModel):
    """One judge's marks for one speech."""

    turn: int
    side: Side
    judge: str
    marks: dict[Criterion, float] = Field(
        description="From 1 to 5. One that does not apply, or could not be read, is absent."
    )
    reason: str

    @computed_field  # type: ignore[prop-decorator]
    @property
    def mean(self) -> float | None:
        return round(fmean(self.marks.values()), 2) if self.marks else None


class SideScore(BaseModel):
    marks: dict[Criterion, float] = Field(description="Means over its speeches and the judges.")
    total: float = Field(description="The sum of the criteria on which both sides have a mark.")
    out_of: int


class Ballot(BaseModel):
    """One judge's choice. Each number is its probability that the affirmative did better."""

    judge: str
    probability: float | None = Field(description="Null if its answers could not be read.")
    orders: tuple[float, float] | None = Field(
        description="With the affirmative shown first, and with it shown second."
    )
    orders_agreed: bool
    method: Literal["probabilities", "answers"]
    parts: int = 1


class Decision(BaseModel):
    winner: Winner
    probability: float | None = Field(description="For the affirmative: the mean of the ballots.")
    margin: float | None = Field(description="The gap between the sides' probabilities, 0 to 1.")
    orders_agreed: bool = Field(description="No judge changed its pick with the order.")
    undecided: Literal["even", "missing"] | None = Field(
        None, description="What the evidence is, if there is no winner."
    )
    ballots: list[Ballot]

    @property
    def points(self) -> int:
        """The affirmative's, of 100. Rounded toward even, or 54.6 would look like a winning 55."""
        return 50 + int(round(100 * (self.probability or 0) - 50, 2))


class QuoteOpinion(BaseModel):
    """Whether a found quote supports its claim. An opinion: it never changes a status."""

    turn: int
    citation: int = Field(description="Its index in the turn's citations.")
    marker: int
    claim: str
    supports: bool | None = Field(description="Null where the judges are unsure.")
    probability: float


class BriefPoint(BaseModel):
    id: str | None = Field(description="Its id in the flow, if the transcript has one.")
    turn: int
    side: Side
    text: str
    sources: list[Citation] = Field([], description="The found quotes that it rests on.")


class Unsettled(BriefPoint):
    why: Literal["contested", "failed", "unsourced"] = Field(
        description="Both sides quote the documents; its citation failed; or it quotes nothing."
    )
    against: list[Citation] = Field([], description="The found quotes that it was answered with.")


class VerdictBrief(BaseModel):
    strongest: list[BriefPoint] = []
    unanswered: list[BriefPoint] = []
    unsettled: list[Unsettled] = []
    documented: bool = Field(False, description="Whether any speech cited a document.")


class Swing(BaseModel):
    """Support for the motion in the first vote and in the last, 0 to 1."""

    before: float
    after: float

    @computed_field  # type: ignore[prop-decorator]
    @property
    def change(self) -> float:
        return round(self.after - self.before, 4)


class Argument(BaseModel):
    """A card that a speech cited, or a reason that it gave, which survived the checks."""

    side: Side
    text: str = Field(description="The card's claim, or the speaker's own words.")
    kind: Literal["finding", "remark", "reason"] = Field(
        description="A remark is a card that forecasts or generalizes, and reports no result."
    )
    card: str | None = None
    source: str | None = None
    direct: bool = Field(False, description="Its passage speaks to a motion of fact itself.")
    turns: list[int] = Field(description="The speeches that made it.")
    answered_by: list[int] = []
    strengths: dict[str, float] = Field(
        {}, description="From 0 to 1, by each judge whose answer could be read."
    )

    @property
    def strength(self) -> float:
        return fmean(self.strengths.values()) if self.strengths else 0.5

    def strength_by(self, judge: str) -> float:
        return self.strengths.get(judge, self.strength)


class Clash(BaseModel):
    """An issue on which the decision turns."""

    id: str = Field(description="Such as C1. The weightiest comes first.")
    topic: str
    question: str = Field(description="Empty unless a large model has worded one.")
    weight: float = Field(description="How much it matters to the motion, from 0 to 5.")
    arguments: list[Argument]
    comparisons: dict[str, tuple[float, float]] = Field(
        {},
        description="By judge: that the affirmative's reasons are better, shown first and second.",
    )
    strengths: dict[Side, float] = {}
    leads: Literal["affirmative", "negative", "even"] = "even"
    reason: str = ""
    cards: list[str] = Field([], description="The ids of those that count, the strongest first.")


class Turning(BaseModel):
    """One change that would give another result."""

    card: str | None = Field(None, description="To strike.")
    clash: str | None = Field(None, description="To give `weight`.")
    weight: float | None = None
    winner: Winner


class FailedClaim(BaseModel):
    turn: int
    side: Side
    text: str
    reason: str


class Verdict(BaseModel):
    summary: str
    answer: str | None = Field(None, description="Null if a person or the first release judged.")
    confidence: Literal["high", "moderate", "low"] | None = None
    settled: bool = Field(
        False, description="A trial's result on the motion, or the want of one, gives the answer."
    )
    clashes: list[Clash] = []
    turns_on: Turning | None = None
    gaps: list[str] = Field([], description="What the documents leave open.")
    failed_claims: list[FailedClaim] = []
    struck: list[str] = Field([], description="The cards that a reader struck.")
    reweighed: list[str] = Field([], description="The clashes whose weight a reader set.")
    winner: Winner | None = None
    sides: dict[Side, str] = Field({}, description="The summary, side by side.")
    judges: list[str] = []
    brief: VerdictBrief | None = None
    decision: Decision | None = None
    scores: list[SpeechScore] = []
    totals: dict[Side, SideScore] = {}
    opinions: list[QuoteOpinion] = []
    swing: Swing | None = None
    notes: list[str] = Field([], description="What a reader should know of how it was judged.")
