"""The steps of preparing a case."""

from typing import Literal

from langgraph.types import Overwrite

from disputa.debating.case import CaseState, assembled, outline, plan_case
from disputa.debating.case_writer import PartWriter
from disputa.options.case import CaseInput, CasePlan
from disputa.records.events import TurnEnded, TurnStarted
from disputa.records.turns import SIDES
from disputa.research.cutting import Cutter
from disputa.research.researcher import EFFORTS, Researcher, report_research
from disputa.research.scope import survey
from disputa.step import Step, Subgraph, Update


def next_step(state: CaseState) -> Literal["write_part", "assemble"]:
    return "write_part" if len(state["turns"]) < len(state["outline"]) else "assemble"


def prepare(request: CaseInput, step: Step) -> Update:
    """Fill in defaults, check the models and their keys, and index the documents."""
    return {
        "plan": plan_case(request, step).model_dump(mode="json"),
        "cards": [card.model_dump() for card in request.cards],
        "turns": Overwrite([turn.model_dump() for turn in request.history]),
        "usage": Overwrite({}),
        "case": None,
    }


def research(state: CaseState, step: Step, researching: Subgraph) -> Update:
    """Cut cards for both sides, and share them out among the parts of the case."""
    plan = CasePlan.model_validate(state["plan"])
    libraries = {plan.library: SIDES} if plan.library and not state["cards"] else {}
    scope = survey(step, plan.model, plan.question, libraries)
    cutter = Cutter(step, plan.question, plan.model, plan.checker_model, scope.aside)
    effort = EFFORTS[plan.depth]
    reasons, cut = researching(
        Researcher(cutter, effort, libraries, plan.seed, results=scope.results)
    )
    report_research(step, cut, SIDES if libraries else (), scope)
    cards = state["cards"] + [card.model_dump() for card in cut]
    parts = outline(plan, reasons, cards, step)
    return {"cards": cards, "outline": [part.model_dump() for part in parts]}


def write_part(state: CaseState, step: Step, take_turn: Subgraph) -> Update:
    """Write the next part, which is checked, and repaired once if a check fails."""
    writer = PartWriter(state, step)
    step.emit(TurnStarted(turn=writer.blank, total=len(state["outline"])))
    turn = take_turn(writer).work
    step.emit(TurnEnded(turn=turn))
    return {"turns": [turn.model_dump()]}


def assemble(state: CaseState, step: Step) -> Update:
    """Put the parts together, and add the weak spots that the checks have shown."""
    return {"case": assembled(state).model_dump()}
