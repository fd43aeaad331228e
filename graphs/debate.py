"""The debate: a moderator calls each stage, and each speech is briefed, given and checked."""

from typing import Literal

from langgraph.graph import END, START, StateGraph

from disputa.domain.debate import DebateInput
from disputa.domain.states import NO_STEP_LIMIT, DebateOutput, DebateState
from disputa.nodes.debate.agreement import agreement, agreement_is_due
from disputa.nodes.debate.floor import Floor
from disputa.nodes.debate.judge import convene, judge
from disputa.nodes.debate.moderate import moderate
from disputa.nodes.debate.prepare import prepare
from disputa.nodes.debate.research import research
from disputa.nodes.debate.retrieve import retrieve
from disputa.nodes.debate.speak import speak
from disputa.nodes.debate.summarize import summarize, summary_is_due
from disputa.nodes.debate.vote import vote

Next = Literal["moderate", "retrieve", "summarize", "vote", "judge", "__end__"]


def first_step(request: DebateInput) -> Literal["prepare", "convene"]:
    return "convene" if request.judge_only else "prepare"


def next_step(state: DebateState) -> Next:
    floor = Floor(state)
    if floor.over:
        return "judge" if floor.plan.judge else "__end__"
    if floor.slot.action == "vote":
        return "vote"
    if summary_is_due(floor):
        return "summarize"
    return "retrieve" if floor.slot.side else "moderate"


def next_step_or_agreement(state: DebateState) -> Literal[Next, "agreement"]:
    return "agreement" if agreement_is_due(Floor(state)) else next_step(state)


builder = StateGraph(DebateState, input_schema=DebateInput, output_schema=DebateOutput)
for step in (prepare, convene):
    builder.add_node(step.__name__, step, input_schema=DebateInput)
for step in (research, moderate, retrieve, speak, summarize, vote, agreement, judge):
    builder.add_node(step.__name__, step)

builder.add_conditional_edges(START, first_step)
builder.add_edge("convene", "judge")
builder.add_edge("prepare", "research")
builder.add_edge("retrieve", "speak")
for name in ("research", "speak", "vote"):
    builder.add_conditional_edges(name, next_step_or_agreement)
for name in ("moderate", "summarize", "agreement"):
    builder.add_conditional_edges(name, next_step)
builder.add_edge("judge", END)

graph = builder.compile(name="debate").with_config(recursion_limit=NO_STEP_LIMIT)
