"""From a search's passages to the few sentences that are worth a checker's time."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from disputa.checking.figures import figures, unmatched_figures
from disputa.checking.names import known_as
from disputa.checking.results import OF_OTHERS, TABLE_ROW
from disputa.checking.terms import spelt_out
from disputa.checking.wording import content, coverage
from disputa.records.turns import Passage
from disputa.retrieval.library import Library
from disputa.text.sentences import split_sentences
from disputa.text.tokens import estimate_tokens

_FIGURE_WEIGHT = 0.4
_LIKELY_SOURCE = 0.2
_ASIDE = 0.2
_COMPLEMENTS = 2
_NEW_WORDS = 2
# A sentence this far below the best is about something else.
_STILL_RELATED = 0.6
_WIDER_TOKENS = 250
_SAME_MATTER = 0.6
Terms = Callable[[str], Mapping[str, str]]


@dataclass(frozen=True)
class Sentence:
    text: str
    passage: Passage
    nearness: float
    """To the claim, in meaning and in words. Figures are left out, so that rival ones count."""
    plain: str
    """With its document's abbreviations spelt out, where the claim does not use them too."""


@dataclass(frozen=True)
class Lead:
    """Evidence from one document."""

    nearest: Sentence
    sentences: list[Sentence]
    """All that the checker is to read, since claims often join what stands apart."""

    @property
    def source(self) -> str:
        return self.nearest.passage.source

    @property
    def evidence(self) -> str:
        # A claim may give the author and the year too.
        texts = " ".join(each.plain for each in self.sentences)
        return f"From {known_as(self.source, self.nearest.passage)}: {texts}"

    def around(self, sentence: Sentence, claim: str) -> "Lead":
        """One of its sentences, with those that have what else the claim says."""
        kept = [sentence, *_complements(claim, sentence.text, self.sentences)]
        return Lead(sentence, [each for each in self.sentences if each in kept])

    def shorter(self, claim: str) -> list["Lead"]:
        """The parts of it that may do as a quote, the shortest first."""
        nearest_first = sorted(self.sentences, key=lambda each: -each.nearness)
        kept = [self.nearest, *_complements(claim, self.nearest.text, nearest_first)]
        wordiest = max(nearest_first, key=lambda each: coverage(claim, each.plain))
        parts = [[self.nearest], [wordiest], [each for each in self.sentences if each in kept]]
        return [
            Lead(self.nearest, part)
            for at, part in enumerate(parts)
            if len(part) < len(self.sentences) and part not in parts[:at]
        ]


def find_leads(
    library: Library,
    claim: str,
    passages: list[Passage],
    likely: list[str],
    named: list[str],
    terms: Terms,
) -> list[Lead]:
    """The best passage, its document's best sentences, and another document's on the matter."""
    ranked = _ranked(library, claim, passages, likely, terms)
    if not ranked:
        return []
    best = next((each for each in ranked if each.passage.source in named), ranked[0])
    leads = [_in_passage(claim, best, ranked)]
    wider = _across_document(best, ranked)
    if content(wider.evidence) - content(leads[0].evidence):
        leads.append(wider)
    rival = next((each for each in ranked if each.passage.source != best.passage.source), None)
    if rival and (rival.nearness > best.nearness or coverage(claim, rival.text) >= _SAME_MATTER):
        leads.append(_in_passage(claim, rival, ranked))
    return leads


def _ranked(
    library: Library, claim: str, passages: list[Passage], likely: list[str], terms: Terms
) -> list[Sentence]:
    places = {
        (sentence, passage.source): passage
        for passage in reversed(passages)
        for sentence in _sentences_of(passage)
    }
    if not places:
        return []
    plain = [spelt_out(text, terms(source), keep=claim) for text, source in places]
    ours, *theirs = library.embed([claim, *plain])
    # A word that every passage has tells nothing about which of them is meant.
    held = {passage.id: content(passage.text) for passage in passages}
    rarity = {
        word: math.log(1 + len(held) / (1 + sum(word in each for each in held.values())))
        for word in content(claim)
    }

    def shared(words: set[str]) -> float:
        return sum(rarity[word] for word in rarity if word in words) / (sum(rarity.values()) or 1)

    sentences = []
    for ((text, _), passage), read, vector in zip(places.items(), plain, theirs, strict=True):
        words = shared(content(read)) + shared(held[passage.id])
        sentences.append(Sentence(text, passage, float(vector @ ours) + words, read))
    claimed = max(len(figures(claim)), 1)

    def rank(sentence: Sentence) -> float:
        lacking = sum(not f.is_count for f in unmatched_figures(claim, sentence.text)) / claimed
        expected = sentence.passage.source in likely
        # A claim in words is seldom settled by a row of figures, or by what others found.
        is_row = TABLE_ROW.match(sentence.text) and not figures(claim)
        is_aside = bool(is_row or OF_OTHERS.search(sentence.text))
        merit = sentence.nearness + _LIKELY_SOURCE * expected - _ASIDE * is_aside
        return _FIGURE_WEIGHT * lacking - merit

    return sorted(sentences, key=rank)


def _in_passage(claim: str, nearest: Sentence, ranked: list[Sentence]) -> Lead:
    passage = nearest.passage
    known = {each.text: each for each in ranked if each.passage.source == passage.source}
    own = [replace(known[text], passage=passage) for text in _sentences_of(passage)]
    return Lead(nearest, own + _complements(claim, passage.text, _related(nearest, ranked)))


def _across_document(nearest: Sentence, ranked: list[Sentence]) -> Lead:
    kept, room = [], _WIDER_TOKENS
    for sentence in _related(nearest, ranked):
        if (size := estimate_tokens(sentence.text)) <= room:
            kept.append(sentence)
            room -= size
    return Lead(nearest, kept)


def _related(nearest: Sentence, ranked: list[Sentence]) -> list[Sentence]:
    source, least = nearest.passage.source, _STILL_RELATED * nearest.nearness
    return [each for each in ranked if each.passage.source == source and each.nearness >= least]


def _complements(claim: str, so_far: str, sentences: list[Sentence]) -> list[Sentence]:
    found: list[Sentence] = []
    for sentence in sentences:
        if len(found) == _COMPLEMENTS:
            break
        joined = f"{so_far} {sentence.text}"
        new_words = content(claim) & content(sentence.text) - content(so_far)
        new_figure = unmatched_figures(claim, so_far) != unmatched_figures(claim, joined)
        if len(new_words) >= _NEW_WORDS or new_figure:
            found.append(sentence)
            so_far = joined
    return found


def _sentences_of(passage: Passage) -> list[str]:
    return [" ".join(sentence.split()) for sentence in split_sentences(passage.text)]
