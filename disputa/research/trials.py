"""A report of a trial is evidence only through what it found, and only on what it tested."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from disputa.checking.results import OUTCOME, TABLE_ROW
from disputa.checking.wording import content
from disputa.records.turns import Passage
from disputa.retrieval.library import Library

UNDONE = re.compile(
    r"\b(?:(?:study|trial|research) (?:protocol|proposal)|protocol (?:for|of))\b", re.I
)
_TRIAL = re.compile(
    r"\b(?:trial|intervention|randomi[sz]ed|effectiveness of|effects? o[fn])\b", re.IGNORECASE
)
_ARGUING = re.compile(r"abstract|introduction|background|discussion|conclu|limitation", re.I)
_OUTCOME = re.compile(rf"{OUTCOME.pattern}|\b(?:significant|effective)", re.IGNORECASE)
_STATISTICS = re.compile(
    r"\bcluster(?:ing| effects?)\b|\badjust(?:ment|ing)\b.{0,40} made no\b", re.IGNORECASE
)
_PASSAGES = 400
_MOST_TRIALS = 12
_OPENING = 4
_NEAREST = 3
# A word is a document's subject if this share of its passages have it.
_SUBJECT = 0.1
_CLEAR_LEAD = 0.06


def is_procedure(sentence: str, passage: Passage) -> bool:
    """How a trial was run or analysed, which a small model takes for its result."""
    if not (passage.section and _TRIAL.search(passage.title or "")):
        return False
    # Tables often trail the conclusion.
    argues = _ARGUING.search(passage.section) and not TABLE_ROW.match(sentence)
    tells = argues or _OUTCOME.search(sentence)
    return not tells or bool(_STATISTICS.search(sentence))


def trials_in(library: Library) -> list[str]:
    """None, if there are too many to look at one by one."""
    names = [name for name, about in library.sources().items() if _TRIAL.search(about.title or "")]
    return names if len(names) <= _MOST_TRIALS else []


def of_something_else(library: Library, motion: str) -> list[str]:
    """Where the motion names what a few trials tested, the others. Words and meaning must agree."""
    names = trials_in(library)
    trials = {passages[0].source: passages for passages in documents(library, names)}
    if len(trials) < 2:
        return []
    nearness = {source: _nearness(library, motion, each) for source, each in trials.items()}
    shares = {source: _shares(each) for source, each in trials.items()}
    nearest = max(trials, key=nearness.__getitem__)
    # The motion's rarest word names the thing. Others, such as "health", name what it is for.
    sharing = (
        [source for source in trials if shares[source].get(word, 0) >= share / 3]
        for word in sorted(content(motion))
        if (share := shares[nearest].get(word, 0)) >= _SUBJECT
    )
    tested = min(sharing, key=len, default=names)
    others = [source for source in trials if source not in tested]
    # With a mere plan left, there would be no evidence at all.
    lead = _CLEAR_LEAD * (2 if UNDONE.search(trials[nearest][0].title or "") else 1)
    is_clear = all(nearness[nearest] - nearness[source] >= lead for source in others)
    return others if is_clear and len(tested) <= len(others) else []


def documents(library: Library, sources: Sequence[str]) -> Iterator[list[Passage]]:
    for _, passages in groupby(library.openings(sources, _PASSAGES), lambda each: each.source):
        yield list(passages)


def _nearness(library: Library, motion: str, passages: list[Passage]) -> float:
    """The mean of its opening's and its best passage's."""
    first = passages[0]
    opening = f"{first.title}. " + " ".join(each.text for each in passages[:_OPENING])
    found = library.evidence(motion, _NEAREST, [first.source])
    theme, head, *best = library.embed([motion, opening, *(each.text for each in found)])
    return (float(head @ theme) + max((float(each @ theme) for each in best), default=0)) / 2


def _shares(passages: list[Passage]) -> dict[str, float]:
    counts = Counter(word for passage in passages for word in content(passage.text))
    return {word: count / len(passages) for word, count in counts.items()}
