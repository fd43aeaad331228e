"""The sentences of a library that may make cards. Code alone finds them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from disputa.checking.results import NO_EFFECT, OUTCOME, RESULT
from disputa.records.turns import Passage, titled
from disputa.research.trials import UNDONE, is_procedure
from disputa.retrieval.library import Library
from disputa.retrieval.selection import flaws, quotable
from disputa.text.sentences import split_sentences

# What a sentence's wording says of its worth as evidence. The words are English only.
_SIGNS = [
    (weight, re.compile(pattern, re.IGNORECASE))
    for weight, pattern in (
        (0.12, RESULT),
        (
            0.12,
            r"\d ?(?:%|percent|[mb]illion|times|seconds)|[$€£]\d|\b\d+ (?:out of|of|in) \d",
        ),
        (0.15, r"\d ?%.{0,120}\b(?:versus|vs\.?|compared (?:to|with)|against) \d"),
        # A limit on what can be said.
        (0.12, r"\b(?:only|limited to|lacks?|assumptions?|in (?:each|every) \w+)\b"),
        (0.25, NO_EFFECT),
        # How the work was done.
        (
            -0.35,
            r"\b(?:excluded|eligib\w+|enrol\w+|allocated"
            r"|analy[sz](?:es|ed)(?!.*\b(?:found|showed)\b)|at baseline"
            r"|randomi[sz]ed participants)\b",
        ),
        # A plan or a promise.
        (
            -0.3,
            r"\b(?:will|aim(?:s|ed)?|objectives?|purpose|hypothesi[sz]\w*|encourage[sd]|should"
            r"|intend\w*|wants to|committed|necessary|(?:further|future"
            r"|more) (?:research|work|stud\w+))\b",
        ),
        # The document about itself.
        (
            -0.3,
            r"\b(?:paper|this (?:review|section|document|report|article|work|guidance)"
            r"|we (?:propose|plan|describe|present|examined?|evaluated?|assess\w*|tested|used)"
            r"|survey|we expect|needed|one (?:could|might) argue"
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
_METHODS = re.compile(
    r"method|analys[ie]s|design|sample|procedure|measure|recruit|\bsearch", re.IGNORECASE
)
_CONCLUSION = re.compile(r"conclusion", re.IGNORECASE)
_SETTING = re.compile(r"introduction|background|baseline", re.IGNORECASE)
_FOR_RESULTS = ("The main result and conclusion", "percent increase or decrease compared with")
_MOST_DOCUMENTS = 12
_PASSAGES = 12
_OWN_PASSAGES = 10
# Beyond this, a sentence is nearer to the motion only because it says less of its own.
_NEAR_ENOUGH = 0.42
_ENOUGH_FOR_A_TOPIC = 50
_FEWEST_WORDS = 10
# Below this, a sentence shares the documents' topic and nothing more.
_APT = 0.15
_OPENING = 8
_A_RESULT = 0.1
_NO_RESULT = -0.28
_MAIN = 0.35
_SAME = 0.85
_CROWDING = 0.07


@dataclass(eq=False)
class Finding:
    sentence: str
    passage: Passage
    vector: np.ndarray = field(repr=False)
    score: float
    """How near it is to the motion, and how much it reads like a result."""
    is_main: bool = False
    outcome: str | None = None

    @property
    def in_context(self) -> str:
        return titled(self.sentence, self.passage)

    @property
    def with_neighbours(self) -> str:
        before, found, after = self.passage.text.partition(self.sentence)
        sentences = [*split_sentences(before)[-1:], found, *split_sentences(after)[:1]]
        return titled(" ".join(sentences), self.passage) if found else self.in_context

    def repeats(self, others: Iterable["Finding"], closeness: float = _SAME) -> bool:
        return any(float(self.vector @ other.vector) > closeness for other in others)


def search_widely(
    library: Library, motion: str, queries: Sequence[str], aside: Collection[str]
) -> list[Finding]:
    """Each document is searched by itself too, or a long one would hide the others."""
    found = [each for query in (motion, *queries) for each in library.evidence(query, _PASSAGES)]
    sources = dict.fromkeys(passage.source for passage in found)
    if len(every := library.sources()) <= _MOST_DOCUMENTS:
        sources |= dict.fromkeys(every)
    nearest = [each for each in sources if every and each not in aside][:_MOST_DOCUMENTS]
    for source in nearest:
        for query in (motion, *_FOR_RESULTS):
            found += library.evidence(query, _OWN_PASSAGES, [source])
    openings = library.openings(nearest, _OPENING) if nearest else []
    findings = _findings(library, found + openings, motion, aside)
    # A document says what it found in an abstract or its opening lines, and again at its end.
    first = {passage.id for passage in openings}
    for each in findings:
        section = each.passage.section or ""
        is_up_front = each.passage.id in first and not _SETTING.search(section)
        # Tables and their notes often trail the conclusion.
        concludes = _CONCLUSION.search(section) and OUTCOME.search(each.sentence)
        is_placed = is_up_front or bool(concludes and flaws(each.passage, each.sentence) <= 0)
        each.is_main = is_placed and _wording(each.sentence) >= _A_RESULT
    return findings


def search_for(
    library: Library, motion: str, query: str, count: int, aside: Collection[str]
) -> list[Finding]:
    kept = [each for each in library.sources() if each not in aside] if aside else []
    return _findings(library, library.evidence(query, count, kept), motion, aside)


def nearest_results(
    library: Library, motion: str, count: int, aside: Collection[str]
) -> list[Finding]:
    """From each of the nearest passages, the sentence that speaks most to the motion."""
    theme, best = library.embed([motion])[0], dict[str, tuple[float, Finding]]()
    for each in search_for(library, motion, motion, 2 * count, aside):
        merit = worth(each.sentence, each.passage)
        score = float(each.vector @ theme) + merit / 2
        if merit > _NO_RESULT and score > best.get(each.passage.id, (-9, each))[0]:
            best[each.passage.id] = score, each
    return [each for _, each in best.values()][:count]


def best_first(apt: Mapping[Finding, float], taken: list[Finding]) -> Iterator[Finding]:
    """Spread over the documents, and with no repeat of `taken`, which may grow meanwhile."""
    scores = dict(apt)
    while scores:
        used = Counter(each.passage.source for each in taken)
        best = max(scores, key=lambda each: scores[each] - _CROWDING * used[each.passage.source])
        del scores[best]
        if not best.repeats(taken):
            yield best


def aptness(findings: Sequence[Finding], wanted: np.ndarray) -> dict[Finding, float]:
    """Each one's score, plus its nearness to any of `wanted`.

    What all findings share is taken out first, or "driverless" would outweigh "safe".
    """
    if not findings:
        return {}
    vectors = np.array([each.vector for each in findings])
    topic = vectors.mean(axis=0) * min(1, len(findings) / _ENOUGH_FOR_A_TOPIC)
    nearness = (_without(topic, vectors) @ _without(topic, wanted).T).max(axis=1)
    nearness = np.where([each.is_main for each in findings], nearness + _MAIN, nearness)
    nearness -= 0.3 * (nearness < _APT)
    return {each: each.score + float(near) for each, near in zip(findings, nearness, strict=True)}


def _without(topic: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    rest = vectors - topic
    return np.asarray(rest / np.maximum(np.linalg.norm(rest, axis=1, keepdims=True), 1e-6))


def worth(sentence: str, passage: Passage) -> float:
    """A result or a limit on the whole question counts for it, and a promise against."""
    section = passage.section or ""
    return (
        _wording(sentence)
        + 0.1 * bool(_RESULTS.search(section))
        - 0.3 * bool(_METHODS.search(section) and not _RESULTS.search(section))
        - 0.1 * bool(_SETTING.search(section))
        - 0.3 * bool(UNDONE.search(passage.title or ""))
        - flaws(passage, sentence)
        - 0.2 * (len(sentence.split()) < _FEWEST_WORDS)
    )


def _wording(sentence: str) -> float:
    return sum(weight for weight, sign in _SIGNS if sign.search(sentence))


def _findings(
    library: Library, passages: list[Passage], motion: str, aside: Collection[str]
) -> list[Finding]:
    places = {
        # The notes to the sentence before often stand after its full stop.
        sentence.lstrip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻ "): passage
        for passage, sentence in quotable(passages)
        if passage.source not in aside and not is_procedure(sentence, passage)
    }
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
