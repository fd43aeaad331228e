"""Research during a debate: the cards that answer a point, and a new one if none does."""

from collections.abc import Sequence
from itertools import islice

from disputa.records.cards import Card
from disputa.records.turns import Side
from disputa.research.cutting import HELPS, Cutter, help_for
from disputa.research.findings import Finding, aptness, best_first, search_for
from disputa.retrieval.library import Library

_PASSAGES = 9


def nearest(library: Library, cards: Sequence[Card], subject: str) -> list[tuple[float, Card]]:
    """Each with its nearness, the nearest first."""
    wanted, *vectors = library.embed([subject, *(card.claim for card in cards)])
    scored = [(round(float(v @ wanted), 4), card) for v, card in zip(vectors, cards, strict=True)]
    return sorted(scored, key=lambda pair: -pair[0])


def cut_one(
    cutter: Cutter,
    name: str,
    side: Side,
    query: str,
    subject: str,
    held: Sequence[Card],
    *,
    tries: int,
    nearer_than: float,
) -> list[Card]:
    """From the library `name`, on `subject`. Empty if nothing new helps `side`."""
    step = cutter.step
    library = step.services.library(name, step.emit)
    wanted, *vectors = library.embed([subject, *(card.quote for card in held)])
    taken = [
        Finding(card.quote, card.offered_as(0).passage, vector, 0)
        for card, vector in zip(held, vectors, strict=True)
    ]
    found = search_for(library, cutter.motion, query, _PASSAGES, cutter.aside)
    near = [each for each in found if float(each.vector @ wanted) > nearer_than]
    candidates = list(islice(best_first(aptness(near, wanted[None]), taken), tries))
    cutter.sides.ask_ahead(map(cutter.as_read, candidates))
    for each in candidates:
        leaning = cutter.sides.of(cutter.as_read(each))
        helps = leaning and help_for(side, leaning) >= HELPS
        if helps and cutter.holds_in_its_place(each, side):
            return cutter.cards(cutter.word([(each, side)]), name, held)
    return []
