"""What the refine graph keeps between steps, and the rules for when a document stops."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from typing_extensions import TypedDict

from disputa.errors import AccountError, ModelError
from disputa.options.refine import RefinePlan
from disputa.records.run import Json
from disputa.records.usage import Usage
from disputa.records.versions import CHECK, Document, Stop, Version, mean_score
from disputa.step import Log, Spent, Step
from disputa.text.tokens import estimate_tokens

# The prompt's own words and a short critique.
_CALL_TOKENS = 400


class RefineOutput(TypedDict):
    plan: Json
    documents: Annotated[list[Json], operator.add]
    usage: Spent


class DocumentOutput(TypedDict):
    documents: Annotated[list[Json], operator.add]
    usage: Spent


class DocumentState(DocumentOutput):
    """One document's own loop."""

    plan: Json
    writer: str
    drafts: Log
    critiques: Log
    error: str | None
    """Why its author could not go on."""


class CritiqueTask(TypedDict):
    plan: Json
    writer: str
    critic: str
    round: int
    text: str


class Refinement:
    """A typed view of one document's state."""

    def __init__(self, state: DocumentState) -> None:
        self.state = state
        self.plan = RefinePlan.model_validate(state["plan"])
        self.writer = state["writer"]
        self.model = self.plan.writers[self.writer]
        self.usage = Usage(**state.get("usage", {}))

    @cached_property
    def versions(self) -> list[Version]:
        return [self._version(draft) for draft in self.state.get("drafts", ())]

    @cached_property
    def latest(self) -> Version:
        """Most steps need no other, and so take no longer as the rounds go by."""
        return self._version(self.state["drafts"][-1])

    @property
    def reworked(self) -> set[tuple[bool, str]]:
        """The words that any edit took or gave, and whether that was for the check."""
        edits = (edit for draft in self.state["drafts"] for edit in draft.get("edits", ()))
        return {(edit["critic"] == CHECK, edit[key]) for edit in edits for key in ("old", "new")}

    @property
    def round(self) -> int:
        """The last round that is over."""
        return self.latest.round + bool(self.latest.critiques)

    @property
    def critics(self) -> list[str]:
        """A model that has failed for good is not asked again."""
        return [critic for critic in self.plan.ids if critic not in self._failures]

    @property
    def error(self) -> str | None:
        return self.state.get("error") or self._failures.get(self.writer)

    @property
    def stop(self) -> Stop | None:
        """Why the document goes no further, or None if it does."""
        plan = self.plan
        if self.state.get("error"):
            return "failed"
        score, may_stop = self.latest.score, self.round >= plan.min_rounds
        if may_stop and score is not None and score >= plan.threshold:
            return "threshold"
        if self.round >= plan.rounds:
            return "rounds"
        if self.error:
            return "failed"
        if may_stop and self.round % 2 == 0 and self._on_a_plateau():
            return "plateau"
        return None if self.can_afford(len(self.critics) if self.round % 2 else 2) else "budget"

    def can_afford(self, readings: int) -> bool:
        """Whether this document's equal share of the cap covers handling it so many times more."""
        each = estimate_tokens(self.plan.brief + self.latest.text) + _CALL_TOKENS
        return self.plan.allows(self.usage, readings * each, share=1 / len(self.plan.ids))

    def document(self, stopped: Stop | None = None) -> Document:
        """Its best is the highest scored, and of equals the latest, until it is compared blind."""
        scored = [(each.score, each.round) for each in self.versions if each.score is not None]
        return Document(
            id=self.writer,
            model=self.model,
            stopped=stopped,
            best=max(scored, default=(0, 1))[1] if self.versions else None,
            versions=self.versions,
            error=self.error,
            usage=self.usage,
        )

    @cached_property
    def _critiques(self) -> dict[int, list[Json]]:
        by_round: dict[int, list[Json]] = {}
        for critique in self.state.get("critiques", ()):
            by_round.setdefault(critique["round"], []).append(critique)
        return by_round

    @cached_property
    def _failures(self) -> dict[str, str]:
        critiques = self.state.get("critiques", ())
        return {each["critic"]: each["error"] for each in critiques if each["error"]}

    def _version(self, draft: Json) -> Version:
        critiques = self._critiques.get(draft["round"] + 1, [])
        version = Version.model_validate(draft | {"critiques": critiques})
        version.critiques.sort(key=lambda each: self.plan.ids.index(each.critic))
        version.score_without_author = mean_score(version.critiques, without=self.writer)
        everyone = mean_score(version.critiques)
        version.score = version.score_without_author if self.plan.exclude_self else everyone
        return version

    def _on_a_plateau(self) -> bool:
        if (patience := self.plan.patience) is None:
            return False
        scores = [version.score for version in self.versions if version.score is not None]
        return len(scores) > patience and max(scores[-patience:]) <= max(scores[:-patience])


@dataclass
class Failure:
    reason: str | None = None


@contextmanager
def dropped_on_failure(step: Step, writer: str) -> Iterator[Failure]:
    failure = Failure()
    try:
        yield failure
    except AccountError:
        # The user can mend a key or add credit, and then resume with every model.
        raise
    except ModelError as error:
        failure.reason = str(error)
        step.warn(f"{writer} is dropped, and the others go on. {error}")
