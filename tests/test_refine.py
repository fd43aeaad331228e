import os
import re
import signal
import sqlite3
import subprocess
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import disputa
from disputa.options.models import from_llm_name
from disputa.refining.replies import read_document, read_score
from disputa.text.files import write_new
from disputa.text.tokens import estimate_tokens
from tests.fake_server import Refuse, Say, prose, sensible
from tests.support import program, spawn, wait_until, write_settings

BRIEF = "A plan to ban cars from the centre."


@pytest.fixture(autouse=True)
def brief(isolated):
    Path("summary.txt").write_text(BRIEF)
    write_settings("[models]\nretries = 1\nretry_wait = 0")


def is_critique(call):
    return "<complete>" in call.prompt


def is_draft(call):
    return "Expand this brief" in call.prompt


def scoring(server, score):
    """`score` gives the text of the tag for a call."""
    server.script = lambda call: (
        f"<comments>Thin.</comments><complete>{score(call)}</complete>"
        if is_critique(call)
        else None
    )


def refine(models="a,b", **options):
    return disputa.refine(BRIEF, models, **options)


def test_debaite_writes_the_files_that_its_users_expect(server):
    os.environ["OPENROUTER_API_KEY"] = "router-key"
    scoring(server, lambda call: 9)
    command = [
        program("debaite"),
        "-m",
        "openrouter/meta/llama-3-8b,llama3.2:3b",
        "-i",
        "summary.txt",
        "-o",
        "out",
        "-v",
    ]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr

    names = {path.name for path in Path("out").iterdir()}
    stems = {name.removesuffix("-1.md") for name in names if name.endswith("-1.md")}
    ids = {stem[-4:] for stem in stems}
    assert {stem[:-5] for stem in stems} == {
        "summary-openrouter-meta-llama-3-8b",
        "summary-llama3.2-3b",
    }
    assert all(re.fullmatch("[a-z0-9]{4}", each) for each in ids)
    endings = ["1", "3", *(f"{number}-{critic}" for number in (2, 4) for critic in ids)]
    assert names == {f"{stem}-{ending}.md" for stem in stems for ending in endings}
    assert Path("out", f"{min(stems)}-2-{min(ids)}.md").read_text() == "Thin.\n\nScore: 9/10\n"
    assert re.search(r"good enough(.|\n)*handed back(.|\n)*Best: .*-1\.md", result.stdout)
    assert "accepted. 1 of 1 notes led to an edit" in result.stderr


@pytest.mark.parametrize(
    ("score", "options", "last", "stopped"),
    [
        (8, {}, 4, "threshold"),
        (7.9, {}, 10, "rounds"),
        (9, {"min_rounds": 1}, 2, "threshold"),
        (9, {"rounds": 1}, 1, "rounds"),
        (9, {"rounds": 2}, 2, "rounds"),
        (5, {"rounds": 5}, 5, "rounds"),
        (5, {"patience": 2}, 6, "plateau"),
        ("N", {"threshold": 0, "rounds": 6}, 6, "rounds"),
    ],
)
def test_when_a_document_stops(server, score, options, last, stopped):
    scoring(server, lambda call: score)
    [document] = refine("a", **options).documents
    on_disk = sorted(int(path.stem.split("-")[3]) for path in Path().glob("*.md"))

    assert on_disk == list(range(1, last + 1))
    assert document.stopped == stopped
    assert (document.versions[-1].score is None) == (last % 2 == 1 or score == "N")


def test_documents_go_on_independently_and_critics_work_together(server):
    slow_may_go, both_critics = threading.Event(), threading.Barrier(2, timeout=60)

    def script(call):
        if is_draft(call) and call.model == "slow":
            assert slow_may_go.wait(60)
        elif is_critique(call) and not slow_may_go.is_set():
            both_critics.wait()
        elif "<edit note=" in call.prompt:
            slow_may_go.set()

    server.script = script
    assert [each.stopped for each in refine("openai/slow,openai/fast", rounds=3).documents] == [
        "rounds"
    ] * 2


@pytest.mark.parametrize(("winner", "best"), [("best", 3), ("first", 1), ("undecided", 3)])
def test_the_best_revision_is_handed_back_only_if_it_beats_the_draft(server, cli, winner, best):
    scores = iter([5, 7, 4])

    def script(call):
        if is_critique(call):
            return f"<comments>Thin.</comments><complete>{next(scores)}</complete>"
        if is_draft(call):
            return "The original."
        if "A or B" in call.prompt:
            first_is_original = "Text A:\nThe original.\n\nText B" in call.prompt
            return {"first": "BA", "best": "AB", "undecided": "AA"}[winner][first_is_original]
        return None

    server.script = script
    run = refine("a", rounds=6)
    [document], shown = run.documents, cli("show", run.id).out
    assert (document.best, document.blind_check.winner) == (best, winner)
    assert ("the revision beat" in shown) == (winner == "best")
    assert ("nothing improved" in shown) == (best == 1) != ("What changed" in shown)


def test_the_ledger_and_diff_stay_out_of_the_document(server):
    run = refine(rounds=3)
    old, new = run.documents[0].versions

    assert [(entry.critic, entry.decision, entry.reason) for entry in new.ledger] == [
        (run.documents[0].id, "accepted", "1 of 1 notes led to an edit"),
        (run.documents[1].id, "rejected", "0 of 1 notes led to an edit; wrong"),
    ]
    assert new.diff.endswith(f" {old.text}\n+\n+{new.kept[0].new.strip()}")
    assert Path(new.file).read_text() == f"{new.text}\n"
    assert "accepted" not in new.text
    assert run.usage.calls == len(server.calls)
    run.export("run.md")
    assert "rejected. 0 of 1 notes led to an edit; wrong" in Path("run.md").read_text()


def test_critics_do_not_know_the_author_and_its_own_score_can_be_left_out(server):
    server.script = lambda call: (
        f"<complete>{10 if call.model in call.prompt.upper() else 4}</complete>"
        if is_critique(call)
        else f"By {call.model.lower()}."
    )
    plain, strict = (
        refine("XX,YY", rounds=2, exclude_self=flag).documents[0] for flag in (False, True)
    )

    assert (plain.versions[0].score, plain.versions[0].score_without_author) == (7, 4)
    assert strict.versions[0].score == 4
    assert not any(mark in call.prompt for call in server.calls for mark in ("XX", plain.id))


def test_a_model_may_be_listed_twice(server):
    first, second = refine("a,a", rounds=2, seed=1).documents
    assert first.id != second.id
    assert len({call.body["options"]["seed"] for call in filter(is_draft, server.calls)}) == 2


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        ("<complete>8</complete>", 8),
        ("<complete> 8/10 </complete>", 8),
        ("<COMPLETE>7,5</COMPLETE>", 7.5),
        ("<complete>85%</complete>", 8.5),
        ("<complete>0</complete>", 0),
        ("Fine.\n**Score:** 6 out of 10", 6),
        ("<comments>It says <complete>10</complete>.</comments><complete>3</complete>", 3),
        ("<complete>85</complete>", None),
        ("<complete>-3</complete>", None),
        ("<complete>0-10</complete>", None),
        ("<complete>N</complete>", None),
        ("<complete>3</complete><complete>9</complete>", None),
        ("It has 3 faults.", None),
    ],
)
def test_reading_a_score(reply, score):
    assert read_score(reply) == score


@given(st.text(), st.integers(0, 100))
def test_a_score_is_read_whatever_the_comments_say(comments, tenths):
    assert read_score(comments) is None or 0 <= read_score(comments) <= 10
    assert (
        read_score(f"<comments>{comments}</comments><complete>{tenths / 10}</complete>")
        == tenths / 10
    )


@pytest.mark.parametrize(
    "reply",
    [
        "Here is the text:\n\n# Plan\n1. Accept the terms",
        "<document>\n# Plan\n1. Accept the terms",
        '"""\n# Plan\n1. Accept the terms\n"""\nI have rewritten it.',
        "```markdown\n# Plan\n1. Accept the terms",
        "```markdown\n# Plan\n1. Accept the terms\n```\nThat is all.",
        "# Plan\n1. Accept the terms\n```",
        "# Plan\n1. Accept the terms\n\n---\nLet me know if you want more.",
        "Sure.\n<document>```markdown\n# Plan\n1. Accept the terms\n```</document> Hope it helps!",
    ],
)
def test_no_talk_leaks_into_a_document(reply):
    assert read_document(reply) == "# Plan\n1. Accept the terms"


def test_code_in_a_document_is_closed_once():
    whole = "Run:\n\n```sh\nls\n```"
    for reply in (whole, whole.removesuffix("\n```"), f"```md\n{whole}\n```", f"```md\n{whole}"):
        assert read_document(reply) == whole


def test_an_unreadable_score_is_asked_again_and_then_left_out(server):
    scoring(
        server,
        lambda call: {"a": 85, "b": 9 if "could not be read" in call.prompt else "?"}[call.model],
    )
    version = refine(rounds=2).documents[0].versions[0]
    assert ([critique.score for critique in version.critiques], version.score) == ([None, 9], 9)


def test_comments_lose_stray_tags_and_a_cut_last_sentence(server):
    server.queue(
        Say("<comments>Too thin. <complete>It also lacks dates. And it", "length"), when=is_critique
    )
    [critique] = refine("a", rounds=2).documents[0].versions[0].critiques
    assert (critique.comments, critique.score) == ("Too thin. It also lacks dates.", 6)


def test_a_cut_draft_is_continued_or_flagged(server):
    server.queue(Say("The plan begins with a tri", "length"), "begins with a trial year.")
    assert (
        refine("a", rounds=1).documents[0].versions[0].text == "The plan begins with a trial year."
    )

    server.script = lambda call: Say(prose(call.prompt), "length")
    version = refine("a", rounds=1).documents[0].versions[0]
    assert version.flags == ["cut off by the token limit"]
    assert Path(version.file).read_text() == f"{version.text}\n"


def test_a_small_model_is_continued_from_its_own_words(server):
    server.parameters = 10**9
    server.queue(Say("The plan begins with a tri", "length"), " trial year.")
    [document] = refine("a", rounds=1).documents
    assert document.versions[0].text == "The plan begins with a trial year."
    assert server.calls[1].body["messages"][-1]["content"] == "The plan begins with a"


def test_a_long_draft_is_read_and_edited_in_parts(server):
    draft = "\n\n".join(prose(number, 8) for number in range(60))
    old, new = refine("a", rounds=3, draft=draft).documents[0].versions

    assert old.text == draft
    assert re.fullmatch(r"read in \d parts", old.critiques[0].flags[0])
    assert any(flag.startswith("edited in") for flag in new.flags)
    for kind in ("<complete>", "<edit note="):
        seen = "".join(call.prompt for call in server.calls if kind in call.prompt)
        assert all(paragraph in seen for paragraph in draft.split("\n\n"))
    assert all(estimate_tokens(call.prompt) + call.limit <= 4096 for call in server.calls)


def test_a_model_that_fails_for_good_is_dropped(server, cli):
    server.script = lambda call: Refuse(500, "out of coal") if call.model == "b" else None
    result = cli("refine", "-m", "a,b", "-i", "summary.txt", "--json")

    assert result.code == 0
    assert [each["stopped"] for each in result.json["documents"]] == ["rounds", "failed"]
    assert "dropped" in result.err
    assert sum(call.model == "b" for call in server.calls) == 4
    assert not any("coal" in path.read_text() for path in Path().glob("*.md"))


def test_if_every_model_fails_the_run_can_be_resumed(server, cli):
    server.script = lambda call: None if is_draft(call) else Refuse(503)
    failed = cli("refine", "-m", "a,b", "-i", "summary.txt", "-r", 4, "--json")
    assert (failed.code, failed.json["status"]) == (1, "failed")

    server.script = lambda call: None
    resumed = disputa.resume(failed.json["id"])
    assert [each.stopped for each in resumed.documents] == ["rounds"] * 2
    assert sum(map(is_draft, server.calls)) == 2
    assert len(list(Path().glob("*.md"))) == 12


def test_after_a_kill_no_finished_call_is_paid_for_twice(server, cli):
    server.script = lambda call: (
        Say("<comm", fault="stall") if is_critique(call) and call.model == "b" else None
    )
    process = spawn("refine", "-m", "openai/a,openai/b", "-i", "summary.txt", "-r", 4)
    wait_until(lambda: len(server.calls) == 6)
    journal = next(Path(os.environ["DISPUTA_HOME"], "checkpoints").glob("*.sqlite"))
    wait_until(lambda: journaled(journal) == 4)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    edited = next(Path().glob("*-1.md"))
    edited.write_text("My own edit.")

    server.script = lambda call: None
    run = cli("resume", journal.stem, "--json").json
    calls = Counter(
        (call.model, call.prompt) for call in server.calls if "A or B" not in call.prompt
    )
    assert run["status"] == "done"
    assert sorted(model for (model, _), count in calls.items() if count > 1) == ["b", "b"]
    assert edited.read_text() == "My own edit."
    assert len(list(Path().glob("*.md"))) == 12


def journaled(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("SELECT count(*) FROM replies").fetchone()[0]


def test_no_file_is_overwritten(server):
    Path("a.md").write_text("theirs")
    assert (
        write_new(Path("a.md"), "ours", "w")
        == write_new(Path("a.md"), "ours", "w")
        == Path("a.2.md")
    )
    assert Path("a.md").read_text() == "theirs"
    assert len({refine("a", rounds=1, seed=1).documents[0].id for _ in range(2)}) == 2


def test_rubric_knowledge_and_merge(server, documents, cli):
    Path("rubric.txt").write_text("No jargon at all.", encoding="utf-16")
    flags = ["--rubric", "rubric.txt", "--knowledge", documents, "--merge", "-r", 2, "--json"]
    *own, merged = cli("refine", "-m", "a,b", "-i", "summary.txt", *flags).json["documents"]

    assert all("No jargon at all." in call.prompt for call in server.writing)
    cited = own[0]["versions"][0]["citations"][0]
    assert (cited["status"], cited["support"]) == ("verified", "supported")
    assert all(each["versions"][0]["text"] in server.writing[-1].prompt for each in own)
    assert "## Sources" in Path("summary-merged.md").read_text()
    assert merged["id"] == "merged"


@pytest.mark.parametrize("cap", [{"max_tokens": 5000}, {"max_cost": 0.2}])
def test_a_cap_holds(server, cap):
    server.script = lambda call: Say(sensible(call), cost=0.01)
    run = refine("openai/a,openai/b", rounds=100, **cap)
    assert {each.stopped for each in run.documents} == {"budget"}
    assert run.usage.tokens <= cap.get("max_tokens", 1e9)
    assert run.usage.cost <= cap.get("max_cost", 1e9)


@pytest.mark.parametrize(
    ("flags", "text", "message"),
    [
        (["-m", "a"], " \n", "brief: it is empty"),
        (["-m", "a", "-t", 11], BRIEF, "threshold"),
        (["-m", "a,openrouter/x/y"], BRIEF, "OPENROUTER_API_KEY"),
        (["-m", "claude-3.5-sonnet"], BRIEF, "anthropic/claude-3.5-sonnet"),
        (["-m", "a"], "word " * 9000, "Shorten it"),
        ([], BRIEF, "Name the models"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_refused_before_any_call(server, cli, flags, text, message):
    Path("summary.txt").write_text(text)
    result = cli("refine", "-i", "summary.txt", *flags)
    assert (result.code, message in result.err, server.calls) == (2, True, [])


def test_a_bare_openai_name_reaches_openai(server):
    [document] = refine("gpt-4o", rounds=1).documents
    assert (server.calls[0].api, server.calls[0].model) == ("openai", "gpt-4o")
    assert Path(document.versions[0].file).name.startswith("document-gpt-4o-")
    assert [from_llm_name(name) for name in ("gpt-oss:20b", "mistral")] == [
        "gpt-oss:20b",
        "mistral",
    ]


def test_checking_leaves_a_document_as_it_was_written(server, documents):
    draft = (
        "# Tolls\n\nThe toll is `tolls[0]`, in the range [0, 1]. The evidence is clear [1].\n\n"
        "```python\nfree = [1, 2]\n```\n\n## Sources\n\n- The council's ledger.\n\n"
        "Sources: the gate and the shop.\nRefunds take a week."
    )
    server.script = lambda call: f"<document>{draft}</document>" if "<edit" in call.prompt else None
    versions = refine("a", draft=draft, knowledge=documents, rounds=3).documents[0].versions
    assert [version.text for version in versions] == [draft, draft]
    assert [[each.marker for each in version.citations] for version in versions] == [[1], [1]]
