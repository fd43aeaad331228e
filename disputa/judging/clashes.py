"""Finding the clashes: the chair gives each argument a heading, and code groups those alike."""

import re
from collections.abc import Mapping, Sequence

from disputa.checking.batches import Batch, ask_all
from disputa.checking.choice import CHOICE_TOKENS, rate
from disputa.checking.figures import missing_figures
from disputa.judging.grouping import grouped
from disputa.judging.judge import Judge
from disputa.options.motions import is_english
from disputa.records.turns import shortened
from disputa.records.verdict import TOP_WEIGHT, Argument, Clash
from disputa.text.tokens import estimate_tokens, head
from disputa.text.words import content_words

_ALIKE = 0.1
_POINT_TOKENS = 45
_HEADING_TOKENS = 6
_QUESTION_TOKENS = 40
_POINTS_SHOWN = 4
_LONGEST_TOPIC = 40
_MIDDLE_WEIGHT = 3
_WEIGHTS = [str(n + 1) for n in range(TOP_WEIGHT)]
_NUMBERED = re.compile(r"^\W*(\d+)[.):]\s*(.+)$", re.MULTILINE)
_BEYOND_THE_NAME = re.compile(
    r"(?<=\w)(?:\s*[(,;:/].*| (?:or|and)\b.*| (?:study|research|results)$)"
    r"|(?<=\w) for (?:\w+ )+\w+$",
    re.I,
)
_OF_WHAT = re.compile(r"^(?:(?:Effective|Efficac|Impact)\w* o[fn] )?(?:the )?", re.IGNORECASE)
_USUAL = {
    "Safety": r"\b(?:safety|accidents?|crash(?:es)?|hazards?)\b"
    r"|^(?:human )?(?:li[fv]es?|deaths?|risks?)$",
    "Cost": r"\b(?:costs?|money|budgets?|finances?)\b",
    "Jobs": r"\b(?:jobs?|(?:un)?employment)\b",
}
_QUESTION = re.compile(r"[^\n]+?[?？؟]")


def find_clashes(
    chair: Judge,
    motion: str,
    points: Sequence[tuple[Argument, str]],
    ties: Mapping[str, str],
    outcomes: Mapping[str, str],
) -> list[Clash]:
    """`points` are the arguments, each with its words as a judge is shown them.

    `outcomes` are by card, and head the clash that the card is in.
    """
    threads = _threads([argument for argument, _ in points], ties)
    texts = [head(points[n][1], _POINT_TOKENS).strip() for n in threads]
    headings = _headings(chair, motion, texts) if texts else []
    members = [[points[n][0] for n in thread] for thread in threads.values()]
    worth = [sum(a.strength * (1 if a.card else 0.25) for a in each) for each in members]
    said, groups = " ".join([motion, *texts]), dict[str, list[int]]()

    def topic_of(group: list[int]) -> str:
        cards = (each.card or "" for n in group for each in members[n])
        if outcome := next(filter(None, map(outcomes.get, cards)), None):
            return outcome[:1].upper() + outcome[1:]
        first_words = shortened(texts[max(group, key=lambda n: worth[n])], _LONGEST_TOPIC)
        return _topic([(headings[n], worth[n]) for n in group], said) or first_words

    words = [
        " ".join([heading, *(points[n][1] for n in thread)])
        for heading, thread in zip(headings, threads.values(), strict=True)
    ]
    for group in grouped([headings, words], worth, motion, _ALIKE):
        groups.setdefault(topic_of(group).casefold(), []).extend(group)

    ranked = [sorted(group, key=lambda n: -worth[n]) for group in groups.values()]
    issues = [(topic_of(group), [texts[n] for n in group[:_POINTS_SHOWN]]) for group in ranked]
    asked = _all_at_once(chair, motion, issues)

    def named(place: int) -> Clash:
        (topic, shown), (line, weight) = issues[place], asked[place]
        question = _question(chair, motion, topic, shown, line)
        arguments = [argument for n in ranked[place] for argument in members[n]]
        if any(each.direct for each in arguments):
            weight = TOP_WEIGHT
        weight = weight or _weight(chair, motion, question or f"{topic}. {shown[0]}")
        return Clash(id="", topic=topic, question=question, weight=weight, arguments=arguments)

    clashes = chair.step.each(named, range(len(issues)), chair.model)
    clashes.sort(key=lambda clash: -clash.weight)
    for n, clash in enumerate(clashes, 1):
        clash.id = f"C{n}"
    return clashes


def _threads(arguments: Sequence[Argument], ties: Mapping[str, str]) -> dict[int, list[int]]:
    """Each argument that stands by itself, with all that are tied to it."""
    places = {each.text: n for n, each in enumerate(arguments)}
    threads: dict[int, list[int]] = {}
    for n, argument in enumerate(arguments):
        chain = [argument.text]
        while (anchor := ties.get(chain[-1])) and anchor not in chain:
            chain.append(anchor)
        root = next((places[text] for text in chain[:0:-1] if text in places), n)
        threads.setdefault(root, []).append(n)
    return dict(sorted(threads.items()))


def _headings(chair: Judge, motion: str, texts: list[str]) -> list[str]:
    """A small model gets one point, and no motion, or it gives all points the same heading."""
    step, tokens = chair.step, (_HEADING_TOKENS + 2) * (len(texts) + 1)
    prompt = step.render("judge/headings", motion=motion, points=texts)
    abilities = step.abilities(chair.model)
    if abilities.large and estimate_tokens(prompt) < abilities.prompt_limit(tokens + CHOICE_TOKENS):
        given = dict(_NUMBERED.findall(step.ask(chair.request("headings", prompt, tokens)).text))
        return [_tidied(given.get(str(n), "")) for n in range(1, len(texts) + 1)]

    def one(text: str) -> str:
        prompt = step.render("judge/heading", point=text)
        lead = step.render("judge/heading_lead")
        return _usual(_tidied(chair.line("a heading", prompt, _HEADING_TOKENS, lead)))

    distinct = list(dict.fromkeys(texts))
    given = dict(zip(distinct, step.each(one, distinct, chair.model), strict=True))
    return [given[text] for text in texts]


def _tidied(heading: str) -> str:
    return shortened(_BEYOND_THE_NAME.sub("", heading.strip(' *".#')), _LONGEST_TOPIC)


def _usual(heading: str) -> str:
    """Asked about one point at a time, a model has many names for the commonest concerns."""
    heading = _OF_WHAT.sub("", heading)
    usual = (name for name, others in _USUAL.items() if re.search(others, heading, re.IGNORECASE))
    return next(usual, heading[:1].upper() + heading[1:])


def _topic(headings: list[tuple[str, float]], said: str) -> str:
    """The heading that speaks for most of its group. One with a figure from nowhere cannot."""

    def reach(heading: str) -> float:
        words = content_words(heading)
        return sum(worth for other, worth in headings if words & content_words(other))

    usable = [heading for heading, _ in headings if heading and not missing_figures(heading, said)]
    return max(usable, key=reach, default="")


def _all_at_once(
    chair: Judge, motion: str, issues: Sequence[tuple[str, list[str]]]
) -> list[tuple[str, int]]:
    """A hosted model's question and weight for each. What it does not give is empty, or 0."""
    answers = None
    if issues and not chair.step.abilities(chair.model).local:
        questions = Batch("judge/clashes", issues)
        weights = Batch("judge/weights", issues, _WEIGHTS, {"motion": motion})
        answers = ask_all(chair.step, chair.request("the clashes", "", 0), questions, weights)
    answers = answers or [""] * 2 * len(issues)
    pairs = zip(answers, answers[len(issues) :], strict=False)
    return [(line, int(weight) if weight in _WEIGHTS else 0) for line, weight in pairs]


def _question(chair: Judge, motion: str, topic: str, texts: list[str], line: str) -> str:
    """A small model's questions mislead more often than they help, so it is asked for none."""
    step, said = chair.step, " ".join([motion, topic, *texts])
    if not step.abilities(chair.model).large:
        return ""
    english = is_english(" ".join(texts))
    prompt = step.render("judge/clash", topic=topic, points=texts, english=english)
    line = line or chair.line("a clash", prompt, _QUESTION_TOKENS, step.render("judge/clash_lead"))
    question = found[0].strip() if (found := _QUESTION.match(line.replace("*", ""))) else ""
    is_of_them = not english or content_words(question) & content_words(said)
    return question if is_of_them and not missing_figures(question, said) else ""


def _weight(chair: Judge, motion: str, issue: str) -> int:
    step = chair.step
    prompt = step.render("judge/weight", motion=motion, issue=issue)
    request = chair.request("a clash's weight", prompt, 1, step.render("judge/score_lead"))
    if (weight := rate(step, request)) is None:
        chair.note(f"{chair.model} gave a clash no readable weight, so it has the middle one.")
    return round(weight or _MIDDLE_WEIGHT)
