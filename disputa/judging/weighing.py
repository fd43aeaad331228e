"""Each judge's small questions: how strong an argument is, and whose reasons are better."""

from collections.abc import Mapping, Sequence

from disputa.checking.batches import Batch, ask_all
from disputa.checking.sides import Sides
from disputa.checking.support import SUGGESTS, Checker
from disputa.judging.comparison import LETTERS, Comparison, compare
from disputa.judging.judge import Judge
from disputa.options.motions import as_statement, is_factual
from disputa.records.cards import Card
from disputa.records.turns import titled
from disputa.records.verdict import Argument
from disputa.text.sentences import whole_sentences
from disputa.text.tokens import estimate_tokens, head

_LEAST = 0.5
_REMARK = 0.5
_BESIDE_THE_FACT = 0.05
# Asked apart, a judge also gives its probabilities.
_MOST_APART = 2
_TEXT_TOKENS = range(100, 201)


def strengths(
    judge: Judge, motion: str, points: Sequence[tuple[Argument, str]], cards: Mapping[str, Card]
) -> list[float | None]:
    """None where the answer cannot be read. Research has asked the same of its cards.

    It also marks the arguments that are `direct`.
    """
    sides, checker = Sides(judge.step, judge.model, motion), Checker(judge.step, judge.model)
    passages = [cards[argument.card].passage for argument, _ in points if argument.card]
    results = {each.card for each, _ in points if each.card and cards[each.card].outcome}
    is_open = is_factual(motion) and not results
    leans = checker.settles(as_statement(motion), passages) if is_open else {}

    def shows(argument: Argument) -> float:
        if argument.card in results:
            return 1
        lean = leans.get(cards[argument.card].passage, 0) if argument.card else 0
        return (abs(lean) >= SUGGESTS) * (lean if argument.side == "affirmative" else -lean)

    def shown(argument: Argument, text: str) -> str:
        return titled(cards[argument.card].quote, cards[argument.card]) if argument.card else text

    sides.ask_ahead(shown(*point) for point in points if not shows(point[0]))
    surest = max((shows(argument) for argument, _ in points), default=0)
    indirect = _BESIDE_THE_FACT * surest if surest > 0 else 1

    def strength(argument: Argument, text: str) -> float | None:
        if direct := shows(argument):
            argument.direct |= direct > 0
            return max(direct, 0)
        if not (leaning := sides.of(shown(argument, text))):
            return None
        helps = leaning.toward(argument.side) * leaning.bearing**0.5
        share = indirect * (_REMARK if argument.kind == "remark" else 1)
        return round(share * helps, 4) if helps >= _LEAST else 0

    return [strength(*point) for point in points]


def better_reasons(
    judge: Judge, texts: Mapping[str, tuple[str, str]], motion: str
) -> dict[str, Comparison]:
    """By label. The longer text is cut to the length of the shorter, since models favour length."""
    step, pairs = judge.step, {label: _evened(pair) for label, pair in texts.items()}
    subject = step.render("judge/winner_subject", motion=motion)
    criterion, lead = step.render("judge/winner"), step.render("judge/winner_lead")
    is_many = len(pairs) > _MOST_APART and not step.abilities(judge.model).local
    known = _all_at_once(judge, pairs, motion) if is_many else {}

    def one(label: str) -> Comparison:
        return known.get(label) or compare(judge, label, pairs[label], criterion, subject, lead)

    return dict(zip(pairs, step.each(one, pairs, judge.model), strict=True))


def _all_at_once(
    judge: Judge, pairs: Mapping[str, tuple[str, str]], motion: str
) -> dict[str, Comparison]:
    """A call for each order. A pair that was not answered in both is left out."""

    def ask(order: int) -> list[str]:
        shown = [pair[::order] for pair in pairs.values()]
        batch = Batch("judge/winners", shown, LETTERS, {"motion": motion})
        return ask_all(judge.step, judge.request("the reasons", "", 0), batch) or []

    return {
        label: Comparison((float(first == "A"), float(second == "B")), weighed=False)
        for label, first, second in zip(
            pairs, *judge.step.each(ask, (1, -1), judge.model), strict=False
        )
        if first in LETTERS and second in LETTERS
    }


def _evened(texts: tuple[str, str]) -> tuple[str, str]:
    tokens = min(max(min(map(estimate_tokens, texts)), _TEXT_TOKENS[0]), _TEXT_TOKENS[-1])
    return _cut(texts[0], tokens), _cut(texts[1], tokens)


def _cut(text: str, tokens: int) -> str:
    kept = head(text, tokens)
    return text if kept == text else whole_sentences(kept) or kept
