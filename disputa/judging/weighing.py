"""Each judge's small questions: how strong an argument is, and whose reasons are better."""

from collections.abc import Mapping, Sequence

from disputa.checking.sides import Sides
from disputa.checking.support import SUGGESTS, Checker
from disputa.judging.comparison import Comparison, compare
from disputa.judging.judge import Judge
from disputa.options.motions import as_statement, is_factual
from disputa.records.cards import Card
from disputa.records.turns import opposite, titled
from disputa.records.verdict import Argument
from disputa.text.sentences import whole_sentences
from disputa.text.tokens import estimate_tokens, head

_LEAST = 0.5
_INDIRECT = 0.5
_BESIDE_THE_FACT = 0.35
_TEXT_TOKENS = range(100, 201)


def strengths(
    judge: Judge, motion: str, points: Sequence[tuple[Argument, str]], cards: Mapping[str, Card]
) -> list[float | None]:
    """None where the answer cannot be read. Research has asked the same of its cards."""
    sides, checker = Sides(judge.step, judge.model, motion), Checker(judge.step, judge.model)
    claim, factual = as_statement(motion), is_factual(motion)
    cited = [cards[argument.card] for argument, _ in points if argument.card]
    shown = {card.id: titled(card.quote, card) for card in cited}
    sides.ask_ahead(shown.get(argument.card or "", text) for argument, text in points)
    settled = checker.settles(claim, [card.passage for card in cited]) if factual else {}

    def strength(argument: Argument, text: str) -> float | None:
        card = cards.get(argument.card or "")
        shows = settled.get(card.passage, {}) if card else {}
        direct, contrary = shows.get(argument.side, 0), shows.get(opposite(argument.side), 0)
        if contrary > max(direct, SUGGESTS):
            return 0
        if direct > SUGGESTS:
            return round(max(direct, _INDIRECT), 4)
        if not (leaning := sides.of(shown[card.id] if card else text)):
            return None
        helps = leaning.toward(argument.side) * leaning.bearing**0.5
        share = _INDIRECT if argument.kind == "remark" else 1
        share = _BESIDE_THE_FACT if card and factual else share
        return round(share * helps, 4) if helps >= _LEAST else 0

    return [strength(*point) for point in points]


def better_reasons(judge: Judge, label: str, texts: tuple[str, str], motion: str) -> Comparison:
    """The longer text is cut to the length of the shorter, since models favour length."""
    render = judge.step.render
    tokens = min(max(min(map(estimate_tokens, texts)), _TEXT_TOKENS[0]), _TEXT_TOKENS[-1])
    first, second = (_cut(text, tokens) for text in texts)
    subject = render("judge/winner_subject", motion=motion)
    return compare(
        judge, label, (first, second), render("judge/winner"), subject, render("judge/winner_lead")
    )


def _cut(text: str, tokens: int) -> str:
    kept = head(text, tokens)
    return text if kept == text else whole_sentences(kept) or kept
