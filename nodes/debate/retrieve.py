"""Brief the next speaker: the point to answer, a subject, and evidence."""

from itertools import islice

from disputa.domain.plan import Seat
from disputa.domain.states import DebateState
from disputa.domain.transcript import Evidence, Side, opposite
from disputa.domain.words import own_words
from disputa.evidence.selection import Need, find_evidence
from disputa.nodes.debate.floor import Brief, Floor, OpenPoint
from disputa.nodes.debate.guidance import is_guided
from disputa.nodes.debate.weighing import Scales
from disputa.nodes.step import Step, Update, node

_QUOTES_REMEMBERED = 40
_QUERY_SPEECH_LENGTH = 240


@node
def retrieve(state: DebateState, step: Step) -> Update:
    """Search the speaker's documents with the motion, its side and the last opposing speech."""
    floor = Floor(state)
    side = floor.slot.side
    assert side
    target, reason = _target(floor, side), _reason(floor, side)
    briefs = [
        Brief(
            speaker=seat.name,
            target=target,
            reason=seat.focus or reason,
            evidence=_search(floor, step, seat, target, seat.focus or reason),
        )
        for seat in _candidates(floor, side)
    ]
    best = max(briefs, key=lambda brief: brief.evidence[0].passage.score if brief.evidence else -9)
    seat = floor.plan.seat(best.speaker)
    if not best.evidence or not is_guided(floor.plan, seat.model, step):
        return {"brief": best.model_dump()}

    scales = Scales(floor, step, seat)
    with step.busy(f"{seat.name} weighs the evidence"):
        chosen = scales.choose(best.evidence, step.services.settings.knowledge.passages + 2)
    best.evidence = [chosen.model_copy(update={"label": 1})] if chosen else []
    return {"brief": best.model_dump(), "leanings": scales.leanings}


def _candidates(floor: Floor, side: Side) -> list[Seat]:
    slot = floor.slot
    names = [slot.seats[slot.place]]
    if floor.plan.order == "evidence" and slot.stage.kind == "rebuttal":
        spoken = {speech.speaker for speech in islice(floor.latest(side), slot.place)}
        names = [name for name in slot.seats if name not in spoken]
    return [floor.plan.seat(name) for name in names]


def _target(floor: Floor, side: Side) -> OpenPoint | None:
    """A team's first speaker answers the latest point; the others, those that waited longest."""
    slot = floor.slot
    if slot.stage.kind in ("opening", "closing") or slot.action == "answer":
        return None
    last = next((speech for speech in floor.latest(opposite(side)) if speech.points), None)
    if last is None:
        return None
    latest = OpenPoint(**last.points[0].model_dump(), speaker=last.speaker, side=opposite(side))
    waiting = floor.open_points(opposite(side))
    if slot.place == 0 and any(point.id == latest.id for point in waiting):
        return latest
    return min(waiting, key=lambda point: point.id[-1], default=latest)


def _reason(floor: Floor, side: Side) -> str | None:
    reasons = floor.state["reasons"].get(side)
    if not reasons:
        return None
    return reasons[sum(turn["side"] == side for turn in floor.state["turns"]) % len(reasons)]


def _search(
    floor: Floor, step: Step, seat: Seat, target: OpenPoint | None, reason: str | None
) -> list[Evidence]:
    if seat.library is None or floor.slot.action == "ask":
        return []
    reasons = floor.state["reasons"]
    opposing = next(floor.latest(opposite(seat.side)), None)
    values = {
        "motion": floor.plan.question,
        "side": seat.side,
        "reason": reason or "; ".join(reasons.get(seat.side, [])),
        "point": target.text if target else "",
        "opposing": own_words(opposing.text)[:_QUERY_SPEECH_LENGTH] if opposing else "",
    }
    need = Need(
        query=step.render("debate/query", **values),
        # The motion's words would drown these, so it counts apart and for less.
        subject=". ".join(filter(None, (values["reason"], values["point"]))) or floor.plan.question,
        theme=floor.plan.question,
        ours=reasons.get(seat.side, []),
        theirs=reasons.get(opposite(seat.side), []),
        used=[
            citation.quote
            for speech in islice(floor.latest(), _QUOTES_REMEMBERED)
            for citation in speech.citations
            if citation.quote
        ],
    )
    library = step.services.library(seat.library, step.emit)
    count = step.services.settings.knowledge.passages
    # A guided speaker goes down the list until a sentence helps it.
    return find_evidence(
        library, need, count * (3 if is_guided(floor.plan, seat.model, step) else 1)
    )
