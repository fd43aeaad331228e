"""The brief: the answer, the clashes with their evidence, what is open, what failed, references."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, filterfalse, zip_longest

from disputa.checking.results import is_finding
from disputa.options.debate import is_unanswered
from disputa.records.cards import Card, Note, Searched
from disputa.records.marks import inline, mark_of
from disputa.records.run import FollowUp, RunRecord
from disputa.records.turns import SIDES, Side, shortened, without_references
from disputa.records.verdict import TOP_WEIGHT, Argument, Clash, Turning, Verdict
from disputa.reports.points import point_sections, swing_lines
from disputa.reports.sections import Item, Section
from disputa.text.sentences import split_sentences
from disputa.text.words import NEAR_REPEAT, repeated_share

_LABELS: dict[Side, str] = {"affirmative": "For", "negative": "Against"}
_LEANS_BACK = re.compile(r"(?:It|This|That|For example|Our side)\b")
_MOST_UNARGUED = 5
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
                Item(
                    f"“{inline(c.quote or '')}”",
                    f"[{c.marker}] {mark_of(c)}",
                    inline(c.place),
                    quoted=c,
                )
                for c in {c.marker: c for c in asked.citations}.values()
            ],
        )
        for asked in questions
    ]


class _Brief:
    def __init__(self, run: RunRecord, verdict: Verdict) -> None:
        self._verdict, self._cards = verdict, {card.id: card for card in run.cards}
        self._cited = {each.card for turn in run.turns for each in turn.citations}
        kept = run.settings.get("searched")
        searched = Searched.model_validate(kept) if kept else None
        self._notes = searched.notes if searched else []
        self._is_unanswered = verdict.settled and is_unanswered(run.topic, searched)
        self._references: dict[str, Card | Note] = {}
        self._said: list[str] = []
        self._words: set[tuple[str, str]] = set()
        """Each word that is quoted, with its source."""
        self._quotes = [card.quote for card in run.cards] + [note.quote for note in self._notes]

    def sections(self) -> Iterator[Section]:
        verdict = self._verdict
        # In a settled one, the speeches' balance and their failed claims are beside the point.
        how_sure = list(_how_sure(verdict))[: 1 if verdict.settled and verdict.confidence else None]
        notes = [" ".join(how_sure), *_changes(verdict), *swing_lines(verdict)]
        yield Section("The answer", list(filter(None, [inline(verdict.answer or ""), *notes])))
        clashes = self._deciding()
        yield from map(self._clash, clashes)
        also = "Also in the documents" if clashes else "What the documents do report"
        yield Section(also, items=self._unargued(clashes))
        yield Section("What the documents leave open", items=self._left_open())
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
        yield Section("Claims that failed their check", items=[] if verdict.settled else failed)
        yield Section("Abbreviations", items=self._terms())
        sizes = {n.source: f". Size: “{inline(n.quote)}”" for n in self._notes if n.kind == "size"}
        references = [
            Item(_reference(e) + sizes.get(e.source, "")) for e in self._references.values()
        ]
        yield Section("References", items=references, numbered=True)

    def _deciding(self) -> list[Clash]:
        """Beside a trial's own result, or for want of one, the other clashes decide nothing."""
        if self._is_unanswered:
            return []
        clashes = self._verdict.clashes
        return list(filter(self._results, clashes)) or clashes

    def _results(self, clash: Clash) -> list[str]:
        return [id for id in clash.cards if clash.weight and self._cards[id].outcome]

    def _clash(self, clash: Clash) -> Section:
        items, results = [], self._results(clash)
        for side in SIDES:
            cards = self._of(side, results or clash.cards)
            findings = [card for card in cards[1:] if is_finding(card.quote)]
            second = sorted(findings, key=lambda card: card.source == cards[0].source)[:1]
            reasons = [a for a in clash.arguments if a.side == side and a.strength and not a.card]
            items += [
                self._quoted(c, side, f"{_LABELS[side]} ({c.id})") for c in cards[:1] + second
            ]
            # No source vouches for a reason, so a side with evidence is heard through that alone.
            cites = any(self._of(side, each.cards) for each in self._verdict.clashes)
            if reasons and not (results or (cites and clash.cards)):
                items.append(_argued(max(reasons, key=lambda a: a.strength)))
        weight = f"Weight: {clash.weight:g} of {TOP_WEIGHT}."
        title = inline(": ".join(filter(None, [clash.topic, clash.question])))
        return Section(f"{clash.id}. {title}", [f"{clash.reason} {weight}"], items)

    def _unargued(self, clashes: Sequence[Clash]) -> list[Item]:
        """With no side named, since the judge did not weigh them. Unheard documents come first."""
        argued = {each.card for clash in clashes for each in clash.arguments}
        aside = argued | self._cited | set(self._verdict.struck)
        results = [note for note in self._notes if note.kind == "result"]
        summed_up = {note.source for note in results if note.section}
        pairs = zip_longest(*(self._of(side, self._cards) for side in SIDES))
        cards = [
            card
            for card in filter(None, chain(*pairs))
            if card.id not in aside and card.source not in summed_up and is_finding(card.quote)
        ]
        struck = [self._cards[id].quote for id in self._verdict.struck]
        waiting = [each for each in [*results, *cards] if each.quote not in struck]
        items: list[Item] = []
        while len(items) < _MOST_UNARGUED and (waiting := list(filter(self._is_new, waiting))):
            items.append(self._quoted(min(waiting, key=lambda e: e.source in self._references)))
        return sorted(items, key=lambda item: item.reference or 0)

    def _left_open(self) -> list[Item]:
        cited = (note for note in self._notes if note.source in self._references)
        limits = [note for note in cited if note.kind in ("limit", "parts")]
        limits.sort(key=lambda note: list(self._references).index(note.source))
        quoted = map(self._quoted, list(filter(self._is_new, limits))[:_MOST_LISTED])
        return [*quoted, *map(Item, map(inline, self._verdict.gaps))]

    def _terms(self) -> list[Item]:
        """Those in its quotes, as their own documents spell them out."""
        terms = (n.quote[:-1].rpartition(" (") for n in self._notes if self._is_a_term_in_use(n))
        return [Item(inline(f"{short}: {long}")) for long, _, short in dict.fromkeys(terms)]

    def _is_a_term_in_use(self, note: Note) -> bool:
        return note.kind == "term" and (note.source, note.quote.split()[-1][1:-1]) in self._words

    def _is_new(self, each: Card | Note) -> bool:
        return all(repeated_share(each.quote, said) < NEAR_REPEAT for said in self._said)

    def _of(self, side: Side, ids: Iterable[str]) -> list[Card]:
        return [self._cards[id] for id in ids if self._cards[id].side == side]

    def _quoted(self, each: Card | Note, side: Side | None = None, label: str = "") -> Item:
        self._references.setdefault(each.source, each)
        lead = _lead(each) if isinstance(each, Card) else ""
        is_needed = lead and all(lead not in other for other in self._quotes)
        self._said.append(quote := f"{lead} {each.quote}" if is_needed else each.quote)
        self._words |= {(each.source, word) for word in re.findall(r"\w+", quote)}
        return Item(
            f"“{inline(without_references(quote))}”",
            label,
            inline(each.place.removesuffix(f" · {each.source}")),
            side,
            reference=list(self._references).index(each.source) + 1,
            quoted=each,
        )


def _lead(card: Card) -> str:
    """The sentence before a quote that is too short to be understood alone."""
    before, found, _ = card.passage.partition(card.quote)
    is_short = found and len(card.quote.split()) < _TELLS_ENOUGH
    return "".join(split_sentences(before.rpartition("\n")[2])[-1:]) if is_short else ""


def _argued(reason: Argument) -> Item:
    turn, sentences = reason.turns[0], split_sentences(reason.text)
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
    yield f"The balance is {decision.points} for to {100 - decision.points} against."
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


def _reference(card: Card | Note) -> str:
    first, *rest = filter(None, (_authors(card.authors), card.title, card.source))
    parts = [f"{first} ({card.year})" if card.year else first, *rest]
    return inline(". ".join(part.rstrip(".") for part in parts))


def _authors(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_AUTHORS]) + " and others" * (len(names) > _MOST_AUTHORS)
