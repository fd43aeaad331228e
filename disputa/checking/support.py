"""Does the evidence show the claim? A model answers, and code can overrule its pass."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean

from disputa.checking.batches import Batch, as_choice, ask_all
from disputa.checking.choice import CHOICE_TOKENS, Choice, choose, pick
from disputa.checking.differences import Difference, find_difference
from disputa.checking.memory import Memory
from disputa.checking.opposites import opposite_claim
from disputa.checking.sides import Sides
from disputa.checking.wording import excerpt
from disputa.errors import UsageError
from disputa.llm.calls import Request
from disputa.records.turns import FAILING, Support
from disputa.step import Step
from disputa.text.tokens import estimate_tokens

_ANSWERS = ("true", "false", "unknown")
_OPINION = "opinion"
_BATCH_ANSWERS = (*_ANSWERS, _OPINION)
# A local model's time goes on reading, and a small one is misled by what is beside the point.
_LOCAL_TOKENS = 280
_TRACE = {"speaker": "Checker", "stage": "check"}
SUGGESTS = 0.05
"""The least lean, by `settles`, at which a passage is taken to speak to the motion itself."""


@dataclass(frozen=True)
class Finding:
    support: Support
    probability: float | None = None
    """That the claim is supported."""
    reason: str | None = None
    figure: str | None = None
    """The evidence's own figure, where the claim has another."""
    stated: str | None = None

    @classmethod
    def of(cls, difference: Difference) -> "Finding":
        support: Support = "contradicted" if difference.opposes else "not_shown"
        return cls(support, 0.0, difference.reason, difference.figure, difference.stated)

    @property
    def failed(self) -> bool:
        return self.support in FAILING


@dataclass(frozen=True)
class Pair:
    claim: str
    evidence: str
    context: str = ""
    """The words before the claim, if it leans on them."""


@dataclass(frozen=True)
class Calibration:
    """The log odds of support, as a straight line in the model's own."""

    slope: float = 1
    bias: float = 0

    def probability(self, share: float) -> float:
        return 1 / (1 + math.exp(-self.slope * log_odds(share) - self.bias))


# By a part of the model's name. `python -m benchmarks.claims fit` gives the numbers.
CALIBRATIONS = {"smollm3": Calibration(0.40, -0.47)}


def log_odds(share: float) -> float:
    return math.log((share + 1e-6) / (1 - share + 1e-6))


class Checker:
    def __init__(self, step: Step, model: str) -> None:
        self.step, self.model = step, model
        self.specialist = "minicheck" in model.lower()
        """It answers one question, in the form that it was trained on."""
        self.batches = not (self.specialist or step.abilities(model).local)
        self._answers: dict[Pair, Choice | None] = {}
        self._calibration = next(
            (each for name, each in CALIBRATIONS.items() if name in model.lower()), Calibration()
        )
        self._memory = Memory(step, model)
        self._beside: tuple[Sides | None, list[str]] = None, []

    def check(self, claim: str, evidence: str, context: str = "", names: str = "") -> Finding:
        """`names` is a text with those that the evidence need not have itself."""
        if not claim.strip():
            raise UsageError("The claim is empty. Give a sentence to check.")
        if not evidence.strip():
            return Finding("not_shown", 0.0, "there is no evidence")
        if difference := find_difference(claim, evidence, names):
            return Finding.of(difference)
        answer = self.answer(Pair(claim, evidence, context))
        if answer is None:
            return Finding("unchecked")
        shares = answer.shares
        probability = shares["true"]
        if answer.weighed:
            probability = self._calibration.probability(probability)
        denied = shares.get("false", 0) > max(shares["true"], shares["unknown"])
        failure: Support = "contradicted" if denied else "not_shown"
        return Finding("supported" if probability > 0.5 else failure, round(probability, 4))

    def answer(self, pair: Pair) -> Choice | None:
        """The model's own. None if it could not be read."""
        if not self._recall(pair):
            self._keep(pair, self._ask(pair))
        return self._answers[pair]

    def settles(self, motion: str, passages: Sequence[str]) -> dict[str, float]:
        """By passage: from 1, if it shows the motion, to -1, if it shows the opposite.

        A small model passes whatever is on the subject. Asked about the opposite too, it errs
        alike, and the difference tells.
        """
        other = None if self.step.abilities(self.model).large else opposite_claim(motion)
        signs = {motion: 1, other: -1} if other else {motion: 1}
        self.ask_ahead(Pair(claim, passage) for passage in passages for claim in signs)

        def lean(claim: str, passage: str) -> float:
            answer = self.answer(Pair(claim, passage))
            return answer.shares["true"] - answer.shares.get("false", 0) if answer else 0

        return {
            passage: round(fmean(sign * lean(claim, passage) for claim, sign in signs.items()), 4)
            for passage in passages
        }

    def is_opinion(self, pair: Pair) -> bool:
        """Only a batch has this among its answers."""
        answer = self._answers.get(pair)
        return bool(answer and answer.shares.get(_OPINION))

    def ask_ahead(self, pairs: Iterable[Pair]) -> None:
        """A hosted model answers all in one call. A local one is asked only what proves needed."""
        waiting = [pair for pair in dict.fromkeys(pairs) if self.batches and not self._recall(pair)]
        self._ask_together(waiting)

    def ask_beside(self, sides: Sides, points: Iterable[str]) -> None:
        """Which side these help goes into the next batch too, if the same model is to say it."""
        if sides.model == self.model:
            self._beside = sides, sides.unasked(points)

    def request(
        self,
        label: str,
        prompt: str,
        prefill: str = "",
        tokens: int = 1,
        stop: tuple[str, ...] = (),
    ) -> Request:
        return Request(label, self.model, "", prompt, tokens, prefill, stop=stop, trace=_TRACE)

    def pick(self, label: str, prompt: str, options: Sequence[str]) -> Choice | None:
        return pick(self.step, self.model, label, prompt, options, _TRACE)

    def has_room(self, prompt: str) -> bool:
        return estimate_tokens(prompt) <= self.step.abilities(self.model).prompt_limit(
            CHOICE_TOKENS
        )

    def _prompt(self, pair: Pair) -> str:
        abilities = self.step.abilities(self.model)
        room = abilities.prompt_limit(CHOICE_TOKENS) // 2
        if abilities.local and not self.specialist:
            room = min(room, _LOCAL_TOKENS)
        return self.step.render(
            "check/minicheck" if self.specialist else "check/support",
            claim=" ".join(pair.claim.split()),
            evidence=excerpt(pair.claim, pair.evidence, room),
        )

    def _ask(self, pair: Pair) -> Choice | None:
        step, prompt = self.step, self._prompt(pair)
        if not self.has_room(prompt):
            step.warn(f"A claim is too long for the context of {self.model}, and stays unchecked.")
            return None
        if not self.specialist:
            return choose(step, self.request("check", prompt, step.render("check/lead")), _ANSWERS)
        choice = choose(step, self.request("check", prompt), ("Yes", "No"))
        return choice and Choice(
            {"true": choice.shares["Yes"], "unknown": choice.shares["No"]}, choice.weighed
        )

    def _ask_together(self, pairs: list[Pair]) -> None:
        if not pairs:
            return
        sides, points = self._beside
        batches = [_batch(pairs), *([sides.batch(points)] if sides and points else [])]
        answers = ask_all(self.step, self.request("check", ""), *batches)
        self._beside = None, []
        if answers:
            for pair, answer in zip(pairs, answers, strict=False):
                self._keep(pair, as_choice(answer, _BATCH_ANSWERS))
            if sides:
                sides.take(points, answers[len(pairs) :])
        elif half := len(pairs) // 2:
            self._ask_together(pairs[:half])
            self._ask_together(pairs[half:])

    def _recall(self, pair: Pair) -> bool:
        if pair not in self._answers and (kept := self._memory.choice(self._question(pair))):
            self._answers[pair] = kept
        return pair in self._answers

    def _keep(self, pair: Pair, answer: Choice | None) -> None:
        self._answers[pair] = answer
        self._memory.keep_choice(self._question(pair), answer)

    def _question(self, pair: Pair) -> str:
        """With the prompt's own words, so that an edited prompt is asked anew."""
        if self.batches:
            return self.step.render("check/together", items=_batch([pair]).items, first=1)
        return self._prompt(pair)


def _batch(pairs: Sequence[Pair]) -> Batch:
    lines = [{k: " ".join(text.split()) for k, text in asdict(pair).items()} for pair in pairs]
    return Batch("check/together", lines, _BATCH_ANSWERS)
