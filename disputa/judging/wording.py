"""A tally in words. Code writes them, so they say nothing that the figures do not."""

from collections.abc import Iterator, Sequence
from typing import Literal

from disputa.checking.results import contrasted, found_no_effect, is_finding
from disputa.judging.rule import Tally, ahead
from disputa.options.motions import OPEN_QUESTION, as_statement, is_open, is_question
from disputa.records.cards import Card, Searched
from disputa.records.turns import SIDES, Side, opposite
from disputa.records.verdict import Argument, Clash, Decision, Turning
from disputa.text.sentences import split_sentences

_CLEAR = 0.25
_MOST_NAMED = 6
_CASES: dict[Side, str] = {"affirmative": "the case in favour", "negative": "the case against"}


def no_answer(lack: str | None) -> str:
    if lack:
        return f"No answer was found. The documents seem to have {lack}."
    return f"No answer is given. {OPEN_QUESTION}"


def answer(motion: str, tally: Tally, decision: Decision | None, unsure: bool, found: str) -> str:
    """With no `decision`, it names no winner. What trials `found` stands in for the clashes."""
    cards, clashes = tally.cards(), [clash for clash in tally.clashes if clash.weight]
    ground = "the evidence" if cards else "the reasons given"
    if not clashes:
        return "There is no answer, since the evidence is missing. No card or reason counts."
    if decision is None:
        sources = len({card.source for card in cards})
        cited = f"cited {_count(len(cards), 'passage')} from {_count(sources, 'document')}"
        first = f"The debate {cited if cards else 'rested on reasons alone'}, and names no winner."
    elif decision.undecided == "missing":
        first = "There is no answer, since evidence that bears on it is missing."
    elif decision.winner == "undecided":
        first = f"It is undecided, since the sides are even on {ground}."
    else:
        holding = _holding(motion, decision.winner == "affirmative")
        balance = "On" if (decision.margin or 0) >= _CLEAR else "Narrowly, on"
        first = f"{balance} {ground}, {holding}."
        if cards and unsure:
            first = f"The evidence does not settle it, but on balance {holding}."
    if found:
        return f"{first} {found}"
    sides = SIDES[::-1] if decision and decision.winner == "negative" else SIDES
    standing = [
        f"{_CASES[side]} leads on {topics}" for side in sides if (topics := _topics(clashes, side))
    ]
    standing += [f"neither leads on {topics}"] if (topics := _topics(clashes, "even")) else []
    second = "; ".join(standing)
    return f"{first} {second[0].upper()}{second[1:]}."


def tried(results: Sequence[Card], of_wholes: bool) -> str:
    """What the trials of the thing itself found on each outcome, if there are any."""
    outcomes = dict.fromkeys(card.outcome for card in results)
    found = [_found([card for card in results if card.outcome == each]) for each in outcomes]
    caveat = "That is for a programme of several parts, and for no one part."
    return " ".join(found + [caveat] * of_wholes)


def _found(results: Sequence[Card]) -> str:
    trials, sides = len({card.source for card in results}), {card.side for card in results}
    who = "The one trial" if trials == 1 else f"The {trials} trials"
    if len(sides) > 1:
        found = "had mixed results"
    elif sides == {"affirmative"}:
        found = "found an effect"
    elif all(any(map(found_no_effect, contrasted(card.quote))) for card in results):
        found = "found no significant effect"
    else:
        found = "found against it"
    return f"{who} cited on “{results[0].outcome}” {found}."


def _holding(motion: str, holds: bool) -> str:
    if is_open(motion):
        return f"the {'affirmative' if holds else 'negative'} argued better"
    if is_question(motion):
        return f"the answer is {'yes' if holds else 'no'}"
    return f"“{as_statement(motion).rstrip('.')}” {'holds' if holds else 'does not hold'}"


def _topics(clashes: Sequence[Clash], leads: str) -> str:
    topics = [_in_a_sentence(clash.topic) for clash in clashes if clash.leads == leads]
    # A topic may have an "and" of its own.
    return " and on ".join(filter(None, (", on ".join(topics[:-1]), *topics[-1:])))


def _in_a_sentence(topic: str) -> str:
    return " ".join(word.lower() if word[1:].islower() else word for word in topic.split())


def confidence(
    tally: Tally, decision: Decision, turning: Turning | None
) -> Literal["high", "moderate", "low"] | None:
    if decision.winner == "undecided":
        return None
    found = {each.source for each in tally.cards(decision.winner) if each.kind == "finding"}
    if not found or (decision.margin or 0) < _CLEAR:
        return "low"
    return "high" if len(found) > 1 and not turning else "moderate"


def why_it_leads(tally: Tally, clash: Clash) -> str:
    if clash.leads == "even":
        counted = any(tally.counting(clash, side) for side in SIDES)
        return "The sides are even here." if counted else "Nothing counts here."
    own, other = (tally.counting(clash, side) for side in (clash.leads, opposite(clash.leads)))
    ours, theirs = ([each for each in side if each.card] for side in (own, other))
    if ours and not theirs:
        why = "only it cites a document" if other else "its evidence met no answer"
    elif not other:
        why = "its reasons met no answer"
    elif ours and ours[0].kind == "finding" and theirs[0].kind == "remark":
        why = "only its evidence reports a result"
    elif len({each.source for each in ours}) > 1 == len({each.source for each in theirs}):
        why = "more documents bear it out"
    elif ours and ahead(ours[0].strength, theirs[0].strength) == "affirmative":
        why = "its evidence bears more directly on the motion"
    else:
        why = "its reasons were judged better"
    return f"{_CASES[clash.leads].capitalize()} leads, since {why}."


def side_summary(arguments: Sequence[Argument]) -> str:
    """Its two best arguments, in the words of their cards or speakers."""
    best = sorted(arguments, key=lambda each: (each.card is None, -each.strength))[:2]
    return (
        " ".join(split_sentences(each.text)[0] for each in best) or "Nothing that it said counts."
    )


def gaps(
    tally: Tally, cards: Sequence[Card], searched: Searched | None, documented: bool
) -> Iterator[str]:
    if not (searched or documented):
        yield "No documents were given, so nothing here is checked against a source."
        return
    for clash in tally.clashes:
        cited = [each for side in SIDES for each in tally.counting(clash, side) if each.card]
        found = {each.side for each in cited if each.kind == "finding"}
        topic = _in_a_sentence(clash.topic)
        if not cited:
            yield f"On {topic}, neither side cited a document."
        elif not found:
            yield f"On {topic}, the quotes are forecasts or general remarks, and not results."
        elif len(found) > 1 and clash.leads == "even":
            yield f"On {topic}, the cited findings point both ways."
    counted = {each.card for each in tally.cards()}
    used = {card.source for card in cards if card.id in counted or is_finding(card.quote)}
    used |= {note.source for note in (searched.notes if searched else ()) if note.kind == "result"}
    for outcome in searched.unfound if searched else ():
        yield f"No result was found on “{outcome}”."
    for name in searched.plans if searched else ():
        if name in used:
            yield f"{name} only plans a study, so what it would test is still open."
    if searched and (unused := searched.count - len(used)) > 0:
        why = dict.fromkeys(searched.aside, " (a trial of another thing or outcome)")
        why |= dict.fromkeys(searched.plans, " (a plan for a study, with no results)")
        names = [name + why.get(name, "") for name in searched.names if name not in used]
        named = f": {', '.join(names)}" if 0 < len(names) <= _MOST_NAMED else ""
        yield f"{unused:,} of {_count(searched.count, 'document')} went unused{named}."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
