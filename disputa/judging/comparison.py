"""Comparing two texts blind, in both orders."""

import math
from dataclasses import dataclass
from statistics import fmean

from disputa.checking.choice import CHOICE_TOKENS, choose
from disputa.judging.judge import Judge
from disputa.text.tokens import estimate_tokens, split

LETTERS = ("A", "B")


@dataclass(frozen=True)
class Comparison:
    orders: tuple[float, float] | None
    """The probability that the first text is better, when shown first and when shown second."""
    weighed: bool
    """Every answer came with token probabilities."""

    @property
    def probability(self) -> float | None:
        """That the first text is better. None if the judge's answers could not be read."""
        return fmean(self.orders) if self.orders else None

    @property
    def orders_agreed(self) -> bool:
        return self.orders is not None and (min(self.orders) > 0.5 or max(self.orders) < 0.5)


def compare(
    judge: Judge,
    label: str,
    texts: tuple[str, str],
    criterion: str,
    subject: str = "",
    prefill: str = "",
) -> Comparison:
    """Which text better meets `criterion`, a question such as "Which is clearer, A or B?".

    `label` names the comparison in its run and in notes. `subject` is shown before the texts, and
    `prefill` replaces the answer's usual first words. Texts that do not fit the context are
    compared part by part, which `judge.notes` and a warning say.
    """
    step = judge.step
    prefill = prefill or step.render("judge/compare_lead")
    prefilled = step.abilities(judge.model).prefills

    def prompt(first: str, second: str) -> str:
        values = {"subject": subject, "first": first, "second": second, "criterion": criterion}
        return step.render("judge/compare", led=prefilled, **values)

    pairs = _in_parts(texts, judge.text_limit(prompt("", "") + prefill, CHOICE_TOKENS))
    if len(pairs) > 1:
        judge.note(f"Too long for the context of {judge.model}: {label}, in {len(pairs)} parts.")
    requests = [
        judge.request(f"{label}, part {n}, order {order}", prompt(*shown), 1, prefill)
        for n, pair in enumerate(pairs, 1)
        for order, shown in enumerate((pair, pair[::-1]), 1)
    ]
    answers = step.each(lambda request: choose(step, request, LETTERS), requests, judge.model)

    # One order alone would bring back the bias, so a part counts only with both.
    read = [(a, b) for a, b in zip(answers[::2], answers[1::2], strict=True) if a and b]
    if unread := len(pairs) - len(read):
        share = f"{unread} of {len(pairs)} parts of " * (len(pairs) > 1)
        judge.note(f"{judge.model} gave no readable answer for {share}{label}.")
    if not read:
        return Comparison(None, False)
    orders = fmean(a.shares["A"] for a, _ in read), fmean(b.shares["B"] for _, b in read)
    return Comparison(orders, all(a.weighed and b.weighed for a, b in read))


def _in_parts(texts: tuple[str, str], free: int) -> list[tuple[str, str]]:
    """Beginning beside beginning and end beside end, with every word in some part."""
    sizes = [estimate_tokens(text) for text in texts]
    if sum(sizes) <= free:
        return [texts]
    # A text that is short beside the free is shown whole each time.
    whole = [size <= free // 3 for size in sizes]
    free -= sum(size for size, kept in zip(sizes, whole, strict=True) if kept)
    shared = sum(size for size, kept in zip(sizes, whole, strict=True) if not kept)
    first, second = (
        [text] if kept else _evenly(text, max(free * size // shared, 1))
        for text, size, kept in zip(texts, sizes, whole, strict=True)
    )
    count = max(len(first), len(second))
    return [
        (first[n * len(first) // count], second[n * len(second) // count]) for n in range(count)
    ]


def _evenly(text: str, tokens: int) -> list[str]:
    """As few parts as fit, of like size: a scrap at the end would weigh as much as the rest."""
    count = len(split(text, tokens))
    size = math.ceil(estimate_tokens(text) / count)
    while len(parts := split(text, min(size, tokens))) > count:
        size += max(1, size // 20)
    return parts
