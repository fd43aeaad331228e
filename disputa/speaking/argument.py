"""Arguing from cards: a small model's moves, its markers, and the check of side and subject."""

import dataclasses
import re
from collections.abc import Sequence

from disputa.checking.sides import Sides
from disputa.checking.wording import coverage, shared_content
from disputa.llm.calls import Request
from disputa.records.events import TurnRestarted
from disputa.records.turns import OFF_SIDE, OFF_SUBJECT, Evidence, Turn, opposite
from disputa.speaking.writer import Draft, Faults, Review
from disputa.step import Step
from disputa.text.sentences import sentence_spans, split_sentences
from disputa.text.words import own_words

WORDS_A_CARD = 110
LONG_SPEECH = 200
"""In words. From here on it has paragraphs."""
_LEADING_MARKER = re.compile(r"(?:Evidence )?(\[\d+\]):? +(?=[A-Z“\"])")
_MARKER = re.compile(r"\[(\d+)\]")
_RETELLS = 0.5
# A false alarm costs a sound speech its points, so the model must be sure.
_SURELY = 0.85
_BESIDE_THE_POINT = 0.15
_RESTART_REASONS = {
    "citations": "a citation failed its check",
    "claims": "a claim failed its check",
    "courtesy": "it made no argument",
    "repeat": "it repeated an earlier speech",
    "side": "it argued the other side",
    "subject": "it left the subject",
    "answer": "it did not take up the point",
}


def second_try(request: Request, faults: Faults, step: Step, turn: int, motion: str) -> Request:
    """With no `faults`, the request as it is."""
    if not faults:
        return request
    step.emit(TurnRestarted(n=turn, reason=_RESTART_REASONS[next(iter(faults))]))
    note = step.render("debate/repair", motion=motion, faults=faults)
    return dataclasses.replace(
        request,
        label=f"{request.label} repair",
        prompt=f"{request.prompt}\n\n{note}",
        temperature=min(request.temperature + 0.2, 2),
        seed=None if request.seed is None else request.seed ^ 1,
    )


def with_markers(text: str, evidence: Sequence[Evidence]) -> str:
    """A small model retells a card and forgets its number, or sets that first as in a list.

    The checker judges the match.
    """
    for start, end in reversed(sentence_spans(text)):
        if text[:start].rstrip(" ")[-1:] in ("", "\n") and (
            leading := _LEADING_MARKER.match(text, start, end)
        ):
            text = text[:start] + _marked(text[leading.end() : end], leading[1]) + text[end:]
    for item in evidence:
        spans = [span for span in sentence_spans(text) if not _MARKER.search(text, *span)]
        if f"[{item.label}]" in text or not (spans and item.claim):
            continue
        retold, (start, end) = max((_retelling(text[slice(*span)], item), span) for span in spans)
        if retold >= _RETELLS:
            text = text[:start] + _marked(text[start:end], f"[{item.label}]") + text[end:]
    return text


def _marked(sentence: str, marker: str) -> str:
    body = sentence.rstrip(".!?。！？")
    return f"{body} {marker}{sentence[len(body) :]}"


def _retelling(sentence: str, item: Evidence) -> float:
    card = item.claim or item.sentence
    return (shared_content(sentence, card) + coverage(sentence, f"{card} {item.sentence}")) / 2


def maintained(draft: Draft, names: Sequence[str]) -> str:
    """The model's own words, without a first sentence that only recites an opponent."""
    first, *rest = split_sentences(draft.text) or [""]
    own = " ".join(draft.own)
    if rest and any(name in first for name in names):
        own = " ".join(split_sentences(own)[1:]) or own
    return own_words(own) if own_words(own).strip() else own


def check_side(review: Review[Turn], own: str, sides: Sides, *, may_concede: bool = False) -> None:
    """`own` is what the speaker itself maintains."""
    turn = review.work
    if not (turn.side and own.strip() and (leaning := sides.of(own))):
        return
    if leaning.bearing < _BESIDE_THE_POINT:
        review.faults["subject"] = ""
        turn.flags.append(OFF_SUBJECT)
    elif not may_concede and leaning.toward(opposite(turn.side)) * leaning.bearing > _SURELY:
        review.faults["side"] = ""
        turn.flags.append(OFF_SIDE)
