"""Which debates a tournament holds, and in what order."""

import itertools
import json
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from disputa.errors import UsageError
from disputa.experiments.contents import Contents
from disputa.experiments.trials import Trial
from disputa.options.debate import DebateInput, speakers_on
from disputa.options.loading import override
from disputa.options.resolving import debate_input
from disputa.options.settings import Settings
from disputa.records.events import Emit
from disputa.records.experiments import Bout, Variant
from disputa.records.people import HUMAN
from disputa.records.turns import SIDES
from disputa.validation import validate

_DECIDED_HERE = ("debate.motion", "debate.judge", "debate.winner", "debate.model", "home", "server")


class Fixture(NamedTuple):
    trial: Trial
    bout: Bout


def variants(settings: Settings) -> list[Variant]:
    sweep = settings.tournament.sweep
    for key in sweep:
        if key in _DECIDED_HERE or key.startswith("tournament."):
            raise UsageError(f"A tournament sets {key} itself, so it cannot be swept.")
        if settings.server and not key.startswith("debate."):
            raise UsageError(f"{key} is the server's to set. With --server, sweep only [debate].")
    every = (dict(zip(sweep, values, strict=True)) for values in itertools.product(*sweep.values()))
    return list({json.dumps(variant, default=str): variant for variant in every}.values())


def draw(settings: Settings, name: str, motions: Sequence[str], emit: Emit) -> list[Fixture]:
    """Every pair on every motion, from both sides. A pair's debates stay together."""
    models = settings.tournament.models
    if len(set(models)) < max(len(models), 2):
        raise UsageError(
            "Name two or more different models, as in: -m llama3.2:3b,qwen3:4b-instruct"
        )
    debate = settings.debate
    if debate.you or debate.questions or HUMAN in (*models, debate.judge_model):
        raise UsageError("A tournament cannot wait for a person. Unset `you` and `questions`.")
    if not debate.judge:
        raise UsageError("A tournament needs a judge. Leave out --no-judge.")
    pools = [_Pool(name, settings, variant, motions[0], emit) for variant in variants(settings)]
    return [
        pool.fixture(motion, sides)
        for pair in _neighbouring_pairs(models)
        for pool in pools
        for motion in motions
        for sides in (pair, pair[::-1])
    ]


def _neighbouring_pairs(models: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each pair shares a model with the one before, which so stays in memory."""
    previous: tuple[str, ...] = ()
    for number, model in enumerate(models):
        for rival in sorted(models[number + 1 :], key=lambda rival: rival not in previous):
            yield (previous := (model, rival))


class _Pool:
    """The debates under one variant of the settings."""

    def __init__(
        self, name: str, settings: Settings, variant: Variant, any_motion: str, emit: Emit
    ) -> None:
        self._name, self._variant = f"tournament {name}", variant
        self._settings = override(settings, variant | {"debate.motion": any_motion})
        self._template = debate_input(self._settings)
        self._contents = Contents(self._settings, emit)

    def fixture(self, motion: str, sides: tuple[str, str]) -> Fixture:
        settings, debate = self._settings, self._settings.debate
        judge = debate.judge_model or debate.model or settings.model
        judge = judge or settings.tournament.models[0]
        changes = {
            "motion": motion,
            "speakers": speakers_on(self._template, dict(zip(SIDES, sides, strict=True))),
            # One of the two summarizes, since a third would be one more to load. It is the same in
            # both of a motion's debates, so that neither side gains by it.
            "model": sorted(sides)[zlib.crc32(motion.encode()) % 2],
            "judge_model": judge,
            "winner": True,
        }
        request = validate(DebateInput, self._template.model_dump() | changes)
        label = json.dumps(self._variant, sort_keys=True, default=str)
        trial = Trial(self._name, settings, request, label, self._contents.of(request))
        bout = Bout(
            id=trial.id,
            motion=motion,
            affirmative=sides[0],
            negative=sides[1],
            judge=judge,
            variant=self._variant,
        )
        return Fixture(trial, bout)
