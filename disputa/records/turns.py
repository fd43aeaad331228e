"""What is said in a run: turns, their points and citations, and which point answered which."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

Side = Literal["affirmative", "negative"]
SIDES: tuple[Side, Side] = ("affirmative", "negative")
Support = Literal["supported", "contradicted", "not_shown", "unchecked"]
FAILING: tuple[Support, ...] = ("contradicted", "not_shown")
CitationStatus = Literal["verified", "cited", "unsupported"]
Part = Literal["body", "preface", "acknowledgements", "contents", "references"]
NO_EVIDENCE: tuple[Part, ...] = ("contents", "references")
"""They name findings, and report none."""
INSULT = "insult"
NO_CARDS = "We found nothing for our side in the documents, so I argue from reasons."
OFF_SIDE, OFF_SUBJECT, REPEATS = "argues the other side", "is off the subject", "repeats turn"
# A paper's own reference numbers, which a quote may leave out.
REFERENCE_NUMBERS = re.compile(r"\[\d{1,3}(?:\s?[,;–-]\s?\d{1,3})*\]")
NEEDS_A_SETTING = re.compile(
    r"(?i)\b(?:interventions?|control (?:group|arm)|arms?|conditions|groups|this study|participants"
    r"|we|our)\b"
)
_LONGEST_TITLE = 60
_LONGEST_SPOKEN = 10


def opposite(side: Side) -> Side:
    return "negative" if side == "affirmative" else "affirmative"


class About(BaseModel):
    """What a document says of itself."""

    title: str | None = None
    authors: list[str] = []
    year: int | None = None


class Whereabouts(About):
    page: int | None = Field(None, description="Counted from 1; null for files without pages.")
    page_label: str | None = Field(None, description="The number printed on the page.")
    section: str | None = Field(None, description="The nearest heading above.")

    @property
    def whereabouts(self) -> dict[str, Any]:
        """For a record that cites this place."""
        return self.model_dump(include={"source", *Whereabouts.model_fields})

    def _place(self, source: str) -> str:
        within = f", § {self.section}" if self.section else ""
        if self.page is not None:
            printed = self.page_label not in (None, "", str(self.page))
            within = f", p. {self.page}" + f" (printed {self.page_label})" * printed
        if not self.title:
            return source + within
        year = f" ({self.year})" if self.year else ""
        return f"{shortened(self.title, _LONGEST_TITLE)}{year}{within} · {source}"


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rsplit(" ", 1)[0].rstrip(",;:") + "…"


def without_references(sentence: str) -> str:
    """A source's own reference numbers would look like citations."""
    return re.sub(rf"[;,]? ?{REFERENCE_NUMBERS.pattern}", "", sentence)


def titled(sentence: str, about: About) -> str:
    """As a model is asked about it. The title tells what a trial's "intervention" is."""
    title = shortened(about.title or "", 2 * _LONGEST_TITLE)
    return f"({title}) {sentence}" if title else sentence


class Passage(Whereabouts):
    """A piece of a document, as a search returns it."""

    id: str = Field(description="Stays the same while the text and its place do.")
    source: str = Field(description="The file, relative to its library, with forward slashes.")
    text: str
    score: float = 0.0
    part: Part = "body"

    @property
    def place(self) -> str:
        return self._place(self.source)


class Evidence(BaseModel):
    """One sentence of a passage, offered to a speaker under a label."""

    label: int
    sentence: str
    passage: Passage
    card: str | None = None
    claim: str | None = Field(None, description="Its card's.")

    @property
    def spoken(self) -> str:
        return without_references(self.sentence)

    @property
    def setting(self) -> str:
        """Its document, if the sentence cannot be understood without. It is to be read aloud."""
        about = self.passage
        title = re.split(r"[:.?!](?:\s|$)", about.title or "")[0]
        if len(title.split()) > _LONGEST_SPOKEN and about.authors:
            title = f"a study by {about.authors[0]}" + " and others" * (len(about.authors) > 1)
        return title if NEEDS_A_SETTING.search(self.sentence) and len(title) < 200 else ""


class Sourced(Whereabouts):
    """What a place in the documents says of a claim."""

    source: str | None = None
    quote: str | None = None
    support: Support = Field("unchecked", description="Whether the passage shows the claim.")
    probability: float | None = Field(None, description="That it is supported.")
    reason: str | None = Field(None, description="Why it is not, where code can tell.")

    @property
    def place(self) -> str:
        """The title, the page or section, and the file."""
        return "no such passage" if self.source is None else self._place(self.source)

    def _failure(self, source: str, claim: str) -> str:
        """In words for the writer, who is to mend it."""
        verb = "contradicts" if self.support == "contradicted" else "does not show"
        return f"{source} {verb} “{claim}”" + f" ({self.reason})" * bool(self.reason)


class Citation(Sourced):
    """A claim's reference to a passage, and what checking it found."""

    claim: str
    status: CitationStatus = Field(description="Whether code found its quote and its figures.")
    marker: int = Field(description="The number in square brackets in the turn's text.")
    passage: str | None = None
    passage_id: str | None = None
    card: str | None = Field(None, description="The id of the card that it cites.")
    problem: str | None = Field(None, description="Why the citation is unsupported.")
    span: tuple[int, int] | None = Field(None, description="Where its sentence is in the text.")
    only_quotes: bool = Field(False, description="Its sentence claims nothing but the quote.")

    @property
    def failed(self) -> bool:
        return self.status == "unsupported" or self.support in FAILING

    @property
    def failure(self) -> str:
        return self.problem or self._failure(f"source [{self.marker}]", self.claim)


class Claim(Sourced):
    """A statement of fact that cites no passage, and what looking it up found.

    If it is not shown, `quote` is the nearest that the documents come, if they come near.
    """

    text: str
    start: int = Field(description="Where `text` begins in the text that was checked.")
    figure: str | None = Field(None, description="The source's own figure, where it differs.")
    stated: str | None = Field(None, description="The text's figure, which `figure` corrects.")
    named_source: str | None = Field(None, description="The document that the text credits.")
    others: list[Sourced] = Field(
        [], description="A source that disagrees with this one, or that shows another part."
    )

    @property
    def failed(self) -> bool:
        return self.support in FAILING

    @property
    def failure(self) -> str:
        return self._failure("the documents' text", self.text)


class Point(BaseModel):
    """A claim that the other side can answer by its id."""

    id: str
    text: str


class Slip(BaseModel):
    kind: str = Field(description="Such as `insult` or `slippery slope`.")
    words: str = Field(description="The sentence that shows it.")


class Coaching(BaseModel):
    """A coach's note on a person's speech."""

    landed: list[str] = []
    unanswered: list[Point] = []
    slips: list[Slip] = []
    better_line: str | None = None
    card: str | None = Field(None, description="The id of the card that the better line quotes.")


class Turn(BaseModel):
    """One speech, post or notice."""

    n: int = Field(description="The turn's place in the run, from 1.")
    stage: str
    round: int = 0
    speaker: str
    model: str | None = None
    text: str = ""
    side: Side | None = None
    flags: list[str] = []
    citations: list[Citation] = []
    claims: list[Claim] = Field([], description="Its statements of fact that cite nothing.")
    points: list[Point] = []
    answers: list[str] = Field([], description="Ids of the points that this turn answers.")
    vote: float | None = Field(None, description="In a vote: the support for the motion, 0 to 1.")
    coaching: Coaching | None = None

    @property
    def forfeit(self) -> list[str]:
        """The flags, if any, for which it can win no point."""
        return [flag for flag in self.flags if flag.startswith((OFF_SIDE, OFF_SUBJECT, REPEATS))]

    @property
    def failed_spans(self) -> list[tuple[int, int]]:
        """Where its failed sentences are. One citation that holds is enough for a sentence."""
        held = {each.span for each in self.citations if not each.failed}
        cited = {each.span for each in self.citations if each.span and each.span not in held}
        looked_up = {(c.start, c.start + len(c.text)) for c in self.claims if c.failed}
        return sorted(cited | looked_up)

    def standing(self) -> "Turn":
        """As later speakers and summaries get it: a failed claim goes no further."""
        text = self.text
        for start, end in reversed(self.failed_spans):
            text = text[:start] + text[end:].lstrip(" ")
        if text == self.text:
            return self
        citations = [c.model_copy(update={"span": None}) for c in self.citations if not c.failed]
        rest = {"text": text.strip() or "…", "citations": citations, "claims": [], "flags": []}
        return self.model_copy(update=rest)


class FlowPoint(BaseModel):
    id: str
    text: str
    turn: int
    speaker: str
    side: Side
    answers: list[str] = Field([], description="The points that this one was made against.")
    answered_by: list[int] = Field([], description="The turns that took it up.")
    status: Literal["answered", "dropped", "open"] = Field(
        description="`open`: the other side has had no rebuttal since."
    )


def make_flow(turns: Sequence[Turn]) -> list[FlowPoint]:
    answered: dict[str, list[int]] = {}
    last_chance: dict[Side | None, int] = {}
    for turn in turns:
        for point_id in turn.answers:
            answered.setdefault(point_id, []).append(turn.n)
        if turn.answers or turn.round:
            last_chance[turn.side] = turn.n
    return [
        FlowPoint(
            id=point.id,
            text=point.text,
            turn=turn.n,
            speaker=turn.speaker,
            side=turn.side,
            answers=turn.answers,
            answered_by=answered.get(point.id, []),
            status="answered"
            if point.id in answered
            else "dropped"
            if last_chance.get(opposite(turn.side), 0) > turn.n
            else "open",
        )
        for turn in turns
        if turn.side
        for point in turn.points
    ]
