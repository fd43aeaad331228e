"""Many small questions in one call, for a hosted model, whose calls are what is scarce."""

import dataclasses
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from disputa.checking.choice import Choice, answer_schema, plain_choice
from disputa.llm.calls import Reply, Request
from disputa.step import Step
from disputa.text.tokens import estimate_tokens

_TOKENS_A_CHOICE = 12
_TOKENS_A_LINE = 70
# Not parsed as JSON, so that a reply cut short keeps the answers that it has.
_ANSWER = re.compile(r'"?(\d+)"?\s*[:.]\s*(?:("(?:[^"\\\n]|\\.)*")|"?(\w+))')


@dataclass(frozen=True)
class Batch:
    template: str
    """It numbers its `items` from `first`."""
    items: Sequence[object]
    options: Sequence[str] = ()
    """Without any, each answer is a line of text."""
    values: dict[str, object] = dataclasses.field(default_factory=dict)


def _as_one(step: Step, request: Request, *batches: Batch) -> Request | None:
    """`request` with the batches as its prompt. None if they do not fit."""
    prompts, options = [], list[Sequence[str]]()
    for batch in batches:
        first = len(options) + 1
        prompts.append(step.render(batch.template, items=batch.items, first=first, **batch.values))
        options += [batch.options] * len(batch.items)
    prompt = "\n\n".join([*prompts, step.render("check/answers")])
    tokens = _TOKENS_A_CHOICE + sum(_TOKENS_A_CHOICE if o else _TOKENS_A_LINE for o in options)
    if estimate_tokens(request.system + prompt) > step.abilities(request.model).prompt_limit(
        tokens
    ):
        return None
    schema = answer_schema({str(n): each for n, each in enumerate(options, 1)})
    return dataclasses.replace(request, prompt=prompt, max_tokens=tokens, prefill="", schema=schema)


def ask_all(
    step: Step, request: Request, *batches: Batch, ask: Callable[[Request], Reply] | None = None
) -> list[str] | None:
    """An answer to each item in turn, which is empty if none was given. None if they do not fit."""
    if not (whole := _as_one(step, request, *batches)):
        return None
    said = {}
    for number, quoted, bare in _ANSWER.findall((ask or step.ask)(whole).text):
        with suppress(ValueError):
            said[int(number)] = bare or json.loads(quoted)
    return [said.get(n + 1, "").strip() for n in range(sum(len(each.items) for each in batches))]


def as_choice(answer: str, options: Sequence[str]) -> Choice | None:
    return plain_choice(next((o for o in options if o.lower() == answer.lower()), None), options)
