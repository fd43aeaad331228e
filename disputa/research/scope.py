"""Which trials tested what the motion proposes, and what they found on what it hopes for.

Left to weigh sentences one by one, a small model takes any good news for an answer.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from disputa.checking.choice import Choice, pick
from disputa.checking.memory import Memory
from disputa.checking.results import contrasted, found_no_effect
from disputa.checking.sides import RESEARCH, Sides
from disputa.checking.terms import glossary, spelt_out
from disputa.checking.wording import content, coverage
from disputa.llm.calls import Request
from disputa.options.motions import (
    is_english,
    is_negated,
    is_open,
    is_question,
    names_a_whole,
    target_of,
)
from disputa.records.turns import Passage, Side
from disputa.research.cutting import HELPS, bare, help_for
from disputa.research.digest import of_several_parts, results_in, summary_of
from disputa.research.trials import UNDONE, documents, of_something_else, trials_in
from disputa.retrieval.library import Library
from disputa.step import Step
from disputa.text.tokens import estimate_tokens, head

_NAMED = re.compile(r"Proposal: *(.+?)\.?\s*\nOutcome: *(.+?)\.?\s*$", re.MULTILINE)
_OTHERS_WORK = re.compile(r"introduction|background|discussion", re.IGNORECASE)
_SUBGROUP = re.compile(r"interaction|sub-?group|post.hoc|completers|predictor|stronger", re.I)
# With these left in an outcome, a small model looks for success and not for the topic.
_HOPE = re.compile(
    r"^(?:(?:(?:improv|increas|rais|reduc|mak)(?:e[sd]?|ing)|(?:boost|cut|lower|get|help|keep)\w*"
    r"|better|our|the|their|them|pupils|children|students|girls|boys|patients|people)"
    r"(?:['’]s?)? )+",
    re.IGNORECASE,
)
_BESIDE_THE_CORE = re.compile(
    r"^.*\w(?:['’]s|s['’]) | (?:of|in|at|on|for|among|during|outside|after|with|by"
    r"|compared|than|versus) .*",
    re.I,
)
_BY_ITSELF = re.compile(
    r"\b(?:(?<!live )(?<!living )(?<!left )alone|by (?:itself|themselves)|on (?:its|their) own"
    r"|(?:drop\w*|without) the rest)\b",
    re.I,
)
# "Physical and mental health" is one.
_SEVERAL = re.compile(r"(?<!al)(?<!ic)(?<!ive)(?:,? (?:and|or) |, )")
_NO_SUBJECT = (
    "up down off out better less good well same result outcome benefit effect evidence work none"
)
_NAME_TOKENS = 30
_STUDY_TOKENS = 220
_OPENING = 6
_OWN_WORDS = 0.5
_SHORTEST_ROOT = 3
_MENTIONS = 2
_SEARCHED = 4
_FROM_THE_BODY = 3
# A small model doubts a true likeness far more than it believes a false one.
_MAY_BE = 0.1
_SURELY_NOT = 0.04
_LIKELY = 0.5
_NAMED_WORSE = 0.5


@dataclass(frozen=True)
class Result:
    sentence: str
    passage: Passage
    side: Side
    outcome: str


@dataclass(frozen=True)
class Scope:
    aside: Sequence[str] = ()
    """Trials of something else."""
    results: Sequence[Result] = ()
    """On the motion's own outcome."""
    lack: str | None = None
    """What the documents do not have, if they are all trials."""
    unfound: Sequence[str] = ()
    """Of several outcomes, those that no result is on."""


class _Trial(NamedTuple):
    passages: list[Passage]
    opening: str
    tests: bool
    names: bool
    """Its own account keeps naming the thing, which its opening may not."""
    outcome_share: float
    """How likely the model thinks it that the trial measured the outcome."""

    @property
    def measures(self) -> bool:
        return self.outcome_share > _MAY_BE

    @property
    def source(self) -> str:
        return self.passages[0].source

    @property
    def is_finished(self) -> bool:
        return not UNDONE.search(self.passages[0].title or "")


class _Part(NamedTuple):
    """One result of a sentence."""

    text: str
    """As the model is shown it."""
    is_nil: bool
    sentence: str
    passage: Passage


def survey(step: Step, model: str, motion: str, names: Collection[str]) -> Scope:
    """Where the sides have libraries of their own, no one trial can speak for both."""
    if is_open(motion):
        return Scope()
    libraries = [step.services.library(name, step.emit) for name in sorted(names)]
    aside = [source for library in libraries for source in of_something_else(library, motion)]
    # For a ban or a denial, no rule says which side a nil result helps.
    is_plain = is_english(motion) and not (target_of(motion) or is_negated(motion))
    if len(libraries) != 1 or step.abilities(model).small or not is_plain:
        return Scope(aside)
    return _Surveyor(step, model, motion, libraries[0]).scope(aside) or Scope(aside)


class _Surveyor:
    def __init__(self, step: Step, model: str, motion: str, library: Library) -> None:
        self.step, self.model, self.motion, self.library = step, model, motion, library
        self._memory = Memory(step, model)
        self._has_doubts = self._has_a_hint = False
        self._answers: dict[str, Choice | None] = {}

    def scope(self, aside: Sequence[str]) -> Scope | None:
        """None if there are no trials, or an answer cannot be read."""
        if not (names := trials_in(self.library)):
            return None
        with self.step.busy("Finding the trials that bear on it"):
            thing, outcome = self._named()
            if not thing:
                return None
            candidates = [name for name in names if name not in aside]
            # A small model says no to a long phrase, and a core alone may be too vague.
            for asked in dict.fromkeys([_core(outcome), outcome]):
                alike = self._alike(candidates, thing, asked)
                finished = [each for each in alike if each.is_finished]
                if results := [r for each in finished if asked for r in self._results(each, asked)]:
                    break
        if self._has_doubts or None in self._answers.values():
            return None
        tested = list(dict.fromkeys(each.passage.source for each in results))
        tested = tested or [each.source for each in finished]
        has_only_trials = len(names) == len(self.library.sources())
        wholes = {each.source for each in finished if of_several_parts(each.passages)}
        asks_of_a_part = _BY_ITSELF.search(self.motion) and not names_a_whole(thing)
        if tested and wholes.issuperset(tested) and asks_of_a_part and has_only_trials:
            lack = f"no trial of “{thing}” alone, but only of a programme of several parts"
            return Scope([name for name in names if name not in tested], lack=lack)
        wanted = f"“{thing}”" + f" for “{outcome}”" * bool(outcome)
        lacking = f"no result on “{outcome}”" if tested else f"no finished trial of {wanted}"
        may_have_it = self._has_a_hint or any(e.outcome_share > _SURELY_NOT for e in finished)
        is_lacking = not (results or may_have_it or (tested and not outcome))
        kept = tested or [each.source for each in alike]
        # A motion must still be argued, from whatever comes nearest.
        if kept or is_question(self.motion):
            aside = [name for name in names if name not in kept]
        covered = {each for result in results for each in _SEVERAL.split(result.outcome)}
        unfound = [each for each in _SEVERAL.split(asked) if results and each not in covered]
        return Scope(aside, results, lacking if is_lacking and has_only_trials else None, unfound)

    def _alike(self, names: Sequence[str], thing: str, outcome: str) -> list[_Trial]:
        """Of those that test it, the ones that measure the outcome, and that name it best."""
        trials = list(documents(self.library, names))
        read = self.step.each(lambda each: self._read(each, thing, outcome), trials, self.model)
        alike = [each for each in read if each.tests] or [each for each in read if each.names]
        alike = [each for each in read if each.measures and each.is_finished] or alike
        best = max((coverage(thing, each.opening) for each in alike), default=0)
        return [each for each in alike if coverage(thing, each.opening) > best - _NAMED_WORSE]

    def _named(self) -> tuple[str, str]:
        """The thing and its outcome. One that is not in the motion's own words is left empty."""
        prompt = self.step.render("research/subject", motion=self.motion)
        if estimate_tokens(prompt) > self.step.abilities(self.model).prompt_limit(_NAME_TOKENS):
            return "", ""
        lead = self.step.render("research/subject_lead")
        request = Request(
            "subject",
            self.model,
            "",
            prompt,
            _NAME_TOKENS,
            lead,
            stop=("Question",),
            trace=RESEARCH,
        )
        found = _NAMED.search(re.sub('[*"]', "", self._memory.reply(request).whole))
        thing, outcome = (
            each if _is_from(each, self.motion) else ""
            for each in ((found[1], _HOPE.sub("", found[2])) if found else ("", ""))
        )
        return thing, outcome if content(outcome) - content(f"{thing} {_NO_SUBJECT}") else ""

    def _read(self, passages: list[Passage], thing: str, outcome: str) -> _Trial:
        """Both questions in a row, so that a local server reads the trial once."""
        opening = " ".join(" ".join(p.text.split()) for p in passages[:_OPENING] if p.section)
        study = f"{passages[0].title}\n{head(opening, _STUDY_TOKENS)}"
        tests = self._yes("research/tested", study=study, thing=thing) > _MAY_BE
        names = _keeps_naming(passages, thing)
        is_asked = bool(outcome and (tests or names))
        share = self._yes("research/measured", study=study, outcome=outcome) if is_asked else 0
        return _Trial(passages, f"{passages[0].title} {opening}", tests, names, share)

    def _results(self, trial: _Trial, outcome: str) -> list[Result]:
        """The first for each side and outcome: from its summary, or else its nearest passages."""
        terms = glossary(trial.passages)

        def parts(passages: Sequence[Passage]) -> list[_Part]:
            return [
                _Part(spelt_out(bare(text), terms), found_no_effect(text), sentence, passage)
                for sentence, passage in results_in(passages)
                if not _SUBGROUP.search(sentence)
                for text in contrasted(sentence)
            ]

        def on_it(parts: list[_Part]) -> list[_Part]:
            names = _SEVERAL.split(outcome)
            if naming := [p for p in parts if any(coverage(n, p.text) == 1 for n in names)]:
                return naming
            shares = [self._yes("research/reports", finding=p.text, outcome=outcome) for p in parts]
            self._has_a_hint |= max(shares, default=0) > _MAY_BE
            least = max(_MAY_BE if trial.measures else _LIKELY, max(shares, default=0) / 2)
            return [each for each, share in zip(parts, shares, strict=True) if share > least]

        summary = parts(summary_of(trial.passages))
        # A small model passes over a result that is nil, as if that were none.
        nil = [
            each for each in self._nearest(summary, outcome)[:1] if each.is_nil and trial.measures
        ]
        if not (found := on_it(summary) or nil):
            near = parts(self.library.evidence(outcome, _SEARCHED, [trial.source]))
            found = on_it(self._nearest(near, outcome)[:_FROM_THE_BODY])
        sides = Sides(self.step, self.model, self.motion)
        results: dict[tuple[Side, str], Result] = {}
        for each in found:
            side = _side(each, sides)
            self._has_doubts |= not (side or results)
            if side and all(each.sentence != other.sentence for other in results.values()):
                part = self._part_of(outcome, each)
                results.setdefault((side, part), Result(each.sentence, each.passage, side, part))
        return list(results.values())

    def _part_of(self, outcome: str, result: _Part) -> str:
        """A result on activity is none on "activity and marks"."""
        if len(several := _SEVERAL.split(outcome)) == 1:
            return outcome
        reported = [
            each
            for each in several
            if coverage(each, result.text) == 1
            or self._yes("research/reports", finding=result.text, outcome=each) > _LIKELY
        ]
        return " and ".join(reported) or outcome

    def _nearest(self, parts: list[_Part], outcome: str) -> list[_Part]:
        wanted, *vectors = self.library.embed([outcome, *(each.text for each in parts)])
        return [parts[n] for n in sorted(range(len(parts)), key=lambda n: -vectors[n] @ wanted)]

    def _yes(self, name: str, **values: str) -> float:
        prompt = self.step.render(name, **values)
        if not (answer := self._answers.get(prompt) or self._memory.choice(prompt)):
            answer = pick(self.step, self.model, "scope", prompt, ("yes", "no"), RESEARCH)
            self._memory.keep_choice(prompt, answer)
        self._answers[prompt] = answer
        return answer.shares["yes"] if answer else 0


def _core(outcome: str) -> str:
    """As "sleep" is of "older pupils' sleep at night"."""
    return _BESIDE_THE_CORE.sub("", outcome) or outcome


def _is_from(name: str, motion: str) -> bool:
    """As "sitting" is from "they sit too much"."""
    given, named = content(motion), content(name)
    roots = tuple(word for word in given if len(word) >= _SHORTEST_ROOT)
    known = [word for word in named if word in given or word.startswith(roots)]
    return bool(named) and len(known) >= _OWN_WORDS * len(named)


def _keeps_naming(trial: Sequence[Passage], thing: str) -> bool:
    own = [content(p.text) for p in trial if not _OTHERS_WORK.search(p.section or "")]
    named = [sum(word in each for each in own) >= _MENTIONS for word in content(thing)]
    return sum(named) > len(named) / 2


def _side(result: _Part, sides: Sides) -> Side | None:
    if result.is_nil:
        return "negative"
    leaning = sides.of(result.text)
    return leaning.side if leaning and help_for(leaning.side, leaning) >= HELPS else None
