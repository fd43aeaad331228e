"""A document under refinement: its versions, their critiques, and what the author did with them."""

from statistics import fmean
from typing import Literal

from pydantic import BaseModel, Field

from disputa.records.turns import Citation, Claim
from disputa.records.usage import Usage

Stop = Literal["threshold", "rounds", "plateau", "budget", "failed", "merged"]
Decision = Literal["accepted", "modified", "rejected", "unanswered"]
MERGED = "merged"
CHECK = "check"
"""The critic that holds a version against the documents."""


class Critique(BaseModel):
    critic: str = Field(description="The critic's id.")
    model: str
    round: int
    comments: str = ""
    score: float | None = Field(None, description="Null if it could not be read; never 0 for that.")
    flags: list[str] = []
    error: str | None = Field(None, description="Why the critic gave no critique.")
    file: str | None = None


class LedgerEntry(BaseModel):
    critic: str
    decision: Decision
    reason: str = ""


class Edit(BaseModel):
    """A change that the author proposed, whether or not it was kept."""

    start: int = Field(description="Where `old` begins in the version before.")
    old: str
    new: str
    critic: str = Field(description="A critic's id, or `check`.")
    note: str = Field(description="The critique that it answers.")
    refused: str | None = Field(None, description="Why it was not kept.")

    @property
    def end(self) -> int:
        return self.start + len(self.old)

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end


class Version(BaseModel):
    round: int
    text: str
    file: str | None = None
    score: float | None = Field(None, description="The mean that counts. Null if unscored.")
    score_without_author: float | None = None
    critiques: list[Critique] = []
    ledger: list[LedgerEntry] = Field([], description="On the critiques of the version before.")
    diff: str = Field("", description="From the version before, as a unified diff.")
    edits: list[Edit] = Field([], description="To the version before.")
    citations: list[Citation] = []
    claims: list[Claim] = Field([], description="Its statements of fact that cite nothing.")
    sources: list[str] = Field([], description="What its author cited, to be listed below it.")
    flags: list[str] = []

    @property
    def corrections(self) -> int:
        """How many of its edits answer the check."""
        return sum(edit.critic == CHECK for edit in self.kept)

    @property
    def kept(self) -> list[Edit]:
        return [edit for edit in self.edits if not edit.refused]

    @property
    def whole(self) -> str:
        """As in its file."""
        listed = "".join(f"- {source}\n" for source in self.sources)
        return f"{self.text}\n" + f"\n## Sources\n\n{listed}" * bool(listed)


class BlindCheck(BaseModel):
    """The best version beside the first draft, judged blind and in both orders."""

    judge: str
    winner: Literal["best", "first", "undecided"]
    probability: float | None = Field(None, description="That the best version is the better.")
    orders_agreed: bool


class Document(BaseModel):
    id: str
    model: str
    stopped: Stop | None = Field(None, description="Why it stopped; null while it goes on.")
    best: int | None = Field(None, description="The round of its best version.")
    versions: list[Version] = []
    blind_check: BlindCheck | None = None
    open_points: list[str] = Field([], description="What its best version needs a person for.")
    error: str | None = None
    usage: Usage = Usage()

    @property
    def best_version(self) -> Version | None:
        return next((version for version in self.versions if version.round == self.best), None)

    @property
    def up_to_best(self) -> list[Version]:
        return [version for version in self.versions if version.round <= (self.best or 0)]

    @property
    def score(self) -> float | None:
        """Of its best version. One that was only compared blind has that of the last scored."""
        scores = [each.score for each in self.up_to_best]
        return next((score for score in reversed(scores) if score is not None), None)


def mean_score(critiques: list[Critique], without: str | None = None) -> float | None:
    scores = [each.score for each in critiques if each.score is not None and each.critic != without]
    # Rounded, so that a mean of exactly the threshold is not missed by a float's last bit.
    return round(fmean(scores), 6) if scores else None


def best_document(documents: list[Document]) -> Document | None:
    return max(
        (each for each in documents if each.versions and each.id != MERGED),
        key=lambda document: -1 if document.score is None else document.score,
        default=None,
    )
