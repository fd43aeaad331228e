"""Judging a debate that is over. The verdict goes into a new run, so no earlier one is lost."""

from pathlib import Path
from typing import Any

from disputa.errors import UsageError
from disputa.options.debate import DebateInput
from disputa.options.settings import Settings
from disputa.records.turns import Turn
from disputa.runs.driver import Driver
from disputa.runs.starting import settings_of, start
from disputa.runs.store import RunStore
from disputa.runs.transcripts import read_transcript
from disputa.validation import validate


def judge_run(current: Settings, prefix: str, motion: str | None = None) -> Driver:
    """By `debate.judge_model` if that is set, and otherwise by the run's own judge."""
    with RunStore(current.home) as store:
        run = store.load(prefix)
        settings = settings_of(store, run.id, current)
    if run.kind != "debate":
        raise UsageError(f"Run {run.id} is a {run.kind}, and only a debate can be judged.")
    settings.prompts = current.prompts or settings.prompts
    options = run.settings | {
        "motion": motion or run.topic,
        "judge_model": current.debate.judge_model or run.settings.get("judge_model"),
        "winner": current.debate.winner,
        "cards": run.cards,
    }
    return _start(settings, options, run.turns, parent=run.id)


def judge_file(settings: Settings, path: Path, motion: str | None = None) -> Driver:
    transcript = read_transcript(path)
    if not (motion := motion or transcript.motion):
        raise UsageError(f"{path} names no motion. Add a line 'Motion: …', or pass --motion.")
    debate = settings.debate
    judge_model = debate.judge_model or debate.model
    options = {
        "motion": motion,
        # With no model for the seats, which stay empty, a default one would be fetched.
        "model": next(iter(debate.panel), debate.model),
        "judge_model": judge_model,
        "winner": debate.winner,
        "seed": debate.seed,
        "rag": False,
    }
    return _start(settings, options, transcript.turns)


def _start(
    settings: Settings, options: dict[str, Any], turns: list[Turn], parent: str | None = None
) -> Driver:
    request = validate(DebateInput, options | {"history": turns})
    graph_input = request.model_dump(mode="json") | {"judge_only": True}
    return start(settings, "debate", request.motion, graph_input, parent=parent)
