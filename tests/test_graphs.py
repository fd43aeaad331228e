"""The graphs as a LangGraph user meets them."""

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from disputa.graphs import chat, debate, refine
from disputa.llm.abilities import Abilities
from tests.support import MOTION

QUICK = {"motion": MOTION, "format": "quick"}


def test_the_debate_draws_as_a_small_picture_with_its_subgraphs_inside():
    assert len(debate.graph.get_graph().edges) <= 25
    inside = set(debate.graph.get_graph(xray=True).nodes)
    assert inside >= {"speak:write", "speak:check", "judge:sift", "judge:compare"}


def test_every_job_writes_in_the_same_loop():
    loops = [
        [inner for _, inner in job.graph.get_subgraphs(recurse=True) if inner.name == "turn"]
        for job in (debate, chat, refine)
    ]
    assert loops == [loops[0]] * 3
    assert len(loops[0]) == 1


@pytest.mark.parametrize(
    ("job", "key"), [(debate, "turns"), (refine, "documents"), (chat, "recent")]
)
def test_the_output_has_a_schema(job, key):
    assert key in job.graph.get_output_jsonschema()["properties"]


def test_a_subgraphs_tokens_stream_without_asking_for_subgraphs(server):
    streamed = list(debate.graph.stream(QUICK, stream_mode=["custom", "messages"]))
    assert any(mode == "custom" and data["type"] == "token" for mode, data in streamed)
    nodes = {data[1]["langgraph_node"] for mode, data in streamed if mode == "messages"}
    assert nodes == {"speak", "judge"}


def test_a_debate_can_be_stepped_speech_by_speech(server):
    saver = InMemorySaver()
    stepping = debate.builder.compile(saver, interrupt_before=["speak"])
    thread = {"configurable": {"thread_id": "1"}}
    stepping.invoke(QUICK, thread, durability="sync")
    assert stepping.get_state(thread).values["brief"]["speaker"] == "Ada"
    assert stepping.invoke(None, thread, durability="sync")["turns"][-1]["speaker"] == "Ada"
    assert {each.config["configurable"]["checkpoint_ns"] for each in saver.list(None)} == {""}


@pytest.mark.parametrize(
    ("parameters", "prefills", "english", "guidance", "framed"),
    [
        (1.7e9, True, True, "auto", True),
        (3.08e9, True, True, "auto", False),
        (None, True, True, "auto", False),
        (1.7e9, True, False, "auto", False),
        (1.7e9, True, True, "off", False),
        (8e9, True, False, "on", True),
        (1.7e9, False, True, "on", False),
    ],
)
def test_abilities_set_the_budget(parameters, prefills, english, guidance, framed):
    budget = Abilities(4096, parameters, prefills).budget(english, guidance)
    assert (budget.framed, budget.whole_turns) == (framed, not framed)
