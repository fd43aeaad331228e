"""The rule that adds up the judges' answers. It calls no model, so a reader can run it again."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

from disputa.checking.support import log_odds
from disputa.records.turns import SIDES, Side
from disputa.records.verdict import TOP_WEIGHT, Argument, Ballot, Clash, Decision, Turning, Winner

LEAST_MARGIN = 0.1
_SECOND_CARD = 0.5
_REASON = 0.5
# So that a little evidence against none is no certainty.
_TO_BEGIN = 1
Method = Literal["probabilities", "answers"]


def preference(orders: tuple[float, float]) -> float:
    """The mean in log odds, in which a liking for the first text cancels out."""
    return 1 / (1 + math.exp(-fmean(map(log_odds, orders))))


def favour(clash: Clash, side: Side, judge: str, order: int | None = None) -> float:
    """That the reasons of `side` are the better, in one order or over both."""
    orders = clash.comparisons.get(judge, (0.5, 0.5))
    better = preference(orders) if order is None else orders[order]
    return better if side == "affirmative" else 1 - better


def ahead(affirmative: float, negative: float) -> Side | None:
    gap = affirmative - negative
    return SIDES[gap < 0] if gap and abs(gap) >= LEAST_MARGIN * (affirmative + negative) else None


@dataclass(frozen=True)
class Tally:
    clashes: Sequence[Clash]
    methods: Mapping[str, Method]
    """By judge."""
    struck: Collection[str] = ()
    needs_a_card: bool = False
    """Reasons alone cannot settle a matter of fact that was put to the documents."""
    is_untested: bool = False
    """The documents have no result on the question that was put to them."""

    def counting(self, clash: Clash, side: Side) -> list[Argument]:
        """Cards before reasons, and the strongest first."""
        own = (each for each in clash.arguments if each.side == side and each.strength)
        kept = (each for each in own if each.card not in self.struck)
        return sorted(kept, key=lambda each: (each.card is None, -each.strength))

    def cards(self, side: Side | None = None) -> list[Argument]:
        sides = [side] if side else SIDES
        counted = (self.counting(clash, each) for clash in self.clashes for each in sides)
        return [each for arguments in counted for each in arguments if each.card]

    def strength(self, clash: Clash, side: Side) -> float:
        """The mean over the judges who could be read."""
        judges = self._read or self.methods
        return round(fmean(self._strength(clash, side, judge) for judge in judges), 4)

    def decision(self) -> Decision:
        ballots = [self._ballot(judge) for judge in self.methods]
        read = [ballot for ballot in ballots if ballot.probability is not None]
        probability = round(fmean(b.probability or 0 for b in read), 4) if read else None
        is_missing = probability is None or self._lacks_evidence
        winner = None if probability is None or is_missing else ahead(probability, 1 - probability)
        return Decision(
            winner=winner or "undecided",
            probability=probability,
            margin=None if probability is None else round(abs(2 * probability - 1), 4),
            orders_agreed=bool(read) and all(ballot.orders_agreed for ballot in read),
            undecided=None if winner else "missing" if is_missing else "even",
            ballots=ballots,
        )

    def turning(self) -> Turning | None:
        """A change that hands the other side the win, if there is one; a card before a weight."""
        result = self.decision().winner
        changes = [each for each in self._changes() if each.winner != result]
        return min(changes, key=lambda each: each.winner == "undecided", default=None)

    def _changes(self) -> Iterator[Turning]:
        for card in sorted(self.cards(), key=lambda each: -each.strength):
            without = replace(self, struck=[*self.struck, card.card or ""])
            yield Turning(card=card.card, winner=without._winner)
        weights = [(clash, n) for clash in self.clashes for n in range(TOP_WEIGHT + 1)]
        for clash, weight in sorted(weights, key=lambda pair: abs(pair[0].weight - pair[1])):
            changed = clash.model_copy(update={"weight": weight})
            clashes = [changed if each is clash else each for each in self.clashes]
            yield Turning(
                clash=clash.id, weight=weight, winner=replace(self, clashes=clashes)._winner
            )

    @property
    def _winner(self) -> Winner:
        return self.decision().winner

    @property
    def _read(self) -> list[str]:
        arguments = [each for clash in self.clashes for each in clash.arguments]
        return [judge for judge in self.methods if any(judge in a.strengths for a in arguments)]

    @property
    def _lacks_evidence(self) -> bool:
        weighty = (clash for clash in self.clashes if clash.weight)
        counted = [a for clash in weighty for side in SIDES for a in self.counting(clash, side)]
        return self.is_untested or not any(each.card or not self.needs_a_card for each in counted)

    def _strength(self, clash: Clash, side: Side, judge: str, order: int | None = None) -> float:
        def given(argument: Argument) -> float:
            return argument.strength_by(judge)

        counted = sorted(self.counting(clash, side), key=given, reverse=True)
        cards = [each for each in counted if each.card]
        second = next((each for each in cards if each.source != cards[0].source), None)
        evidence = (given(cards[0]) if cards else 0) + _SECOND_CARD * (
            given(second) if second else 0
        )
        reason = max((given(each) for each in counted if not each.card), default=0)
        return evidence + _REASON * reason * favour(clash, side, judge, order)

    def _share(self, judge: str, order: int | None = None) -> float:
        affirmative, negative = (
            _TO_BEGIN + sum(c.weight * self._strength(c, side, judge, order) for c in self.clashes)
            for side in SIDES
        )
        return round(affirmative / (affirmative + negative), 4)

    def _ballot(self, judge: str) -> Ballot:
        orders = (self._share(judge, 0), self._share(judge, 1)) if judge in self._read else None
        return Ballot(
            judge=judge,
            probability=self._share(judge) if orders else None,
            orders=orders,
            orders_agreed=orders is not None and (min(orders) > 0.5 or max(orders) < 0.5),
            method=self.methods[judge],
        )
