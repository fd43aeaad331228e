"""One part of a case: its prompt and its checks."""

import dataclasses
from types import SimpleNamespace

from disputa.checking.sides import Sides
from disputa.checking.speeches import Grounds
from disputa.checking.support import Checker
from disputa.debating.case import NO_CARD, CaseState, Part
from disputa.llm.calls import Request
from disputa.options.case import CasePlan
from disputa.options.motions import is_english, is_policy, is_question, target_of
from disputa.options.seeds import derive_seed
from disputa.records.cards import Card
from disputa.records.run import Json
from disputa.records.turns import REFERENCE_NUMBERS, Turn
from disputa.speaking.argument import (
    LONG_SPEECH,
    check_side,
    maintained,
    second_try,
    with_markers,
)
from disputa.speaking.writer import Draft, Faults, Review, check_evidence, check_novelty, draft_turn
from disputa.step import Step
from disputa.text.tokens import head

_ARGUMENTS = ("contention", "objection", "answer")
_OPPONENT = "The other side"
_LONGEST_ABOUT = 250


class PartWriter:
    """The `Writer` of the part that is due."""

    def __init__(self, state: CaseState, step: Step) -> None:
        self._step, self._plan = step, CasePlan.model_validate(state["plan"])
        self._earlier = list(map(Turn.model_validate, state["turns"]))
        self._part = part = Part.model_validate(state["outline"][len(self._earlier)])
        cards = {card["id"]: Card.model_validate(card) for card in state["cards"]}
        self._evidence = [cards[id].offered_as(label) for label, id in enumerate(part.cards, 1)]
        self._budget = step.abilities(self._plan.model).budget(is_english(self._plan.question))
        self._led = self._budget.led or self._budget.framed
        about = self._earlier[part.about - 1].standing().text if part.about else ""
        self._about = head(REFERENCE_NUMBERS.sub("", about), _LONGEST_ABOUT)
        self.blank = Turn(
            n=len(self._earlier) + 1,
            stage=part.task,
            speaker=part.title,
            side=part.side,
            model=self._plan.model,
        )

    def write(self, faults: Faults) -> Draft:
        step, part, n, values = self._step, self._part, self.blank.n, self._values()
        request = second_try(self._request(values), faults, step, n, self._plan.question)
        frame = None
        if self._led and part.task in _ARGUMENTS:
            target = SimpleNamespace(speaker=_OPPONENT) if part.task == "answer" else None
            as_speech = values | {"target": target, "teammate": None, "asked": None}
            as_speech["task"] = "rebuttal" if target else "opening"
            frame = step.render("debate/moves", **as_speech, turn=n)
        elif self._led:
            frame = step.render("case/moves", **values, turn=n)
        draft = draft_turn(request, step, n, frame)
        return dataclasses.replace(draft, text=with_markers(draft.text, self._evidence))

    def check(self, draft: Draft) -> Review[Turn]:
        step, plan, task = self._step, self._plan, self._part.task
        review = Review(self.blank.model_copy(update={"text": draft.text}))
        grounds = Grounds(self._evidence, f"{plan.question} {self._about}", speakers=[_OPPONENT])
        if plan.library and task in _ARGUMENTS:
            grounds.checker = Checker(step, plan.checker_model)
            grounds.library = step.services.library(plan.library, step.emit)
        check_evidence(review, grounds)
        alike = [turn for turn in self._earlier if turn.stage == task]
        check_novelty(review, draft, alike, plan.question, ())
        if task in _ARGUMENTS and not review.work.forfeit:
            sides = Sides(step, plan.model, plan.question)
            check_side(review, maintained(draft, [_OPPONENT]), sides)
        is_backed = any(each.card and not each.failed for each in review.work.citations)
        if plan.library and task == "contention" and not is_backed:
            review.work.flags.append(NO_CARD)
        review.work.flags += ["cut off by the token limit"] * draft.cut
        return review

    def _values(self) -> Json:
        motion = self._plan.question
        return self._part.model_dump(include={"task", "side", "words", "subject"}) | {
            "motion": motion,
            "question": is_question(motion),
            "policy": is_policy(motion),
            "banned": target_of(motion),
            "about": self._about,
            "evidence": self._evidence,
            "passages": self._budget.whole_passages,
            "guided": False,
            "led": self._led,
        }

    def _request(self, values: Json) -> Request:
        step, plan, part = self._step, self._plan, self._part
        long = part.words >= LONG_SPEECH
        english = is_english(plan.question)
        return Request(
            label=f"part {self.blank.n}",
            model=plan.model,
            system=step.render("debate/rules", motion=plan.question, english=english, long=long),
            prompt=step.render("case/part", **values),
            max_tokens=2 * part.words,
            temperature=plan.temperature,
            seed=derive_seed(plan.seed, self.blank.n),
            speaker=part.title,
            trace={"speaker": part.title, "stage": part.task, "side": part.side},
        )
