"""The debate: a moderator calls each stage, and each speech is briefed, given and checked."""

from typing import Literal

from langgraph.graph import END, START, StateGraph

from disputa.domain.debate import DebateInput
from disputa.domain.states import NO_STEP_LIMIT, DebateOutput, DebateState
from disputa.nodes.debate.floor import Floor
from disputa.nodes.debate.judge import judge
from disputa.nodes.debate.moderate import moderate
from disputa.nodes.debate.prepare import prepare
from disputa.nodes.debate.research import research
from disputa.nodes.debate.retrieve import retrieve
from disputa.nodes.debate.speak import speak
from disputa.nodes.debate.summarize import summarize, summary_is_due

Next = Literal["moderate", "retrieve", "summarize", "judge", "__end__"]


def next_step(state: DebateState) -> Next:
    floor = Floor(state)
    if floor.over:
        return "judge" if floor.plan.judge else "__end__"
    if summary_is_due(floor):
        return "summarize"
    return "retrieve" if floor.slot.side else "moderate"


builder = StateGraph(DebateState, input_schema=DebateInput, output_schema=DebateOutput)
builder.add_node("prepare", prepare, input_schema=DebateInput)
for step in (research, moderate, retrieve, speak, summarize, judge):
    builder.add_node(step.__name__, step)

builder.add_edge(START, "prepare")
builder.add_edge("prepare", "research")
builder.add_edge("retrieve", "speak")
for name in ("research", "moderate", "speak", "summarize"):
    builder.add_conditional_edges(name, next_step)
builder.add_edge("judge", END)

graph = builder.compile(name="debate").with_config(recursion_limit=NO_STEP_LIMIT)
