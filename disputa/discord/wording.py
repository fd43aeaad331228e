"""Turns and verdicts as Discord shows them."""

import re
from dataclasses import dataclass

from discord.utils import escape_markdown

from disputa.chatting.state import CHAT, NOTICE
from disputa.discord.splitting import FENCE, LONGEST_POST, close_fence, split
from disputa.records.marks import inline, mark_of, notes_on
from disputa.records.people import PERSON
from disputa.records.run import RunRecord
from disputa.records.turns import Sourced, Turn
from disputa.reports.brief import brief_sections
from disputa.reports.labels import turn_heading
from disputa.reports.sections import Section
from disputa.text.printable import printable

THINKING = " is thinking…"
_SMALL_PRINT = "-# "
_REFUSED_NAME = re.compile(r"clyde|discord|```|^(everyone|here|\s*)$", re.IGNORECASE)


@dataclass(frozen=True)
class Voice:
    name: str
    avatar: str | None = None

    @property
    def suits_a_webhook(self) -> bool:
        return not _REFUSED_NAME.search(self.name)

    @property
    def thinking(self) -> str:
        return f"*{_plain(self.name)}*{THINKING}"

    def signed(self, text: str) -> str:
        """For a post under the bot's own name. Block markup only works at the start of a line."""
        gap = "\n" if text.startswith((FENCE, "#", "-", ">")) else " "
        return f"**{_plain(self.name)}**:{gap}{text}"


def turn_parts(turn: Turn) -> list[str]:
    """Room is always left for a signature, so the parts stay the same if the webhook is lost."""
    if turn.stage == PERSON:
        return []
    if turn.stage == NOTICE:
        return split(_plain(turn.text))
    heading = [_SMALL_PRINT + turn_heading(turn)] if turn.side else []
    notes = [f"{mark} {what}" for mark, what in notes_on(turn)]
    if turn.stage == CHAT and (sources := _sources(turn)):
        notes = [sources]
    notes += [f"Flagged: {inline(flag)}" for flag in turn.flags]
    said = close_fence(_in_full_size(turn.text))
    lines = [*heading, said, *(_SMALL_PRINT + _plain(note) for note in notes)]
    return split("\n".join(lines), LONGEST_POST - len(Voice(turn.speaker).signed("")))


def brief_text(run: RunRecord) -> str:
    def lines(section: Section) -> list[str]:
        items = (f"{bullet} {item}" for bullet, item in section.listed())
        return [f"**{section.title}**", *section.paragraphs, *items]

    return _in_full_size("\n\n".join("\n".join(lines(each)) for each in brief_sections(run)))


def _sources(turn: Turn) -> str:
    """One line for a post whose claims all hold: a chat has no room for more."""
    found: list[Sourced] = [*turn.citations, *turn.claims]
    if not found or any(mark_of(each).tone != "good" for each in found):
        return ""
    numbers = [f"[{each.marker}] " for each in turn.citations] + [""] * len(turn.claims)
    places = (inline(each.place).rsplit(" · ", 1)[0] for each in found)
    return "✓ Source: " + "; ".join(dict.fromkeys(map(str.__add__, numbers, places)))


def _in_full_size(text: str) -> str:
    """Small print is for our marks alone. Any place in a text may come to begin a post."""
    return re.sub(r"-#(?=\s)", "-\u200b#", printable(text))


def _plain(text: str) -> str:
    return escape_markdown(" ".join(printable(text).split()))
