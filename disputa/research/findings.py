"""The sentences of a library that may make cards. Code alone finds them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from disputa.records.turns import Passage, shortened
from disputa.retrieval.library import Library
from disputa.retrieval.selection import flaws, quotable

# What a sentence's wording says of its worth as evidence. The words are English only.
_SIGNS = [
    (weight, re.compile(pattern, re.IGNORECASE))
    for weight, pattern in (
        # A result.
        (
            0.12,
            r"\b(?:found|showed|revealed|concluded?|determined|estimated?|associated with|failed"
            r"|(?:in|de)creased|reduced|improved|rose|fell|died|killed|struck|injured"
            r"|(?:high|low|great|few|long)er|(?:more|less) likely|compared (?:to|with)|versus)\b",
        ),
        (
            0.12,
            r"\d ?(?:%|percent|million|billion|times|seconds|mph|kg)|[$€£]\d|\b\d+ (?:of|in) \d",
        ),
        # A limit on what can be said.
        (
            0.15,
            r"\b(?:only|limited to|no (?:\w+ ){0,2}(?:evidence|differences?|effect|requirement)"
            r"|not (?:\w+ly )?(?:yet|been|enabled|designed|apply|significant\w*|differ\w*)"
            r"|did not|not (?:able|effective)|lacks?|assumptions?|in (?:each|every) \w+)\b",
        ),
        # A plan or a promise.
        (
            -0.3,
            r"\b(?:will|aim(?:s|ed)?|objectives?|purpose|hypothesi[sz]\w*|encourage[sd]|should"
            r"|intend\w*|committed|necessary|(?:further|future|more) (?:research|work|stud\w+))\b",
        ),
        # The document about itself.
        (
            -0.3,
            r"\b(?:paper|this (?:review|section|document|report|article|work|guidance)"
            r"|we (?:propose|plan|describe|present|examined?|evaluated?|assess\w*|tested|used)"
            r"|survey|we expect|needed"
            r"|(?:figure|fig\.|table|section) \d|outlined|discussed|addresses|refers to"
            r"|(?:was|were) (?:used|assessed|measured|calculated|randomi[sz]ed|recruited))\b",
        ),
        # Words that stand in the place of a fact.
        (
            -0.15,
            r"\b(?:a number of|various|many|several|numerous|factors|aspects|insights|issues"
            r"|potential|promising|importan\w+|challeng\w+|crucial|essential|useful|role|impact)\b",
        ),
    )
]
_RESULTS = re.compile(r"result|finding|conclu|abstract|summary|discussion", re.IGNORECASE)
_METHODS = re.compile(r"method|analys[ie]s|design|sample|procedure|measure|recruit", re.IGNORECASE)
_UNDONE = re.compile(r"\b(?:protocol|proposal)\b", re.IGNORECASE)
_FOR_RESULTS = ("The main result and conclusion", "percent increase or decrease compared with")
_MOST_DOCUMENTS = 12
_PASSAGES = 12
_OWN_PASSAGES = 10
# Beyond this, a sentence is nearer to the motion only because it says less of its own.
_NEAR_ENOUGH = 0.42
_LONGEST_TITLE = 120
_SAME = 0.85
_CROWDING = 0.04


@dataclass(eq=False)
class Finding:
    sentence: str
    passage: Passage
    vector: np.ndarray = field(repr=False)
    score: float
    """How near it is to the motion, and how much it reads like a result."""

    @property
    def in_context(self) -> str:
        """The title tells what a trial's "intervention" is."""
        title = shortened(self.passage.title or "", _LONGEST_TITLE)
        return f"({title}) {self.sentence}" if title else self.sentence

    def repeats(self, others: Sequence["Finding"], closeness: float = _SAME) -> bool:
        return any(float(self.vector @ other.vector) > closeness for other in others)


def search_widely(library: Library, motion: str, queries: Sequence[str]) -> list[Finding]:
    """Each document is searched by itself too, or a long one would hide the others."""
    found = [each for query in (motion, *queries) for each in _search(library, query, _PASSAGES)]
    sources = dict.fromkeys(passage.source for passage in found)
    if len(every := library.sources()) <= _MOST_DOCUMENTS:
        sources |= dict.fromkeys(every)
    for source in list(sources)[:_MOST_DOCUMENTS] if every else ():
        for query in (motion, *_FOR_RESULTS):
            found += _search(library, query, _OWN_PASSAGES, [source])
    return _findings(library, found, motion)


def search_for(library: Library, motion: str, query: str, count: int) -> list[Finding]:
    return _findings(library, _search(library, query, count), motion)


def best_first(
    findings: list[Finding], wanted: np.ndarray, taken: list[Finding]
) -> Iterator[Finding]:
    """By nearness to any of `wanted`, spread over the documents. `taken` may grow meanwhile."""
    scores = {each: each.score + float((wanted @ each.vector).max()) / 3 for each in findings}
    while scores:
        used = Counter(each.passage.source for each in taken)
        best = max(scores, key=lambda each: scores[each] - _CROWDING * used[each.passage.source])
        del scores[best]
        if not best.repeats(taken):
            yield best


def worth(sentence: str, passage: Passage) -> float:
    """A result or a limit on the whole question counts for it, and a promise against."""
    section = passage.section or ""
    return (
        sum(weight for weight, sign in _SIGNS if sign.search(sentence))
        + 0.1 * bool(_RESULTS.search(section))
        - 0.15 * bool(_METHODS.search(section) and not _RESULTS.search(section))
        - 0.3 * bool(_UNDONE.search(passage.title or ""))
        - flaws(passage, sentence) / 2
    )


def _search(library: Library, query: str, k: int, sources: Sequence[str] = ()) -> list[Passage]:
    return library.search(query, k, refresh=False, evidence_only=True, sources=sources)


def _findings(library: Library, passages: list[Passage], motion: str) -> list[Finding]:
    places = {sentence: passage for passage, sentence in quotable(passages)}
    if not places:
        return []
    theme = library.embed([motion])[0]
    vectors = library.embed(list(places))
    # A result seldom names its subject, which the sentences around it do.
    around = library.embed([passage.text for passage in places.values()])
    nearness = np.minimum((vectors + around) @ theme / 2, _NEAR_ENOUGH)
    return [
        Finding(sentence, passage, vector, round(float(near) + worth(sentence, passage), 4))
        for (sentence, passage), vector, near in zip(places.items(), vectors, nearness, strict=True)
    ]
