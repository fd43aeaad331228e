"""The judges at work, in the steps of `graphs/judging.py`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from disputa.checking.support import Checker
from disputa.judging.arguments import MOST_REASONS, Sifted, sift
from disputa.judging.blind import BlindTranscript
from disputa.judging.clashes import find_clashes
from disputa.judging.judge import Judge
from disputa.judging.rule import Method
from disputa.judging.verdict import conclude
from disputa.judging.weighing import better_reasons, strengths
from disputa.options.debate import Plan
from disputa.records.cards import Card
from disputa.records.turns import NEEDS_A_SETTING, SIDES, Side, Turn, titled
from disputa.records.verdict import Argument, Clash, QuoteOpinion, Verdict
from disputa.step import Step


@dataclass
class Panel:
    """The first judge is the chair, and names the clashes. The others sit only for a winner."""

    step: Step
    plan: Plan
    turns: Sequence[Turn]
    cards: Sequence[Card] = ()

    def __post_init__(self) -> None:
        models = dict.fromkeys(self.plan.judge_models)
        self.judges = [Judge(self.step, model, self.plan.seed) for model in models]
        self.sitting = self.judges if self.plan.winner else self.judges[:1]
        self.transcript = BlindTranscript(self.plan.question, self.turns, self.step)
        self._speeches = {speech.n: speech for speech in self.transcript.speeches}

    def sift(self) -> Sifted:
        plan, speeches = self.plan, self.transcript.speeches
        # A transcript from elsewhere is judged with no other model at hand.
        checker = Checker(self.step, plan.checker_model or self.judges[0].model)
        documented = plan.rag or any(speech.citations for speech in speeches)
        return sift(plan.question, speeches, self.cards, checker, documented)

    def weigh(self, judge: Judge, sifted: Sifted) -> None:
        cards = {card.id: card for card in sifted.cards}
        with self.step.busy(f"{judge.model} weighs the cards and reasons"):
            given = strengths(judge, self.plan.question, self._shown(sifted.arguments), cards)
        for argument, strength in zip(sifted.arguments, given, strict=True):
            if strength is None:
                judge.note(f"{judge.model} gave no readable answer on some cards or reasons.")
            else:
                argument.strengths[judge.model] = strength

    def group(self, sifted: Sifted) -> list[Clash]:
        """Another judge may find a strength that the chair did not."""
        arguments = [each for each in sifted.arguments if each.strength or self.sitting[1:]]
        titles = {c.id: titled(c.claim, c) for c in sifted.cards if NEEDS_A_SETTING.search(c.claim)}
        with self.step.busy("The judge finds the clashes"):
            points = [(a, titles.get(a.card or "", text)) for a, text in self._shown(arguments)]
            outcomes = {card.id: card.outcome for card in sifted.cards if card.outcome}
            chair, motion = self.judges[0], self.plan.question
            clashes = find_clashes(chair, motion, points, sifted.ties, outcomes)
        for clash in clashes:
            for argument in clash.arguments:
                argument.answered_by = sorted(self._answers(argument, clash))
        return clashes

    def compare(self, judge: Judge, clashes: Sequence[Clash]) -> Method:
        """A side that gave no reason in a clash is heard with its best one from another."""
        everywhere = [argument for clash in clashes for argument in clash.arguments]
        # Beside a trial's result, or for want of one, the better reasons would change nothing.
        results = {card.id for card in self.cards if card.outcome}
        if self.plan.is_unanswered or any(each.card in results for each in everywhere):
            return "probabilities"

        def reasons(arguments: Sequence[Argument], side: Side) -> list[str]:
            own = (each for each in arguments if each.side == side and not each.card)
            ranked = sorted(own, key=lambda each: -each.strength_by(judge.model))
            return [text for each, text in self._shown(ranked) if each.strength_by(judge.model)]

        texts, by_label = {}, {f"the reasons in {clash.id}": clash for clash in clashes}
        for label, clash in by_label.items():
            here = [reasons(clash.arguments, side) for side in SIDES]
            first, second = (
                "\n".join(own or reasons(everywhere, side)[:1])
                for side, own in zip(SIDES, here, strict=True)
            )
            if any(here) and first and second:
                texts[label] = first, second
        with self.step.busy(f"{judge.model} compares the sides' reasons"):
            comparisons = better_reasons(judge, texts, self.plan.question)
        for label, comparison in comparisons.items():
            if orders := comparison.orders:
                by_label[label].comparisons[judge.model] = round(orders[0], 4), round(orders[1], 4)
        return "probabilities" if all(c.weighed for c in comparisons.values()) else "answers"

    def verdict(self, sifted: Sifted, clashes: list[Clash], methods: dict[str, Method]) -> Verdict:
        findings = Verdict(
            summary="",
            clashes=clashes,
            failed_claims=sifted.failed,
            judges=[judge.model for judge in self.sitting],
            opinions=list(self._opinions(sifted.speeches)) if self.plan.winner else [],
            notes=list(self._notes(sifted)),
        )
        return conclude(findings, self.plan, self.turns, sifted.cards, methods)

    def _shown(self, arguments: Sequence[Argument]) -> list[tuple[Argument, str]]:
        unnamed = self.transcript.unnamed
        return [(each, unnamed(each.text, self._speeches[each.turns[0]])) for each in arguments]

    def _answers(self, argument: Argument, clash: Clash) -> set[int]:
        """The speeches that took up its points, or that later argued the same clash."""
        points = {point.id for n in argument.turns for point in self._speeches[n].points}
        named = {n for n, speech in self._speeches.items() if points.intersection(speech.answers)}
        opposing = (each for each in clash.arguments if each.side != argument.side)
        later = {n for each in opposing for n in each.turns if n > argument.turns[0]}
        return named | {n for n in later if self._speeches[n].stage != "opening"}

    def _opinions(self, checked: Sequence[Turn]) -> Iterator[QuoteOpinion]:
        for speech in checked:
            for index, each in enumerate(speech.citations):
                was_found = each.quote and not self._speeches[speech.n].citations[index].failed
                if was_found and each.probability is not None:
                    yield QuoteOpinion(
                        turn=speech.n,
                        citation=index,
                        marker=each.marker,
                        claim=each.claim,
                        supports=not each.failed,
                        probability=each.probability,
                    )

    def _notes(self, sifted: Sifted) -> Iterator[str]:
        for judge in self.sitting:
            speeches = self._speeches.values()
            own = [
                s.speaker for s in speeches if s.model and _plain(s.model) == _plain(judge.model)
            ]
            if own:
                yield (
                    f"The judge shares its model, {judge.model}, with "
                    f"{', '.join(dict.fromkeys(own))}. Models tend to favour their own words."
                )
        yield from (note for judge in self.sitting for note in judge.notes)
        if len(self.sitting) < len(self.judges):
            yield f"{self.judges[0].model} judged alone. A panel sits only for --winner."
        if weak := [each.card for each in sifted.arguments if each.card and not each.strength]:
            yield f"Not found to help the side that cited them: cards {', '.join(sorted(weak))}."
        if sifted.left_out:
            yield (
                f"Only each side's {MOST_REASONS} fullest paragraphs of reasons were weighed, "
                f"which left out {sifted.left_out:,}."
            )


def _plain(model: str) -> str:
    """One model may go by several names, and come from several providers."""
    return model.rsplit("/", 1)[-1].removesuffix(":latest").casefold()
