"""What a caller may ask of a debate, and its plan. Nothing here is a path, an address or a key."""

import itertools
from collections.abc import Callable, Mapping
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from disputa.errors import UsageError
from disputa.options.formats import Depth, Format, Stage
from disputa.options.lengths import Length, words_of
from disputa.options.motions import Motion, is_open, is_question, spell_out
from disputa.options.seeds import Seed, derive_seed
from disputa.records.cards import Card, Searched
from disputa.records.people import HUMAN
from disputa.records.turns import SIDES, Side, Turn
from disputa.validation import Strict, split_names, suggestion

EXAMPLE_MOTION = (
    "Should autonomous vehicles be implemented on a large scale within the next decade?"
)
EXAMPLE_LIBRARY = "example"
DEFAULT_LIBRARY = "default"
MODERATOR = "Moderator"


class Speaker(Strict):
    name: str = Field(
        min_length=1, max_length=80, examples=["Ada"], description="Shown in the transcript."
    )
    side: Side = Field(examples=["affirmative"], description="`affirmative` or `negative`.")
    model: str | None = Field(
        None, examples=["llama3.2:3b"], description="This speaker's own model."
    )
    focus: str | None = Field(
        None, examples=["the cost to taxpayers"], description="What this speaker concentrates on."
    )
    library: str | None = Field(
        None, examples=["example"], description="The name of this speaker's own documents."
    )


class DebateOptions(Strict):
    motion: str | None = Field(
        None,
        examples=["Cities should ban cars"],
        description="The motion, where the command gives none.",
    )
    format: str | Format = Field("classic", description="A format's name, or its stages.")
    rounds: int | None = Field(
        None,
        ge=0,
        le=1000,
        examples=[2],
        description="Rebuttal rounds. Default: the format's; 2 in classic.",
    )
    team_size: int | None = Field(
        None,
        ge=1,
        le=50,
        examples=[2],
        description="Speakers a side. Default: the format's; 2 in classic.",
    )
    speakers: list[Speaker] = Field([], description="Named speakers, in speaking order.")
    model: str | None = Field(
        None, examples=["llama3.2:3b"], description="The model for every role that names none."
    )
    rag: bool = Field(True, description="Cut cards from the documents, and cite them.")
    library: str | None = Field(
        None, examples=["example"], description="`example`, or a name from `[knowledge.libraries]`."
    )
    depth: Depth | None = Field(
        None,
        examples=["standard"],
        description="Of research: `quick`, `standard` or `deep`. Default: the format's.",
    )
    length: Length = Field(
        None,
        examples=["medium"],
        description="Of a speech: `short`, `medium`, `long` or words. Default: the format's.",
    )
    order: Literal["fixed", "evidence"] = Field(
        "fixed", description="`evidence`: whoever has the best answer to the last point is next."
    )
    guidance: Literal["auto", "on", "off"] = Field(
        "auto", description="Write a speech's first words. `auto`: for local models under 6B."
    )
    tokens: dict[str, int] = Field(
        {},
        examples=[{"opening": 200}],
        description="Token limits by stage, such as `{opening = 200}`. Default: the format's.",
    )
    examples: bool = Field(True, description="Show speakers an example speech for each stage.")
    temperature: float = Field(0.7, ge=0, le=2, description="How freely speakers choose words.")
    summarizer_model: str | None = Field(
        None, examples=["llama3.2:1b"], description="The model that condenses the debate."
    )
    summary_tokens: int = Field(100, ge=16, description="Token limit of the running summary.")
    summarize_every: int = Field(4, ge=1, description="Speeches between summaries.")
    judge: bool = Field(True, description="End with a judge's brief.")
    judge_model: str | None = Field(
        None,
        examples=["qwen3:4b-instruct"],
        description="The judge's model. Several, with commas, make a panel.",
    )
    checker_model: str | None = Field(
        None, examples=["bespoke-minicheck"], description="Checks claims. Default: `model`."
    )
    winner: bool = Field(False, description="Have the judge name a winner.")
    questions: bool = Field(False, description="Wait between rounds for a question from you.")
    you: list[str] = Field(
        [],
        examples=[["negative"]],
        description="Seats that a person takes: a speaker's name, a side, or `judge`.",
    )
    pause: float = Field(0, ge=0, le=86400, description="Seconds between turns.")
    seed: Seed = None

    @property
    def panel(self) -> list[str]:
        """The judges that `judge_model` names."""
        return split_names(self.judge_model or "")

    @field_validator("judge_model", mode="before")
    @classmethod
    def _as_one_text(cls, models: object) -> object:
        if isinstance(models, list | tuple) and all(isinstance(each, str) for each in models):
            models = ",".join(models)
        return None if isinstance(models, str) and not split_names(models) else models

    @field_validator("tokens")
    @classmethod
    def _limits_allow_a_sentence(cls, tokens: dict[str, int]) -> dict[str, int]:
        if any(limit < 8 for limit in tokens.values()):
            raise ValueError("a stage needs at least 8 tokens.")
        return tokens

    @model_validator(mode="after")
    def _speakers_make_two_teams(self) -> Self:
        names = [speaker.name.casefold() for speaker in self.speakers]
        if len({*names, MODERATOR.casefold()}) <= len(names):
            raise ValueError(f"give each speaker a name of its own, other than {MODERATOR}.")
        for side in SIDES if self.speakers and not self.team_size else ():
            if all(speaker.side != side for speaker in self.speakers):
                raise ValueError(f"the {side} side has no speaker. Add one, or set team_size.")
        return self


class DebateInput(DebateOptions):
    """The debate graph's input. What is left out comes from the operator's `[debate]` table."""

    motion: Motion
    history: list[Turn] = Field([], description="Turns already spoken; the debate goes on.")
    cards: list[Card] = Field([], description="Those that `history` was spoken with.")
    searched: Searched | None = Field(None, description="The documents behind `history`.")
    judge_only: bool = Field(
        False, exclude=True, description="Judge `history` as it stands, with no more speeches."
    )


_NAMES: dict[Side, tuple[str, ...]] = {
    "affirmative": ("Ada", "Ben", "Cleo", "Dev", "Elif", "Finn"),
    "negative": ("Nora", "Omar", "Pia", "Quinn", "Rosa", "Sam"),
}


def is_unanswered(motion: str, searched: Searched | None) -> bool:
    """A question that the documents give no yes or no to. Any other motion is still decided."""
    return bool(searched and is_question(motion) and (searched.lack or is_open(motion)))


class Seat(Speaker):
    model: str


class Plan(DebateOptions):
    motion: str
    format: Format
    rounds: int
    speakers: list[Seat]  # type: ignore[assignment]
    summarizer_model: str
    judge_model: str
    searched: Searched | None = None

    @property
    def question(self) -> str:
        """The motion as models are shown it."""
        return spell_out(self.motion)

    @property
    def is_unanswered(self) -> bool:
        return is_unanswered(self.question, self.searched)

    @property
    def judge_models(self) -> list[str]:
        """With a person in the chair, the default model holds any vote."""
        return [self.summarizer_model] if self.judge_model == HUMAN else self.panel

    @property
    def checker(self) -> str:
        return self.checker_model or self.model or self.summarizer_model

    @property
    def researcher(self) -> str:
        return self.model or self.summarizer_model

    @property
    def research_depth(self) -> Depth:
        return self.depth or self.format.depth

    @property
    def models(self) -> list[str]:
        """Every model that this debate will call."""
        judging = self.judge or any(stage.kind == "vote" for stage in self.format.stages)
        named = [seat.model for seat in self.speakers if seat.model != HUMAN]
        named += [self.summarizer_model, self.checker, self.researcher]
        return list(dict.fromkeys(named + (self.judge_models if judging else [])))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(seat.name for seat in self.speakers)

    def team(self, side: Side) -> list[Seat]:
        return [seat for seat in self.speakers if seat.side == side]

    def seat(self, name: str) -> Seat:
        return next(seat for seat in self.speakers if seat.name == name)

    def limit(self, stage: Stage) -> int:
        asked = self.length if stage.kind != "cross_examination" else None
        # With room to overshoot, since a speech that is cut off loses its conclusion.
        by_length = asked and 2 * words_of(asked)
        named = self.tokens.get(stage.title) or self.tokens.get(stage.kind)
        return named or by_length or stage.tokens

    def words(self, stage: Stage) -> int:
        most = self.limit(stage) * 6 // 10
        return min(most, words_of(self.length)) if self.length else most

    def seed_for(self, number: int) -> int | None:
        return derive_seed(self.seed, number)


def make_plan(
    options: DebateOptions, format: Format, library: str | None, default_model: Callable[[], str]
) -> Plan:
    """`default_model` is called only if some role needs it, since it may start a download."""
    _check_against_format(options, format)
    speakers = [speaker for side in SIDES for speaker in _team(options, format, side)]
    speakers = _with_people(speakers, options.you)
    # With every speaker on a named model, the other roles must not pull in a new one.
    named = [speaker.model for speaker in speakers if speaker.model != HUMAN]
    model = options.model or (all(named) and next(iter(named), None)) or default_model()
    seats = [
        speaker.model_dump()
        | {
            "model": speaker.model or model,
            "library": (speaker.library or library) if options.rag else None,
        }
        for speaker in speakers
    ]
    resolved = {
        "format": format,
        "rounds": format.rounds if options.rounds is None else options.rounds,
        "team_size": options.team_size or (None if options.speakers else format.team_size),
        "speakers": seats,
        "model": model,
        "library": library,
        "rag": any(seat["library"] for seat in seats),
        "summarizer_model": options.summarizer_model or model,
        "judge_model": HUMAN if "judge" in options.you else options.judge_model or model,
        "you": [],
    }
    return Plan.model_validate(options.model_dump(exclude={"history", "cards"}) | resolved)


def _with_people(speakers: list[Speaker], seats: list[str]) -> list[Speaker]:
    """A side stands for its first speaker."""
    by_name = {speaker.name.casefold(): speaker.name for speaker in speakers}
    by_name |= {speaker.side: speaker.name for speaker in reversed(speakers)} | {"judge": ""}
    for seat in seats:
        if seat.casefold() not in by_name:
            raise UsageError(f"There is no seat '{seat}'. {suggestion(seat, by_name)}")
    taken = {by_name[seat.casefold()] for seat in seats}
    return [s.model_copy(update={"model": HUMAN}) if s.name in taken else s for s in speakers]


def _check_against_format(options: DebateOptions, format: Format) -> None:
    stages = {name for stage in format.stages for name in (stage.kind, stage.title)}
    known = stages | {"opening", "rebuttal", "closing", "cross_examination", "discussion"}
    for name in options.tokens.keys() - known:
        raise UsageError(f"tokens: there is no stage '{name}'. {suggestion(name, stages)}")
    if options.rounds and not any(stage.repeat for stage in format.stages):
        raise UsageError(f"The format {format.name} has no rounds. Give a stage `repeat = true`.")
    if options.winner and not options.judge:
        raise UsageError("A winner needs a judge. Leave out --winner or --no-judge.")


def speakers_on(options: DebateInput, models: Mapping[Side, str | None]) -> list[Speaker]:
    """Every speaker, on its side's model where one is given."""
    assert isinstance(options.format, Format)
    return [
        speaker.model_copy(update={"model": models[side] or speaker.model})
        for side in SIDES
        for speaker in _team(options, options.format, side)
    ]


def _team(options: DebateOptions, format: Format, side: Side) -> list[Speaker]:
    named = [speaker for speaker in options.speakers if speaker.side == side]
    size = options.team_size or len(named) or format.team_size
    taken = {speaker.name.casefold() for speaker in options.speakers}
    names = (
        f"{name} {lap}" if lap > 1 else name for lap in itertools.count(1) for name in _NAMES[side]
    )
    spare = (Speaker(name=name, side=side) for name in names if name.casefold() not in taken)
    return list(itertools.islice(itertools.chain(named, spare), size))
