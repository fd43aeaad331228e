"""From findings to cards. The motion is out of view until a card's claim is fixed and checked."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from disputa.checking.batches import Batch, ask_all
from disputa.checking.memory import Memory
from disputa.checking.names import attributed, without_credit
from disputa.checking.sides import RESEARCH, Leaning, Sides
from disputa.checking.support import Checker, Pair
from disputa.checking.terms import spelt_out, terms_of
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
    def __init__(
        self, step: Step, motion: str, model: str, checker: str, aside: Collection[str] = ()
    ) -> None:
        self.step, self.motion, self.model = step, motion, model
        self.aside = aside
        """The documents that give no card."""
        self.sides = Sides(step, model, motion)
        self.checker = Checker(step, checker)
        self._memory = Memory(step, model)

    def as_read(self, finding: Finding) -> str:
        """A local model is slow to read, so it sees neighbours only beside the best findings."""
        local = self.step.abilities(self.model).local
        return finding.in_context if local else finding.with_neighbours

    def holds_in_its_place(self, finding: Finding, side: Side) -> bool:
        """Alone, "they dropped out later" reads as bad news. Its neighbours set that right."""
        # The smallest models guess, and a second guess would only thin the cards out.
        if self.step.abilities(self.model).small:
            return True
        leaning = self.sides.of(finding.with_neighbours)
        return leaning is None or leaning.toward(side) >= _STILL_HELPS

    def word(self, chosen: Sequence[tuple[Finding, Side]]) -> list[Cut]:
        """A small model that rewords a finding bends it, so it keeps the source's own words."""
        abilities = self.step.abilities(self.model)
        long = [each for each, _ in chosen if abilities.large and not _will_do(_own_words(each))]
        if abilities.local:
            lines = list(map(self._shortened, long))
        else:
            request = Request("cards", self.model, "", "", 0, trace=RESEARCH)
            batch = Batch("research/cards", long)
            lines = (long and ask_all(self.step, request, batch, ask=self._memory.reply)) or []
        claims = {
            each: claim
            for each, line in zip(long, lines, strict=False)
            if coverage(claim := without_credit(line.strip('"“”* ')), each.in_context)
            >= _LEAST_KEPT
        }
        return [Cut(each, side, claims.get(each) or _own_words(each)) for each, side in chosen]

    def _shortened(self, finding: Finding) -> str:
        sentence, step = finding.sentence, self.step
        prompt = step.render("research/card", title=finding.passage.title, sentence=sentence)
        if estimate_tokens(prompt) > step.abilities(self.model).prompt_limit(_CLAIM_TOKENS):
            return ""
        request = Request(
            label="card",
            model=self.model,
            system="",
            prompt=prompt,
            max_tokens=_CLAIM_TOKENS,
            prefill=step.render("research/card_lead") if is_english(sentence) else "",
            sentences=1,
            stop=("\n",),
            trace=RESEARCH,
        )
        reply = self._memory.reply(request)
        return "" if reply.cut else reply.text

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
        self.checker.ask_beside(self.sides, _reworded(cuts))
        self._check(cuts)
        reworded = _reworded(cuts)
        self.sides.ask_ahead(reworded)
        cards: list[Card] = []
        opened = self.step.services.library(library, self.step.emit)
        terms = {name: terms_of(opened, name) for name in {c.finding.passage.source for c in cuts}}
        for cut in cuts:
            leaning = self.sides.of(cut.claim) if cut.claim in reworded else None
            if leaning is None or leaning.side == cut.side:
                passage = cut.finding.passage
                cards.append(
                    Card(
                        id=next_id(cut.side, (*earlier, *cards)),
                        side=cut.side,
                        claim=spelt_out(cut.claim, terms[passage.source]),
                        quote=cut.finding.sentence,
                        probability=cut.probability,
                        passage=passage.text,
                        passage_id=passage.id,
                        library=library,
                        outcome=cut.finding.outcome,
                        **passage.whereabouts,
                    )
                )
        return cards


def _reworded(cuts: Sequence[Cut]) -> list[str]:
    return [cut.claim for cut in cuts if cut.claim != _own_words(cut.finding)]


def _will_do(own: str) -> bool:
    return stands_alone(own) and len(own.split()) <= _ONE_LINE and not NEEDS_A_SETTING.search(own)


def _own_words(finding: Finding) -> str:
    return bare(finding.sentence)


def bare(sentence: str) -> str:
    """Without references, statistics in brackets and a first “However”."""
    rest = _CONNECTIVE.sub("", _ASIDE.sub("", sentence))
    return rest[:1].upper() + rest[1:]


def help_for(side: Side, leaning: Leaning) -> float:
    return leaning.toward(side) if leaning.bearing >= _BEARS else 0
