"""The steps of checking a text against documents."""

from langgraph.types import Overwrite

from disputa.checking.lookup import Lookup
from disputa.checking.statements import Statement, statements_in
from disputa.checking.support import Checker
from disputa.checking.texts import CheckState, facts_among, in_batches, plan_check
from disputa.options.check import CheckInput, CheckPlan
from disputa.step import Step, Update


def prepare(request: CheckInput, step: Step) -> Update:
    """Fill in defaults, check the model and its key, and index the documents."""
    plan = plan_check(request, step).model_dump(mode="json")
    return {"plan": plan, "claims": [], "usage": Overwrite({})}


def find_claims(state: CheckState, step: Step) -> Update:
    """Pick out the statements of fact, and word each so that it stands alone."""
    plan = CheckPlan.model_validate(state["plan"])
    facts = facts_among(statements_in(plan.text), Checker(step, plan.model))
    return {"statements": [each.model_dump() for each in facts]}


def check_claims(state: CheckState, step: Step) -> Update:
    """Search for each claim, and ask whether what was found shows it."""
    plan = CheckPlan.model_validate(state["plan"])
    checker = Checker(step, plan.model)
    lookup = Lookup(checker, step.services.library(plan.library, step.emit))
    statements = [Statement.model_validate(each) for each in state["statements"]]
    claims = in_batches(checker, "Checking claims", statements, lookup.claims)
    return {"claims": [claim.model_dump() for claim in claims], "statements": []}
