"""The debate: research cuts cards, the moderator calls each turn, and each speech is checked."""

from typing import Literal

from langgraph.graph import END, START, StateGraph

from disputa.context import Context
from disputa.debating.state import Debate, DebateOutput, DebateState
from disputa.graphs import judging, research, turn
from disputa.nodes import debate as steps
from disputa.options.debate import DebateInput
from disputa.records.people import HUMAN
from disputa.step import NO_STEP_LIMIT, node


def first_step(request: DebateInput) -> Literal["prepare", "convene"]:
    return "convene" if request.judge_only else "prepare"


def who_speaks(state: DebateState) -> Literal["speak", "hear"]:
    debate = Debate(state)
    return "hear" if debate.plan.seat(debate.notes.speaker).model == HUMAN else "speak"


builder = StateGraph(DebateState, Context, input_schema=DebateInput, output_schema=DebateOutput)
builder.add_node(node(steps.prepare), input_schema=DebateInput)
builder.add_node(node(steps.convene), input_schema=DebateInput)
builder.add_node(node(steps.research, research.graph))
builder.add_node(node(steps.speak, turn.graph))
builder.add_node(node(steps.judge, judging.graph))
for step in (steps.moderate, steps.retrieve, steps.summarize):
    builder.add_node(node(step))
for step in (steps.vote, steps.agreement, steps.hear, steps.take_question, steps.hear_verdict):
    builder.add_node(node(step))

builder.add_conditional_edges(START, first_step)
builder.add_edge("prepare", "research")
builder.add_conditional_edges("moderate", steps.next_step)
builder.add_conditional_edges("retrieve", who_speaks)
for name in ("research", "speak", "hear", "summarize", "vote", "agreement", "take_question"):
    builder.add_edge(name, "moderate")
builder.add_edge("convene", "judge")
builder.add_edge("judge", END)
builder.add_edge("hear_verdict", END)

graph = builder.compile(name="debate").with_config(recursion_limit=NO_STEP_LIMIT)
