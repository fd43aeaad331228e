"""A document's best version as HTML, with each change in its place and the critique behind it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from markupsafe import Markup

from disputa.checking.layout import overlap
from disputa.records.marks import inline
from disputa.records.versions import Document, Edit
from disputa.reports.refinement import reason
from disputa.reports.rendering import CLOSE, OPEN, parser, with_marks_set
from disputa.text.printable import printable

# A mark before these would keep them from making a heading, an item or a row.
_BLOCK_SIGNS = re.compile(r"\s*(?:(?:#{1,6}|[-*+>|]|\d+[.)]) +|(?:```|~~~).*\n)*")
_MARKUP = re.compile(r"[\[`*_<\n]")
_WAS = Markup("<del>{}</del> ")
_WHY = Markup('<span class="why-changed" role="note">{}{}</span>')


@dataclass
class _Change:
    start: int
    end: int
    old: str
    """In the first draft."""
    reasons: list[str]


def changed_text(document: Document) -> Markup:
    versions = document.up_to_best
    text, changes = versions[0].text, list[_Change]()
    for version in versions[1:]:
        # From the end, so that the places of those before stay true.
        for edit in sorted(version.kept, key=lambda each: each.span)[::-1]:
            changes = _after(edit, text, changes)
            text = text[: edit.start] + edit.new + text[edit.end :]
    # The first release rewrote whole texts, and kept no edits.
    if text != versions[-1].text:
        text, changes = versions[-1].text, []

    pieces, done = [], 0
    marks = (mark for n, change in enumerate(changes, 1) for mark in _marks(text, change, n))
    for position, mark in sorted(marks, key=lambda each: each[0]):
        pieces += [printable(text[done:position]), mark]
        done = position

    def why(n: int) -> Markup:
        if not n:
            return Markup()
        old = inline(changes[n - 1].old).strip("| ").replace(" | ", " · ")
        return _WHY.format(old and _WAS.format(old), " ".join(changes[n - 1].reasons))

    rest = printable(text[done:] + versions[-1].whole.removeprefix(text))
    return with_marks_set(parser().render("".join([*pieces, rest])), "<ins>{}</ins>", why)


def _marks(text: str, change: _Change, n: int) -> list[tuple[int, str]]:
    """Where they leave the Markdown around them whole."""
    signs = _BLOCK_SIGNS.match(text, change.start, change.end)
    start = signs.end() if signs else change.start
    end = start + len(text[start : change.end].rstrip("| \n"))
    if end == start and ("\n" in change.old or not start):
        block_ends = (text + "\n\n").index("\n\n", start) if start else 0
        return [(block_ends, f"\n\n{CLOSE.format(n)}\n\n")]
    if text.rfind("](", 0, end) > text.rfind(")", 0, end):
        return [(text.find(")", end) + 1 or end, CLOSE.format(n))]
    close = "\n\n" * text[:end].endswith(("```", "~~~")) + CLOSE.format(n)
    if _MARKUP.search(text, start, end):
        return [(start, OPEN), (end, close)]
    return [*_new_words(change.old, text, start, end), (end, close)]


def _new_words(old: str, text: str, start: int, end: int) -> Iterator[tuple[int, str]]:
    """Closed as change 0, which has no note."""
    words = list(re.compile(r"[^\s|]+").finditer(text, start, end))
    matcher = SequenceMatcher(None, old.split(), [word[0] for word in words], autojunk=False)
    for kind, _, _, first, last in matcher.get_opcodes():
        if kind in ("replace", "insert"):
            yield words[first].start(), OPEN
            yield words[last - 1].end(), CLOSE.format(0)


def _after(edit: Edit, text: str, changes: list[_Change]) -> list[_Change]:
    """An edit to words that were changed before becomes one change with them."""
    touched = [each for each in changes if overlap((each.start, each.end), edit.span)]
    start = min([edit.start, *(each.start for each in touched)])
    end = max([edit.end, *(each.end for each in touched)])
    old, done = "", start
    for each in touched:
        old, done = old + text[done : each.start] + each.old, each.end
    growth = len(edit.new) - len(edit.old)
    reasons = [*(why for each in touched for why in each.reasons), reason(edit)]
    others = [each for each in changes if each not in touched]
    later = [each for each in others if each.start >= end]
    return [
        *(each for each in others if each not in later),
        _Change(start, end + growth, old + text[done:end], reasons),
        *(_Change(c.start + growth, c.end + growth, c.old, c.reasons) for c in later),
    ]
