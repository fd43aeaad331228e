"""Checking a whole text: the plan, the graph's state, and progress."""

from collections.abc import Callable
from itertools import count
from typing import TypeVar

from typing_extensions import TypedDict

from disputa.checking.statements import Statement, is_fact, standing_alone
from disputa.checking.support import Checker
from disputa.errors import UsageError
from disputa.options.check import CheckInput, CheckPlan
from disputa.options.debate import DEFAULT_LIBRARY
from disputa.records.events import Progress
from disputa.records.run import Json
from disputa.retrieval.library import has_documents
from disputa.step import Spent, Step

Result = TypeVar("Result")
_BATCH = 6


class CheckOutput(TypedDict):
    plan: Json
    claims: list[Json]
    usage: Spent


class CheckState(CheckOutput):
    statements: list[Json]
    """The claims that are found and not yet checked."""


def plan_check(request: CheckInput, step: Step) -> CheckPlan:
    services = step.services
    options = services.with_defaults(request, services.settings.check)
    if not (options.library or has_documents(services.settings)):
        raise UsageError(
            "There are no documents to check the text against. "
            "Pass --knowledge PATH, or put some in knowledge/."
        )
    library = options.library or DEFAULT_LIBRARY
    services.find_library(library)
    model = options.model or services.models.default(step.emit)
    services.check_models([model], step.emit)
    services.library(library, step.emit, refresh=True)
    return CheckPlan(**options.model_dump() | {"model": model, "library": library})


def facts_among(statements: list[Statement], checker: Checker) -> list[Statement]:
    """Each worded so that it stands alone."""
    # One question at a time for the whole text, so that a local server reads its examples once.
    facts = in_batches(
        checker,
        "Finding claims",
        statements,
        lambda batch: [each for each in batch if is_fact(each, checker)],
    )
    return [standing_alone(each, checker) for each in facts]


def in_batches(
    checker: Checker,
    task: str,
    statements: list[Statement],
    work: Callable[[list[Statement]], list[Result]],
) -> list[Result]:
    """With progress. A hosted model's batches run side by side."""
    step, size = checker.step, _BATCH if checker.batches else 1
    batches = [statements[start : start + size] for start in range(0, len(statements), size)]
    finished = count(1)

    def run(batch: list[Statement]) -> list[Result]:
        step.pause(0)
        results = work(batch)
        done = min(next(finished) * size, len(statements))
        step.emit(Progress(task=task, done=done, total=len(statements), unit="sentences"))
        return results

    with step.busy(task):
        return [result for results in step.each(run, batches, checker.model) for result in results]
