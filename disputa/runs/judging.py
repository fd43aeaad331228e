"""Judging a debate that is over. The verdict goes into a new run, so no earlier one is lost."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from disputa.errors import UsageError
from disputa.judging.verdict import contested
from disputa.objects import Objects
from disputa.options.debate import DebateInput, Plan
from disputa.options.settings import Settings
from disputa.records.cards import Card, Searched
from disputa.records.run import Json, RunRecord
from disputa.runs.driver import Driver
from disputa.runs.starting import new_run_id, settings_of, start
from disputa.runs.store import RunStore
from disputa.runs.transcripts import read_transcript
from disputa.validation import validate


def start_judging(
    settings: Settings, subject: str | Path, motion: str | None, objects: Objects | None = None
) -> Driver:
    """`subject` is a run's id or a transcript's path."""
    if path := _as_file(subject):
        options, parent = _from_file(settings, path, motion), None
    else:
        with RunStore(settings.home) as store:
            run = _debate(store, str(subject))
            options, parent = _from_run(settings, run, motion), run.id
            stored = settings_of(store, run.id, settings)
        stored.prompts = settings.prompts or stored.prompts
        settings = stored
    request = validate(DebateInput, options)
    graph_input = request.model_dump(mode="json") | {"judge_only": True}
    return start(settings, "debate", request.motion, graph_input, objects, parent=parent)


def contest(
    settings: Settings, subject: str | Path, strike: Sequence[str], weigh: Mapping[str, float]
) -> RunRecord:
    """With no model call."""
    if _as_file(subject):
        raise UsageError(f"Judge {subject} first, and then contest the run that this gives.")
    with RunStore(settings.home) as store:
        run = _debate(store, str(subject))
        if not run.verdict:
            raise UsageError(f"Run {run.id} has no verdict. First: disputa judge {run.id} --winner")
        plan = Plan.model_validate(run.settings)
        plan.winner = plan.winner or settings.debate.winner
        changes = {
            "verdict": contested(run, plan, strike, weigh).model_dump(mode="json"),
            "settings": run.settings | {"winner": plan.winner},
            "usage": {},
        }
        store.copy(run.id, run_id := new_run_id(), changes)
        return store.load(run_id)


def require_no_judge(model: object, motion: str | None) -> None:
    if model or motion:
        raise UsageError(
            "Striking and weighing use the judges' stored answers, so they take no model and no "
            "motion. Judge the run anew first, and then contest that."
        )


def _as_file(subject: str | Path) -> Path | None:
    """A run's id has no dot and no slash, so a missing file is reported as one."""
    path = Path(subject).expanduser()
    return path if path.suffix or path.name != subject or path.is_file() else None


def _debate(store: RunStore, prefix: str) -> RunRecord:
    run = store.load(prefix)
    if run.kind != "debate":
        raise UsageError(f"Run {run.id} is a {run.kind}, and only a debate can be judged.")
    return run


def _from_run(current: Settings, run: RunRecord, motion: str | None) -> dict[str, Any]:
    """By `debate.judge_model` if that is set, and otherwise by the run's own judge."""
    searched = (kept := run.settings.get("searched")) and Searched.model_validate(kept)
    return run.settings | {
        "motion": motion or run.topic,
        "judge_model": current.debate.judge_model or run.settings.get("judge_model"),
        "winner": current.debate.winner,
        "history": run.turns,
        **_research(run.cards, searched, motion not in (None, run.topic)),
    }


def _research(cards: list[Card], searched: Searched | None, is_new_motion: bool) -> Json:
    """What answered one motion, or was lacking for it, says nothing of another."""
    if is_new_motion:
        cards = [card.model_copy(update={"outcome": None}) for card in cards]
        searched = searched and searched.model_copy(update={"lack": None, "unfound": []})
    return {"cards": cards, "searched": searched}


def _from_file(settings: Settings, path: Path, motion: str | None) -> dict[str, Any]:
    transcript = read_transcript(path)
    if not (motion := motion or transcript.motion):
        raise UsageError(f"{path} names no motion. Add a line 'Motion: …', or pass --motion.")
    debate = settings.debate
    return {
        "motion": motion,
        # With no model for the seats, which stay empty, a default one would be fetched.
        "model": next(iter(debate.panel), debate.model),
        "judge_model": debate.judge_model or debate.model,
        "winner": debate.winner,
        "seed": debate.seed,
        "rag": False,
        "history": transcript.turns,
        **_research(transcript.cards, transcript.searched, motion != transcript.motion),
    }
