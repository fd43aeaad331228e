"""A coach's note on a speech that a person gave."""

import re
from collections.abc import Iterator
from itertools import islice

from disputa.checking.choice import pick
from disputa.checking.figures import missing_figures
from disputa.checking.sides import Sides
from disputa.debating.state import Debate
from disputa.llm.calls import Request
from disputa.options.motions import is_english
from disputa.records.marks import excerpt
from disputa.records.turns import INSULT, Coaching, Evidence, Point, Slip, Turn, opposite
from disputa.research.cutting import HELPS, help_for
from disputa.step import Step
from disputa.text.sentences import split_sentences
from disputa.text.tokens import head
from disputa.text.words import content_words, is_insult, own_words, without_run_up

# By the one word that a model answers with.
_SLIPS = {
    "insult": INSULT,
    "crowd": "appeal to popularity",
    "slope": "slippery slope",
    "choice": "false dilemma",
    "story": "one case taken for a rule",
}
_INFERS = re.compile(
    r"(?i)\b(?:so|therefore|must have|proves?|which (?:shows|means)|that is why)\b"
)
_SURELY = 0.7
_LIKELY = 0.6
_MOST_SENTENCES = 16
_SENTENCE_TOKENS = 80
_MOST_UNANSWERED = 2
_TRACE = {"speaker": "Coach", "stage": "coaching"}


def coach(debate: Debate, speech: Turn, step: Step) -> Coaching:
    assert speech.side
    model, motion = debate.plan.researcher, debate.plan.question
    sides = Sides(step, model, motion)
    with step.busy("The coach reads your speech"):
        slips = _slips(speech, step, model)
        # An opening need answer nothing, and a question is no place for it.
        may_answer = debate.due.stage.kind != "opening" and debate.due.action != "ask"
        waiting = debate.open_points(opposite(speech.side)) if may_answer else []
        said = content_words(speech.text) - content_words(motion)
        unanswered = [
            Point(id=point.id, text=point.text)
            for point in waiting[::-1]
            if point.id not in speech.answers and len(said & content_words(point.text)) < 2
        ][:_MOST_UNANSWERED]
        note = Coaching(
            landed=list(_landed(speech, slips, sides)), unanswered=unanswered, slips=slips
        )
        if debate.due.action != "ask":
            card = _unused_card(debate, speech)
            note.better_line = _better_line(debate, speech, card, sides, step)
            note.card = card.card if card else None
    return note


def _landed(speech: Turn, slips: list[Slip], sides: Sides) -> Iterator[str]:
    assert speech.side
    failed = (speech.text[start:end] for start, end in speech.failed_spans)
    faulty = " ".join([*(slip.words for slip in slips), *failed])
    for point in speech.points[:1]:
        leaning = (
            None if content_words(point.text) <= content_words(faulty) else sides.of(point.text)
        )
        if leaning and help_for(speech.side, leaning) >= HELPS:
            yield f"Your point {excerpt(point.text)} helps your side."
    for point_id in speech.answers:
        yield f"You took up point {point_id}."
    for found in (*speech.citations, *speech.claims):
        if found.support == "supported":
            yield f"{found.place} bears you out."


def _slips(speech: Turn, step: Step, model: str) -> list[Slip]:
    def slip(sentence: str) -> Slip | None:
        if is_insult(sentence):
            return Slip(kind=INSULT, words=sentence)
        # The smallest models find a fallacy in anything.
        if step.abilities(model).small:
            return None
        shown = head(own_words(sentence), _SENTENCE_TOKENS)
        prompt = step.render("debate/slip", sentence=shown)
        choice = pick(step, model, "slip", prompt, ["none", *_SLIPS], _TRACE)
        sure = (kind for word, kind in _SLIPS.items() if choice and choice.shares[word] > _SURELY)
        kind = next(sure, None) or _false_cause(shown, step, model)
        return Slip(kind=kind, words=sentence) if kind else None

    sentences = dict.fromkeys(" ".join(each.split()) for each in split_sentences(speech.text))
    asked = islice(filter(lambda each: content_words(own_words(each)), sentences), _MOST_SENTENCES)
    read = dict.fromkeys([*asked, *filter(is_insult, sentences)])
    return list(filter(None, step.each(slip, read, model)))


def _false_cause(sentence: str, step: Step, model: str) -> str | None:
    """Among other answers a small model never picks this one, so it is asked by itself."""
    if not _INFERS.search(sentence):
        return None
    prompt = step.render("debate/cause", sentence=sentence)
    choice = pick(step, model, "cause", prompt, ("yes", "no"), _TRACE)
    return "correlation taken for cause" if choice and choice.shares["yes"] > _LIKELY else None


def _unused_card(debate: Debate, speech: Turn) -> Evidence | None:
    """The notes have the card that is nearest to the point first."""
    used = {citation.marker for citation in speech.citations if not citation.failed}
    return next((item for item in debate.notes.evidence if item.label not in used), None)


def _better_line(
    debate: Debate, speech: Turn, card: Evidence | None, sides: Sides, step: Step
) -> str | None:
    """The model makes the claim, and code reads the card out. A claim that fails is left out."""
    assert speech.side
    plan, target = debate.plan, debate.notes.target
    values = {"motion": plan.question, "side": speech.side, "target": target, "card": card}
    request = Request(
        label=f"a better line for turn {speech.n}",
        model=plan.researcher,
        system="",
        prompt=step.render("debate/better_line", **values),
        max_tokens=_SENTENCE_TOKENS,
        prefill=step.render("debate/better_line_lead", **values)
        if is_english(plan.question)
        else "",
        sentences=1,
        stop=("\n",),
        seed=plan.seed_for(speech.n),
        trace=_TRACE,
    )
    reply = step.ask(request)
    line = without_run_up(reply.whole.strip('"“” '))
    known = " ".join([plan.question, target.text if target else "", card.sentence if card else ""])
    leaning = None if reply.cut or not line or missing_figures(line, known) else sides.of(line)
    line = line if leaning and leaning.side == speech.side else ""
    quote = f"“{card.spoken}” [{card.label}]" if card else ""
    return f"{quote} {line}".strip() or None
