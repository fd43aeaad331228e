"""The judging of a debate. Its context is a `Panel`."""

from typing import Literal

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from typing_extensions import TypedDict

from disputa.judging.arguments import Sifted
from disputa.judging.panel import Panel
from disputa.judging.rule import Method
from disputa.records.cards import Card
from disputa.records.verdict import Clash, Verdict
from disputa.step import Update


class Judging(TypedDict, total=False):
    sifted: Sifted
    clashes: list[Clash]
    methods: dict[str, Method]
    """By each judge who has finished."""
    result: tuple[Verdict, list[Card]]


def sift(state: Judging, runtime: Runtime[Panel]) -> Update:
    return {"sifted": runtime.context.sift(), "methods": {}}


def weigh(state: Judging, runtime: Runtime[Panel]) -> None:
    panel = runtime.context
    panel.weigh(panel.judges[len(state["methods"])], state["sifted"])


def group(state: Judging, runtime: Runtime[Panel]) -> Update:
    return {"clashes": runtime.context.group(state["sifted"])}


def compare(state: Judging, runtime: Runtime[Panel]) -> Update:
    panel, methods = runtime.context, state["methods"]
    judge = panel.judges[len(methods)]
    method = panel.compare(judge, state["clashes"] if panel.plan.winner else [])
    return {"methods": methods | {judge.model: method}}


def conclude(state: Judging, runtime: Runtime[Panel]) -> Update:
    verdict = runtime.context.verdict(state["sifted"], state["clashes"], state["methods"])
    return {"result": (verdict, state["sifted"].cards)}


def after_weighing(state: Judging) -> Literal["group", "compare"]:
    return "compare" if "clashes" in state else "group"


def next_judge(state: Judging, runtime: Runtime[Panel]) -> Literal["weigh", "conclude"]:
    """A judge does all its work before the next begins, so that each model is loaded once."""
    return "weigh" if runtime.context.sitting[len(state["methods"]) :] else "conclude"


builder = StateGraph[Judging, Panel, Judging, Judging](Judging)
for step in (sift, weigh, group, compare, conclude):
    builder.add_node(step)
builder.add_edge(START, "sift")
builder.add_edge("sift", "weigh")
builder.add_conditional_edges("weigh", after_weighing)
builder.add_edge("group", "compare")
builder.add_conditional_edges("compare", next_judge)
builder.add_edge("conclude", END)

graph = builder.compile(name="judging")
