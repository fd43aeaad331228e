"""Which debates a tournament holds, and in what order."""

import itertools
import json
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from disputa.errors import UsageError
from disputa.experiments.trials import Trial
from disputa.options.debate import DebateInput, speakers_on
from disputa.options.loading import override
from disputa.options.resolving import debate_input
from disputa.options.settings import Settings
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


def draw(settings: Settings, name: str, motions: Sequence[str]) -> list[Fixture]:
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
    tried = []
    for variant in variants(settings):
        varied = override(settings, variant | {"debate.motion": motions[0]})
        tried.append((variant, varied, debate_input(varied)))
    return [
        _fixture(name, varied, template, variant, motion, sides)
        for pair in _neighbouring_pairs(models)
        for variant, varied, template in tried
        for motion in motions
        for sides in (pair, pair[::-1])
    ]


def judge_of(settings: Settings) -> str:
    debate = settings.debate
    return debate.judge_model or debate.model or settings.model or settings.tournament.models[0]


def _neighbouring_pairs(models: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each pair shares a model with the one before, which so stays in memory."""
    previous: tuple[str, ...] = ()
    for number, model in enumerate(models):
        for rival in sorted(models[number + 1 :], key=lambda rival: rival not in previous):
            yield (previous := (model, rival))


def _fixture(
    name: str,
    settings: Settings,
    template: DebateInput,
    variant: Variant,
    motion: str,
    sides: tuple[str, str],
) -> Fixture:
    changes = {
        "motion": motion,
        "speakers": speakers_on(template, dict(zip(SIDES, sides, strict=True))),
        # One of the two summarizes, since a third would be one more to load. It is the same in
        # both of a motion's debates, so that neither side gains by it.
        "model": sorted(sides)[zlib.crc32(motion.encode()) % 2],
        "judge_model": judge_of(settings),
        "winner": True,
    }
    request = validate(DebateInput, template.model_dump() | changes)
    label = json.dumps(variant, sort_keys=True, default=str)
    trial = Trial(f"tournament {name}", settings, request, label)
    bout = Bout(
        id=trial.id,
        motion=motion,
        affirmative=sides[0],
        negative=sides[1],
        judge=judge_of(settings),
        variant=variant,
    )
    return Fixture(trial, bout)
