"""A debate with every default filled in."""

import itertools
from collections.abc import Callable

from disputa.domain.debate import DebateOptions, Speaker
from disputa.domain.errors import UsageError
from disputa.domain.formats import Format, Stage
from disputa.domain.motions import spell_out
from disputa.domain.seeds import derive_seed
from disputa.domain.taking_part import HUMAN
from disputa.domain.transcript import SIDES, Side
from disputa.domain.validation import suggestion

_NAMES: dict[Side, tuple[str, ...]] = {
    "affirmative": ("Ada", "Ben", "Cleo", "Dev", "Elif", "Finn"),
    "negative": ("Nora", "Omar", "Pia", "Quinn", "Rosa", "Sam"),
}


class Seat(Speaker):
    model: str


class Plan(DebateOptions):
    motion: str
    format: Format
    rounds: int
    speakers: list[Seat]  # type: ignore[assignment]
    summarizer_model: str
    judge_model: str

    @property
    def question(self) -> str:
        """The motion as models are shown it."""
        return spell_out(self.motion)

    @property
    def judge_models(self) -> list[str]:
        """With a person in the chair, the default model holds any vote."""
        named = self.summarizer_model if self.judge_model == HUMAN else self.judge_model
        return [model.strip() for model in named.split(",")]

    @property
    def models(self) -> list[str]:
        """Every model that this debate will call."""
        judging = self.judge or any(stage.kind == "vote" for stage in self.format.stages)
        named = [seat.model for seat in self.speakers if seat.model != HUMAN] + [
            self.summarizer_model
        ]
        return list(dict.fromkeys(named + (self.judge_models if judging else [])))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(seat.name for seat in self.speakers)

    def team(self, side: Side) -> list[Seat]:
        return [seat for seat in self.speakers if seat.side == side]

    def seat(self, name: str) -> Seat:
        return next(seat for seat in self.speakers if seat.name == name)

    def limit(self, stage: Stage) -> int:
        return self.tokens.get(stage.title) or self.tokens.get(stage.kind) or stage.tokens

    def seed_for(self, number: int) -> int | None:
        return derive_seed(self.seed, number)


def make_plan(
    options: DebateOptions, format: Format, library: str | None, default_model: Callable[[], str]
) -> Plan:
    """`default_model` is called only if some role needs it, since it may start a download."""
    _check_against_format(options, format)
    speakers = [speaker for side in SIDES for speaker in team_of(options, format, side)]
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
    return Plan.model_validate(options.model_dump(exclude={"history"}) | resolved)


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


def team_of(options: DebateOptions, format: Format, side: Side) -> list[Speaker]:
    named = [speaker for speaker in options.speakers if speaker.side == side]
    size = options.team_size or len(named) or format.team_size
    taken = {speaker.name.casefold() for speaker in options.speakers}
    names = (
        f"{name} {lap}" if lap > 1 else name for lap in itertools.count(1) for name in _NAMES[side]
    )
    spare = (Speaker(name=name, side=side) for name in names if name.casefold() not in taken)
    return list(itertools.islice(itertools.chain(named, spare), size))
