"""Whether an edit may be kept. Code looks first, and then a model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from disputa.checking.batches import Batch, ask_all
from disputa.checking.figures import missing_figures
from disputa.checking.layout import Span, overlap, read_layout
from disputa.checking.names import mentions, names_in
from disputa.checking.statements import plain
from disputa.checking.support import Checker
from disputa.checking.wording import NEGATION, content, coverage, excerpt
from disputa.records.versions import Edit
from disputa.refining.edits import Proposal, applied
from disputa.refining.gaps import GAP
from disputa.text.sentences import sentence_spans

_ANSWERS = {
    "safe": None,
    "invents": "it adds a fact that has no source",
    "turns": "it changes the author's position",
    "loses": "it drops something that the text needs",
}
_UNCHECKED = "it could not be checked"
# Headings, rows of tables, code and addresses, the words of links, and quotations.
_STRUCTURE = re.compile(
    r'^ {0,3}#{1,6} .*|^.+\n[=-]{3,}$|^.*\|.*|(?:\[[^\]\n]*\])?\0+|“[^”\n]+”|"[^"\n]+"',
    re.MULTILINE,
)
_ADVICE = re.compile(
    r"(?i)^\W*(?:please )?(?:do not|don['’]t|never)\b"
    r"|\b(?:should|must|ought|recommend|advis|propos|urge|suggest|ask|please)"
)
_AGAINST = re.compile(rf"{NEGATION.pattern}|\b(?:against|reject|refus|declin|oppos|avoid)", re.I)
_NUMBER = re.compile(r"(?m)^\s*\d+[.)](?= |$)")
_ROUGHLY = re.compile(r"(?i)\b(?:about|around|roughly|approximately|nearly|almost) \W?\d")
_DUTY = re.compile(r"(?i)\b(?:should|must)\b")
_AMERICAN = {r"(?<=\w{3})our": "or", r"is(?=e|ing|ation)": "iz", "amme": "am", r"tre\b": "ter"}
_A_SPELLING = re.compile(r"(?i)\b(?:American|British|US|UK) (?:English|spelling)")
_TALK = re.compile(r"(?i)\b(?:critiques?|critics?|reviewers?|ledger)\b|</?(?:old|new|edit|after)\b")
_DAY = re.compile(
    r"\b(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|January|February|March|April|June|July"
    r"|August|September|October|November|December)|(?<=\w )May\b"
)
# What a small model passes cannot be trusted far from the old words.
_MOST_NEW_WORDS = 3
_LEAST_KEPT = 0.4
_SURE = 0.72


@dataclass(frozen=True)
class Change:
    """An edit within its whole sentences."""

    old: str
    new: str
    source: str


class Guard:
    def __init__(self, checker: Checker, text: str, known: str) -> None:
        """`known` is what an edit may draw on, besides `text` and the source in its note."""
        self._checker, self._text, self._known = checker, text, f"{known}\n\n{text}"
        self._is_small = not checker.step.abilities(checker.model).large
        layout = read_layout(text)
        found = (each.span() for each in _STRUCTURE.finditer(layout.prose))
        addresses = (each.span() for each in re.finditer(r"\0+", layout.prose))
        self._structure = [*layout.code_blocks, *found, *addresses]
        self._sentences = sentence_spans(text)

    def screen(self, proposals: Sequence[Proposal]) -> None:
        """Refuses those that may not be kept."""
        taken: list[Edit] = []
        for proposal in (each for each in proposals if each.is_kept):
            clashes = any(
                overlap(ours.span, other.span) for ours in proposal.edits for other in taken
            )
            reason = "another edit changes the same words" if clashes else None
            is_move = len(proposal.edits) > 1
            proposal.refuse(reason or (None if is_move else next(self._faults(proposal), None)))
            taken += proposal.edits * proposal.is_kept
        waiting = [each for each in proposals if each.is_kept and len(each.edits) == 1]
        changes = [self._change(each) for each in waiting]
        reasons = map(self._ask, changes) if self._is_small else self._ask_together(changes)
        for proposal, reason in zip(waiting, reasons, strict=True):
            proposal.refuse(reason)

    def _change(self, proposal: Proposal) -> Change:
        [edit] = proposal.edits
        touched = [span for span in self._sentences if overlap(span, edit.span)]
        start = min([edit.start, *(a for a, _ in touched)])
        end = max([edit.end, *(b for _, b in touched)])
        new = self._text[start : edit.start] + edit.new + self._text[edit.end : end]
        return Change(self._text[start:end].strip(), new.strip(), proposal.note.source)

    def _faults(self, proposal: Proposal) -> Iterator[str]:
        [edit], change = proposal.edits, self._change(proposal)
        edited = applied(self._text, [edit])
        # A small model takes sound code for a slip of the pen, so its own note opens nothing.
        is_trusted = proposal.note.source or not self._is_small
        yield from self._harms(edit, edited, proposal.note.span if is_trusted else None)
        if _TALK.search(change.new) and not _TALK.search(change.old):
            yield "it talks about the revision"

        old, new = (plain(_NUMBER.sub("", t)) for t in (change.old, GAP.sub("…", change.new)))
        known = f"{self._known}\n{change.source}"
        # A figure from elsewhere in the text is no source for changing this one.
        lost = missing_figures(old, new) + [day for day in _DAY.findall(old) if day not in new]
        sources = f"{old}\n{change.source}" if lost else known
        for figure in missing_figures(new, sources):
            yield f"the figure {figure} has no source"
        for name in [*names_in(new), *_DAY.findall(new)]:
            if not mentions(sources if _DAY.match(name) else known, name):
                yield f"{name} has no source"
        if _turns(old, new, edited):
            yield "it changes the author's position"
        if self._is_small and len(content(new) - content(known)) > _MOST_NEW_WORDS:
            yield "it strays too far from the old words"
        if proposal.note.source:
            # No model reads a small one's correction for what it does to the advice around it.
            if self._is_small and _ADVICE.search(old) and _unnumbered(old) != _unnumbered(new):
                yield "it may change the author's position"
            if self._is_small and coverage(old, new) < _LEAST_KEPT:
                yield "it strays too far from the old words"
            return
        for figure in lost if proposal.note.kind != "fact" else ():
            if missing_figures(figure, edited) or figure not in edited:
                yield f"it drops {figure}"
        if self._is_small:
            yield from _strays(old, new)
            if _respells(old, new) and not _A_SPELLING.search(self._known):
                yield "it changes between British and American spelling"

    def _harms(self, edit: Edit, edited: str, noted: Span | None) -> Iterator[str]:
        """Only a note on the very thing lets an edit change it."""
        for start, end in self._structure:
            if not overlap((start, end), edit.span):
                continue
            piece = self._text[start:end].strip()
            is_noted = noted and start <= noted[0] and noted[1] <= end
            if noted and "\n" in piece:
                # In a block of code, that is a line, which may be mended but not cut.
                between = self._text[min(edit.start, noted[0]) : max(edit.end, noted[1])]
                is_noted = is_noted and bool(edit.new) and "\n" not in between.strip()
            if not is_noted and edited.count(piece) < self._text.count(piece):
                yield "it changes a heading, table, link, quotation or code that its note is not on"
            if "|" in piece and any(edit.old.count(c) != edit.new.count(c) for c in "|\n"):
                yield "it breaks a table"
        if any((edit.old.count(mark) + edit.new.count(mark)) % 2 for mark in ("```", "~~~", "**")):
            yield "it leaves markup open"

    def _ask(self, change: Change) -> str | None:
        """A corrected fact is held against the documents instead."""
        checker = self._checker
        if change.source:
            return None
        prompt = checker.step.render("refine/guard", old=plain(change.old), new=plain(change.new))
        choice = checker.pick("edit", prompt, ("yes", "no"))
        if not choice:
            return _UNCHECKED
        return None if choice.shares["yes"] > _SURE else "it changes the meaning"

    def _ask_together(self, changes: list[Change]) -> list[str | None]:
        if not changes:
            return []
        checker = self._checker
        room = checker.step.abilities(checker.model).context // 2
        known = excerpt(" ".join(change.new for change in changes), self._known, room)
        batch = Batch("refine/guards", changes, list(_ANSWERS), {"known": known})
        answers = ask_all(checker.step, checker.request("edits", ""), batch)
        if answers is None and (half := len(changes) // 2):
            return self._ask_together(changes[:half]) + self._ask_together(changes[half:])
        return [_ANSWERS.get(answer.lower(), _UNCHECKED) for answer in answers or [""]]


def _turns(old: str, new: str, edited: str) -> bool:
    """Whether advice gains or loses a "not", or is cut and said nowhere else."""
    if not (_ADVICE.search(old) or (old and _ADVICE.search(new))):
        return False
    if not new:
        return not content(old) <= content(edited)
    return len(_AGAINST.findall(old)) % 2 != len(_AGAINST.findall(new)) % 2


def _unnumbered(text: str) -> list[str]:
    return re.findall(r"[^\W\d]+", _DAY.sub("", text))


def _respells(old: str, new: str) -> bool:
    def american(word: str) -> str:
        for british, ending in _AMERICAN.items():
            word = re.sub(british, ending, word)
        return word

    before, after = (set(_unnumbered(text.lower())) for text in (old, new))
    return bool(set(map(american, before - after)) & set(map(american, after - before)))


def _strays(old: str, new: str) -> Iterator[str]:
    if bool(NEGATION.search(old)) != bool(NEGATION.search(new)):
        yield "it adds or drops a negation"
    if set(_DUTY.findall(new.lower())) - set(_DUTY.findall(old.lower())):
        yield "it changes the author's position"
    if len(_ROUGHLY.findall(new)) < len(_ROUGHLY.findall(old)):
        yield "it makes a rough figure exact"
    if old.endswith(":") != new.endswith(":"):
        yield "it parts the sentence from what it introduces"
    for name in names_in(old):
        if name not in new:
            yield f"it drops {name}"
