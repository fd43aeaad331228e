"""Wording that every rendering of a run shares."""

from disputa.records.marks import inline
from disputa.records.turns import Sourced, Turn


def turn_heading(turn: Turn) -> str:
    """Such as "negative, rebuttal 2"."""
    stage = turn.stage.replace("_", "-") + (f" {turn.round}" if turn.round else "")
    return ", ".join(filter(None, (turn.side, stage)))


def coaching_lines(turn: Turn) -> list[str]:
    if (note := turn.coaching) is None:
        return []
    card = f", with card {note.card}" if note.card else ""
    lines = [
        *(f"Landed: {text}" for text in note.landed),
        *(f"Left unanswered: {point.id}, “{point.text}”" for point in note.unanswered),
        *(f"{slip.kind.capitalize()}: “{slip.words}”" for slip in note.slips),
        *([f"A better line{card}: {note.better_line}"] if note.better_line else []),
    ]
    return list(map(inline, lines))


def whence(found: Sourced) -> str:
    """Where a claim's quote is from. One that shows nothing must not be taken for evidence."""
    return "nearest: " * (found.support == "not_shown") + inline(found.place)


def evidence_line(found: Sourced) -> str:
    if found.source is None or (found.support == "not_shown" and not found.quote):
        return ""
    return whence(found) + (f": “{inline(found.quote)}”" if found.quote else "")
