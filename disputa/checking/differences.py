"""What code can see that a claim has and its evidence lacks: a figure, a name, a negation."""

import re
from dataclasses import dataclass

from disputa.checking.figures import Figure, unmatched_figures
from disputa.checking.names import missing_name
from disputa.checking.qualifiers import dropped_condition
from disputa.checking.quotes import dropped_qualifier
from disputa.checking.wording import NEGATION, content, coverage, reverses
from disputa.text.sentences import split_sentences

# "May" and "March" are verbs too, so those need a number beside them or a preposition before.
_MONTH = re.compile(
    r"\b(?:January|February|April|June|July|August|September|October|November|December)\b"
    r"|(?:(?<=\d )|(?<=\b[Ii]n ))(?:March|May)\b|\b(?:March|May)(?= \d)"
)
_DATE_IN_DIGITS = re.compile(r"\b\d{1,4}([-/.])\d\d?\1\d{2,4}\b")
_NO_FINDING = re.compile(
    r"(?i)\b(?:no|not|nor|without)\b(?: \w+){0,2}? "
    r"(?:significan\w+|differ\w*|effect|affect\w*|associat\w+|correlat\w+|change[sd]?)\b"
)
_DIRECTION = re.compile(
    r"(?i)\b(?:significan\w+|(?:in|de)creas\w+|reduc\w+|improv\w+|rais\w+|rose|fell|cuts?"
    r"|lower\w*|higher|above|below|more|less|fewer|better|worse|greater)\b"
)
_SAMENESS = re.compile(r"(?i)\b(?:same|similar\w*|equal\w*|comparabl\w+|little|un\w+ed|fail\w*)\b")
_CONTRAST = re.compile(r";|\b(?:but|while|whereas|although|though|however|despite)\b")
_SAME_FINDING = 0.5
_RESTATED = 0.33
_NEARBY = 40


@dataclass(frozen=True)
class Difference:
    reason: str
    opposes: bool = False
    """The evidence says otherwise, and is not merely silent."""
    figure: str | None = None
    """The evidence's own."""
    stated: str | None = None
    """The claim's, which `figure` stands in place of."""


def other_figure(figure: str, stated: str) -> Difference:
    return Difference(f"the source has {figure}, not {stated}", True, figure, stated)


def find_difference(claim: str, evidence: str, names: str = "") -> Difference | None:
    sentences = split_sentences(evidence)
    if unmatched := unmatched_figures(claim, evidence):
        for figure in unmatched:
            if theirs := _counterpart(figure, claim, sentences):
                return other_figure(theirs, figure.text)
        for figure in unmatched:
            if not figure.is_count:
                return Difference(f"the passage does not have the figure {figure.text}")
    for month in () if _DATE_IN_DIGITS.search(evidence) else _MONTH.findall(claim):
        if not re.search(rf"\b{month[:3]}", evidence, re.IGNORECASE):
            return Difference(f"the source does not have the month {month}")
    if reverses(claim, sentences):
        return Difference("it follows the source, but drops or adds a negation", opposes=True)
    if denial := _no_finding(claim, sentences):
        return Difference(f"the source says “{denial}”", opposes=True)
    if name := missing_name(claim, f"{evidence} {names}"):
        return Difference(f"the source does not mention {name}")
    closest = max(sentences, key=lambda each: coverage(claim, each))
    if dropped := dropped_qualifier(claim, closest) or dropped_condition(claim, closest):
        return Difference(f"it leaves out the source's “{dropped}”")
    return None


def _no_finding(claim: str, sentences: list[str]) -> str | None:
    """Where the claim reports a change, and the words nearest to it report that there was none."""
    if not _DIRECTION.search(claim) or NEGATION.search(claim) or _SAMENESS.search(claim):
        return None
    parts = [part for sentence in sentences for part in _CONTRAST.split(sentence)]
    covered = {part: coverage(claim, part) for part in parts}
    best = max(covered.values())
    denials = [_NO_FINDING.search(part) for part, share in covered.items() if share == best]
    found = all(denials) and best >= _SAME_FINDING and denials[0]
    return found[0] if found else None


def _counterpart(figure: Figure, claim: str, sentences: list[str]) -> str | None:
    """The figure that stands in its place, where a sentence says much the same as the claim."""
    wording = claim[: figure.start] + claim[figure.end :]
    rivals = [
        (shared, coverage(_beside(figure, claim), _beside(each, sentence)), each.text)
        for sentence in sentences
        if (shared := max(coverage(wording, sentence), coverage(sentence, wording))) >= _RESTATED
        for each in unmatched_figures(sentence, claim)
        if _is_alike(figure, claim, each, sentence)
    ]
    return max(rivals, key=lambda rival: rival[:2])[2] if rivals else None


def _is_alike(ours: Figure, claim: str, theirs: Figure, sentence: str) -> bool:
    """Of the same unit, or the same number in another, or a count of the same thing."""
    if ours.unit or theirs.unit:
        return ours.unit == theirs.unit or ours.value == theirs.value
    if ours.is_year or theirs.is_year:
        return ours.is_year and theirs.is_year
    return bool(_counted(ours, claim) & _counted(theirs, sentence))


def _counted(figure: Figure, text: str) -> set[str]:
    return content(" ".join(text[figure.end :].split()[:2]))


def _beside(figure: Figure, text: str) -> str:
    before = text[max(0, figure.start - _NEARBY) : figure.start]
    return f"{before} {text[figure.end : figure.end + _NEARBY]}"
