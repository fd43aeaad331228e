"""Reading an author's edits, finding their places in a text, and applying them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from disputa.checking.layout import Span, blotted, overlap, read_layout
from disputa.records.versions import Edit
from disputa.refining.notes import Note, places

_ELEMENT = re.compile(
    r"<(edit|add|move|reject) note=\W?(\d{1,4})[^>]*>(.*?)</\1>", re.DOTALL | re.IGNORECASE
)
_PART = re.compile(r"<(old|new|after)>(.*?)</\1>", re.DOTALL)
_BLOCK = re.compile(r"\S(?:.|\n(?![ \t]*(?:\n|#{1,6} )))*")
_BULLET = re.compile(r"[ \t]*(?:[-*+]|\d+[.)]) +")
_HEADING = re.compile(r"(#{1,6}) ")
_NOT_FOUND = "its words are not in one place in the text"


@dataclass
class Proposal:
    """One edit, or for a move two, which stand or fall together."""

    note: Note
    edits: list[Edit] = field(default_factory=list)
    rejection: str = ""
    """Why the author makes none."""

    @property
    def is_kept(self) -> bool:
        return bool(self.edits) and not self.edits[0].refused

    def refuse(self, reason: str | None) -> None:
        for edit in self.edits:
            edit.refused = reason

    def replace(self, text: str, span: Span, new: str) -> "Proposal":
        old, note = text[slice(*span)], self.note
        self.edits.append(Edit(start=span[0], old=old, new=new, critic=note.critic, note=note.text))
        return self


def read_proposals(reply: str, notes: Sequence[Note], text: str, part: Span) -> list[Proposal]:
    """An edit that names no note is not read. `part` is what the author was shown of `text`."""
    proposals = []
    for kind, number, body in _ELEMENT.findall(reply):
        if 1 <= int(number) <= len(notes):
            proposal = Proposal(notes[int(number) - 1])
            if kind.lower() == "reject":
                proposal.rejection = " ".join(body.split())
            else:
                _place(proposal, kind.lower(), dict(_PART.findall(body)), text, part)
            proposals.append(proposal)
    return proposals


def applied(text: str, edits: Sequence[Edit]) -> str:
    pieces, position = [], 0
    for edit in sorted(edits, key=lambda edit: edit.span):
        pieces += [text[position : edit.start], edit.new]
        position = edit.end
    return "".join([*pieces, text[position:]])


def _place(proposal: Proposal, kind: str, parts: dict[str, str], text: str, part: Span) -> None:
    def find(name: str) -> Span | None:
        found = [each for each in places(parts.get(name, ""), text) if part[0] <= each[0] < part[1]]
        if len(found) > 1 and (noted := proposal.note.span):
            found = [each for each in found if overlap(each, noted)]
        return found[0] if len(found) == 1 else None

    old, after, new = find("old"), find("after"), parts.get("new", "").strip()
    end = after and next(end for _, end in _blocks(text) if end >= after[1])
    if kind == "edit" and old and "new" in parts:
        if new != text[slice(*old)]:
            proposal.replace(text, old if new else _with_its_space(text, old), new)
    elif kind == "add" and end and new:
        proposal.replace(text, (end, end), f"\n\n{new}")
    elif kind == "move" and old and end and not (moved := _section(text, old))[0] < end <= moved[1]:
        proposal.replace(text, _with_its_space(text, moved), "")
        proposal.replace(text, (end, end), f"\n\n{text[slice(*moved)]}")
    else:
        lost = proposal.replace(text, (0, 0), new).edits[0]
        lost.old, lost.refused = parts.get("old", ""), _NOT_FOUND


def _blocks(text: str) -> list[Span]:
    """Paragraphs, headings, tables and whole blocks of code."""
    code = [(a, a + len(text[a:b].rstrip())) for a, b in read_layout(text).code_blocks]
    solid = re.sub(r"(?m)^(#{1,6} .*)\n(?=\S)", "\\1\r", blotted(text, code, "x"))
    return [
        (block.start() + piece.start(), block.start() + piece.end())
        for block in _BLOCK.finditer(solid)
        for piece in re.finditer(r"[^\r]+", block[0])
    ]


def _section(text: str, words: Span) -> Span:
    """The paragraph with these words, or all that is under the heading with them."""
    (start, end), *rest = [block for block in _blocks(text) if block[1] > words[0]]
    if heading := _HEADING.match(text, start):
        for block in rest:
            if (other := _HEADING.match(text, block[0])) and len(other[1]) <= len(heading[1]):
                break
            end = block[1]
    return start, end


def _with_its_space(text: str, span: Span) -> Span:
    """What is cut takes the space on one side along, and leaves the larger break."""
    start, end = span
    line = text.rfind("\n", 0, start) + 1
    if _BULLET.fullmatch(text, line, start) and text[end : end + 1] in ("", "\n"):
        start = line
    before, after = len(text[:start].rstrip()), len(text) - len(text[end:].lstrip())
    breaks_before, breaks_after = text.count("\n", before, start), text.count("\n", end, after)
    if before == 0 or (after < len(text) and after > end and breaks_after < breaks_before):
        return start, after
    return (before if after > end or not text[end : end + 1].isalnum() else start), end
