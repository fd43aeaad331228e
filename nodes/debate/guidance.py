"""Which speakers are led through a speech. Alone, a small model changes sides and misquotes."""

from disputa.domain.motions import is_english
from disputa.domain.plan import Plan
from disputa.domain.taking_part import HUMAN
from disputa.nodes.step import Step


def is_guided(plan: Plan, model: str, step: Step) -> bool:
    if model == HUMAN:
        return False
    if plan.guidance != "auto":
        return plan.guidance == "on" and step.model(model).continues
    return step.is_small(model) and is_english(plan.question)
