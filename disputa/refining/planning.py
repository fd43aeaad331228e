"""Settle the plan, and check every model before any is paid."""

from disputa.errors import UsageError
from disputa.options.models import from_llm_name
from disputa.options.refine import RefineInput, RefinePlan, make_ids
from disputa.retrieval.selection import find_evidence
from disputa.step import Step
from disputa.text.tokens import estimate_tokens, head

# A document covers more ground than a speech.
_PASSAGES_FACTOR = 3
_QUERY_TOKENS = 200


def plan_refining(request: RefineInput, step: Step) -> RefinePlan:
    """Fill in defaults, check every model and key, and search the documents."""
    services = step.services
    plan = RefinePlan(**dict(services.with_defaults(request, services.settings.refine)))
    plan.models = plan.models or [services.models.default(step.emit)]
    plan.ids = plan.ids or make_ids(len(plan.models), plan.seed)
    named = filter(None, [*plan.models, plan.checker_model])
    services.check_models([model_name(step, model) for model in named], step.emit)

    if plan.library:
        library = services.library(plan.library, step.emit, refresh=True)
        query = head(f"{plan.brief} {plan.draft or ''}".strip(), _QUERY_TOKENS)
        count = services.settings.knowledge.passages * _PASSAGES_FACTOR
        plan.evidence = find_evidence(library, query, count)
    fixed = estimate_tokens(
        plan.brief + (plan.rubric or "") + " ".join(e.sentence for e in plan.evidence)
    )
    for model in plan.models:
        context = step.abilities(model_name(step, model)).context
        if fixed > context // 2:
            raise UsageError(
                f"The brief takes about {fixed} tokens, over half of the {context} that {model} "
                "can hold. Shorten it, or raise models.context (models.hosted_context if hosted)."
            )
    return plan


def model_name(step: Step, written: str) -> str:
    """Files keep the name as the user wrote it; a call needs ours."""
    if written in step.services.objects:
        return written
    return from_llm_name(written, step.services.settings.models.servers)
