"""The next speaker's notes: the point to answer, a subject, and cards."""

from itertools import islice

from disputa.debating.state import Debate, Notes, OpenPoint
from disputa.options.debate import Seat
from disputa.options.motions import is_factual
from disputa.records.cards import Card
from disputa.records.turns import Side, opposite
from disputa.research.answering import cut_one, nearest
from disputa.research.cutting import Cutter
from disputa.research.researcher import EFFORTS
from disputa.speaking.argument import WORDS_A_CARD
from disputa.step import Step
from disputa.text.words import own_words

_SPEECHES_REMEMBERED = 40
_QUERY_SPEECH_LENGTH = 240
_TRIES_WITH_NO_CARD = 3
# A new card takes a local model many seconds, so it must be clearly nearer to the point.
_WORTH_CUTTING = 0.15


def make_notes(debate: Debate, step: Step) -> tuple[Notes, list[Card]]:
    """And any card that was cut for them."""
    side = debate.due.side
    assert side
    target = _target(debate, side)
    held = {seat.name: _held(debate, step, seat, target) for seat in _candidates(debate, side)}
    name = max(held, key=lambda name: held[name][0][0] if held[name] else -9)
    seat, cited = debate.plan.seat(name), _cited(debate)
    # A closing has only cards that were used, since it brings nothing new.
    closing = debate.due.stage.kind == "closing"
    hand = [(nearness, card) for nearness, card in held[name] if (card.id in cited) == closing]
    reason = seat.focus or _reason(debate, side)
    new = _new_card(debate, step, seat, target, reason, hand[0][0] if hand else None)
    cards = new + [card for _, card in hand]
    if not (cards or closing):
        cards = _own_cards(debate, seat)
    count = max(1, debate.plan.words(debate.due.stage) // WORDS_A_CARD)
    if debate.budget(seat.model, step).whole_passages:
        count = max(count, step.services.settings.knowledge.passages)
    evidence = [card.offered_as(label) for label, card in enumerate(cards[:count], 1)]
    return Notes(speaker=name, target=target, reason=reason, evidence=evidence), new


def _own_cards(debate: Debate, seat: Seat) -> list[Card]:
    """Those that were cited longest ago, or never, come first."""
    if debate.due.action == "ask":
        return []
    cited = _cited(debate)
    own = [card for card in debate.cards if (card.side, card.library) == (seat.side, seat.library)]
    return sorted(own, key=lambda card: cited.get(card.id, 0))


def _cited(debate: Debate) -> dict[str, int]:
    """By a card's id, the last turn to cite it."""
    speeches = list(islice(debate.latest(), _SPEECHES_REMEMBERED))[::-1]
    return {each.card: speech.n for speech in speeches for each in speech.citations if each.card}


def _held(
    debate: Debate, step: Step, seat: Seat, target: OpenPoint | None
) -> list[tuple[float, Card]]:
    """With its nearness to what the speech is to be about, the nearest first."""
    cards, subject = _own_cards(debate, seat), _subject(debate, seat, target)
    # Research has put first the card that settles a motion of fact.
    settles = debate.due.stage.kind == "opening" and is_factual(debate.plan.question)
    if (settles and not seat.focus) or not (cards and subject and seat.library):
        return [(1 if settles else 0, card) for card in cards]
    return nearest(step.services.library(seat.library, step.emit), cards, subject)


def _subject(debate: Debate, seat: Seat, target: OpenPoint | None) -> str:
    asked = next(debate.latest()).text if debate.due.action == "answer" else debate.question
    return ". ".join(filter(None, (seat.focus, target.text if target else None, asked)))


def _new_card(
    debate: Debate,
    step: Step,
    seat: Seat,
    target: OpenPoint | None,
    reason: str | None,
    best_held: float | None,
) -> list[Card]:
    plan, subject = debate.plan, _subject(debate, seat, target)
    if not seat.library or debate.due.action == "ask" or debate.due.stage.kind == "closing":
        return []
    if debate.lacks_cards(seat.side) or not (subject or best_held is None):
        return []
    opposing = next(debate.latest(opposite(seat.side)), None)
    query = step.render(
        "debate/query",
        motion=plan.question,
        side=seat.side,
        reason=reason or "",
        point=target.text if target else "",
        opposing=own_words(opposing.text)[:_QUERY_SPEECH_LENGTH] if opposing else "",
    )
    tries = EFFORTS[plan.research_depth].in_answer
    aside = plan.searched.aside if plan.searched else ()
    with step.busy(f"{seat.name} looks for evidence"):
        return cut_one(
            Cutter(step, plan.question, plan.researcher, plan.checker, aside),
            seat.library,
            seat.side,
            query,
            subject or reason or plan.question,
            debate.cards,
            tries=max(tries, _TRIES_WITH_NO_CARD) if best_held is None else tries,
            nearer_than=-1 if best_held is None else best_held + _WORTH_CUTTING,
        )


def _candidates(debate: Debate, side: Side) -> list[Seat]:
    due = debate.due
    names = [due.seats[due.place]]
    if debate.plan.order == "evidence" and due.stage.kind == "rebuttal":
        spoken = {speech.speaker for speech in islice(debate.latest(side), due.place)}
        names = [name for name in due.seats if name not in spoken]
    return [debate.plan.seat(name) for name in names]


def _target(debate: Debate, side: Side) -> OpenPoint | None:
    """A team's first speaker answers the latest point; the others, those that waited longest."""
    due = debate.due
    if due.stage.kind in ("opening", "closing") or due.action == "answer":
        return None
    last = next((speech for speech in debate.latest(opposite(side)) if speech.points), None)
    if last is None:
        return None
    latest = OpenPoint(**last.points[0].model_dump(), speaker=last.speaker, side=opposite(side))
    waiting = debate.open_points(opposite(side))
    if due.place == 0 and any(point.id == latest.id for point in waiting):
        return latest
    return min(waiting, key=lambda point: point.id[-1], default=latest)


def _reason(debate: Debate, side: Side) -> str | None:
    reasons = debate.state["reasons"].get(side)
    if not reasons:
        return None
    return reasons[sum(turn["side"] == side for turn in debate.state["turns"]) % len(reasons)]
