"""Search the documents for a statement, and check it against the nearest that they come."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

from disputa.checking.corrections import corrections
from disputa.checking.differences import find_difference, other_figure
from disputa.checking.leads import Lead, Sentence, find_leads
from disputa.checking.names import credited, known_as, mentions, names_in, without_credit
from disputa.checking.statements import Statement, clauses, is_suggestion, own_remark
from disputa.checking.support import Checker, Finding, Pair
from disputa.checking.terms import terms_of
from disputa.checking.wording import coverage
from disputa.records.turns import Claim, Passage, Sourced
from disputa.retrieval.library import Library

_SEARCHED = 8
_WORTH_QUOTING = 0.4
_LEAST_SHARED = 0.5
_SURE = 0.7
_WORST_FIRST = ("contradicted", "not_shown", "unchecked", "supported")


@dataclass(frozen=True)
class Search:
    statement: Statement
    leads: dict[str, list[Lead]]
    """For each of its clauses."""
    named: list[str]
    """The documents that it may be crediting."""
    unknown_name: str | None

    @property
    def pairs(self) -> list[Pair]:
        return [self._pair(clause, lead) for clause, leads in self.leads.items() for lead in leads]

    @property
    def questions(self) -> list[Pair]:
        """All that a model may have to be asked: also of shorter quotes and other figures."""
        shorter = [
            self._pair(clause, part)
            for clause, leads in self.leads.items()
            for lead in leads
            for part in lead.shorter(clause)
            if not find_difference(clause, part.evidence, clause)
        ]
        mended = (each for item in self.leads.items() for each in corrections(*item))
        return [*self.pairs, *shorter, *(self._pair(each.claim, each.lead) for each in mended)]

    def _pair(self, clause: str, lead: Lead) -> Pair:
        return Pair(clause, lead.evidence, self.statement.context)


class _Look(NamedTuple):
    lead: Lead
    finding: Finding


class Lookup:
    def __init__(self, checker: Checker, library: Library, known: str = "") -> None:
        """Names in `known` need no document."""
        self._checker, self._library, self._known = checker, library, known
        self._sources = {name: known_as(name, about) for name, about in library.sources().items()}
        self._terms = cache(partial(terms_of, library))

    def claims(self, statements: Sequence[Statement]) -> list[Claim]:
        searches = [self.search(statement) for statement in statements]
        self._checker.ask_ahead(pair for search in searches for pair in search.questions)
        return [claim for search in searches if (claim := self.claim(search))]

    def search(self, statement: Statement) -> Search:
        wording = statement.wording
        found = self._find(f"{statement.topic} {wording}")
        sources = self._sources | {each.source: known_as(each.source, each) for each in found}
        named, leads = credited(wording, sources), {}
        # "The study" is whichever its heading and the sentences before it are about.
        likely = named or [each for each, _ in Counter(p.source for p in found).most_common(1)]
        for clause in map(without_credit, clauses(wording)):
            passages = self._find(clause, likely) + self._find(clause) + found
            leads[clause] = find_leads(self._library, clause, passages, likely, named, self._terms)
        nearby = " ".join([*sources.values(), *(passage.text for passage in found)])
        unknown = (name for name in names_in(wording) if not self.knows(name, nearby))
        return Search(statement, leads, named, next(unknown, None))

    def knows(self, name: str, nearby: str = "") -> bool:
        return mentions(" ".join([self._known, nearby, *self._sources.values()]), name) or any(
            mentions(passage.text, name) for passage in self._find(name)
        )

    def claim(self, search: Search) -> Claim | None:
        """None if it turns out to be an opinion."""
        if search.pairs and all(map(self._checker.is_opinion, search.pairs)):
            return None
        if search.unknown_name:
            return _unshown(search.statement, f"no document mentions {search.unknown_name}")
        parts = [self._weigh(search, clause) for clause in search.leads]
        for clause, part in zip(search.leads, parts, strict=True):
            if part.failed and not part.reason and any(e.support == "supported" for e in parts):
                part.reason = f"the documents bear out a part, but not “{clause.rstrip('.')}”"
        parts.sort(key=lambda part: (_WORST_FIRST.index(part.support), part.probability or 0))
        worst, *rest = parts
        for other in (each for part in rest for each in (part, *part.others)):
            if other.quote not in (None, worst.quote, *(each.quote for each in worst.others)):
                worst.others.append(_sourced(other))
        wording = search.statement.wording
        if worst.support == "supported" and (remark := own_remark(wording)):
            worst.reason = f"its remark “{remark.strip(', .')}” was not checked"
        return None if worst.support == "not_shown" and is_suggestion(wording) else worst

    def _weigh(self, search: Search, clause: str) -> Claim:
        statement, named, looks = search.statement, search.named, list[_Look]()
        for lead in search.leads[clause]:
            shown = {each.source for each, found in looks if (found.probability or 0) >= _SURE}
            if lead.source not in shown and not (named and shown):
                looks.append(_Look(lead, self._check(statement, clause, lead)))
        if looks and all(each.finding.support == "not_shown" for each in looks):
            looks += self._closer_look(statement, clause, looks[0].lead)
        looks = [each for each in looks if not _is_outweighed(each, looks)]
        own = [each for each in looks if each.lead.source in named or not named]
        own.sort(key=lambda each: each.finding.support != "supported")
        best = self._quoted(statement, clause, own[0]) if own else _unshown(statement)
        if best.support == "not_shown" and not any(f.support == "supported" for _, f in looks):
            best = self._with_the_sources_figure(statement, clause, own, best)
        opposite = "contradicted" if best.support == "supported" else "supported"
        rivals = [
            self._quoted(statement, clause, each)
            for each in looks
            if each.lead.source != best.source and each.finding.support == opposite
        ]
        best.others += [_sourced(each) for rival in rivals for each in (rival, *rival.others)]
        if named:
            best.named_source = best.source or named[0]
            if rivals and best.failed:
                best.reason = f"{best.named_source} does not show it, but {rivals[0].source} does"
        return best

    def _closer_look(self, statement: Statement, clause: str, lead: Lead) -> list[_Look]:
        """In a whole passage, a small model can miss the one sentence that says it."""
        for part in lead.shorter(clause):
            if coverage(clause, part.evidence) >= _LEAST_SHARED:
                finding = self._check(statement, clause, part)
                if finding.support == "supported":
                    return [_Look(part, finding)]
        return []

    def _with_the_sources_figure(
        self, statement: Statement, clause: str, looks: list[_Look], unshown: Claim
    ) -> Claim:
        """A figure is contradicted if the claim holds with another. If not, that is only quoted."""
        tried = corrections(clause, [lead for lead, _ in looks])
        for each in tried:
            found = self._checker.check(each.claim, each.lead.evidence, statement.context, clause)
            if (found.probability or 0) >= _SURE:
                finding = asdict(Finding.of(other_figure(each.figure, each.stated)))
                return unshown.model_copy(update=finding | _by_page([each.lead.nearest])[0])
        return unshown.model_copy(update=_by_page([tried[0].lead.nearest])[0] if tried else {})

    def _check(self, statement: Statement, clause: str, lead: Lead) -> Finding:
        # Each of its names is in some document by now.
        finding = self._checker.check(clause, lead.evidence, statement.context, names=clause)
        # A search always finds something on the topic, and a small model is apt to pass that.
        far = coverage(clause, lead.evidence) < _LEAST_SHARED
        is_hesitant = finding.support == "supported" and (finding.probability or 0) < _SURE
        if finding.stated and coverage(clause, lead.nearest.text) < _LEAST_SHARED:
            # It may be a figure of something else. As a correction, it is put to the model.
            return Finding(
                "not_shown", 0.0, f"the nearest passage does not have the figure {finding.stated}"
            )
        return Finding("not_shown", 0.0) if far and is_hesitant else finding

    def _quoted(self, statement: Statement, clause: str, look: _Look) -> Claim:
        """A quote that stands for or against a claim is one that the checker has found to."""
        lead, finding = look
        quoted = [lead.nearest]
        if finding.support in ("supported", "contradicted"):
            enough = (
                part
                for part in lead.shorter(clause)
                if self._check(statement, clause, part).support == finding.support
            )
            quoted = next(enough, lead).sentences
        places = sorted(_by_page(quoted), key=lambda place: -coverage(clause, place["quote"]))
        first, *rest = (asdict(finding) | place for place in places)
        others = [Sourced(**each) for each in rest]
        claim = Claim(text=statement.text, start=statement.start, others=others, **first)
        if claim.support == "not_shown" and coverage(clause, lead.nearest.text) < _WORTH_QUOTING:
            claim.quote = None
        return claim

    def _find(self, query: str, sources: Sequence[str] = ()) -> list[Passage]:
        return self._library.evidence(query, _SEARCHED, sources)


def _is_outweighed(look: _Look, looks: list[_Look]) -> bool:
    """A hesitant pass, where another look at the same document is surer of the opposite."""
    return look.finding.support == "supported" and any(
        (lead.source, other.support) == (look.lead.source, "contradicted")
        and (look.finding.probability or 0) < min(_SURE, 1 - (other.probability or 0))
        for lead, other in looks
    )


def _unshown(statement: Statement, reason: str | None = None) -> Claim:
    place = {"text": statement.text, "start": statement.start}
    return Claim.model_validate(
        place | {"support": "not_shown", "probability": 0, "reason": reason}
    )


def _by_page(sentences: list[Sentence]) -> list[dict[str, Any]]:
    """One quote for each page or section, with an ellipsis wherever something is left out."""
    pages: dict[object, list[Sentence]] = {}
    prose = [s for s in sentences if s.text not in (s.passage.section, s.passage.title)]
    for sentence in prose or sentences:
        pages.setdefault(sentence.passage.page or sentence.passage.section, []).append(sentence)
    quotes = []
    for page in pages.values():
        quote = page[0].text
        for before, each in pairwise(page):
            follows = f"{before.text} {each.text}" in " ".join(each.passage.text.split())
            quote += f" {each.text}" if follows else f" … {each.text}"
        quotes.append(page[0].passage.whereabouts | {"quote": quote})
    return quotes


def _sourced(claim: Sourced) -> Sourced:
    return Sourced.model_validate(claim.model_dump())
