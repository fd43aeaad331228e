"""One side's prepared case."""

from pathlib import Path

import pytest

import disputa
from disputa.graphs.case import graph
from disputa.records.marks import mark_of
from disputa.records.turns import Evidence, Passage
from tests.fake_server import Refuse, as_researcher, prose
from tests.support import MOTION


@pytest.mark.parametrize("size", [1, 3, 8])
def test_a_case_has_every_part_and_each_rests_on_its_sides_cards(server, documents, size):
    server.parameters = size * 10**9
    run = disputa.case(MOTION, side="negative", knowledge=documents)

    case, sides = run.case, {card.id: card.side for card in run.cards}
    assert (run.kind, run.status, case.side) == ("case", "done", "negative")
    assert [[sides[id] for id in each.cards] for each in case.contentions] == [["negative"]] * 2
    assert len({id for each in case.contentions for id in each.cards}) == 2
    for objection in case.objections:
        assert [sides[id] for id in objection.cards] == ["affirmative"]
        assert [sides[id] for id in objection.answer.cards] == ["negative"]
    assert case.reading
    assert len(case.objections) == len(case.questions) == len(case.weak_spots) == 2
    assert run == disputa.load(run.id)


@pytest.mark.parametrize(("depth", "count"), [("quick", 2), ("standard", 3)])
def test_without_documents_contentions_come_from_reasons(server, depth, count):
    run = disputa.case(MOTION, depth=depth)
    assert (len(run.case.contentions), run.cards) == (count, [])


def test_a_failed_claim_is_left_out_and_the_gap_is_a_weak_spot(server, documents):
    text = f"{prose('sound', 1)} Nitrogen dioxide fell by 40% [1]."
    server.queue(text, text, when=lambda call: "Make one claim" in call.prompt)
    case = disputa.case(MOTION, knowledge=documents).case

    assert (case.contentions[0].text, case.contentions[0].cards) == (prose("sound", 1), [])
    assert "Contention 1 has no card behind it." in case.weak_spots


def test_the_command_shows_and_exports_it(server, documents, cli):
    result = cli("case", MOTION, "--side", "affirmative", "--knowledge", documents)
    [run] = disputa.list_runs()
    texts = [result.out, cli("show", run.id).out]
    for name in ("a.md", "a.html"):
        assert cli("export", run.id, "-o", name).code == 0
        texts.append(Path(name).read_text(encoding="utf-8"))

    for text in texts:
        for wanted in ("Contention 2", "Your answer (1)", run.case.questions[0]):
            assert wanted in text
        assert all(card.id in text and card.quote in text for card in run.cards)
    as_json = cli("case", MOTION, "--side", "negative", "--no-rag", "--json").json
    assert as_json["case"]["side"] == "negative"


@pytest.mark.parametrize(
    "arguments",
    [[MOTION], [MOTION, "--side", "both"], ["?", "--side", "negative"]],
)
def test_bad_input_starts_nothing(server, cli, arguments):
    assert (cli("case", *arguments).code, server.calls, disputa.list_runs()) == (2, [], [])


def test_a_stopped_case_resumes(server, documents):
    server.script = lambda call: Refuse(401) if "pointed question" in call.prompt else None
    with pytest.raises(disputa.DisputaError) as stopped:
        disputa.case(MOTION, knowledge=documents, seed=1)
    server.script = lambda call: None
    resumed = disputa.resume(stopped.value.run_id)
    assert resumed.case == disputa.case(MOTION, knowledge=documents, seed=1).case


def test_the_graph_takes_plain_json(server, documents):
    request = {"motion": MOTION, "side": "negative"}
    result = graph.invoke(request, context=disputa.Context(knowledge=documents))
    assert result["case"]["contentions"][0]["cards"][0].startswith("N")


def test_a_card_that_is_read_out_vouches_only_for_its_quote(server, documents):
    server.parameters = 3 * 10**9
    run = disputa.case(MOTION, knowledge=documents, depth="quick")
    assert {str(mark_of(each)) for each in run.turns[1].citations} == {"✓ quote accurate"}


def test_a_long_title_is_not_read_aloud():
    about = {"id": "1", "source": "a.md", "text": "", "authors": ["Ada Lund", "Bo Ek"]}
    settings = [
        Evidence(label=1, sentence="We won.", passage=Passage(**about, title=title)).setting
        for title in ("Tea for the sleepless: a trial", "Tea " * 11)
    ]
    assert settings == ["Tea for the sleepless", "a study by Ada Lund and others"]


def test_a_small_model_is_not_made_to_read_out_a_card_that_answers_nothing(server, documents):
    server.parameters = 3 * 10**9
    reasons = "Whales: they sing at night\n2. Moss: it grows on walls"

    def script(call):
        if call.points:
            return as_researcher(call, lambda _: "for")
        return reasons if call.prompt.startswith("List ") else None

    server.script = script
    (documents / "shops.txt").unlink()
    case = disputa.case(MOTION, knowledge=documents, depth="quick").case
    assert all(each.cards for each in case.contentions)
    assert [each.answer.cards for each in case.objections] == [[], []]
    assert any("from this: they sing at night" in call.prompt for call in server.calls)
