"""The brief of a verdict without clashes: a person's, or one from the first release."""

from collections.abc import Sequence
from typing import TypeVar

from disputa.records.marks import inline, mark_of, unmarked
from disputa.records.people import HUMAN
from disputa.records.turns import SIDES
from disputa.records.verdict import BriefPoint, Unsettled, Verdict, VerdictBrief
from disputa.reports.sections import Item, Section

Point = TypeVar("Point", bound=BriefPoint)
_MOST_POINTS = 4


def point_sections(verdict: Verdict) -> list[Section]:
    decided = verdict.winner and verdict.judges == [HUMAN]
    sections = [
        Section("Verdict", unmarked(verdict.summary).split("\n\n") + swing_lines(verdict)),
        Section(f"Winner: {verdict.winner}", ["Decided by a person."] * bool(decided)),
        *(_brief(verdict.brief) if verdict.brief else ()),
    ]
    return list(filter(None, sections))


def swing_lines(verdict: Verdict) -> list[str]:
    if (swing := verdict.swing) is None:
        return []
    points = round(swing.after * 100) - round(swing.before * 100)
    moved = f"a swing of {abs(points)} points to the {SIDES[points < 0]}" if points else "no swing"
    return [f"Support for the motion went from {swing.before:.0%} to {swing.after:.0%}: {moved}."]


def _brief(brief: VerdictBrief) -> list[Section]:
    strongest = [
        Section(
            f"Strongest points of the {side}",
            items=[Item(_sourced(point)) for point in brief.strongest if point.side == side],
        )
        for side in SIDES
    ]
    unanswered = _without(brief.unanswered, brief.strongest)
    unsettled = _without(brief.unsettled, [*brief.strongest, *unanswered])
    return [
        *strongest,
        _listed("Unanswered", [f"{inline(point.text)} ({_place(point)})" for point in unanswered]),
        _listed("What the documents do not settle", list(map(_unsettled, unsettled))),
    ]


def _without(points: Sequence[Point], shown: Sequence[BriefPoint]) -> list[Point]:
    return [point for point in points if all(point.text != other.text for other in shown)]


def _listed(title: str, items: list[str]) -> Section:
    if len(items) > _MOST_POINTS + 1:
        more = f"And {len(items) - _MOST_POINTS} more, which the run's JSON lists."
        items = [*items[:_MOST_POINTS], more]
    return Section(title, items=list(map(Item, items)))


def _place(point: BriefPoint) -> str:
    return f"{point.side}, turn {point.turn}"


def _sourced(point: BriefPoint) -> str:
    quotes = "".join(
        f" {mark_of(c)} ({inline(c.place)}): “{inline(c.quote)}”" for c in point.sources if c.quote
    )
    return f"{inline(point.text)} (turn {point.turn}){quotes}"


def _unsettled(point: Unsettled) -> str:
    places = " and ".join(dict.fromkeys(found.place for found in point.sources + point.against))
    why = {
        "failed": "Its citation failed the check.",
        "unsourced": "No document was cited for it.",
        "contested": f"Both sides have a quote on this, from {inline(places)}.",
    }
    return f"{inline(point.text)} ({_place(point)}) {why[point.why]}"
