"""What a model can do here, found by a few tiny calls."""

import json
import secrets
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from disputa.errors import DisputaError, redact
from disputa.llm.calls import Reply, Request
from disputa.llm.models import Models
from disputa.options.settings import Settings
from disputa.records.events import Emit
from disputa.records.usage import Usage
from disputa.runs.doctor import Finding

_SCHEMA = {
    "type": "object",
    "properties": {"weather": {"type": "string", "enum": ["fine", "foul"]}},
    "required": ["weather"],
    "additionalProperties": False,
}
_TO_READ = " ".join(f"Ferry {n} sails at dawn." for n in range(40))
# Rough sizes of a classic judged debate. A local model's is four times the first command's.
_ON_A_LOCAL_MODEL = Usage(prompt_tokens=20_000, completion_tokens=1_500)
_ON_A_HOSTED_MODEL = Usage(calls=50, prompt_tokens=55_000, completion_tokens=4_000)


def try_model(model: str, settings: Settings, emit: Emit) -> Iterator[Finding]:
    try:
        yield from _tried(model, Models(settings), emit)
    except DisputaError as error:
        yield Finding(subject=model, level="problem", text=redact(str(error)))


def _tried(model: str, models: Models, emit: Emit) -> Iterator[Finding]:
    def ask(prompt: str, tokens: int, **more: Any) -> Reply:
        return models.ask(Request("doctor", model, "", prompt, tokens, **more), emit)

    def either(subject: str, holds: bool, yes: str, no: str) -> Finding:
        return Finding(subject=subject, level="ok" if holds else "note", text=yes if holds else no)

    context = models.open(model, emit).context
    yield Finding(subject="context", level="ok", text=f"{context:,} tokens")
    weighed = ask("Is the sea salty? Answer yes or no.", 4, probabilities=True).probabilities
    yield either(
        "token probabilities", bool(weighed), "given", "None, so checks rest on plain answers."
    )
    formed = ask("How is the weather? Answer in JSON.", 24, schema=_SCHEMA).text
    yield either(
        "schemas", _fits(formed), "followed", "Not followed, so answers are read from plain text."
    )
    # A new beginning each time, or a cache would do the reading.
    reading = ask(f"{secrets.token_hex(4)} {_TO_READ}\nSay OK.", 2).usage
    writing = ask("Count from one to fifty, in words.", 48).usage
    abilities = models.open(model)
    yield either(
        "reasoning",
        not abilities.thinks,
        "none, or switched off",
        "It cannot be switched off. Replies get room for it, which takes time and tokens.",
    )
    if abilities.refuses:
        refused = ", ".join(sorted(abilities.refuses))
        yield Finding(subject="parameters", level="ok", text=f"it is asked without {refused}")

    to_write = writing.seconds / max(writing.completion_tokens, 1)
    to_read = reading.seconds / max(reading.prompt_tokens, 1)
    speed = f"reads {1 / to_read:,.0f} tokens a second, and writes {1 / to_write:,.0f}"
    yield Finding(subject="speed", level="ok", text=speed)
    debate = _ON_A_LOCAL_MODEL if abilities.local else _ON_A_HOSTED_MODEL
    # A hosted model's time goes on beginning a reply, and hardly on reading.
    waiting = debate.prompt_tokens * to_read if abilities.local else debate.calls * reading.seconds
    minutes = max(1, round((waiting + debate.completion_tokens * to_write) / 60))
    cost = models.priced(model, debate).cost
    text = f"about {minutes:,} min" + (f" and ${cost:.2f}" if cost else "")
    yield Finding(subject="a classic judged debate", level="ok", text=text)


def _fits(text: str) -> bool:
    with suppress(ValueError):
        return json.loads(text) in ({"weather": "fine"}, {"weather": "foul"})
    return False
