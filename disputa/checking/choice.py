"""Questions that a single token answers, read from its probabilities where the server has them."""

import dataclasses
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from disputa.llm.calls import Reply, Request
from disputa.records.run import Json
from disputa.records.verdict import TOP_SCORE
from disputa.step import Step
from disputa.text.tokens import estimate_tokens

CHOICE_TOKENS = 64
"""What to keep free of the context for the answer, and for asking again."""
_PLAIN_TOKENS = 12
_SECOND_TRY_TOKENS = 24
# With less than this on the options, the model meant to begin with something else.
_LEAST_MASS = 0.3
_SCORES = tuple(str(score) for score in range(1, TOP_SCORE + 1))
_NUMBER = r"\d+(?:[.,]\d+)?"
_SCORE = re.compile(rf"(-?{_NUMBER})(?:\s*(?:/|out of)\s*({_NUMBER}))?")


@dataclass(frozen=True)
class Choice:
    shares: dict[str, float]
    """Each option's probability; they add up to 1."""
    weighed: bool
    """From token probabilities. If not, the plain answer has it all."""


def choose(step: Step, request: Request, options: Sequence[str]) -> Choice | None:
    """Ask for one of `options`, each a single token. None if it cannot be read in two tries.

    The request's token limit is set here; leave `CHOICE_TOKENS` of the context free.
    """

    def read(reply: Reply) -> Choice | None:
        if weighed := _weighed(reply, options):
            return weighed
        return plain_choice(_named(reply.text, options), options)

    return _ask(step, request, options, read, prefilled_tokens=1)


def pick(
    step: Step, model: str, label: str, prompt: str, options: Sequence[str], trace: Json
) -> Choice | None:
    """A one-word answer. None if the prompt does not fit, or the answer cannot be read."""
    if estimate_tokens(prompt) > step.abilities(model).prompt_limit(CHOICE_TOKENS):
        return None
    request = Request(label, model, "", prompt, 1, step.render("check/lead"), trace=trace)
    return choose(step, request, options)


def rate(step: Step, request: Request) -> float | None:
    """The expected score from 1 to 5. None, and never 0, if it cannot be read in two tries."""

    def read(reply: Reply) -> Choice | None:
        # The first token of "10" or "3/10" is no score of ours.
        other_scale = re.match(rf"\D*(?:\d\d|\d\s*(?:/|out of)\s*(?!{TOP_SCORE}\b)\d)", reply.text)
        if not other_scale and (weighed := _weighed(reply, _SCORES)):
            return weighed
        score = None if reply.cut and len(reply.text) < 4 else read_score(reply.text)
        return None if score is None else Choice({str(score): 1}, False)

    # Many tokenizers spend a token on the space before a digit.
    choice = _ask(step, request, _SCORES, read, prefilled_tokens=2)
    if choice is None:
        return None
    return sum(float(score) * share for score, share in choice.shares.items())


def read_score(text: str) -> float | None:
    """The one score in `text`, brought to our scale if it names its own, as `8/10` does."""
    found = _SCORE.findall(text)
    if len(found) != 1:
        return None
    score, top = (float(number.replace(",", ".") or TOP_SCORE) for number in found[0])
    if not found[0][1]:
        return score if 1 <= score <= TOP_SCORE else None
    return max(1.0, score / top * TOP_SCORE) if 0 <= score <= top and 0 < top < 1000 else None


def _ask(
    step: Step,
    request: Request,
    options: Sequence[str],
    read: Callable[[Reply], Choice | None],
    prefilled_tokens: int,
) -> Choice | None:
    prefilled = request.prefill and step.abilities(request.model).prefills
    tokens = prefilled_tokens if prefilled else _PLAIN_TOKENS
    first = dataclasses.replace(request, max_tokens=tokens, probabilities=True)
    if choice := read(step.ask(first)):
        return choice
    second = dataclasses.replace(
        request,
        label=f"{request.label}, again",
        prompt=f"{request.prompt}\n\n{step.render('judge/again', options=options)}",
        prefill="",
        max_tokens=_SECOND_TRY_TOKENS,
        schema=answer_schema({"answer": options}),
    )
    return read(Reply(text=_unwrapped(step.ask(second).text)))


def answer_schema(options: Mapping[str, Sequence[str]]) -> dict[str, object]:
    """A key with no options takes any text."""
    return {
        "type": "object",
        "properties": {
            key: {"type": "string"} | ({"enum": list(each)} if each else {})
            for key, each in options.items()
        },
        "required": list(options),
        "additionalProperties": False,
    }


def plain_choice(named: str | None, options: Sequence[str]) -> Choice | None:
    return Choice({o: float(o == named) for o in options}, False) if named in options else None


def _unwrapped(text: str) -> str:
    try:
        return str(json.loads(text[text.index("{") : text.rindex("}") + 1])["answer"])
    except (ValueError, KeyError):
        return text


def _weighed(reply: Reply, options: Sequence[str]) -> Choice | None:
    def is_option(token: str, option: str) -> bool:
        # A lower-case "a" is the article.
        return token == option or (len(option) > 1 and token.lower() == option.lower())

    mass = {
        option: sum(p for token, p in reply.probabilities.items() if is_option(token, option))
        for option in options
    }
    total = sum(mass.values())
    return Choice({o: p / total for o, p in mass.items()}, True) if total >= _LEAST_MASS else None


def _named(text: str, options: Sequence[str]) -> str | None:
    """The one option that `text` names. "A or B" names none, and nor does "A good point"."""
    any_option = "|".join(map(re.escape, options))
    if re.search(rf"(?i)\b(?:{any_option})(?: or |/)(?:{any_option})\b", text):
        return None
    named = [option for option in options if re.search(_mention(option), text)]
    return named[0] if len(named) == 1 else None


def _mention(option: str) -> str:
    word = re.escape(option)
    if len(option) > 1:
        # "No, it is not" and "My answer is no", but not "No idea" or "There is no telling".
        return rf"(?i)^\W*{word}\b(?! \w)|\b{word}\W*$"
    return rf"(?<=\w ){word}\b|\b{word}\b(?! (?!is\b|was\b|wins\b)[a-z])"
