"""Refinement: each model's document loops on its own between critique and revision."""

from typing import Literal

from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

from disputa.context import Context
from disputa.graphs import turn
from disputa.nodes.refine import close, critique, draft, gather, merge, prepare, revise, tally
from disputa.options.refine import RefineInput
from disputa.refining.state import (
    CritiqueTask,
    DocumentOutput,
    DocumentState,
    Refinement,
    RefineOutput,
)
from disputa.step import MOST_BRANCHES, NO_STEP_LIMIT, node


def next_round(state: DocumentState) -> Literal["close", "revise"] | list[Send]:
    refinement = Refinement(state)
    if refinement.stop:
        return "close"
    if refinement.round % 2 == 0:
        return "revise"
    task = {"plan": state["plan"], "writer": refinement.writer, "round": refinement.round + 1}
    text = refinement.latest.text
    return [
        Send("critique", task | {"critic": critic, "text": text}) for critic in refinement.critics
    ]


def each_document(state: RefineOutput) -> list[Send]:
    plan = state["plan"]
    return [Send("document", {"plan": plan, "writer": writer}) for writer in plan["ids"]]


def merge_if_asked(state: RefineOutput) -> Literal["merge", "__end__"]:
    return "merge" if state["plan"]["merge"] else "__end__"


document = StateGraph(DocumentState, output_schema=DocumentOutput)
for step in (draft, tally, close):
    document.add_node(node(step))
document.add_node(node(revise, turn.graph))
document.add_node(node(critique), input_schema=CritiqueTask)
document.add_edge(START, "draft")
for name in ("draft", "critique", "revise"):
    document.add_edge(name, "tally")
document.add_conditional_edges("tally", next_round, ["critique", "revise", "close"])
document.add_edge("close", END)

builder = StateGraph(RefineOutput, Context, input_schema=RefineInput)
builder.add_node(node(prepare), input_schema=RefineInput)
builder.add_node("document", document.compile(name="document"))
builder.add_node(node(gather))
builder.add_node(node(merge))
builder.add_edge(START, "prepare")
builder.add_conditional_edges("prepare", each_document, ["document"])
builder.add_edge("document", "gather")
builder.add_conditional_edges("gather", merge_if_asked)
builder.add_edge("merge", END)

graph = builder.compile(name="refine").with_config(
    recursion_limit=NO_STEP_LIMIT, max_concurrency=MOST_BRANCHES
)
