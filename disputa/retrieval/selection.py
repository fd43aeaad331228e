"""From a search's passages to the sentences that help one side."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from disputa.records.turns import Evidence, Passage
from disputa.retrieval.library import Library
from disputa.text.sentences import split_sentences
from disputa.text.tokens import head
from disputa.text.words import REFERENCE_NUMBERS

_CANDIDATES_A_PASSAGE = 3
_LONGEST_SENTENCE = 300
_SHORTEST_SENTENCE = 40
_THEME_WEIGHT = 0.5
_LEANING_WEIGHT = 1.5
_USED_PENALTY = 2.0
_FRAGMENT_PENALTY = 0.5
_FIGURE_BONUS = 0.08
_TITLE_SHARE = 0.85
_ENTRIES_OF_A_BIBLIOGRAPHY = 3
_FIGURE = re.compile(r"\d ?(%|percent|million|billion|thousand|seconds|out of)|[$€£]\d")
_WHOLE_SENTENCE = re.compile(r"^[^a-z\d\W].*[.!。！][\"”’)]?$", re.DOTALL)
# In a speech they would look like its own citations.
_TRAILING_REFERENCES = re.compile(rf"(?: ?{REFERENCE_NUMBERS.pattern})+(?=\.?$)")
_NEEDS_CONTEXT = re.compile(
    r"^(It|This|These|That|Those|They|Such|However|Thus|Therefore|Also|But|Hence|Similarly)\b"
    r"|^.{0,60}\b(these|such)\b(?! as)"
)
_BIBLIOGRAPHY = re.compile(
    r"(?i:https?:|@|Abstract:|doi[.:]|et al\.|Crossref)|\b(19|20)\d\d[;,] ?\d|\|"
    # Authors, as in "Joy J, Gerla M." and "Ali, M.; Nordin, S."
    r"|\b[A-Z][a-z]+ [A-Z]{1,2}, [A-Z][a-z]+ [A-Z]{1,2}\b|[a-z], [A-Z]\.;"
)


@dataclass(frozen=True)
class Need:
    """What a speaker is looking for."""

    query: str
    subject: str
    """What a sentence should be about."""
    theme: str = ""
    """The wider question, which it should not stray from."""
    ours: Sequence[str] = ()
    theirs: Sequence[str] = ()
    """The two sides' reasons. A sentence nearer to theirs probably argues their case."""
    used: Collection[str] = ()
    """Sentences already quoted, which are offered again only if nothing else is left."""


def find_evidence(library: Library, need: Need, count: int) -> list[Evidence]:
    """The best sentence from each of `count` passages. Each passage's score is its sentence's."""
    found = library.search(
        need.query, count * _CANDIDATES_A_PASSAGE, refresh=False, evidence_only=True
    )
    candidates = [(passage, sentence) for passage in found for sentence in _quotable(passage)]
    candidates = [each for each in candidates if not _is_a_title(each[1])] or candidates
    if not candidates:
        return []
    vectors = library.embed([sentence for _, sentence in candidates])
    scores = vectors @ library.embed([need.subject])[0]
    if need.theme:
        scores += _THEME_WEIGHT * (vectors @ library.embed([need.theme])[0])
    if need.ours and need.theirs:
        ours, theirs = (library.embed(list(side)).mean(axis=0) for side in (need.ours, need.theirs))
        scores += _LEANING_WEIGHT * (vectors @ (ours - theirs))
    used = {_TRAILING_REFERENCES.sub("", quote).rstrip(".") for quote in need.used}
    scores -= np.array([_penalty(*candidate, used) for candidate in candidates])

    chosen: list[Evidence] = []
    for index in np.argsort(-scores.round(4), kind="stable"):
        passage, sentence = candidates[index]
        if all(item.passage.id != passage.id and item.sentence != sentence for item in chosen):
            scored = passage.model_copy(update={"score": round(float(scores[index]), 4)})
            chosen.append(Evidence(label=len(chosen) + 1, sentence=sentence, passage=scored))
    return chosen[:count]


def _quotable(passage: Passage) -> list[str]:
    sentences = [
        _TRAILING_REFERENCES.sub("", " ".join(sentence.split()))
        for sentence in split_sentences(passage.text)
    ]
    fitting = [s for s in sentences if _SHORTEST_SENTENCE <= len(s) <= _LONGEST_SENTENCE]
    return fitting or [head(" ".join(passage.text.split()), _LONGEST_SENTENCE // 3).strip()]


def _is_a_title(sentence: str) -> bool:
    """Or an address or a list of names. It claims nothing, yet a small model will quote it."""
    words = re.findall(r"[^\W\d_]{4,}", sentence)
    return len(words) > 2 and sum(word.istitle() for word in words) > _TITLE_SHARE * len(words)


def _penalty(passage: Passage, sentence: str, used: Collection[str]) -> float:
    fragment = not _WHOLE_SENTENCE.match(sentence) or bool(_BIBLIOGRAPHY.search(sentence))
    # A cited work's title reads like a sentence. Only its neighbours give it away.
    fragment |= len(_BIBLIOGRAPHY.findall(passage.text)) >= _ENTRIES_OF_A_BIBLIOGRAPHY
    return (
        _USED_PENALTY * any(quote in sentence for quote in used)
        + _FRAGMENT_PENALTY * fragment
        + _FRAGMENT_PENALTY / 2 * (passage.part != "body")
        + _FRAGMENT_PENALTY / 2 * bool(_NEEDS_CONTEXT.match(sentence))
        - _FIGURE_BONUS * bool(_FIGURE.search(sentence))
    )
