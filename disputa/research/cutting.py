"""From findings to cards. The motion is out of view until a card's claim is fixed and checked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from disputa.checking.memory import Memory
from disputa.checking.names import attributed, without_credit
from disputa.checking.sides import Leaning, Sides
from disputa.checking.support import Checker, Pair
from disputa.checking.wording import coverage
from disputa.llm.calls import Request
from disputa.options.motions import is_english
from disputa.records.cards import Card, next_id
from disputa.records.turns import NEEDS_A_SETTING, REFERENCE_NUMBERS, Side
from disputa.research.findings import Finding
from disputa.retrieval.selection import stands_alone
from disputa.step import Step
from disputa.text.tokens import estimate_tokens

_CONNECTIVE = re.compile(
    r"^(?:Additionally|Moreover|Furthermore|In addition|In fact|In summary|For example|However"
    r"|Notably|Finally|Overall|Also|Thus|Therefore|But|And|So),? (?!to |far )"
)
_ASIDE = re.compile(
    rf"[;,]? ?{REFERENCE_NUMBERS.pattern}"
    r"| ?\((?:[^()]*\bCI\b|(?:[Ppn] ?[=<>]|\d+/\d+))[^()\]]*[)\]]"
)
_ONE_LINE = 25
_CLAIM_TOKENS = 60
_LEAST_KEPT = 0.5
HELPS = 0.65
"""The least probability that a point helps the side in question."""
_BEARS = 0.3
_STILL_HELPS = 0.6


@dataclass
class Cut:
    finding: Finding
    side: Side
    """As the source's own sentence was judged."""
    claim: str
    probability: float | None = None


class Cutter:
    def __init__(self, step: Step, motion: str, model: str, checker: str) -> None:
        self.step, self.motion, self.model = step, motion, model
        self.sides = Sides(step, model, motion)
        self.checker = Checker(step, checker)

    def holds_in_its_place(self, finding: Finding, side: Side) -> bool:
        """Alone, "they dropped out later" reads as bad news. Its neighbours set that right."""
        # The smallest models guess, and a second guess would only thin the cards out.
        if self.step.abilities(self.model).small:
            return True
        leaning = self.sides.of(finding.with_neighbours)
        return leaning is None or leaning.toward(side) >= _STILL_HELPS

    def word(self, finding: Finding, side: Side) -> Cut:
        """A small model that rewords a finding bends it, so it keeps the source's own words."""
        sentence, passage = finding.sentence, finding.passage
        own = _own_words(finding)
        will_do = stands_alone(own) and len(own.split()) <= _ONE_LINE
        if not self.step.abilities(self.model).large or (
            will_do and not NEEDS_A_SETTING.search(own)
        ):
            return Cut(finding, side, own)
        prompt = self.step.render(
            "research/card",
            title=passage.title,
            sentence=sentence,
        )
        if estimate_tokens(prompt) > self.step.abilities(self.model).prompt_limit(_CLAIM_TOKENS):
            return Cut(finding, side, own)
        request = Request(
            label="card",
            model=self.model,
            system="",
            prompt=prompt,
            max_tokens=_CLAIM_TOKENS,
            prefill=self.step.render("research/card_lead") if is_english(sentence) else "",
            sentences=1,
            stop=("\n",),
            trace={"speaker": "Researcher", "stage": "research"},
        )
        reply = Memory(self.step, self.model).reply(request)
        claim = without_credit(reply.text.strip('"“”* '))
        is_of_it = not reply.cut and coverage(claim, finding.in_context) >= _LEAST_KEPT
        return Cut(finding, side, claim if is_of_it else own)

    def _check(self, cuts: Sequence[Cut]) -> None:
        """A claim that does not pass gives way to the source's own words."""
        pairs = [
            (cut, Pair(cut.claim, attributed(cut.finding.sentence, cut.finding.passage)))
            for cut in cuts
            if cut.claim != _own_words(cut.finding)
        ]
        self.checker.ask_ahead(pair for _, pair in pairs)
        for cut, pair in pairs:
            found = self.checker.check(pair.claim, pair.evidence, names=cut.finding.passage.text)
            if found.support == "supported":
                cut.probability = found.probability
            else:
                cut.claim = _own_words(cut.finding)

    def cards(self, cuts: Sequence[Cut], library: str, earlier: Sequence[Card]) -> list[Card]:
        """A claim that helps another side than its quote did is in doubt, and makes no card."""
        self._check(cuts)
        reworded = [cut.claim for cut in cuts if cut.claim != _own_words(cut.finding)]
        self.sides.ask_ahead(reworded)
        cards: list[Card] = []
        for cut in cuts:
            leaning = self.sides.of(cut.claim) if cut.claim in reworded else None
            if leaning is None or leaning.side == cut.side:
                passage = cut.finding.passage
                cards.append(
                    Card(
                        id=next_id(cut.side, (*earlier, *cards)),
                        side=cut.side,
                        claim=cut.claim,
                        quote=cut.finding.sentence,
                        probability=cut.probability,
                        passage=passage.text,
                        passage_id=passage.id,
                        library=library,
                        **passage.whereabouts,
                    )
                )
        return cards


def _own_words(finding: Finding) -> str:
    """The source's, without references, statistics in brackets and a first “However”."""
    bare = _CONNECTIVE.sub("", _ASIDE.sub("", finding.sentence))
    return bare[:1].upper() + bare[1:]


def help_for(side: Side, leaning: Leaning) -> float:
    return leaning.toward(side) if leaning.bearing >= _BEARS else 0
