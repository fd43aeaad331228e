"""Every check that a speech gets: its citations, and the facts that it states without any."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

from disputa.checking.citations import Checked, bears_on, check_citations
from disputa.checking.figures import missing_figures
from disputa.checking.lookup import Lookup
from disputa.checking.names import attributed, is_reported, missing_name, names_in
from disputa.checking.statements import Statement, is_fact, plain, standing_alone, statements_in
from disputa.checking.support import Checker, Finding, Pair
from disputa.checking.wording import is_lead_in
from disputa.records.turns import Citation, Claim, Evidence
from disputa.retrieval.library import Library
from disputa.text.sentences import split_sentences
from disputa.text.words import own_words

_REASONS = re.compile(
    r"\b(?:would|could|might|may|should|must|can|cannot|will|if|imagine|motion|debate|argument"
    r"|matters|outweighs?|overlooks|ignores|assumes|this (?:shows|means|suggests|highlights)"
    r"|(?:I|my answer) (?:is|add))\b",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(r"\b(?:this|that|so|it|agrees?)\W*\Z", re.IGNORECASE)


@dataclass(frozen=True)
class CheckedSpeech:
    text: str
    citations: list[Citation]
    claims: list[Claim]
    flags: list[str]


@dataclass
class Grounds:
    """What a speech is held against."""

    evidence: Sequence[Evidence]
    known: str = ""
    """Text that needs no citation, such as the motion."""
    said: Sequence[str] = ()
    """Earlier speeches, which may be quoted."""
    speakers: Sequence[str] = ()
    checker: Checker | None = None
    library: Library | None = None


def check_text(text: str, grounds: Grounds, *, verbatim: bool = False) -> CheckedSpeech:
    """A `verbatim` text, such as a person's, is returned as it came."""
    check = partial(
        check_citations,
        text,
        grounds.evidence,
        known=grounds.known,
        said="\n\n".join(grounds.said),
        verbatim=verbatim,
    )
    if (checker := grounds.checker) is None:
        checked = check()
        return CheckedSpeech(checked.text, _placed(checked), [], checked.flags)

    # A first reading sets no quote, and shows all that must be asked, so that one call can do.
    bare = check(bears_out=lambda claim, sentence: False)
    lookup = Lookup(checker, grounds.library, grounds.known) if grounds.library else None
    uncited = _uncited(bare.text, bare.uncited, grounds) if lookup else []
    if not checker.batches:
        uncited = [each for each in uncited if not _is_reasoning(each, grounds)]
    facts = [each for each in uncited if is_fact(each, checker)]
    searches = [lookup.search(standing_alone(each, checker)) for each in facts if lookup]
    cited = _Cited(checker, grounds, lookup)
    for citation, (start, _) in zip(bare.citations, bare.spans, strict=True):
        cited.add(citation, bare.text[:start])
    checker.ask_ahead(chain(cited.pairs(), *(search.questions for search in searches)))

    checked = check(bears_out=cited.bears_out)
    citations = [each.model_copy(update=cited.result(each)) for each in _placed(checked)]
    claims = [claim for search in searches if lookup and (claim := lookup.claim(search))]
    for claim in claims:
        claim.start = max(checked.text.find(claim.text, claim.start), claim.start)
    found = " ".join(claim.text for claim in claims if claim.support == "supported")
    flags = [flag for flag in checked.flags if not _is_about_a_figure_in(flag, found)]
    return CheckedSpeech(checked.text, citations, claims, flags)


class _Cited:
    """The claims that cite something, by their wording in the speech."""

    def __init__(self, checker: Checker, grounds: Grounds, lookup: Lookup | None) -> None:
        self._checker, self._lookup = checker, lookup
        self._offered = {item.label: item for item in grounds.evidence}
        passages = (f"{item.passage.place} {item.passage.text}" for item in grounds.evidence)
        self._names = " ".join([grounds.known, *grounds.speakers, *passages])
        self._statements: dict[str, Statement] = {}
        self._labels: dict[str, list[int]] = {}

    def add(self, citation: Citation, before: str) -> None:
        earlier = ["", "", *map(plain, split_sentences(before))]
        wording = plain(citation.claim)
        if is_lead_in(wording):
            # "The evidence shows this" claims the sentence before it. "See" claims nothing.
            wording = earlier.pop() if _POINTS_BACK.search(wording) else ""
        if wording and citation.status != "unsupported":
            statement = Statement(
                text=citation.claim, start=0, wording=wording, context=earlier[-1]
            )
            self._statements[citation.claim] = standing_alone(statement, self._checker)
            self._labels.setdefault(citation.claim, []).append(citation.marker)
            # A passage seldom repeats who and where its document is about.
            for name in names_in(self._statements[citation.claim].wording):
                if self._lookup and self._lookup.knows(name):
                    self._names += f" {name}"

    def pairs(self) -> list[Pair]:
        return [
            self._pair(claim, evidence)
            for claim, labels in self._labels.items()
            if not all(_only_quotes(claim, self._offered[label]) for label in labels)
            for evidence in (
                *(self._offered[label].sentence for label in labels),
                *(self._passages([label]) for label in labels),
                self._passages(labels),
            )
        ]

    def bears_out(self, claim: str, sentence: str) -> bool:
        offered = (item for item in self._offered.values() if item.sentence == sentence)
        if any(_only_quotes(claim, item) for item in offered):
            return True
        support = self._check(claim, sentence).support if claim in self._statements else "unchecked"
        return bears_on(claim, sentence) if support == "unchecked" else support == "supported"

    def result(self, citation: Citation) -> dict[str, object]:
        claim = citation.claim
        if citation.status == "unsupported":
            return {"support": "not_shown", "probability": 0.0}
        if claim not in self._statements:
            return {}
        labels = self._labels[claim]
        finding = self._alone(claim, citation.marker)
        if not any(self._alone(claim, label).support == "supported" for label in labels):
            together = self._check(claim, self._passages(labels))
            finding = together if together.support == "supported" else finding
        found = {key: getattr(finding, key) for key in ("support", "probability", "reason")}
        return found | {"only_quotes": _only_quotes(claim, self._offered[citation.marker])}

    def _alone(self, claim: str, label: int) -> Finding:
        """The offered sentence is quicker to read, and usually enough."""
        if _only_quotes(claim, self._offered[label]):
            return Finding("supported", 1.0)
        finding = self._check(claim, self._offered[label].sentence)
        return self._check(claim, self._passages([label])) if finding.failed else finding

    def _check(self, claim: str, evidence: str) -> Finding:
        pair = self._pair(claim, evidence)
        return self._checker.check(pair.claim, pair.evidence, pair.context, self._names)

    def _pair(self, claim: str, evidence: str) -> Pair:
        statement = self._statements[claim]
        return Pair(statement.wording, " ".join(evidence.split()), statement.context)

    def _passages(self, labels: list[int]) -> str:
        passages = (self._offered[label].passage for label in labels)
        return " ".join(dict.fromkeys(attributed(each.text, each) for each in passages))


def _only_quotes(claim: str, item: Evidence) -> bool:
    """The whole sentence, with nothing around it but a word on where it is from."""
    before, found, after = plain(claim).partition(plain(item.spoken).rstrip("."))
    return bool(found) and is_lead_in(f"{before} {after}".replace(plain(item.setting), ""))


def _placed(checked: Checked) -> list[Citation]:
    placed = zip(checked.citations, checked.spans, strict=True)
    return [citation.model_copy(update={"span": span}) for citation, span in placed]


def _uncited(text: str, spans: list[tuple[int, int]], grounds: Grounds) -> list[Statement]:
    """Without what only recites another speaker or the motion."""
    return [
        statement
        for statement in statements_in(text)
        if any(start <= statement.start < end for start, end in spans)
        and not any(
            re.search(rf"\b{re.escape(name)}\b", statement.text) for name in grounds.speakers
        )
        and own_words(statement.wording).strip(" .").casefold() not in grounds.known.casefold()
    ]


def _is_reasoning(statement: Statement, grounds: Grounds) -> bool:
    """Most of a speech supposes or weighs. Where its words show that, no model need be asked."""
    wording = statement.wording
    given = " ".join([grounds.known, *(item.sentence for item in grounds.evidence)])
    is_specific = (
        missing_figures(wording, given) or is_reported(wording) or missing_name(wording, given)
    )
    return not is_specific and _REASONS.search(wording) is not None


def _is_about_a_figure_in(flag: str, text: str) -> bool:
    kind, _, figure = flag.partition(": ")
    return kind == "figure without a citation" and figure in text
