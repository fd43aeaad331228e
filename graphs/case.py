"""One side's case: research, then each part in turn, written and checked as a speech is."""

from langgraph.graph import END, START, StateGraph

from disputa.context import Context
from disputa.debating.case import CaseOutput, CaseState
from disputa.graphs import research, turn
from disputa.nodes import case as steps
from disputa.options.case import CaseInput
from disputa.step import NO_STEP_LIMIT, node

builder = StateGraph(CaseState, Context, input_schema=CaseInput, output_schema=CaseOutput)
builder.add_node(node(steps.prepare), input_schema=CaseInput)
builder.add_node(node(steps.research, research.graph))
builder.add_node(node(steps.write_part, turn.graph))
builder.add_node(node(steps.assemble))

builder.add_edge(START, "prepare")
builder.add_edge("prepare", "research")
builder.add_conditional_edges("research", steps.next_step)
builder.add_conditional_edges("write_part", steps.next_step)
builder.add_edge("assemble", END)

graph = builder.compile(name="case").with_config(recursion_limit=NO_STEP_LIMIT)
