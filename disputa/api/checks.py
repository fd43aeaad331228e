"""Checking a text against documents, a claim against its evidence, and a point's side."""

from pathlib import Path
from typing import Any

from disputa.api.options import File, Model, settings_from
from disputa.api.runs import Run, follow, follow_awaited
from disputa.checking.sides import Sides
from disputa.checking.support import Checker, Finding
from disputa.context import Services
from disputa.errors import UsageError
from disputa.options.motions import LONGEST_MOTION
from disputa.records.events import Emit, ignore
from disputa.runs.drafts import read_draft
from disputa.runs.driver import Driver
from disputa.runs.starting import start_check
from disputa.step import Step


def check(
    text: str | Path,
    *,
    knowledge: Any = None,
    model: Model | None = None,
    config: File | None = None,
    on_event: Emit = ignore,
    **options: Any,
) -> Run:
    """Mark each claim of a text, in the result's `claims`. A `Path` is read; a string is the text.

    `knowledge` is the path of the documents, or a LangChain retriever. `options` are the keys of
    the `[check]` and `[knowledge]` settings, such as `library` and `embedding_model`.
    """
    given = options | {"knowledge": knowledge, "model": model}
    return follow(_check(text, config, given, on_event), on_event)


async def acheck(
    text: str | Path,
    *,
    knowledge: Any = None,
    model: Model | None = None,
    config: File | None = None,
    on_event: Emit = ignore,
    **options: Any,
) -> Run:
    """`check`, awaited. Cancelling it stops the run resumably."""
    given = options | {"knowledge": knowledge, "model": model}
    return await follow_awaited(lambda emit: _check(text, config, given, emit), on_event)


def check_claim(
    claim: str, evidence: str, model: Model | None = None, *, config: File | None = None
) -> Finding:
    """Whether the evidence shows the claim: `.support`, `.probability` and `.reason`."""
    if not (isinstance(claim, str) and isinstance(evidence, str)):
        raise UsageError("The claim and the evidence must each be a string.")
    return Checker(*_asking(config, "check", model)).check(claim, evidence)


def side_of(
    motion: str, point: str, model: Model | None = None, *, config: File | None = None
) -> float:
    """The probability that the point helps the affirmative. 0.5 if the model cannot tell."""
    if not all(isinstance(text, str) and text.strip() for text in (motion, point)):
        raise UsageError("The motion and the point must each be a string with some words.")
    if len(motion) > LONGEST_MOTION:
        raise UsageError(f"The motion is over {LONGEST_MOTION} characters. Shorten it.")
    leaning = Sides(*_asking(config, "debate", model), " ".join(motion.split())).of(point)
    return round(leaning.affirmative, 4) if leaning else 0.5


def _asking(config: File | None, job: str, model: Model | None) -> tuple[Step, str]:
    """For one question outside a run: a step, and the name of the model to ask."""
    settings, objects = settings_from(config, job, {"model": model})
    services = Services(settings, objects=objects)
    return Step(services, ignore), getattr(settings, job).model or services.models.default()


def _check(text: str | Path, config: File | None, options: dict[str, Any], emit: Emit) -> Driver:
    settings, objects = settings_from(config, "check", options)
    words, file = (read_draft(text, emit), text) if isinstance(text, Path) else (text, None)
    return start_check(settings, words, file, objects)
