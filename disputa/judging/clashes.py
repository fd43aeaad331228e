"""Finding the clashes: the chair gives each argument a heading, and code groups those alike."""

import re
from collections import Counter
from collections.abc import Sequence

from disputa.checking.choice import CHOICE_TOKENS, rate
from disputa.checking.figures import missing_figures
from disputa.judging.grouping import grouped
from disputa.judging.judge import Judge
from disputa.options.motions import is_english
from disputa.records.turns import shortened
from disputa.records.verdict import Argument, Clash
from disputa.text.tokens import estimate_tokens, head

_ALIKE = 0.15
_SAME_CLASH = 0.35
_POINT_TOKENS = 45
_HEADING_TOKENS = 8
_QUESTION_TOKENS = 40
_POINTS_SHOWN = 4
_LONGEST_TOPIC = 40
_MIDDLE_WEIGHT = 3
_NUMBERED = re.compile(r"^\W*(\d+)[.):]\s*(.+)$", re.MULTILINE)
_NAMED = re.compile(r"(?:([^:：?\n]{2,60})[:：][\s•-]*)?([^:：\n]+?[?？؟])")


def find_clashes(chair: Judge, motion: str, points: Sequence[tuple[Argument, str]]) -> list[Clash]:
    """`points` are the arguments, each with its words as a judge is shown them."""
    texts = [head(text, _POINT_TOKENS).strip() for _, text in points]
    headings = _headings(chair, motion, texts) if texts else []
    worth = [each.strength * (2 if each.card else 1) for each, _ in points]
    groups = grouped([headings, [text for _, text in points]], worth, motion, _ALIKE)

    def named(group: list[int]) -> Clash:
        shown = sorted(group, key=lambda n: not points[n][0].card)[:_POINTS_SHOWN]
        heading = Counter(sorted((headings[n] for n in group), key=len)).most_common(1)[0][0]
        topic, question = _name(chair, motion, [texts[n] for n in shown], heading)
        arguments = [points[n][0] for n in group]
        return Clash(id="", topic=topic, question=question, weight=0, arguments=arguments)

    clashes = _distinct(chair.step.each(named, groups, chair.model), motion)
    weights = chair.step.each(lambda each: _weight(chair, motion, each), clashes, chair.model)
    for clash, weight in zip(clashes, weights, strict=True):
        clash.weight = weight
    clashes.sort(key=lambda clash: -clash.weight)
    topics = Counter(clash.topic.casefold() for clash in clashes)
    for n, clash in enumerate(clashes, 1):
        clash.id = f"C{n}"
        clash.topic += f" ({clash.id})" * (topics[clash.topic.casefold()] > 1)
    return clashes


def _distinct(clashes: list[Clash], motion: str) -> list[Clash]:
    """Groups that were given much the same name are one, under the name of the largest."""
    names = [[clash.topic for clash in clashes], [clash.question for clash in clashes]]
    joined = []
    for group in grouped(names, [1] * len(clashes), motion, _SAME_CLASH):
        largest = max((clashes[n] for n in group), key=lambda clash: len(clash.arguments))
        arguments = [argument for n in group for argument in clashes[n].arguments]
        joined.append(largest.model_copy(update={"arguments": arguments}))
    return joined


def _headings(chair: Judge, motion: str, texts: list[str]) -> list[str]:
    """A small model gets one point, and no motion, or it gives all points the same heading."""
    step, tokens = chair.step, _HEADING_TOKENS * (len(texts) + 1)
    prompt = step.render("judge/headings", motion=motion, points=texts)
    abilities = step.abilities(chair.model)
    if abilities.large and estimate_tokens(prompt) < abilities.prompt_limit(tokens + CHOICE_TOKENS):
        given = dict(_NUMBERED.findall(step.ask(chair.request("headings", prompt, tokens)).text))
        return [_tidied(given.get(str(n), "")) for n in range(1, len(texts) + 1)]

    def one(text: str) -> str:
        prompt = step.render("judge/heading", point=text)
        lead = step.render("judge/heading_lead")
        return _tidied(chair.line("a heading", prompt, _HEADING_TOKENS, lead))

    return step.each(one, texts, chair.model)


def _tidied(heading: str) -> str:
    return shortened(heading.strip(' *".#'), _LONGEST_TOPIC)


def _name(chair: Judge, motion: str, texts: list[str], heading: str) -> tuple[str, str]:
    """Its topic and its question. A question with a figure from nowhere is not taken."""
    step, said = chair.step, " ".join([motion, *texts])
    english = is_english(" ".join(texts))
    prompt = step.render("judge/clash", points=texts, english=english)
    line = chair.line("a clash", prompt, _QUESTION_TOKENS, step.render("judge/clash_lead"))
    heading = "" if missing_figures(heading, said) else heading
    if (found := _NAMED.match(line.replace("*", ""))) and not missing_figures(found[0], said):
        return _tidied(found[1] or heading or found[2]), found[2].strip()
    chair.note(f"{chair.model} gave some clashes no question that could be used.")
    if not heading:
        return "Other points", "How do these points bear on the motion?"
    return heading, f"{heading}: how does it bear on the motion?"


def _weight(chair: Judge, motion: str, clash: Clash) -> int:
    step = chair.step
    prompt = step.render("judge/weight", motion=motion, question=clash.question)
    request = chair.request("a clash's weight", prompt, 1, step.render("judge/score_lead"))
    if (weight := rate(step, request)) is None:
        chair.note(f"{chair.model} gave a clash no readable weight, so it has the middle one.")
    return round(weight or _MIDDLE_WEIGHT)
