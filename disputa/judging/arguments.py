"""What of a debate may count: the cards and reasons that survive their checks, each once."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from disputa.checking.figures import figures, unmatched_figures
from disputa.checking.results import is_finding
from disputa.checking.statements import plain
from disputa.checking.support import Checker, Pair
from disputa.checking.wording import excerpt
from disputa.judging.points import states_no_claim
from disputa.records.cards import Card, next_id
from disputa.records.marks import mark_of, placed_citations
from disputa.records.turns import INSULT, NO_CARDS, SIDES, Citation, Side, Turn
from disputa.records.verdict import Argument, FailedClaim
from disputa.text.sentences import sentence_spans, whole_sentences
from disputa.text.tokens import head
from disputa.text.words import (
    NEAR_REPEAT,
    content_words,
    is_insult,
    own_words,
    repeated_share,
    without_run_up,
)

MOST_REASONS = 8
"""For each side, so that neither length nor the number of speeches counts."""
_REASON_TOKENS = 100
_QUOTE_TOKENS = 80
_LEAST_WORDS = 3
_QUOTED = re.compile(r"“[^”]*”")
_RECITAL = (
    r"(?:{}|my opponents?|(?:my|the) (?:other side|opposition)|pro|con)(?:'s point)? (?:\w+ )?"
    r"(?:says?|said|claim|argue|state|suggest|assert|tells us|points? out|insist)\w*"
    r".*?(?:[,;] (?:but|yet|however,) |$)"
)
_ASIDE = re.compile(r"This debate comes down to|I accept \S+ point|Thank(?:s| you)\b")


@dataclass
class Sifted:
    speeches: list[Turn]
    """With every found quote checked."""
    cards: list[Card]
    """The debate's, and one for each quote that had none."""
    arguments: list[Argument] = field(default_factory=list)
    """In an order that does not depend on that of the speeches."""
    ties: dict[str, str] = field(default_factory=dict)
    """By text: a reason with what it answers, or else its card; a card with its passage's first."""
    failed: list[FailedClaim] = field(default_factory=list)
    left_out: int = 0
    """How many reasons were beyond `MOST_REASONS`."""


def sift(
    motion: str, speeches: Sequence[Turn], cards: Sequence[Card], checker: Checker, documented: bool
) -> Sifted:
    sifter = _Sifter(motion, Sifted(_with_quotes_checked(speeches, checker), [*cards]), documented)
    for speech in sifter.result.speeches:
        sifter.read(speech)
    return sifter.finish()


class _Sifter:
    def __init__(self, motion: str, result: Sifted, documented: bool) -> None:
        self.result, self._documented = result, documented
        self._cited: dict[str, Argument] = {}
        self._reasons: list[Argument] = []
        self._paragraphs: dict[int, dict[int, list[Argument]]] = {}
        """By turn and line, the cards first."""
        speakers = {speech.speaker for speech in result.speeches}
        self._given = content_words(" ".join([motion, *speakers]))
        self._recital = re.compile(_RECITAL.format("|".join(map(re.escape, speakers))), re.I)
        quotes = (c.quote for s in result.speeches for c in s.citations if c.quote and not c.failed)
        self._sourced = " ".join([motion, *dict.fromkeys(quotes)])

    def read(self, speech: Turn) -> None:
        assert speech.side
        text, placed = speech.text, placed_citations(speech.text, speech.citations)
        paragraphs: dict[int, list[str]] = {}
        arguments = self._paragraphs[speech.n] = {}
        for start, end in sentence_spans(text):
            sentence, line = " ".join(text[start:end].split()), text.count("\n", 0, start)
            citations = [speech.citations[n] for at, n in placed.items() if start <= at < end]
            if why := self._failure(speech, start, end, citations):
                self._fail(speech, speech.side, plain(sentence), why)
            elif speech.forfeit:
                continue
            elif citations:
                for citation in citations:
                    if cited := self._cite(speech, speech.side, citation):
                        arguments.setdefault(line, []).append(cited)
            elif self._substance(reasoning := self._reasoning(speech, sentence)) > 1:
                paragraphs.setdefault(line, []).append(reasoning)
        for line, sentences in paragraphs.items():
            said = head(" ".join(dict.fromkeys(sentences)), _REASON_TOKENS)
            said = whole_sentences(said) or said
            if self._substance(said) >= _LEAST_WORDS:
                reason = Argument(side=speech.side, text=said, kind="reason", turns=[speech.n])
                self._reasons.append(reason)
                arguments.setdefault(line, []).append(reason)

    def finish(self) -> Sifted:
        kept: dict[Side, list[Argument]] = {side: [] for side in SIDES}
        for reason in sorted(self._reasons, key=lambda r: (-self._substance(r.text), r.text)):
            others = kept[reason.side]
            twins = (o for o in others if repeated_share(reason.text, o.text) >= NEAR_REPEAT)
            if twin := next(twins, None):
                twin.turns = sorted({*twin.turns, *reason.turns})
            elif len(others) < MOST_REASONS:
                others.append(reason)
            else:
                self.result.left_out += 1
        arguments = [*self._cited.values(), *kept["affirmative"], *kept["negative"]]
        self.result.arguments = sorted(arguments, key=lambda each: (each.text, each.side))
        self.result.ties = dict(sorted(self._ties()))
        return self.result

    def _ties(self) -> Iterator[tuple[str, str]]:
        passages = {card.id: (card.source, card.passage) for card in self.result.cards}
        first: dict[tuple[str, str], str] = {}
        for id, cited in sorted(self._cited.items(), key=lambda pair: pair[1].text):
            yield cited.text, first.setdefault(passages[id], cited.text)
        made_in = {point.id: speech.n for speech in self.result.speeches for point in speech.points}
        for speech in self.result.speeches:
            turns = (made_in[id] for id in speech.answers if id in made_in)
            answered = [each[0] for n in turns for each in self._paragraphs[n].values()]
            for _, (*cards, last) in sorted(self._paragraphs[speech.n].items()):
                if not last.card and (anchors := answered or cards):
                    words = content_words(last.text)
                    nearest = max(anchors, key=lambda each: len(words & content_words(each.text)))
                    yield last.text, nearest.text
                # Only the start of a speech is sure to be its answer.
                answered = []

    def _substance(self, text: str) -> int:
        return len(content_words(text) - self._given)

    def _failure(self, speech: Turn, start: int, end: int, citations: list[Citation]) -> str | None:
        sentence = plain(speech.text[start:end])
        claims = [c for c in speech.claims if c.start < end and start < c.start + len(c.text)]
        held = [citation for citation in citations if not citation.failed]
        if failed := [each for each in claims if each.failed] or ([] if held else citations):
            mark = mark_of(failed[0])
            return f"{mark.label}: {mark.reason}" if mark.reason else mark.label
        if not self._documented or any(claim.support == "supported" for claim in claims):
            return None
        # An export keeps its marks when someone edits its words, so figures are compared again.
        if not all(citation.passage for citation in held):
            sentence = " ".join(_QUOTED.findall(sentence))
        passages = (f"{each.place} {each.passage or each.quote}" for each in speech.citations)
        sources = " ".join([self._sourced, *passages]) if figures(sentence) else ""
        measured = (f.text for f in unmatched_figures(sentence, sources) if held or not f.is_count)
        return next((f"not shown: no cited passage has {text}" for text in measured), None)

    def _fail(self, speech: Turn, side: Side, text: str, why: str) -> None:
        if all(text != earlier.text for earlier in self.result.failed):
            self.result.failed.append(FailedClaim(turn=speech.n, side=side, text=text, reason=why))

    def _cite(self, speech: Turn, side: Side, citation: Citation) -> Argument | None:
        if citation.failed or not (card := self._card(citation, side)):
            return None
        kind = "finding" if is_finding(card.quote) else "remark"
        new = Argument(
            side=side, text=card.claim, kind=kind, card=card.id, source=card.source, turns=[]
        )
        argument = self._cited.setdefault(card.id, new)
        argument.turns = sorted({*argument.turns, speech.n})
        return argument

    def _card(self, citation: Citation, side: Side) -> Card | None:
        """Older runs and exports have quotes without cards."""
        cards, quote = self.result.cards, citation.quote
        if not quote and citation.passage and citation.support == "supported":
            quote = excerpt(citation.claim, citation.passage, _QUOTE_TOKENS)
        for card in cards:
            same = card.id == citation.card or (card.source, card.quote) == (citation.source, quote)
            if same and card.side == side:
                return card
        if not (quote and citation.source):
            return None
        cards.append(
            Card(
                id=next_id(side, cards),
                side=side,
                claim=quote,
                quote=quote,
                passage=citation.passage or quote,
                passage_id=citation.passage_id or "",
                library="",
                **citation.whereabouts,
            )
        )
        return cards[-1]

    def _reasoning(self, speech: Turn, sentence: str) -> str:
        """The speaker's own claim, without what it recites of the other side."""
        slips = speech.coaching.slips if speech.coaching else ()
        insults = is_insult(sentence) or any(
            s.kind == INSULT and s.words == sentence for s in slips
        )
        if insults or sentence == NO_CARDS or _ASIDE.match(sentence):
            return ""
        recited = self._recital.match(sentence := plain(sentence))
        return without_run_up(sentence[recited.end() :] if recited else sentence)


def _with_quotes_checked(speeches: Sequence[Turn], checker: Checker) -> list[Turn]:
    """The first release only looked for a quote's words."""
    copies = [speech.model_copy(deep=True) for speech in speeches]
    pairs = list(_unchecked(copies))
    checker.ask_ahead(pair for _, pair in pairs)
    for citation, pair in pairs:
        found = checker.check(pair.claim, pair.evidence, names=pair.claim)
        citation.support, citation.probability = found.support, found.probability
        citation.reason = found.reason
    return copies


def _unchecked(speeches: Sequence[Turn]) -> Iterator[tuple[Citation, Pair]]:
    for citation in (each for speech in speeches for each in speech.citations):
        evidence = citation.passage or citation.quote
        is_open = citation.support == "unchecked" and not citation.failed
        if is_open and evidence and not states_no_claim(citation):
            yield citation, Pair(plain(own_words(citation.claim)), evidence)
