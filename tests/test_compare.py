import json
from pathlib import Path

import pytest

import disputa
from disputa.experiments import comparison
from disputa.experiments.inputs import read_questions
from disputa.records.events import ignore
from disputa.retrieval import indexing
from disputa.retrieval.catalog import Catalog
from tests.fake_server import Refuse, as_researcher
from tests.judges import sides_by
from tests.support import write_settings

FLAGS = ("--rounds", 0, "--team-size", 1)
CLAIMS = [
    {"claim": "Closing the centre cut pollution.", "label": "SUPPORT"},
    {"claim": "Shops gained trade under the ban.", "label": "CONTRADICT"},
    {"question": "Did deliveries take longer?", "answer": True},
    {"claim": "The mayor cycles.", "label": "NOT_ENOUGH_INFO"},
]
TRUTHS = {
    "Closing the centre cut pollution.": "true",
    "Shops gained trade under the ban.": "false",
    "Did deliveries take longer?": "true",
}


@pytest.fixture
def questions():
    Path("claims.jsonl").write_text("\n".join(map(json.dumps, CLAIMS)))
    return "claims.jsonl"


def credulous_alone_and_right_in_debate(call):
    if "yes or no alone" in call.prompt:
        return "Yes"
    if call.points:
        return as_researcher(call, lambda point: "unrelated")
    if call.pairs and call.pairs[0][1] in TRUTHS:
        return TRUTHS[call.pairs[0][1]]
    return None


def test_three_methods_are_scored_at_like_cost(server, cli, questions, documents):
    server.script = credulous_alone_and_right_in_debate
    result = cli("compare", questions, "--knowledge", documents, *FLAGS, "--json")

    assert result.code == 0
    assert "1 of 4 questions have no known answer" in result.err
    right = {each["method"]: each["right"] for each in result.json["methods"]}
    assert {name: each["count"] for name, each in right.items()} == {
        "direct": 2,
        "vote": 2,
        "debate": 3,
    }
    assert right["debate"]["low"] < 0.5
    for each in result.json["questions"]:
        tokens = {name: usage["tokens"] for name, usage in each["usage"].items()}
        assert abs(tokens["vote"] - tokens["debate"]) < tokens["direct"]
        assert each["votes"] > 1
    assert all("nitrogen" in call.prompt for call in server.calls if "yes or no" in call.prompt)
    assert "judged debate" in Path("claims-report.html").read_text(encoding="utf-8")

    calls = len(server.calls)
    again = cli("compare", questions, "--knowledge", documents, *FLAGS, "--json")
    assert (again.json, len(server.calls)) == (result.json, calls)


def test_undecided_is_half_and_a_failed_question_is_left_out(server, questions):
    unmoved = sides_by("^$", "^$")
    server.script = lambda call: Refuse(400) if "gained" in call.prompt else unmoved(call)
    result = disputa.compare(questions, rounds=0, team_size=1)
    assert list(result.failures) == [CLAIMS[1]["claim"]]
    debate = result.methods[-1]
    assert (debate.right.count, debate.right.of, debate.undecided) == (1, 2, 2)


def test_a_limit_takes_a_sample_that_a_later_run_extends(server, questions):
    one, two = (disputa.compare(questions, limit=n, rounds=0, team_size=1) for n in (1, 2))
    assert one.questions == two.questions[:1]
    assert len(disputa.table(two, "questions")) == 2


def test_an_open_question_needs_a_wrong_answer_to_argue():
    path = Path("q.csv")
    rows = [f"Which is capital {n}?,Paris,Lyon" for n in range(20)]
    path.write_text("\n".join(["question,answer,wrong", *rows]))
    found = read_questions(path, ignore)
    assert {each.truth for each in found} == {True, False}
    assert all(("is “Paris”" in each.text) == each.truth for each in found)

    path.write_text("question,answer\nWhich is the capital?,Paris")
    with pytest.raises(disputa.UsageError, match=r"line 2.*neither yes nor no"):
        read_questions(path, ignore)


def test_new_documents_get_new_debates_and_a_stronger_judge_is_named(server, questions, documents):
    options = {"limit": 1, "format": "quick", "knowledge": documents, "judge_model": "big"}
    before = disputa.compare(questions, **options)
    (documents / "more.txt").write_text("A later count found that trade had recovered by spring.")
    assert disputa.compare(questions, **options).questions[0].run != before.questions[0].run
    assert before.debate_models == ["big"]


def test_an_edited_prompt_gets_new_debates(server, questions):
    prompt, runs = Path("own/debate/opening.md"), set()
    prompt.parent.mkdir(parents=True)
    for words in ("Be brief.", "Be bold.", "Be brief."):
        prompt.write_text(words)
        result = disputa.compare(questions, limit=1, format="quick", rounds=0, prompts="own")
        runs.add(result.questions[0].run)
    assert len(runs) == 2


def as_the_first_release(patch):
    """It cut at "Hr.", knew documents only by their passages, and kept no search's result."""
    cut = ["Es gilt nun. Der Umsatz sank laut Hr.", "Meier in keinem Laden."]
    fingerprints = Catalog.fingerprints
    patch.setattr(indexing, "_RULES", "")
    patch.setattr(indexing, "split_passages", lambda text, *sizes: cut)
    patch.setattr(Catalog, "fingerprints", lambda catalog: fingerprints(catalog)[1:])
    patch.setattr(comparison, "_passages", lambda library, asked, _: library.search(asked.text, 3))


@pytest.fixture
def german():
    """Named, since a path would be part of each debate's id."""
    Path("de.txt").write_text(
        "Es gilt nun. Der Umsatz sank laut Hr. Meier in keinem Laden.", "utf-8"
    )
    write_settings("[knowledge]\nchunk_size = 50\nchunk_overlap = 0\nlibraries.de = 'de.txt'")
    return {"library": "de", "rounds": 0, "team_size": 1}


@pytest.mark.parametrize("indexed_since", [False, True])
def test_a_comparison_of_the_first_release_goes_on(
    server, questions, german, monkeypatch, indexed_since
):
    with monkeypatch.context() as patch:
        as_the_first_release(patch)
        [begun] = disputa.compare(questions, limit=1, **german).questions
    assert begun.run == "aa1fafd39c4a7e"  # As the release itself named it.
    if indexed_since:
        disputa.Library("de.txt").update()
    server.calls = []

    first, _ = disputa.compare(questions, limit=2, **german).questions
    assert (first.run, len(server.speeches)) == (begun.run, 4)
    if not indexed_since:
        assert first == begun
        assert not any(begun.text in call.prompt for call in server.calls)

    Path("de.txt").write_text("Die Läden gewannen Umsatz.", "utf-8")
    assert disputa.compare(questions, limit=1, **german).questions[0].run != begun.run


def test_later_rules_and_a_deleted_index_repeat_nothing(server, questions, german, monkeypatch):
    before = disputa.compare(questions, limit=1, **german)
    server.calls = []
    monkeypatch.setattr(indexing, "split_passages", lambda text, *sizes: [text.upper()])
    disputa.Library("de.txt").forget()
    assert (disputa.compare(questions, limit=1, **german), server.calls) == (before, [])
