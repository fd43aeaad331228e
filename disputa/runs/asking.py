"""Putting a question to a stored run. The answer is kept with it."""

from collections.abc import Iterator
from pathlib import Path

from disputa.context import Services
from disputa.debating.follow_up import answer_question
from disputa.errors import UsageError
from disputa.llm.spending import Purse
from disputa.objects import Objects
from disputa.options.debate import DEFAULT_LIBRARY
from disputa.options.loading import override
from disputa.options.models import is_object_name
from disputa.options.settings import Settings
from disputa.records.events import Emit
from disputa.records.run import FollowUp, RunRecord
from disputa.retrieval.library import Library
from disputa.runs.starting import settings_of
from disputa.runs.store import RunStore
from disputa.runs.tracing import tracing
from disputa.step import Step
from disputa.text.printable import printable

LONGEST_QUESTION = 1000


def ask(
    current: Settings,
    prefix: str,
    question: str,
    emit: Emit,
    objects: Objects,
    model: str | None = None,
    knowledge: str | Path | None = None,
) -> FollowUp:
    if not (isinstance(question, str) and any(map(str.isalnum, question))):
        raise UsageError('The question is empty. Ask one, such as "What did the trial cost?"')
    if len(question) > LONGEST_QUESTION:
        raise UsageError(f"The question is over {LONGEST_QUESTION:,} characters. Shorten it.")
    with RunStore(current.home) as store:
        run = store.load(prefix)
        settings = settings_of(store, run.id, current)
    names = _library_names(run)
    if knowledge and is_object_name(str(knowledge)):
        names = [str(knowledge)]
    elif knowledge:
        settings, names = override(settings, {"knowledge.path": Path(knowledge)}), [DEFAULT_LIBRARY]
    purse = Purse(current.max_tokens, current.max_cost)
    step = Step(services := Services(settings, objects=objects, purse=purse), emit)
    writer = model or run.settings.get("model") or services.models.default(emit)
    checker = (not model and run.settings.get("checker_model")) or writer
    services.check_models([writer, checker], emit)
    with tracing():
        libraries = list(_opened(names, step, required=bool(knowledge)))
        question = " ".join(printable(question).split())
        asked = answer_question(step, run, question, libraries, writer, checker)
    with RunStore(current.home) as store:
        store.add_question(run.id, asked)
    return asked


def _library_names(run: RunRecord) -> list[str]:
    holders = run.settings.get("speakers") or [run.settings]
    return sorted({name for each in holders if (name := each.get("library"))})


def _opened(names: list[str], step: Step, required: bool) -> Iterator[Library]:
    for name in names:
        try:
            yield step.services.library(name, step.emit)
        except UsageError as error:
            if required:
                raise
            step.warn(f"The documents cannot be searched, so the run alone answers. {error}")
