"""One speech: its prompt, its checks, and the points that it makes."""

import dataclasses
import re
from itertools import islice

from disputa.checking.sides import Sides
from disputa.checking.speeches import Grounds
from disputa.checking.support import Checker
from disputa.debating.history import history_for
from disputa.debating.state import Debate, OpenPoint
from disputa.llm.calls import Request
from disputa.options.debate import MODERATOR
from disputa.options.motions import is_english, is_policy, is_question, target_of
from disputa.records.run import Json
from disputa.records.turns import NO_CARDS, Point, Side, Turn, opposite, shortened
from disputa.speaking.argument import (
    check_side,
    maintained,
    second_try,
    with_markers,
)
from disputa.speaking.writer import Draft, Faults, Review, check_evidence, check_novelty, draft_turn
from disputa.step import Step
from disputa.text.sentences import split_sentences
from disputa.text.tokens import estimate_tokens, head
from disputa.text.words import (
    NEAR_REPEAT,
    content_words,
    is_insult,
    own_words,
    repeated_share,
    without_run_up,
    words,
)

# Kept free for the first words and for a repair's note.
_RESERVE = 200
_LONGEST_QUESTION = 200
_TITLES = {
    "affirmative": ("Affirmative", "The affirmative", "Proposition", "Pro"),
    "negative": ("Negative", "The negative", "Opposition", "Con"),
}
_POINTS_WEIGHED = 2
_SPEECHES_COMPARED = 16
_LONGEST_POINT = 240
_MARKER = re.compile(r"\s*\(“[^”]*”\)|\s*\[\d+\]")


class Debater:
    """The `Writer` of the speech that is due."""

    def __init__(self, debate: Debate, step: Step) -> None:
        self._debate, self._step = debate, step
        self._seat = debate.plan.seat(debate.notes.speaker)
        self._limit = debate.plan.limit(debate.due.stage)
        self._budget = debate.budget(self._seat.model, step)
        self._evidence = list(debate.notes.evidence)
        self.blank = debate.blank_turn(self._seat.name, self._seat.model)
        self._request = self._fitted_request()

    def write(self, faults: Faults) -> Draft:
        debate, step, n = self._debate, self._step, self.blank.n
        request = second_try(self._request, faults, step, n, debate.plan.question)
        frame = None
        if self._budget.led or self._budget.framed:
            name = "debate/moves" if self._budget.led else "debate/frame"
            frame = step.render(name, **self._values(), turn=n)
        draft = draft_turn(request, step, n, frame)
        text = with_markers(draft.text, self._evidence)
        if debate.lacks_cards(self._seat.side) and not next(debate.latest(self._seat.side), None):
            text = f"{NO_CARDS} {text}" if is_english(debate.plan.question) else text
        return dataclasses.replace(draft, text=text)

    def check(self, draft: Draft) -> Review[Turn]:
        return check_speech(self._debate, self.blank, draft, self._step)

    def _values(self) -> Json:
        debate, seat = self._debate, self._seat
        previous = next(debate.latest(), None)
        return {
            "motion": debate.plan.question,
            "question": is_question(debate.plan.question),
            "banned": target_of(debate.plan.question),
            "name": seat.name,
            "side": seat.side,
            "task": debate.due.stage.kind if debate.due.action == "speak" else debate.due.action,
            "teammate": previous.speaker if previous and debate.due.place else None,
            "previous": previous,
            "asked": debate.question and head(debate.question, _LONGEST_QUESTION),
            "focus": seat.focus,
            "reason": debate.notes.reason,
            "target": debate.notes.target,
            "their_evidence": self._behind(debate.notes.target),
            "ours": self._main_points(seat.side),
            "theirs": self._main_points(opposite(seat.side)),
            "policy": is_policy(debate.plan.question),
            "documents": bool(seat.library),
            "evidence": self._evidence,
            "passages": self._budget.whole_passages,
            "guided": self._budget.framed,
            "led": self._budget.led,
            "words": debate.plan.words(debate.due.stage),
            "instructions": debate.due.stage.instructions,
        }

    def _behind(self, point: OpenPoint | None) -> str | None:
        """What the speech that made the point quoted."""
        if point is None:
            return None
        speeches = self._debate.latest(point.side)
        cited = next((s.citations for s in speeches if point.id in {p.id for p in s.points}), [])
        held = (each.quote or each.claim for each in cited if not each.failed)
        return next((text for text in held if repeated_share(text, point.text) < NEAR_REPEAT), None)

    def _main_points(self, side: Side) -> list[str]:
        """For a closing to weigh: those of the openings, or else the first that were made."""
        if self._debate.due.stage.kind != "closing":
            return []
        made = (turn["points"] for turn in self._debate.state["turns"] if turn["side"] == side)
        points = [each[0]["text"] for each in islice(filter(None, made), _POINTS_WEIGHED)]
        # Teammates who both close begin from different points.
        place = self._debate.due.place % max(len(points), 1)
        return points[place:] + points[:place]

    def _task(self) -> str:
        values = self._values()
        return self._step.render(f"debate/{values['task']}", **values)

    def _fitted_request(self) -> Request:
        debate, step, seat = self._debate, self._step, self._seat
        free = step.abilities(seat.model).prompt_limit(self._limit)
        free -= min(_RESERVE, free // 5)
        left_out = []
        while len(self._evidence) > 1 and estimate_tokens(self._task()) > free // 2:
            left_out.append(f"passage {self._evidence.pop().label}")
        history = history_for(
            debate, step, debate.due.stage.kind, self._task(), self._budget, seat.side
        )
        opposing = next((turn for turn in history.turns[::-1] if turn.side != seat.side), None)
        if left_out := left_out + history.fit(free, opposing):
            step.warn(f"To fit the context, {seat.name} is not shown {', '.join(left_out)}.")
        asking = debate.due.action == "ask"
        return Request(
            label=f"turn {self.blank.n}",
            model=seat.model,
            system=history.system,
            prompt=history.prompt,
            sentences=self._budget.sentences and (1 if asking else self._budget.sentences),
            max_tokens=self._limit,
            temperature=debate.plan.temperature,
            seed=debate.plan.seed_for(self.blank.n),
            speaker=seat.name,
            others=(
                *(name for name in debate.plan.names if name != seat.name),
                *_TITLES[opposite(seat.side)],
                MODERATOR,
                "Judge",
            ),
            titles=_TITLES[seat.side],
            trace={"speaker": seat.name, "stage": self.blank.stage, "side": seat.side},
        )


def check_speech(
    debate: Debate, blank: Turn, draft: Draft, step: Step | None = None, *, verbatim: bool = False
) -> Review[Turn]:
    """Whether a model or a person gave it. Without a `step`, only what code can tell."""
    plan, notes, text = debate.plan, debate.notes, draft.text
    said = list(islice(debate.latest(), _SPEECHES_COMPARED))
    known = [plan.question, NO_CARDS, notes.target.text if notes.target else ""]
    known += [c.quote or "" for speech in said for c in speech.citations if c.status == "verified"]
    turn = blank.model_copy(update={"text": text})
    result = Review(turn)
    grounds = Grounds(notes.evidence, " ".join(known), [each.text for each in said], plan.names)
    takes_a_side = step and not (verbatim or debate.due.action == "ask")
    sides = Sides(step, plan.researcher, plan.question) if step and takes_a_side else None
    own = maintained(draft, plan.names)
    if step and (library := plan.seat(blank.speaker).library):
        grounds.checker = Checker(step, plan.checker)
        if sides and own.strip():
            grounds.checker.ask_beside(sides, [own])
        grounds.library = step.services.library(library, step.emit)
    check_evidence(result, grounds, verbatim=verbatim)
    # Without documents no figure can have a source, and a flag on each would say nothing.
    if not plan.rag:
        turn.flags = [flag for flag in turn.flags if not flag.startswith("figure")]
    check_novelty(result, draft, said, plan.question, plan.names)
    if sides and not turn.forfeit:
        check_side(result, own, sides, may_concede=debate.due.stage.kind == "discussion")
    if (target := notes.target) and not turn.forfeit:
        shared = content_words(text) & content_words(target.text) - content_words(plan.question)
        if len(shared) >= 2 or target.id in words(text) or target.speaker in text:
            turn.answers = [target.id]
        else:
            turn.flags.append(f"does not take up point {target.id}")
            result.faults["answer"] = target.text
    if debate.due.action != "ask" and not ("courtesy" in result.faults or turn.forfeit):
        # A person's claim is there to be answered, even one that failed.
        turn.points = _points(debate, turn, draft.own, [] if verbatim else turn.failed_spans)
    turn.flags += ["cut off by the token limit"] * draft.cut
    return result


def _points(
    debate: Debate, turn: Turn, own: list[str], failed_spans: list[tuple[int, int]]
) -> list[Point]:
    """The speech's first claim of its own, and the first other one that rests on evidence."""
    others = [name for name in debate.plan.names if name != turn.speaker]
    motion = content_words(debate.plan.question)
    # In a guided rebuttal the first part only answers; the speaker's own point follows it.
    parts = own[::-1] if turn.answers else own
    sentences = [sentence for part in parts for sentence in split_sentences(part)]
    sentences = [sentence for sentence in sentences if not is_insult(sentence)]
    failed = [own_words(turn.text[start:end]) for start, end in failed_spans]
    sentences = [s for s in sentences if not any(_is_in(s, each) for each in failed)]
    claims = [s for s in sentences if not any(name in s for name in others)] or sentences
    claims = [s for s in claims if len(content_words(own_words(s)) - motion) >= 3] or claims
    chosen = claims[:1] + [s for s in claims[1:] if _MARKER.search(s)][:1]
    return [
        Point(id=f"{turn.n}{letter}", text=_claim(sentence))
        for letter, sentence in zip("ab", chosen, strict=False)
    ]


def _is_in(sentence: str, checked: str) -> bool:
    """Checking may have set a quote into it, or respelt a marker."""
    return repeated_share(own_words(sentence), checked) >= NEAR_REPEAT or sentence in checked


def _claim(sentence: str) -> str:
    return shortened(without_run_up(_MARKER.sub("", sentence)), _LONGEST_POINT)
