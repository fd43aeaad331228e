"""Which side of a motion does a point help, if either?"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from disputa.checking.batches import Batch, as_choice, ask_all
from disputa.checking.choice import Choice, pick
from disputa.checking.memory import Memory
from disputa.checking.results import found_no_effect
from disputa.llm.calls import Request
from disputa.options.motions import as_statement, is_negated, target_of
from disputa.records.turns import Side
from disputa.step import Step
from disputa.text.tokens import head

_ANSWERS = ("for", "against", "unrelated")
_LONGEST_POINT = 250
_AT_ONCE = 40
_NO_EFFECT_ODDS = 3
RESEARCH = {"speaker": "Researcher", "stage": "research"}


@dataclass(frozen=True)
class Leaning:
    affirmative: float
    """The probability that it helps the affirmative, supposing that it helps a side."""
    bearing: float = 1
    """The probability that it helps a side at all."""

    @property
    def side(self) -> Side:
        return "affirmative" if self.affirmative >= 0.5 else "negative"

    def toward(self, side: Side) -> float:
        return self.affirmative if side == "affirmative" else 1 - self.affirmative


class Sides:
    def __init__(self, step: Step, model: str, motion: str) -> None:
        self._step, self.model = step, model
        self._abilities = step.abilities(model)
        # A small model can tell good news from bad, but not that bad news speaks for a ban.
        self._banned = target_of(motion) if self._abilities.local else None
        self._motion = as_statement(motion)
        self.doubter: Side = "affirmative" if target_of(motion) else "negative"
        """The side that a thing's failure most often helps."""
        self._needs_a_hint = not (self._abilities.large or is_negated(motion))
        self._memory = Memory(step, model)
        self._answers: dict[str, Choice | None] = {}

    def of(self, point: str) -> Leaning | None:
        """None if the model's answer cannot be read."""
        if not self._recall(point):
            prompt = self._prompt(point)
            self._keep(point, pick(self._step, self.model, "side", prompt, _ANSWERS, RESEARCH))
        if (answer := self._answers[point]) is None:
            return None
        pro, con = answer.shares["for"], answer.shares["against"]
        # The smallest models call nearly anything unrelated.
        bearing = 1 if self._abilities.small else pro + con
        if self._needs_a_hint and found_no_effect(point):
            # A small model half takes a trial that found no effect to be beside the point.
            con, bearing = con * _NO_EFFECT_ODDS, bearing**0.5
        share = pro / (pro + con) if pro + con else 0.5
        return Leaning(1 - share if self._banned else share, bearing)

    def ask_ahead(self, points: Iterable[str]) -> None:
        """A hosted model answers many in one call."""
        waiting = self.unasked(points)

        def ask(some: list[str]) -> None:
            request = Request("sides", self.model, "", "", 0, trace=RESEARCH)
            if len(some) > 1 and (answers := ask_all(self._step, request, self.batch(some))):
                self.take(some, answers)

        parts = [waiting[start : start + _AT_ONCE] for start in range(0, len(waiting), _AT_ONCE)]
        self._step.each(ask, parts, self.model)

    def unasked(self, points: Iterable[str]) -> list[str]:
        """Those that a batch should hold. A local model gets none."""
        local = self._abilities.local
        return [point for point in dict.fromkeys(points) if not (local or self._recall(point))]

    def batch(self, points: Sequence[str]) -> Batch:
        return Batch(
            "check/sides", list(map(_one_line, points)), _ANSWERS, {"motion": self._motion}
        )

    def take(self, points: Sequence[str], answers: Sequence[str]) -> None:
        for point, answer in zip(points, answers, strict=True):
            self._keep(point, as_choice(answer, _ANSWERS))

    def _prompt(self, point: str) -> str:
        values = {"motion": self._motion, "banned": self._banned, "point": _one_line(point)}
        return self._step.render("check/side", **values)

    def _recall(self, point: str) -> bool:
        if point not in self._answers and (kept := self._memory.choice(self._prompt(point))):
            self._answers[point] = kept
        return point in self._answers

    def _keep(self, point: str, answer: Choice | None) -> None:
        self._answers[point] = answer
        self._memory.keep_choice(self._prompt(point), answer)


def _one_line(point: str) -> str:
    return head(" ".join(point.split()), _LONGEST_POINT)
