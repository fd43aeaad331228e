"""Writing a turn, freely or in a frame, and the checks that every turn gets."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

from disputa.checking.speeches import Grounds, check_text
from disputa.llm.calls import Request
from disputa.records.turns import REPEATS, Turn
from disputa.step import Step
from disputa.text.sentences import split_sentences, whole_sentences
from disputa.text.words import is_courtesy, own_words, repeated_turn

_GAP = "___"
_MOVE = re.compile(rf"(.*?)((?:\s*{_GAP})+|\Z)", re.DOTALL)
_TURNS = (", but ", "; however", ", yet ", ", while I ")
_SENTENCE_TOKENS = 64
_LEAST_TOKENS = 48


Faults = dict[str, str]
"""What is worth a second try, by the name that prompts know it under, with any detail."""
Work = TypeVar("Work")


@dataclass
class Draft:
    text: str
    own: list[str]
    """The parts of `text` that the model wrote."""
    cut: bool = False


@dataclass
class Review(Generic[Work]):
    work: Work
    faults: Faults = field(default_factory=dict)


class Writer(Protocol):
    """What the loop in `graphs/turn.py` drives: a debater, a persona, or a document's author."""

    def write(self, faults: Faults) -> Draft:
        """With `faults`, a second try."""

    def check(self, draft: Draft) -> Review[Any]: ...


def draft_turn(request: Request, step: Step, turn: int | None, frame: str | None) -> Draft:
    if frame is not None:
        return _fill(frame, request, step, turn)
    reply = step.ask(request, turn)
    whole = whole_sentences(reply.text) if reply.cut else reply.text
    return Draft(whole or f"{reply.text}…", [whole or reply.text], cut=not whole)


def check_evidence(review: Review[Turn], grounds: Grounds, *, verbatim: bool = False) -> None:
    """A person's words are `verbatim`, and stay so."""
    turn = review.work
    checked = check_text(turn.text, grounds, verbatim=verbatim)
    turn.text, turn.citations, turn.claims = checked.text, checked.citations, checked.claims
    turn.flags = turn.flags + checked.flags
    for fault, results in (("citations", turn.citations), ("claims", turn.claims)):
        if reasons := [each.failure for each in results if each.failed]:
            review.faults[fault] = "; ".join(dict.fromkeys(reasons))


def check_novelty(
    review: Review[Turn], draft: Draft, earlier: Sequence[Turn], topic: str, names: Sequence[str]
) -> None:
    own = own_words(" ".join(draft.own))
    if is_courtesy(own, tuple(names)):
        review.faults["courtesy"] = ""
        review.work.flags.append("makes no argument")
    elif twin := repeated_turn(own, earlier, topic):
        review.faults["repeat"] = twin.speaker
        review.work.flags.append(f"{REPEATS} {twin.n}")


def _fill(frame: str, request: Request, step: Step, turn: int | None) -> Draft:
    """Have the model write a sentence for each `___`, and at least `request.sentences` last."""
    moves = [(lead, gaps.count(_GAP)) for lead, gaps in _MOVE.findall(frame) if lead.strip()]
    text, own = "", list[str]()
    for number, (lead, gaps) in enumerate(moves, 1):
        joint = "\n\n" if "\n\n" in lead else " "
        last = number == len(moves)
        # It would answer a point while reciting it, and then be made to answer its own answer.
        turns_next = not last and moves[number][0].lstrip().startswith("But ")
        sentences = max(gaps, request.sentences or 1) if last else gaps
        spent = len(" ".join(own)) // 4
        left = max(request.max_tokens - spent, min(_LEAST_TOKENS, request.max_tokens))
        part = dataclasses.replace(
            request,
            label=f"{request.label} part {number}",
            prefill=f"{text}{joint}{lead.strip()}".lstrip(),
            previewed=len(text),
            max_tokens=left if last else min(left, sentences * _SENTENCE_TOKENS),
            sentences=sentences,
            stop=("\n", *_TURNS) if turns_next else ("\n",),
        )
        reply = step.ask(part, turn)
        # A prefill that the model did not finish is dropped with it.
        written = reply.whole
        text = whole_sentences(written if reply.cut else _closed(written, reply.text)) or text
        if split_sentences(text)[-1:] == [f"{request.speaker}."]:
            text = text.removesuffix(f"{request.speaker}.").rstrip()  # It signed its name.
        if text.startswith(part.prefill):
            own.append(text.removeprefix(part.prefill).strip())
    return Draft(text, own) if text else Draft(f"{written}…", [reply.text], cut=True)


def _closed(text: str, reply: str) -> str:
    return f"{text}." if reply and reply[-1].isalnum() else text
