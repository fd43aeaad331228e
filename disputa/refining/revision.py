"""The author answers the notes with edits, and code applies those that pass."""

import dataclasses
import difflib
from collections.abc import Sequence

from disputa.checking.layout import Span, overlap
from disputa.checking.support import Checker
from disputa.llm.calls import Request
from disputa.records.versions import CHECK, Decision, Edit, LedgerEntry, Version
from disputa.refining.author import author_request, reply_limit
from disputa.refining.edits import Proposal, applied, read_proposals
from disputa.refining.facts import check_version, checker_for
from disputa.refining.guards import Guard
from disputa.refining.notes import Note, notes_on, prose_sentences
from disputa.refining.planning import model_name
from disputa.refining.state import Refinement
from disputa.speaking.writer import Draft, Faults, Review
from disputa.step import Step, Subgraph
from disputa.text.sentences import split_sentences
from disputa.text.tokens import estimate_tokens, head, split

_LEAST_PART = 100
_LONGEST_NOTE = 150
_LONGEST_REMARK = 30
_SPARE_TOKENS = 60
_NO_ROOM = "the author's context had no room for every note"


class Editor:
    """The `Writer` of the edits to one part of a document."""

    def __init__(
        self, step: Step, request: Request, notes: Sequence[Note], text: str, part: Span
    ) -> None:
        self._step, self._request, self._subject = step, request, (notes, text, part)

    def write(self, faults: Faults) -> Draft:
        request = self._request
        if faults:
            prompt = f"{request.prompt}\n\n{self._step.render('refine/edits_again')}"
            request = dataclasses.replace(request, label=f"{request.label} again", prompt=prompt)
        return Draft(self._step.ask(request).text, [])

    def check(self, draft: Draft) -> Review[list[Proposal]]:
        proposals = read_proposals(draft.text, *self._subject)
        return Review(proposals, {} if proposals else {"unread": ""})


class Revision:
    def __init__(self, refinement: Refinement, step: Step) -> None:
        self._refinement, self._step, self._plan = refinement, step, refinement.plan
        self._old = refinement.latest
        self._round = self._old.round + 2
        self._model = model_name(step, refinement.model)
        self._notes = [note for note in notes_on(self._old) if note.kind != "disagreement"]
        self._flags: list[str] = []

    def make(self, take_turn: Subgraph) -> Version:
        step, plan, old = self._step, self._plan, self._old
        is_large = step.abilities(self._model).large
        proposals = self._all_at_once(take_turn) if is_large else self._one_by_one()

        checker = checker_for(step, plan, self._refinement.writer)
        known = " ".join([plan.brief, *(item.sentence for item in plan.evidence)])
        Guard(
            Checker(step, self._model) if checker.specialist else checker, old.text, known
        ).screen(proposals)
        version = self._version(proposals, checker)
        if self._refuse_the_unsupported(proposals, version):
            version = self._version(proposals, checker, version)

        version.ledger = _ledger(self._notes, proposals)
        version.flags = self._flags + ["unchanged"] * (version.text == old.text)
        lines = old.text.splitlines(), version.text.splitlines()
        names = f"round {old.round}", f"round {version.round}"
        version.diff = "\n".join(difflib.unified_diff(*lines, *names, lineterm=""))
        return version

    def _version(self, proposals: list[Proposal], checker: Checker, *tried: Version) -> Version:
        edits = [edit for proposal in proposals for edit in proposal.edits]
        version = Version(round=self._round, text="", edits=edits)
        version.text = applied(self._old.text, version.kept)
        # Versions from before the check was a critic have no claims to pass on.
        checked = [self._reworded(version.kept)] if self._old.claims else []
        check_version(version, checker, self._plan, *checked, *tried)
        return version

    def _reworded(self, kept: list[Edit]) -> Version:
        """The old version with a small author's rewordings, which have kept their meaning."""
        if self._step.abilities(self._model).large:
            return self._old
        edits = [e for e in kept if e.critic != CHECK and len(split_sentences(e.new)) == 1]
        new = {edit.old: edit.new for edit in edits}
        claims = [c.model_copy(update={"text": new.get(c.text, c.text)}) for c in self._old.claims]
        return Version(round=0, text=applied(self._old.text, edits), claims=claims)

    def _refuse_the_unsupported(self, proposals: list[Proposal], version: Version) -> bool:
        """A correction must hold, and no other edit may make a sentence fail that did not."""
        failed = [note.span for note in notes_on(version) if note.span]
        failed_before = [note.span for note in self._notes if note.kind == "fact" and note.span]
        kept, refused = version.kept, False
        for proposal in (each for each in proposals if each.is_kept and len(each.edits) == 1):
            [edit] = proposal.edits
            start = edit.start + sum(len(e.new) - len(e.old) for e in kept if e.start < edit.start)
            fails = edit.new and any(overlap(s, (start, start + len(edit.new))) for s in failed)
            did_fail = any(overlap(span, edit.span) for span in failed_before)
            if fails and (proposal.note.kind == "fact" or not did_fail):
                proposal.refuse("the documents do not show it")
                refused = True
        return refused

    def _all_at_once(self, take_turn: Subgraph) -> list[Proposal]:
        step, plan, text = self._step, self._plan, self._old.text

        def prompt(shown: str, notes: list[Note], part: int, parts: int) -> str:
            values = {"brief": plan.brief, "rubric": plan.rubric, "evidence": evidence}
            short = [dataclasses.replace(n, text=head(n.text, _LONGEST_NOTE)) for n in notes]
            return step.render(
                "refine/edits", **values, text=shown, notes=short, part=part, parts=parts
            )

        # A person's draft is to get no markers of ours.
        evidence = [] if plan.draft else plan.evidence
        reply = reply_limit(step, plan, self._refinement.writer)
        limit = step.abilities(self._model).prompt_limit(reply + _SPARE_TOKENS)
        free = limit - estimate_tokens(prompt("", [], 10, 10))
        for_notes = min(estimate_tokens(prompt("", self._notes, 1, 1)) - limit + free, free // 2)
        parts = split(text, max(free - for_notes, _LEAST_PART))
        self._flags += [f"edited in {len(parts)} parts"] * (len(parts) > 1)

        proposals, end = [], 0
        for number, part in enumerate(parts, 1):
            start, end = end, end + len(part)
            notes = [n for n in self._notes if not n.span or start <= n.span[0] < end]
            while notes and estimate_tokens(prompt(part, notes, number, len(parts))) > limit:
                notes.pop()
                self._flags += [_NO_ROOM] * (_NO_ROOM not in self._flags)
            if notes:
                request = self._request(f"part {number}", prompt(part, notes, number, len(parts)))
                review = take_turn(Editor(step, request, notes, text, (start, end)))
                self._flags += ["the author's edits could not be read"] * bool(review.faults)
                proposals += review.work
        return proposals

    def _one_by_one(self) -> list[Proposal]:
        """A small model gets a sentence at a time, and each only once, lest its meaning drift."""
        text, tried = self._old.text, self._refinement.reworked
        # Asked to put the right figure in, it often copies the wrong one.
        corrections = [
            Proposal(note).replace(text, note.span, note.correction)
            for note in self._notes
            if note.span and note.correction and (True, text[slice(*note.span)]) not in tried
        ]
        proposals = []
        for sentence in prose_sentences(text):
            if any(overlap(each.edits[0].span, sentence.span) for each in corrections):
                continue
            notes = [
                note
                for note in self._notes
                if note.span and overlap(note.span, sentence.span)
                # Where a claim is only not shown, it would copy the source over a sound sentence.
                if ((note.source and note.is_contradicted) or note.kind == "wording")
                if (note.critic == CHECK, sentence.text) not in tried
            ]
            if notes:
                proposals.append(Proposal(notes[0]).replace(text, sentence.span, sentence.text))
        # Those of a kind together, so that a local server reads its examples once.
        for proposal in sorted(proposals, key=lambda each: each.note.kind):
            [edit] = proposal.edits
            edit.new = self._sentence(edit.old, proposal.note)
            if edit.new.split() in ([], edit.old.split()):
                proposal.refuse("the author found nothing to change")
        return corrections + proposals

    def _sentence(self, old: str, note: Note) -> str:
        step, name = self._step, "refine/mend" if note.source else "refine/reword"
        values = {"source": note.source, "note": head(note.remark, _LONGEST_REMARK)}
        prompt = step.render(name, sentence=" ".join(old.split()), **values)
        lead, tokens = step.render(f"{name}_lead"), estimate_tokens(old) + _SPARE_TOKENS
        if estimate_tokens(prompt) > step.abilities(self._model).prompt_limit(tokens):
            return ""
        request = dataclasses.replace(
            self._request("sentence", prompt),
            prefill=lead,
            max_tokens=tokens,
            temperature=0,
            sentences=1 if note.source else 2,
            stop=("\n",),
        )
        reply = step.ask(request)
        return "" if reply.cut else reply.text.removeprefix(lead).strip()

    def _request(self, what: str, prompt: str) -> Request:
        writer = self._refinement.writer
        label = f"{writer} round {self._round} {what}"
        return author_request(self._step, self._plan, writer, label, self._round, prompt)


def _ledger(notes: list[Note], proposals: list[Proposal]) -> list[LedgerEntry]:
    """For each critic, what became of its notes."""
    entries = []
    for critic in dict.fromkeys(note.critic for note in notes):
        own = [each for each in proposals if each.note.critic == critic]
        taken = {each.note for each in own if each.is_kept}
        count = sum(note.critic == critic for note in notes)
        reasons = [edit.refused for each in own for edit in each.edits]
        reasons += [each.rejection for each in own]
        decision: Decision = "accepted" if len(taken) == count else "modified"
        if not taken:
            decision = "rejected" if own else "unanswered"
        said = [f"{len(taken)} of {count} notes led to an edit", *filter(None, reasons)]
        reason = "; ".join(dict.fromkeys(said))
        entries.append(LedgerEntry(critic=critic, decision=decision, reason=reason))
    return entries
