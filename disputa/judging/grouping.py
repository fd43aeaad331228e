"""Sorting things into two to five groups by their words."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import combinations, product
from statistics import fmean

from disputa.text.words import content_words

_FEWEST, _MOST = 2, 5
# Of the weightiest group.
_TOO_SLIGHT = 0.15
Vector = dict[str, float]


def grouped(
    wordings: Sequence[Sequence[str]], weights: Sequence[float], motion: str, alike: float
) -> list[list[int]]:
    """`wordings` has a list for each way of describing the things, such as their headings.

    The likest groups are joined while they are `alike`. A slight group then joins its nearest.
    """
    kinds, numbers = [_vectors(each, motion) for each in wordings], range(len(weights))
    near = {
        (a, b): fmean(_cosine(vectors[a], vectors[b]) for vectors in kinds)
        for a, b in product(numbers, numbers)
    }

    def likeness(first: list[int], second: list[int]) -> float:
        return fmean(near[pair] for pair in product(first, second))

    def weight(group: list[int]) -> float:
        return sum(weights[n] for n in group)

    groups = [[n] for n in numbers]
    while len(groups) > _FEWEST:
        first, second = max(combinations(groups, 2), key=lambda pair: likeness(*pair))
        if likeness(first, second) < alike:
            second = min(groups, key=weight)
            if len(groups) <= _MOST and weight(second) >= _TOO_SLIGHT * max(map(weight, groups)):
                break
            others = (each for each in groups if each is not second)
            first = max(others, key=partial(likeness, second))
        groups.remove(second)
        first += second
    return groups


def _vectors(texts: Sequence[str], motion: str) -> list[Vector]:
    """A word counts for less the more texts have it, and the motion's own for little."""
    bags, common = [content_words(text) for text in texts], content_words(motion)
    counts = Counter(word for bag in bags for word in bag)
    return [
        {w: math.log(1 + len(bags) / counts[w]) / (3 if w in common else 1) for w in sorted(bag)}
        for bag in bags
    ]


def _cosine(first: Vector, second: Vector) -> float:
    shared = sum(weight * second.get(word, 0) for word, weight in first.items())
    return shared and shared / math.hypot(*first.values()) / math.hypot(*second.values())
