"""Research before anyone speaks, in the steps of `graphs/research.py`."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from disputa.checking.results import found_no_effect
from disputa.checking.sides import Leaning
from disputa.checking.support import SUGGESTS
from disputa.options.formats import Depth
from disputa.options.motions import as_statement, is_factual
from disputa.records.cards import Card, Searched
from disputa.records.events import Notice, Progress, QuoteFound
from disputa.records.turns import SIDES, Side
from disputa.research.cutting import HELPS, Cut, Cutter, help_for
from disputa.research.digest import digest, uncontrolled
from disputa.research.findings import Finding, aptness, best_first, nearest_results, search_widely
from disputa.research.reasons import find_reasons
from disputa.research.scope import Result, Scope
from disputa.retrieval.library import Library
from disputa.step import Step

Reasons = dict[Side, list[str]]
Aptness = Mapping[Side, Mapping[Finding, float]]
# A model's reasons are benefits and harms. That a thing simply does not work is seldom among them.
_IT_WORKS = "It worked, with a significant improvement."
_IT_FAILS = "It failed, did harm, or had no significant effect."
_NO_EFFECT = 0.6
_UNCONTROLLED = 0.3
_SAME_POINT = 0.75
_CROWDING = 0.25
_FEWEST = 2
_FAR_BEHIND = 0.6
_SURENESS = 0.6
_SETTLING = 3
_MOST_NOTED = 8
_WEIGHING = "Weighing the findings"


@dataclass(frozen=True)
class Effort:
    """For each side."""

    reasons: int
    weighed: int
    """Sentences that the model is asked about."""
    cards: int
    in_answer: int
    """Sentences weighed before a speech, when no card answers the last one."""
    rereads: bool = True
    """A sentence is read again among its neighbours before it becomes a card."""


EFFORTS: dict[Depth, Effort] = {
    "quick": Effort(reasons=3, weighed=7, cards=2, in_answer=0, rereads=False),
    "standard": Effort(reasons=4, weighed=16, cards=6, in_answer=3),
    "deep": Effort(reasons=6, weighed=60, cards=12, in_answer=6),
}


@dataclass(frozen=True)
class Pile:
    """One library's findings, on their way to becoming cards."""

    library: str
    sides: Sequence[Side]
    findings: list[Finding]
    cuts: list[Cut] = field(default_factory=list)


@dataclass
class Researcher:
    cutter: Cutter
    effort: Effort
    libraries: Mapping[str, Sequence[Side]]
    """With the sides that draw on each."""
    seed: int | None
    earlier: Sequence[Card] = ()
    wants_reasons: bool = True
    results: Sequence[Result] = ()

    def reasons(self) -> Reasons:
        step, model = self.cutter.step, self.cutter.model
        if not self.wants_reasons:
            return {}

        def listed(side: Side) -> list[str]:
            return find_reasons(
                step, model, self.cutter.motion, side, self.effort.reasons, self.seed
            )

        with step.busy("Working out what the motion turns on"):
            return dict(zip(SIDES, step.each(listed, SIDES, model), strict=True))

    def search(self, reasons: Reasons) -> list[Pile]:
        step, piles = self.cutter.step, []
        for name, sides in self.libraries.items():
            queries = [
                f"{reason}. {self.cutter.motion}" for side in sides for reason in reasons[side]
            ]
            with step.busy("Searching the documents"):
                library = step.services.library(name, step.emit)
                findings = search_widely(library, self.cutter.motion, queries, self.cutter.aside)
                weak = uncontrolled(library, list({each.passage.source for each in findings}))
            for each in findings:
                each.score -= _UNCONTROLLED * (each.passage.source in weak)
            piles.append(Pile(name, sides, findings))
        return piles

    def cut(self, pile: Pile, reasons: Reasons) -> Pile:
        step = self.cutter.step
        library = step.services.library(pile.library, step.emit)
        settling = self._settling(library)
        said = {each.sentence for each, _ in settling}
        pile = replace(pile, findings=[each for each in pile.findings if each.sentence not in said])
        apt = {side: self._aptness(library, pile, reasons[side], side) for side in SIDES}
        leanings = self._weighed(pile, apt, [side for _, side in settling])
        chosen = []
        with step.busy("Choosing the best findings"):
            for side in pile.sides:
                first = [each for each, helped in settling if helped == side]
                rest = self._reread(leanings, side, apt)
                chosen += [(each, side) for each in (first + rest)[: self.effort.cards]]
        for each, side in chosen:
            step.emit(QuoteFound(side=side, quote=each.sentence, place=each.passage.place))
        with step.busy("Cutting cards"):
            cuts = self.cutter.word(chosen)
        return replace(pile, cuts=cuts)

    def checked(self, piles: list[Pile]) -> list[Card]:
        cards: list[Card] = []
        for pile in piles:
            with self.cutter.step.busy("Checking the cards"):
                cards += self.cutter.cards(pile.cuts, pile.library, [*self.earlier, *cards])
        return cards

    def _aptness(
        self, library: Library, pile: Pile, reasons: Sequence[str], side: Side
    ) -> dict[Finding, float]:
        doubts = side == self.cutter.sides.doubter
        wanted = library.embed([*reasons, self.cutter.motion, _IT_FAILS if doubts else _IT_WORKS])
        return {
            each: apt - _NO_EFFECT * (not doubts and found_no_effect(each.sentence))
            for each, apt in aptness(pile.findings, wanted).items()
        }

    def _settling(self, library: Library) -> list[tuple[Finding, Side]]:
        """What speaks to the motion itself: a trial's result, or else the surest passages."""
        if self.results:
            vectors = library.embed([each.sentence for each in self.results])
            return [
                (Finding(each.sentence, each.passage, vector, 0, outcome=each.outcome), each.side)
                for each, vector in zip(self.results, vectors, strict=True)
            ]
        claim = as_statement(self.cutter.motion)
        if not is_factual(claim):
            return []
        findings = nearest_results(library, claim, _SETTLING, self.cutter.aside)
        with self.cutter.step.busy("Checking the motion itself"):
            leans = self.cutter.checker.settles(claim, [each.passage.text for each in findings])
        findings.sort(key=lambda each: -abs(leans[each.passage.text]))
        return [
            (each, SIDES[lean < 0])
            for each in findings
            if abs(lean := leans[each.passage.text]) >= SUGGESTS
        ]

    def _weighed(self, pile: Pile, apt: Aptness, held: Sequence[Side]) -> dict[Finding, Leaning]:
        """A side that is left short gets a last look. `held` has a side for each card in hand."""
        step, effort = self.cutter.step, self.effort
        taken: list[Finding] = []
        queues = {side: best_first(apt[side], taken) for side in pile.sides}
        leanings: dict[Finding, Leaning] = {}

        def look(sides: Iterable[Side], count: int) -> None:
            for side in list(sides) * count:
                taken.extend(islice(queues[side], 1))
            # By document, so that a local server reads each title once.
            fresh = sorted(taken[len(leanings) :], key=lambda each: each.passage.source)
            self.cutter.sides.ask_ahead(map(self.cutter.as_read, fresh))
            for each in fresh:
                step.emit(Progress(task=_WEIGHING, done=len(leanings), total=len(taken)))
                leaning = self.cutter.sides.of(self.cutter.as_read(each))
                leanings[each] = leaning or _by_meaning(each, apt)

        def may_gain(side: Side) -> bool:
            """Whether any finding that is left could displace a card, however sure the model."""
            scores = list(self._best(leanings, side, apt).values())
            left = (apt[side][each] for each in pile.findings if not each.repeats(taken))
            ceiling = max(left, default=-math.inf) + _SURENESS
            return sum(score >= ceiling for score in scores) < effort.cards - held.count(side)

        def is_short(side: Side) -> bool:
            found = len(self._best(leanings, side, apt)) + held.count(side)
            return found < max(_FEWEST, effort.cards // 2)

        # A hosted model weighs all in one call, and a second reading needs cards to spare.
        is_stepwise = step.abilities(self.cutter.model).local and not effort.rereads
        first = effort.cards if is_stepwise else effort.weighed
        with step.busy(_WEIGHING):
            look(pile.sides, first)
            for done in range(first, effort.weighed, first):
                look(filter(may_gain, pile.sides), min(first, effort.weighed - done))
            look(filter(is_short, pile.sides), effort.weighed // 2)
        if all(map(_is_a_guess, leanings.values())):
            return {each: _by_meaning(each, apt) for each in leanings}
        return leanings

    def _reread(
        self, leanings: Mapping[Finding, Leaning], side: Side, apt: Aptness
    ) -> list[Finding]:
        """The best that still help `side` when read in their place."""
        best, cutter = list(self._best(leanings, side, apt)), self.cutter
        if not self.effort.rereads:
            return best
        cutter.sides.ask_ahead(each.with_neighbours for each in best)
        wrong = [each for each in best if not cutter.holds_in_its_place(each, side)]
        rest = {each: leaning for each, leaning in leanings.items() if each not in wrong}
        return self._reread(rest, side, apt) if wrong else best

    def _best(
        self, leanings: Mapping[Finding, Leaning], side: Side, apt: Aptness
    ) -> dict[Finding, float]:
        """With scores. The strongest first, each from another document as far as that goes."""
        scores = {
            each: apt[side][each] + _SURENESS * helps * leaning.bearing**0.5
            for each, leaning in leanings.items()
            if (helps := help_for(side, leaning)) >= HELPS
        }
        # Beyond the first few, a weak card is worse than none: a speech will be built on it.
        least = max(scores.values(), default=0) - _FAR_BEHIND
        best: dict[Finding, float] = {}
        while scores and len(best) < self.effort.cards:
            used = Counter(each.passage.source for each in best)
            spread = {e: score - _CROWDING * used[e.passage.source] for e, score in scores.items()}
            top = max(spread, key=spread.__getitem__)
            is_wanted = scores.pop(top) >= least or len(best) < _FEWEST
            if is_wanted and not top.repeats(best, _SAME_POINT):
                best[top] = spread[top]
        return best


def _is_a_guess(leaning: Leaning) -> bool:
    return leaning.bearing > HELPS and leaning.toward(leaning.side) < HELPS


def _by_meaning(finding: Finding, apt: Aptness) -> Leaning:
    """Where the model cannot tell: the side whose reasons are nearer."""
    return Leaning(float(apt["affirmative"][finding] >= apt["negative"][finding]))


def with_notes(
    step: Step, scope: Scope, searched: Searched, cards: Sequence[Card], libraries: Collection[str]
) -> Searched:
    """From all the documents if they are few, and else from those that gave the most cards."""
    opened = [step.services.library(name, step.emit) for name in sorted(libraries)]
    aside = list(scope.aside)
    sources = [source for source, _ in Counter(c.source for c in cards).most_common(_MOST_NOTED)]
    if searched.count <= _MOST_NOTED:
        names = dict.fromkeys([*sources, *searched.names])
        sources = [name for name in names if name not in (*searched.plans, *aside)]
    notes = [note for library in opened for note in digest(library, sources)]
    found = {"notes": notes, "aside": aside, "lack": scope.lack, "unfound": list(scope.unfound)}
    return searched.model_copy(update=found)


def report_research(
    step: Step, cards: Sequence[Card], documented: Collection[Side], scope: Scope
) -> list[Side]:
    """Returns the sides that have documents and no card."""
    if scope.lack:
        step.warn(f"Research found {scope.lack} in the documents, so no card proves it either way.")
    counts = Counter(card.side for card in cards)
    if cards:
        sources = len({card.source for card in cards})
        text = (
            f"Cards: {counts['affirmative']} for the motion and {counts['negative']} against, "
            f"from {sources} document{'s' * (sources > 1)}."
        )
        step.emit(Notice(text=text))
    if without := [side for side in SIDES if side in documented and not counts[side]]:
        step.warn(lack_of_cards(without))
    return without


def lack_of_cards(sides: Sequence[Side]) -> str:
    if len(sides) == len(SIDES):
        return "Nothing in the documents was found to bear on the motion. It is left to reasons."
    return f"Nothing in the documents was found to help the {sides[0]}, which argues from reasons."
