"""What a document says of itself, whichever side that helps: results, size, limits and terms."""

import re
from collections.abc import Iterator, Sequence

from disputa.checking.figures import figures
from disputa.checking.results import OF_OTHERS, OUTCOME, found_no_effect, is_finding
from disputa.checking.terms import terms_in
from disputa.records.cards import Note
from disputa.records.turns import Passage
from disputa.research.findings import worth
from disputa.research.trials import documents, is_procedure
from disputa.retrieval.library import Library
from disputa.retrieval.selection import is_whole
from disputa.text.sentences import split_sentences

_OPENING = 12
_SHORT_REPORT = 40
_MOST_FAILURES = 2
_A_PLAN = -0.2
_LENGTHS = range(40, 381)
_SUMMARY = re.compile(r"abstract|summary|result|finding|conclusion", re.IGNORECASE)
_OWN_VIEW = re.compile(
    r"abstract|summary|limitation|discussion|conclusion|method|scope", re.IGNORECASE
)
_OWN_ACCOUNT = re.compile(
    rf"{_SUMMARY.pattern}|method|scope|objective|design|participants", re.IGNORECASE
)
_SIZE = re.compile(
    r"\b[nN] ?= ?\d[\d,]*\d|(?<![\d.%/])\d[\d,]*\d "
    r"(?:(?!(?:of|in|and|to|for|with|the|we|day|week|month|year|\w*[^s]s)\b)[\w-]+ ){0,4}?"
    r"(?:participants|patients|(?:wo)?men|(?:school)?children|boys|girls|adolescents|adults|pupils"
    r"|students|people|households|schools|articles|studies)\b"
)
_SEVERAL_PARTS = re.compile(
    r"\bmulti-?(?:component|faceted) (?:\S+ ){0,6}?(?:program|intervention|package)"
    r"|\b(?:consist\w+ of|compris\w+) \w+ components\b",
    re.IGNORECASE,
)
# The gravest first.
_LIMITS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\b(?:lack of an?|no|without an?|absence of an?) (?:control|comparison) (?:group|arm)"
        r"|\bcontrol group was not\b",
        r"\b(?:not (?:fully )?|non-?)randomi[sz]ed\b|\b(?:was|were) (?:\w+ )?underpowered\b",
        r"\b(?:report|findings|results|data) (?:is|are) preliminary\b|\bentirely voluntary\b"
        r"|\b(?:on|of) limited (?:data|evidence)\b",
        r"\bsmall sample\b|\bnot (?:be )?(?:blind|generali[sz])\w*",
        r"\blimitations? (?:of (?:\w+ ){1,3})?(?:is|was|includ\w+|stems)\b",
    )
]


def digest(library: Library, sources: Sequence[str]) -> Iterator[Note]:
    for passages in documents(library, sources):
        yield from list(_results(passages)) or _what_failed(passages)
        yield from _size(passages[:_OPENING])
        yield from _limit(passages)
        yield from filter(None, [of_several_parts(passages)])
        yield from _terms(passages)


def results_in(passages: Sequence[Passage]) -> list[tuple[str, Passage]]:
    """Their sentences that say what the document itself found."""
    return [
        (sentence, passage)
        for sentence, passage in _sentences(passages)
        if OUTCOME.search(sentence) and is_finding(sentence) and worth(sentence, passage) > _A_PLAN
        if not (OF_OTHERS.search(sentence) or is_procedure(sentence, passage))
    ]


def summary_of(passages: Sequence[Passage]) -> list[Passage]:
    return [each for each in passages[:_OPENING] if _SUMMARY.search(each.section or "")]


def _results(passages: Sequence[Passage]) -> Iterator[Note]:
    """A summary begins with its main result. One that points the other way belongs beside it."""
    results = [
        Note(kind="result", quote=sentence, **passage.whereabouts)
        for sentence, passage in results_in(summary_of(passages))
    ]
    if results:
        yield (main := next((each for each in results if figures(each.quote)), results[0]))
        others = [r for r in results if found_no_effect(r.quote) != found_no_effect(main.quote)]
        yield from others[-1:]


def _what_failed(passages: Sequence[Passage]) -> Iterator[Note]:
    """For a short report with no summary. In a long one, any sentence may be beside the point."""
    failures = [p for p in _sentences(passages) if found_no_effect(p[0]) and is_finding(p[0])]
    for sentence, passage in failures[:_MOST_FAILURES] if len(passages) <= _SHORT_REPORT else ():
        yield Note(kind="result", quote=sentence, **passage.whereabouts)


def _size(opening: Sequence[Passage]) -> Iterator[Note]:
    for passage in opening:
        if _OWN_ACCOUNT.search(passage.section or "") and (sizes := _SIZE.findall(passage.text)):
            yield Note(kind="size", quote=" … ".join(sizes[:2]), **passage.whereabouts)
            return


def of_several_parts(passages: Sequence[Passage]) -> Note | None:
    """Where it says that it tested a whole programme, whose result is none on any one part."""
    own = [each for each in passages[:_OPENING] if _OWN_ACCOUNT.search(each.section or "")]
    saying = (pair for pair in _sentences(own) if _SEVERAL_PARTS.search(pair[0]))
    return next((Note(kind="parts", quote=text, **p.whereabouts) for text, p in saying), None)


def uncontrolled(library: Library, sources: Sequence[str]) -> set[str]:
    """Those that admit to having no control group."""
    limits = (note for passages in documents(library, sources) for note in _limit(passages))
    return {note.source for note in limits if _LIMITS[0].search(note.quote)}


def _terms(passages: Sequence[Passage]) -> Iterator[Note]:
    """Where it first spells each abbreviation out."""
    known = set()
    for passage in passages:
        for short, long in terms_in(passage.text):
            if short not in known:
                known.add(short)
                yield Note(kind="term", quote=f"{long} ({short})", **passage.whereabouts)


def _limit(passages: Sequence[Passage]) -> Iterator[Note]:
    own = [
        each
        for n, each in enumerate(passages)
        if n < _OPENING or _OWN_VIEW.search(each.section or "")
    ]
    sentences = [pair for pair in _sentences(own) if not OF_OTHERS.search(pair[0])]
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
