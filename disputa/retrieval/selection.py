"""From a search's passages to the sentences that are worth quoting."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from disputa.records.turns import REFERENCE_NUMBERS, Evidence, Passage
from disputa.retrieval.library import Library
from disputa.text.sentences import split_sentences
from disputa.text.tokens import head

_CANDIDATES_A_PASSAGE = 3
_LONGEST_SENTENCE = 300
_SHORTEST_SENTENCE = 40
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


def find_evidence(
    library: Library, query: str, count: int, used: Collection[str] = ()
) -> list[Evidence]:
    """The best sentence from each of `count` passages. Each passage's score is its sentence's.

    Those in `used` are offered again only if nothing else is left.
    """
    candidates = quotable(library.evidence(query, count * _CANDIDATES_A_PASSAGE))
    if not candidates:
        return []
    scores = library.embed([sentence for _, sentence in candidates]) @ library.embed([query])[0]
    quotes = {_TRAILING_REFERENCES.sub("", quote).rstrip(".") for quote in used}
    scores -= np.array(
        [
            flaws(passage, sentence) + _USED_PENALTY * any(quote in sentence for quote in quotes)
            for passage, sentence in candidates
        ]
    )

    chosen: list[Evidence] = []
    for index in np.argsort(-scores.round(4), kind="stable"):
        passage, sentence = candidates[index]
        if all(item.passage.id != passage.id and item.sentence != sentence for item in chosen):
            scored = passage.model_copy(update={"score": round(float(scores[index]), 4)})
            chosen.append(Evidence(label=len(chosen) + 1, sentence=sentence, passage=scored))
    return chosen[:count]


def quotable(passages: Sequence[Passage]) -> list[tuple[Passage, str]]:
    found = [(passage, sentence) for passage in passages for sentence in _sentences(passage)]
    return [each for each in found if not _is_a_title(each[1])] or found


def is_whole(sentence: str) -> bool:
    return bool(_WHOLE_SENTENCE.match(sentence))


def stands_alone(sentence: str) -> bool:
    return is_whole(sentence) and not _NEEDS_CONTEXT.match(sentence)


def _sentences(passage: Passage) -> list[str]:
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


def flaws(passage: Passage, sentence: str) -> float:
    """How much worse it is to quote than a whole sentence of the body. A figure helps."""
    fragment = not is_whole(sentence) or bool(_BIBLIOGRAPHY.search(sentence))
    # A cited work's title reads like a sentence. Only its neighbours give it away.
    fragment |= len(_BIBLIOGRAPHY.findall(passage.text)) >= _ENTRIES_OF_A_BIBLIOGRAPHY
    return (
        _FRAGMENT_PENALTY * fragment
        + _FRAGMENT_PENALTY / 2 * (passage.part != "body")
        + _FRAGMENT_PENALTY / 2 * bool(_NEEDS_CONTEXT.match(sentence))
        - _FIGURE_BONUS * bool(_FIGURE.search(sentence))
    )
