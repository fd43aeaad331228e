"""The brief: the answer, the clashes with their evidence, what is open, what failed, references."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import filterfalse

from disputa.checking.results import is_finding
from disputa.records.cards import Card
from disputa.records.marks import inline, mark_of
from disputa.records.run import FollowUp, RunRecord
from disputa.records.turns import SIDES, Side, shortened
from disputa.records.verdict import TOP_WEIGHT, Argument, Clash, Turning, Verdict
from disputa.reports.points import point_sections, swing_lines
from disputa.reports.sections import Item, Section
from disputa.text.sentences import split_sentences

_LABELS: dict[Side, str] = {"affirmative": "For", "negative": "Against"}
_LEANS_BACK = re.compile(r"(?:It|This|That|For example|Our side)\b")
_BEST_CARDS = 2
_MOST_CARDS = 6
_TELLS_ENOUGH = 12
_MOST_LISTED = 3
_LONGEST_SENTENCE = 260
_MOST_AUTHORS = 3


def brief_sections(run: RunRecord) -> list[Section]:
    if (verdict := run.verdict) is None:
        return []
    if verdict.answer is None:
        return point_sections(verdict)
    return list(filter(None, _Brief(run, verdict).sections()))


def question_sections(questions: Sequence[FollowUp]) -> list[Section]:
    return [
        Section(
            f"Asked: {inline(asked.question)}",
            [inline(asked.answer)],
            [
                Item(f"“{inline(c.quote or '')}”", f"[{c.marker}] {mark_of(c)}", inline(c.place))
                for c in {c.marker: c for c in asked.citations}.values()
            ],
        )
        for asked in questions
    ]


class _Brief:
    def __init__(self, run: RunRecord, verdict: Verdict) -> None:
        self._verdict, self._cards = verdict, {card.id: card for card in run.cards}
        self._cited = {each.card for turn in run.turns for each in turn.citations}
        self._references: dict[str, Card] = {}
        self._heard: set[str] = set()
        """The documents that have had a quote long enough to be understood alone."""

    def sections(self) -> Iterator[Section]:
        verdict = self._verdict
        notes = [" ".join(_how_sure(verdict)), *_changes(verdict), *swing_lines(verdict)]
        yield Section("The answer", list(filter(None, [inline(verdict.answer or ""), *notes])))
        yield from map(self._clash, verdict.clashes)
        yield Section("Also found, and not argued", items=list(self._unargued()))
        yield Section(
            "What the documents leave open", items=[*map(Item, map(inline, verdict.gaps))]
        )
        failed = [
            Item(
                f"“{_short(each.text)}”",
                source=f"turn {each.turn}, {inline(each.reason)}",
                turn=each.turn,
            )
            for each in verdict.failed_claims
        ]
        if (more := len(failed) - _MOST_LISTED) > 1:
            failed[_MOST_LISTED:] = [Item(f"And {more} more, which the run's JSON lists.")]
        yield Section("Claims that failed their check", items=failed)
        references = [Item(_reference(card)) for card in self._references.values()]
        yield Section("References", items=references, numbered=True)

    def _clash(self, clash: Clash) -> Section:
        items = []
        for side in SIDES:
            cards = self._of(side, clash.cards)
            findings = [card for card in cards[1:] if is_finding(card.quote)]
            second = sorted(findings, key=lambda card: card.source == cards[0].source)[:1]
            reasons = [a for a in clash.arguments if a.side == side and a.strength and not a.card]
            items += [self._quoted(card) for card in cards[:1] + second]
            if reasons and not cards:
                cites = any(self._of(side, each.cards) for each in self._verdict.clashes)
                items.append(_argued(max(reasons, key=lambda a: a.strength), in_full=not cites))
        weight = f"Weight: {clash.weight:g} of {TOP_WEIGHT}."
        title = inline(": ".join(filter(None, [clash.topic, clash.question])))
        return Section(f"{clash.id}. {title}", [f"{clash.reason} {weight}"], items)

    def _unargued(self) -> Iterator[Item]:
        """Each side's best findings, and one from each document that is not yet quoted."""
        argued = {each.card for clash in self._verdict.clashes for each in clash.arguments}
        aside = argued | self._cited | set(self._verdict.struck)
        for side in SIDES:
            for n, card in enumerate(self._of(side, self._cards)[:_MOST_CARDS]):
                is_wanted = n < _BEST_CARDS or card.source not in self._heard
                if is_wanted and card.id not in aside and is_finding(card.quote):
                    yield self._quoted(card)

    def _of(self, side: Side, ids: Iterable[str]) -> list[Card]:
        return [self._cards[id] for id in ids if self._cards[id].side == side]

    def _quoted(self, card: Card) -> Item:
        self._references.setdefault(card.source, card)
        if len(card.quote.split()) >= _TELLS_ENOUGH:
            self._heard.add(card.source)
        return Item(
            f"“{inline(card.offered_as(0).spoken)}”",
            f"{_LABELS[card.side]} ({card.id})",
            inline(card.place.removesuffix(f" · {card.source}")),
            card.side,
            reference=list(self._references).index(card.source) + 1,
        )


def _argued(reason: Argument, in_full: bool) -> Item:
    """No source vouches for a reason, so a side that has evidence is heard through that alone."""
    turn, sentences = reason.turns[0], split_sentences(reason.text)
    if not in_full:
        text = "Argued here without evidence."
        return Item(text, _LABELS[reason.side], f"turn {turn}", reason.side, turn=turn)
    claim = _short(next(filterfalse(_LEANS_BACK.match, sentences), sentences[0]))
    label = f"{_LABELS[reason.side]}, argued with no source"
    return Item(claim, label, f"turn {turn}", reason.side, turn=turn)


def _short(text: str) -> str:
    return shortened(inline(text), _LONGEST_SENTENCE)


def _how_sure(verdict: Verdict) -> Iterator[str]:
    if (decision := verdict.decision) is None or decision.undecided == "missing":
        return
    if verdict.confidence:
        yield f"Confidence: {verdict.confidence}."
    # Toward even, or 54.6 would look like the 55 that wins.
    share = 50 + int(round(100 * (decision.probability or 0) - 50, 2))
    yield f"The balance is {share} for to {100 - share} against."
    yield _turning(verdict.turns_on)


def _turning(change: Turning | None) -> str:
    if change is None:
        return "No single card or clash would turn it."
    what = f"A weight of {change.weight or 0:g} for {change.clash} would"
    what = f"Striking card {change.card} would" if change.card else what
    if change.winner == "undecided":
        return f"{what} leave it undecided."
    return f"{what} decide it {_LABELS[change.winner].lower()} the motion."


def _changes(verdict: Verdict) -> list[str]:
    changes = [
        f"{verb} {', '.join(ids)}"
        for verb, ids in (("struck", verdict.struck), ("set the weight of", verdict.reweighed))
        if ids
    ]
    return [f"A reader {' and '.join(changes)}."] if changes else []


def _reference(card: Card) -> str:
    first, *rest = filter(None, (_authors(card.authors), card.title, card.source))
    parts = [f"{first} ({card.year})" if card.year else first, *rest]
    return inline(". ".join(part.rstrip(".") for part in parts))


def _authors(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_AUTHORS]) + " and others" * (len(names) > _MOST_AUTHORS)
