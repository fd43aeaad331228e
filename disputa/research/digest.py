"""What a document says of itself, whichever side that helps: its main results and its limits."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from disputa.checking.figures import figures
from disputa.checking.results import found_no_effect, is_finding
from disputa.records.cards import Note
from disputa.records.turns import Passage
from disputa.research.findings import OUTCOME, worth
from disputa.retrieval.library import Library
from disputa.retrieval.selection import is_whole
from disputa.text.sentences import split_sentences

_PASSAGES = 400
_OPENING = 12
_A_PLAN = -0.2
_LENGTHS = range(40, 381)
_SUMMARY = re.compile(r"abstract|summary|result|finding|conclusion", re.IGNORECASE)
_OWN_VIEW = re.compile(r"abstract|summary|limitation|discussion|conclusion|method", re.IGNORECASE)
_OF_OTHERS = re.compile(
    r"\[\d|\b(?:previous|other|earlier|future|included) (?:stud|trial|research|work)", re.IGNORECASE
)
# The gravest first.
_LIMITS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\b(?:lack of an?|no|without an?|absence of an?) (?:control|comparison) (?:group|arm)"
        r"|\bcontrol group was not\b",
        r"\b(?:not (?:fully )?|non-?)randomi[sz]ed\b|\b(?:was|were) (?:\w+ )?underpowered\b",
        r"\b(?:report|findings|results|data) (?:is|are) preliminary\b|\bentirely voluntary\b",
        r"\bsmall sample\b|\bnot (?:be )?(?:blind|generali[sz])\w*",
        r"\blimitations? (?:of (?:\w+ ){1,3})?(?:is|was|includ\w+|stems)\b",
    )
]


def digest(library: Library, sources: Sequence[str]) -> Iterator[Note]:
    for _, found in groupby(library.openings(sources, _PASSAGES), lambda each: each.source):
        passages = list(found)
        yield from _results(passages[:_OPENING])
        yield from _limit(passages)


def _results(opening: Sequence[Passage]) -> Iterator[Note]:
    """A summary begins with its main result. One that points the other way belongs beside it."""
    summary = [each for each in opening if _SUMMARY.search(each.section or "")]
    results = [
        Note(kind="result", quote=sentence, **passage.whereabouts)
        for sentence, passage in _sentences(summary)
        if OUTCOME.search(sentence) and is_finding(sentence) and worth(sentence, passage) > _A_PLAN
    ]
    if results:
        yield (main := next((each for each in results if figures(each.quote)), results[0]))
        yield from [r for r in results if found_no_effect(r.quote) != found_no_effect(main.quote)][
            -1:
        ]


def _limit(passages: Sequence[Passage]) -> Iterator[Note]:
    own = [
        each
        for n, each in enumerate(passages)
        if n < _OPENING or _OWN_VIEW.search(each.section or "")
    ]
    sentences = [pair for pair in _sentences(own) if not _OF_OTHERS.search(pair[0])]
    for sign in _LIMITS:
        for sentence, passage in sentences:
            if sign.search(sentence):
                yield Note(kind="limit", quote=sentence, **passage.whereabouts)
                return


def _sentences(passages: Sequence[Passage]) -> Iterator[tuple[str, Passage]]:
    for passage in passages:
        for sentence in (" ".join(each.split()) for each in split_sentences(passage.text)):
            if len(sentence) in _LENGTHS and is_whole(sentence):
                yield sentence, passage
