"""Does debate help? One answer, a vote at the same cost, and a judged debate, on known answers."""

import math
import random
import time
from collections.abc import Sequence

from pydantic import TypeAdapter

from disputa.context import Services
from disputa.errors import AccountError, CapReached, ModelError, UsageError
from disputa.experiments.answering import Answerer
from disputa.experiments.contents import Contents
from disputa.experiments.pace import Pace
from disputa.experiments.statistics import share
from disputa.experiments.trials import Trial
from disputa.graphs.judging import graph as judging_graph
from disputa.judging.panel import Panel
from disputa.llm.calls import Journal
from disputa.llm.spending import Purse
from disputa.options.debate import Plan
from disputa.options.loading import override
from disputa.options.resolving import debate_input
from disputa.options.settings import Settings
from disputa.records.events import Emit, Notice, ignore
from disputa.records.experiments import METHODS, Accuracy, ComparisonRecord, Outcome, Question
from disputa.records.turns import Passage
from disputa.records.usage import Usage
from disputa.retrieval.catalog import Catalog
from disputa.retrieval.indexing import is_outdated
from disputa.retrieval.library import Library
from disputa.runs.checkpoints import open_checkpoints
from disputa.runs.starting import pin_knowledge
from disputa.runs.tracing import tracing
from disputa.step import Step

_WORDS = {True: "yes", False: "no", None: "undecided"}
_PASSAGES = TypeAdapter(list[Passage])


def compare_methods(
    settings: Settings,
    questions: Sequence[Question],
    emit: Emit,
    limit: int | None = None,
    minutes: float | None = None,
) -> ComparisonRecord:
    """In a shuffled order that stays the same, so that any number of them is a fair sample."""
    if (limit is not None and limit < 1) or (minutes is not None and minutes <= 0):
        raise UsageError("limit and minutes must be above 0. Leave them out for no limit.")
    deadline = time.monotonic() + 60 * (minutes or math.inf)
    settings, model, library = _checked(settings, emit)
    prompts = Contents(settings, emit).prompts
    documents = _index(settings, library, prompts, questions, emit) if library else [""]
    sample = sorted(questions, key=lambda question: random.Random(question.text).getrandbits(64))
    sample = sample[:limit]
    outcomes: list[Outcome] = []
    failures: dict[str, str] = {}
    purse = Purse(settings.max_tokens, settings.max_cost)
    pace = Pace("Comparing", 0, len(sample), emit)
    try:
        for question in sample:
            if time.monotonic() > deadline:
                break
            trial = _trial(settings, documents, prompts, question)
            try:
                outcomes.append(outcome := _try_each_method(trial, model, question, purse))
            except CapReached as error:
                text = f"{error} The same command with a higher cap goes on from here."
                emit(Notice(text=text, level="warning"))
                break
            except ModelError as error:
                error.run_id = None
                if isinstance(error, AccountError):
                    raise
                failures[question.text] = str(error)
                pace.advance(f"failed. {error}", warning=True)
            else:
                said = ", ".join(f"{m} {_WORDS[answer]}" for m, answer in outcome.answers.items())
                pace.advance(f"the truth is {_WORDS[question.truth]}; {said}.")
    finally:
        pace.end()
    debate = settings.debate
    named = [debate.summarizer_model, *(seat.model for seat in debate.speakers), *debate.panel]
    others = sorted({name for name in named if name and name != model})
    return _record(model, others, outcomes, failures)


def _checked(settings: Settings, emit: Emit) -> tuple[Settings, str, str | None]:
    """The debates' settings, the model, and the name of the library."""
    debate = settings.debate
    if settings.server:
        raise UsageError("A comparison runs on this computer. Leave out --server.")
    if debate.you or debate.questions or not debate.judge:
        raise UsageError("A comparison needs a model as its judge, and cannot wait for a person.")
    settings = pin_knowledge(settings)
    services = Services(settings)
    model = debate.model or services.models.default(emit)
    services.check_models([model, *debate.panel], emit)
    library = services.library_for(debate.model_copy(update={"motion": None}))
    # The debate is judged apart, as it was in comparisons that are already under way.
    changes = {"debate.model": model, "debate.judge": False, "debate.winner": False}
    return override(settings, changes), model, library


def _index(
    settings: Settings, name: str, prompts: str, questions: Sequence[Question], emit: Emit
) -> Sequence[str]:
    """Bring the library up to date, and return its fingerprints."""
    library = Services(settings).find_library(name)
    if any(map(is_outdated, library.use_catalog(Catalog.files, emit).values())):
        # The first release kept answers but not their passages, which are about to be cut anew.
        documents = library.use_catalog(Catalog.fingerprints, emit)
        for question in questions:
            trial = _trial(settings, documents, prompts, question)
            if trial.has_begun():
                with open_checkpoints(settings.home, trial.id) as journal:
                    _passages(library, question, journal)
    library.prepare(emit)
    return library.use_catalog(Catalog.fingerprints, emit)


def _trial(settings: Settings, documents: Sequence[str], prompts: str, question: Question) -> Trial:
    """The debate that has begun under any of the documents' fingerprints, or else a new one."""
    request = debate_input(override(settings, {"debate.motion": question.text}))
    trials = [Trial("comparison", settings, request, each, prompts) for each in documents]
    return next(filter(Trial.has_begun, trials), trials[0])


def _passages(library: Library, question: Question, journal: Journal) -> list[Passage]:
    """Those of the first search, since a reply in the journal is found by its whole prompt."""
    if kept := journal.recall("passages"):
        return _PASSAGES.validate_json(kept)
    found = library.search(question.text, library.settings.knowledge.passages, refresh=False)
    journal.remember("passages", _PASSAGES.dump_json(found).decode())
    return found


def _try_each_method(trial: Trial, model: str, question: Question, purse: Purse) -> Outcome:
    """Every reply goes into the debate's journal, so that asking again costs nothing."""
    driver = trial.driver()
    driver.purse, was_done = purse, driver.load().status == "done"
    settings, run = trial.settings, driver.run()
    plan = Plan.model_validate(run.settings | {"winner": True})
    with open_checkpoints(settings.home, run.id) as journal, tracing():
        if was_done:
            purse.add(journal.spent())
        services = Services(settings, journal=journal, purse=purse)
        direct, vote, judging = (Step(services, ignore) for _ in range(3))
        # So that the journal answers before the checker's memory, and its calls count again.
        judging.task = f"judging {run.id}"
        panel = Panel(judging, plan, run.turns, run.cards)
        winner = judging_graph.invoke({}, context=panel)["result"][0].winner
        debated = run.usage + judging.usage

        passages = []
        if plan.rag and plan.library:
            passages = _passages(services.find_library(plan.library), question, journal)
        asked = (model, question.text, passages, plan.seed or 0)
        answer = Answerer(direct, *asked).answer()
        majority, votes = Answerer(vote, *asked).vote(debated.tokens)
    return Outcome(
        **dict(question),
        run=run.id,
        answers={
            "direct": answer,
            "vote": majority,
            "debate": None if winner == "undecided" else winner == "affirmative",
        },
        usage={"direct": direct.usage, "vote": vote.usage, "debate": debated},
        votes=votes,
    )


def _record(
    model: str, others: list[str], outcomes: list[Outcome], failures: dict[str, str]
) -> ComparisonRecord:
    methods = []
    for method in METHODS:
        undecided = sum(each.answers[method] is None for each in outcomes)
        right = sum(each.answers[method] == each.truth for each in outcomes)
        methods.append(
            Accuracy(
                method=method,
                right=share(right + undecided / 2, len(outcomes)),
                undecided=undecided,
                usage=sum((each.usage[method] for each in outcomes), Usage()),
            )
        )
    true = sum(each.truth for each in outcomes)
    return ComparisonRecord(
        model=model,
        debate_models=others,
        questions=outcomes,
        methods=methods,
        commonest=share(max(true, len(outcomes) - true), len(outcomes)),
        failures=failures,
    )
