"""Research: from a motion to checked cards. Its context is a `Researcher`."""

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from typing_extensions import TypedDict

from disputa.records.cards import Card
from disputa.research.researcher import Pile, Reasons, Researcher
from disputa.step import Update


class Research(TypedDict, total=False):
    reasons: Reasons
    piles: list[Pile]
    result: tuple[Reasons, list[Card]]


def list_reasons(state: Research, runtime: Runtime[Researcher]) -> Update:
    return {"reasons": runtime.context.reasons()}


def search(state: Research, runtime: Runtime[Researcher]) -> Update:
    return {"piles": runtime.context.search(state["reasons"])}


def cut_cards(state: Research, runtime: Runtime[Researcher]) -> Update:
    return {"piles": [runtime.context.cut(pile, state["reasons"]) for pile in state["piles"]]}


def check_cards(state: Research, runtime: Runtime[Researcher]) -> Update:
    return {"result": (state["reasons"], runtime.context.checked(state["piles"]))}


builder = StateGraph(Research, Researcher)
builder.add_sequence([list_reasons, search, cut_cards, check_cards])
builder.add_edge(START, "list_reasons")
builder.add_edge("check_cards", END)

graph = builder.compile(name="research")
