"""What a caller may ask of a refinement."""

import random
import re
import string
from typing import Self

from pydantic import Field, field_validator, model_validator

from disputa.options.seeds import Seed, derive_seed
from disputa.records.turns import Evidence
from disputa.records.usage import Usage
from disputa.validation import Names, Strict

_ID_CHARACTERS = string.ascii_lowercase + string.digits


class RefineOptions(Strict):
    models: Names = Field(
        [],
        max_length=64,
        examples=[["llama3.2:3b", "qwen3:4b-instruct"]],
        description="Each writes a document and critiques all of them. One may be listed twice.",
    )
    rounds: int = Field(10, ge=1, le=1000, description="The last round. Drafts are odd rounds.")
    min_rounds: int = Field(3, ge=0, description="No document stops early before this round.")
    threshold: float = Field(8.0, ge=0, le=10, description="The mean score that is good enough.")
    exclude_self: bool = Field(False, description="Leave the author's own score out of the mean.")
    patience: int | None = Field(
        None, ge=1, examples=[2], description="Stop after this many scorings without a new best."
    )
    rubric: str | None = Field(
        None,
        examples=["Short, concrete, and free of jargon."],
        description="What critics look for.",
    )
    library: str | None = Field(
        None, examples=["default"], description="Documents to cite: `default`, or a library's name."
    )
    checker_model: str | None = Field(
        None, examples=["bespoke-minicheck"], description="Checks claims. Default: the author."
    )
    merge: bool = Field(False, description="End by merging the best versions into one document.")
    max_tokens: int | None = Field(
        None, ge=1, examples=[200000], description="A cap on the run's tokens, read and written."
    )
    max_cost: float | None = Field(
        None,
        gt=0,
        examples=[0.5],
        description="A cap in US dollars, where cost is known.",
    )
    draft_tokens: int = Field(
        4000,
        ge=32,
        description="Token limit of one reply with a document; less in a small context.",
    )
    critique_tokens: int = Field(800, ge=32, description="Token limit of a critique.")
    temperature: float = Field(0.7, ge=0, le=2, description="How freely authors choose words.")
    seed: Seed = None


class RefineInput(RefineOptions):
    """The refine graph's input. What is left out comes from the operator's `[refine]` table."""

    brief: str = Field(description="What the document is to be about.")
    draft: str | None = Field(None, description="An existing draft, for every model to start from.")
    name: str = Field("document", description="The start of every file's name.")
    ids: list[str] = Field([], description="An id for each model. Default: made up.")

    @field_validator("brief", "draft")
    @classmethod
    def _has_words(cls, text: str | None) -> str | None:
        if text is not None and not text.strip():
            raise ValueError("it is empty. Write at least a sentence.")
        return text

    @model_validator(mode="after")
    def _fits_the_models(self) -> Self:
        if self.exclude_self and len(self.models) == 1:
            raise ValueError("with one model, --exclude-self leaves no score. Add a model.")
        valid = {each for each in self.ids if re.fullmatch("[a-z0-9]{4}", each)}
        if self.ids and not len(self.ids) == len(valid) == len(self.models):
            raise ValueError("ids must be one for each model, each four letters or digits.")
        return self


class RefinePlan(RefineInput):
    """With models and ids filled in."""

    evidence: list[Evidence] = Field([], description="What authors may cite.")

    @property
    def writers(self) -> dict[str, str]:
        """Models by id."""
        return dict(zip(self.ids, self.models, strict=True))

    def allows(self, spent: Usage, more_tokens: int, share: float = 1) -> bool:
        """Whether this share of the caps covers more tokens, at the price paid so far."""
        cost = (spent.cost or 0) * (1 + more_tokens / max(spent.tokens, 1))
        limits = ((spent.tokens + more_tokens, self.max_tokens), (cost, self.max_cost))
        return all(cap is None or amount <= cap * share for amount, cap in limits)

    def seed_for(self, writer: str, number: int) -> int | None:
        """A model that is listed twice must not write the same document twice."""
        return derive_seed(self.seed, number * len(self.ids) + self.ids.index(writer))


def make_ids(count: int, seed: int | None = None, taken: frozenset[str] = frozenset()) -> list[str]:
    chance = random.Random(seed)
    ids: dict[str, None] = {}
    while len(ids) < count:
        if (candidate := "".join(chance.choices(_ID_CHARACTERS, k=4))) not in taken:
            ids[candidate] = None
    return list(ids)
