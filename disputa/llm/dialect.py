"""Servers differ in which parameters they take. We ask in the best way not yet refused."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from disputa.llm.abilities import LEAST_HOSTED_TOKENS, Abilities
from disputa.llm.calls import Request
from disputa.llm.messages import ALTERNATIVES
from disputa.llm.refusals import Refusal

_FEW_ALTERNATIVES = 5
_EFFORTS = ("none", "minimal", "low")
# How a refusal speaks of a parameter, where not by its name alone.
_MENTIONS = {
    "response_format": r"response_format|json_schema|json_object|requested parameters",
    "reasoning": r"reasoning(?! model)|thinking",
    "logprobs": r"log_?probs?",
}
_OF_THE_VALUE = re.compile(
    r"\b(?:none|minimal|json_schema|top_logprobs|disabled|mandatory|budget|one of|unavailable)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Way:
    parameter: str
    fields: dict[str, Any]
    variant: str = ""

    @property
    def name(self) -> str:
        return f"{self.parameter} {self.variant}".strip()


def ways_to_ask(request: Request, abilities: Abilities, provider: str | None) -> list[Way]:
    """One for each parameter that the server still takes."""
    chosen: dict[str, Way] = {}
    for way in _all_ways(request, abilities, provider):
        if not abilities.refuses & {way.parameter, way.name}:
            chosen.setdefault(way.parameter, way)
    if "max_tokens" in chosen:
        chosen.pop("max_completion_tokens")
    return list(chosen.values())


def _all_ways(request: Request, abilities: Abilities, provider: str | None) -> Iterator[Way]:
    """The better first."""
    limit = request.max_tokens if abilities.local else max(request.max_tokens, LEAST_HOSTED_TOKENS)
    plain = {
        "max_tokens": limit,
        "max_completion_tokens": limit,
        "temperature": request.temperature,
        "seed": request.seed,
        "stream_options": {"include_usage": True},
    }
    yield from (Way(key, {key: value}) for key, value in plain.items() if value is not None)
    for count in (ALTERNATIVES, _FEW_ALTERNATIVES) if request.probabilities else ():
        yield Way("logprobs", {"logprobs": True, "top_logprobs": count}, str(count))
    if request.schema:
        routing = {"provider": {"require_parameters": True}} if provider == "openrouter" else {}
        schema = {"type": "json_schema", "json_schema": {"name": "reply", "schema": request.schema}}
        yield Way("response_format", {"response_format": schema} | routing)
    for effort in _EFFORTS:
        if provider != "openrouter":
            yield Way("reasoning", {"reasoning_effort": effort}, effort)
        elif abilities.thinks:
            # Sent to any other model, it would rule out every provider when a schema is required.
            yield Way("reasoning", {"reasoning": {"effort": effort, "exclude": True}}, effort)


def at_fault(refusal: Refusal, sent: Collection[Way]) -> str | None:
    """What to do without, of that which was sent."""
    if refusal.status not in (400, 403, 404, 422):
        return None
    for way in sent:
        mention = _MENTIONS.get(way.parameter, way.parameter)
        is_needed = way.parameter == "max_completion_tokens"
        if not is_needed and re.search(rf"(?<![a-z])(?:{mention})", refusal.message, re.IGNORECASE):
            return way.name if _OF_THE_VALUE.search(refusal.message) else way.parameter
    # Some refuse an unknown parameter without naming it, and this is the least known.
    guess = any(way.parameter == "reasoning" for way in sent) and refusal.status in (400, 422)
    return "reasoning" if guess else None
