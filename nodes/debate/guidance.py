"""First words for small models, which hold their side and quote truly only when led."""

import dataclasses
import re

from disputa.domain.motions import is_english
from disputa.domain.plan import Plan
from disputa.domain.transcript import Evidence
from disputa.models.calls import Request
from disputa.nodes.step import Step

_SMALL_MODEL = 3_000_000_000


def is_guided(plan: Plan, model: str, step: Step) -> bool:
    backend = step.model(model)
    if plan.guidance != "auto":
        return plan.guidance == "on" and backend.continues
    small = backend.parameters is not None and backend.parameters < _SMALL_MODEL
    return small and backend.continues and is_english(plan.question)


def choose_evidence(request: Request, evidence: list[Evidence], lead: str, step: Step) -> Evidence:
    """The speaker names a label. The prompt is its speech's own, so the server reads it once."""
    if len(evidence) > 1:
        choice = dataclasses.replace(
            request,
            label=f"{request.label} evidence",
            lead=lead,
            max_tokens=3,
            temperature=0,
            stop=("]",),
        )
        if label := re.match(r"\d+", step.ask(choice).text):
            return next((item for item in evidence if item.label == int(label[0])), evidence[0])
    return evidence[0]
