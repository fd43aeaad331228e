import csv
import json
import math
import os
import threading
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest
from scipy.stats import binomtest

import disputa
from disputa.experiments.contents import Contents
from disputa.experiments.draw import draw
from disputa.experiments.inputs import read_motions
from disputa.experiments.statistics import rate, share
from disputa.options.loading import load_settings
from disputa.records.events import ignore
from disputa.records.experiments import Bout
from disputa.runs.store import RunStore
from tests.fake_ollama_admin import closed_url
from tests.fake_server import Refuse, Say, prose, sensible
from tests.judges import sides_by
from tests.support import MOTION, spawn, wait_until, write_settings

QUICK = {"rounds": 0, "team_size": 1, "judge_model": "openai/judge"}
FLAGS = ("--rounds", 0, "--team-size", 1, "--judge-model", "openai/judge")
MOTIONS = [MOTION, "Homework should end"]


def ranked(call):
    """Each model says its own rank, and the judge prefers the higher."""
    if call.speaker:
        rank, way = "cba".index(call.model[-1]), "onward" if call.speaker == "Ada" else "backward"
        return Say(f"Rank {rank} speaks {way}. {prose(call.prompt)}", cost=0.01)
    if call.points:
        return sides_by("onward", "backward")(call)
    if "A or B" in call.prompt:
        first, second = (part.split("Rank ")[1][0] for part in call.prompt.split("Text B:"))
        return "A" if first > second else "B"
    return "3" if "1 to 5" in call.prompt else None


@pytest.fixture
def motions():
    Path("motions.txt").write_text("\n".join(MOTIONS))
    return "motions.txt"


def test_every_pair_meets_on_both_sides_and_the_better_model_rates_higher(server, cli, motions):
    server.script = ranked
    result = cli("tournament", motions, "-m", "b,c,a", "--name", "cup", *FLAGS, "--json")

    assert result.code == 0
    met = {(run["motion"], run["affirmative"], run["negative"]) for run in result.json["runs"]}
    assert met == {
        (m, one, other) for m in MOTIONS for one in "abc" for other in "abc" if one != other
    }
    ratings = result.json["ratings"]
    assert [(each["model"], each["wins"]) for each in ratings] == [("a", 8), ("b", 4), ("c", 0)]
    assert all(each["low"] < each["rating"] < each["high"] for each in ratings)
    assert result.json["bias"][0]["affirmative_wins"]["share"] == 0.5
    assert "left." in result.err
    with Path("cup-ratings.csv").open(encoding="utf-8-sig") as file:
        assert [row["model"] for row in csv.DictReader(file)] == ["a", "b", "c"]
    assert "<svg" in Path("cup-report.html").read_text(encoding="utf-8")

    calls = len(server.calls)
    again = cli("tournament", motions, "-m", "b,c,a", "--name", "cup", *FLAGS, "--json")
    assert (again.json, len(server.calls)) == (result.json, calls)


def test_local_work_is_grouped_by_model(server):
    runs = disputa.tournament([MOTION], "a,b,c,d", judge_model="a", rounds=0, team_size=1).runs
    pairs = [{bout.affirmative, bout.negative} for bout in runs]
    assert pairs[::2] == pairs[1::2]
    assert all(before & after for before, after in pairwise(pairs))
    assert [call.model for call in server.speeches[::4]] == [bout.affirmative for bout in runs]


def test_after_a_kill_the_same_command_holds_each_debate_once(server, cli, motions):
    server.script = lambda call: Say(sensible(call), delay=60 * (len(server.speeches) == 7))
    process = spawn("tournament", motions, "-m", "a,b", *FLAGS)
    wait_until(lambda: len(server.speeches) == 7)
    process.kill()
    process.communicate()

    assert cli("tournament", motions, "-m", "a,b", *FLAGS).code == 0
    assert [run.status for run in disputa.list_runs()] == ["done"] * 4
    assert len(server.speeches) == 4 * 4 + 1


def test_debates_keep_the_ids_that_the_first_release_gave_them(server):
    """Or a tournament that it began would start again."""
    runs = disputa.tournament([MOTION], "a,b", name="cup", **QUICK).runs
    assert [bout.id for bout in runs] == ["3d1b79936b1154", "57f3bf9ad16403"]


def ids(result):
    return [bout.id for bout in result.runs]


def test_a_tournament_of_the_first_release_goes_on_and_then_notices_edits(
    server, documents, monkeypatch
):
    write_settings(f"[knowledge.libraries]\ntown = '{documents}'")
    options = {"name": "cup", "library": "town", **QUICK}
    with monkeypatch.context() as release:
        release.setattr(Contents, "of", lambda *_: "")
        begun = disputa.tournament([MOTION], "a,b", max_tokens=1, **options)
    assert ids(begun) == ["d95858158c5b67", "2415be7c88697b"]  # As the release named them.
    assert [bout.status for bout in begun.runs] == ["done", "pending"]

    server.calls = []
    finished = disputa.tournament([MOTION], "a,b", **options)
    assert (finished.status, finished.runs[0]) == ("done", begun.runs[0])
    assert {call.model for call in server.speeches if call.speaker == "Ada"} == {"b"}

    (documents / "more.txt").write_text("Trade had recovered by spring.")
    edited = disputa.tournament([MOTION], "a,b", max_tokens=1, **options)
    assert not set(ids(edited)) & set(ids(finished))
    (documents / "more.txt").unlink()
    assert disputa.tournament([MOTION], "a,b", **options) == finished


@pytest.mark.parametrize("edited", ["documents/air.md", "own.md", "prompts/debate/opening.md"])
def test_an_edit_is_noticed_and_a_mere_touch_is_not(server, edited):
    for name in ("documents/air.md", "own.md", "prompts/debate/opening.md"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("Speak of the air.")
    write_settings(
        "prompts = 'prompts'\n[debate]\nteam_size = 1\n[tournament]\nmodels = 'a,b'\n"
        "[knowledge]\npath = 'documents'\nlibraries.own = 'own.md'\n"
        "[[debate.speakers]]\nname = 'Ada'\nside = 'affirmative'\nlibrary = 'own'"
    )

    def drawn():
        return {fixture.bout.id for fixture in draw(load_settings(), "cup", [MOTION], ignore)}

    before = drawn()
    Path(edited).write_text("Speak of the air.")
    assert drawn() == before
    Path(edited).write_text("Speak of the water.")
    assert not drawn() & before


def test_each_model_has_its_share_of_supported_claims(server, documents):
    def lying(call):
        if call.speaker and call.model == "b":
            return f"{sensible(call)} Fares rose by 97% [1]."
        return None

    server.script = lying
    options = {"knowledge": documents, "format": "quick", **QUICK}
    result = disputa.tournament([MOTION], "a,b", **options)
    shares = {each.model: each.supported for each in result.ratings}
    assert shares["a"].share == 1
    assert shares["b"].of - shares["b"].count == 2
    assert result.supported.of == shares["a"].of + shares["b"].of
    assert f"were supported: {result.supported}" in result.export()[0].read_text(encoding="utf-8")

    with RunStore(load_settings().home) as store:
        for run in map(store.load, ids(result)):
            del run.settings["checker_model"]  # As the first release stored it.
            store.save(run.id, run.model_dump(mode="json", include={"settings", "verdict"}))
    assert disputa.tournament([MOTION], "a,b", **options).supported.share is None


def test_one_failed_debate_does_not_sink_the_rest(server, cli, motions):
    server.queue(Refuse(400, "not today"), when=lambda call: "Homework" in call.prompt)
    result = cli("tournament", motions, "-m", "a,b", *FLAGS, "--json")
    assert result.code == 1
    assert Counter(run["status"] for run in result.json["runs"]) == {"done": 3, "failed": 1}
    assert "not today" in result.err
    assert cli("tournament", motions, "-m", "a,b", *FLAGS, "--json").json["status"] == "done"


def test_a_pair_that_keeps_failing_is_left_for_later(server):
    server.script = lambda call: Refuse(400) if call.model == "b" else None
    result = disputa.tournament([f"{MOTION} {n}" for n in range(3)], "a,b,c", **QUICK)
    assert Counter(bout.status for bout in result.runs) == {"failed": 10, "pending": 2, "done": 6}


def test_a_setting_that_shapes_no_debate_repeats_none(server):
    first = disputa.tournament([MOTION], "a,b", **QUICK)
    write_settings("[knowledge]\nchroma_url = 'http://127.0.0.1:1'\n[models]\nretries = 9")
    assert disputa.tournament([MOTION], "a,b", pause=60, **QUICK) == first


def test_no_credit_stops_them_all(server, cli, motions):
    server.script = lambda call: Refuse(402)
    result = cli("tournament", motions, "-m", "openai/a,openai/b", *FLAGS, "--concurrency", 1)
    assert (result.code, len(server.calls)) == (1, 1)


def test_a_budget_holds_and_can_be_raised(server):
    server.script = ranked
    options = {"models": "openai/a,openai/b", **QUICK}
    short = disputa.tournament(MOTIONS, max_cost=0.1, **options)
    assert (short.status, short.usage.cost) == ("stopped", 0.08)
    capped = disputa.tournament(MOTIONS, max_tokens=short.usage.tokens * 16 // 10, **options)
    assert [bout.status for bout in capped.runs].count("done") == 3
    assert disputa.tournament(MOTIONS, **options).usage.cost == 0.16


def test_concurrency_is_used_and_limited(server):
    lock, inside, most = threading.Lock(), Counter(), []

    def counting(call):
        if call.speaker:
            with lock:
                inside["now"] += 1
                most.append(inside["now"])
            if len(most) <= 2:
                wait_until(lambda: len(most) >= 2)
            time.sleep(0.02)
            with lock:
                inside["now"] -= 1

    server.script = counting
    disputa.tournament(MOTIONS, "openai/a,openai/b", concurrency=2, **QUICK)
    assert max(most) == 2


def test_a_settings_file_sweeps_any_setting(server, documents):
    write_settings("[tournament.sweep]\ndebate.rounds = [0, 1]\n'knowledge.passages' = [1]")
    result = disputa.tournament([MOTION], "a,b", team_size=1, knowledge=documents)

    assert [len(disputa.load(bout.id).speeches) for bout in result.runs] == [4, 4, 6, 6]
    assert not any("\n[2] " in call.prompt for call in server.speeches)
    assert list(disputa.table(result)["variant_debate.rounds"]) == [0, 0, 1, 1]
    assert result.verified.of == sum(rating.verified.of for rating in result.ratings) == 20


def test_text_stays_text_in_the_csv_and_the_report(server):
    hostile = ['=HYPERLINK("x") wins', "+1 is best;=2+2", "@sum <script>alert(1)</script>"]
    disputa.tournament(hostile, "a,-b", name="cup", **QUICK).export()
    with Path("cup-runs.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert {row["motion"] for row in rows} == {f"'{motion}" for motion in hostile}
    assert {row["negative"] for row in rows} == {"a", "'-b"}
    assert "<script" not in Path("cup-report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "settings", "advice"),
    [
        (["-m", "a"], "", "two or more"),
        (["-m", "a,a"], "", "two or more"),
        (["-m", "a,b", "--no-judge"], "", "needs a judge"),
        (["-m", "a,b", "--name", "../up"], "", "tournament.name"),
        (["-m", "a,b"], "[tournament.sweep]\ndebate.round = [1]", "Did you mean 'rounds'"),
        (["-m", "a,b"], "[tournament.sweep]\ndebate.rounds = 1", "a list of values"),
        (["-m", "a,b"], "[tournament.sweep]\ndebate.rounds.deep = [1]", "rounds"),
        (["-m", "a,b", "--knowledge", "."], "server = 'http://127.0.0.1:1'", "--library"),
        (["-m", "a,b", "--server", "localhost"], "", "server"),
    ],
)
def test_bad_input_starts_nothing(server, cli, motions, arguments, settings, advice):
    write_settings(settings)
    result = cli("tournament", motions, *arguments)
    assert (result.code, server.calls) == (2, [])
    assert not Path(os.environ["DISPUTA_HOME"], "runs.sqlite").exists()
    assert advice in result.err


TWO = ["Cars, buses and trams should be free", 'THW ban "café" music']


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.txt", "# Round one\n1. {0}\n\n2. {1}\n{0}\n"),
        ("m.csv", 'id,Motion \n1,"{0}"\n,\n2,"THW ban ""café"" music"\n'),
        ("m.csv", "sep=;\nid;topic\n1;{0}\n2;{1}\n"),
        ("m.csv", "Spring cup\nTopic;Transport\n\nid;motion\n1;{0}\n2;{1}\n"),
        ("m.csv", "motion\n{0}\n{1}\n"),
        ("m.csv", '"Cars, buses and\ntrams should be free"\n{1}'),
        ("m.txt", "id\tmotion\n1\t{0}\n2\t{1}\n"),
        ("m.jsonl", "\n".join(json.dumps({"Motion": m, "n": 1}).join("{}") for m in TWO)),
        ("m.json", json.dumps(TWO, indent=2)),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_motions_are_read_as_people_save_them(name, content, encoding):
    Path(name).write_text(content.format(*TWO), encoding=encoding, newline="\r\n")
    assert read_motions(name) == TWO


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("m.txt", "\n\n", "holds no motion"),
        ("m.csv", "1,Ban cars\n2,Ban homework", "Head the right one"),
        ("m.csv", "id,motion\n1,Cars, buses", "line 2 has more cells"),
        ("m.jsonl", '{"motion": "Ban cars"}\n{"title": "x"}', "line 2: give it a `motion`"),
        ("m.jsonl", '{"motion": "Ban cars"', "not valid JSON"),
    ],
)
def test_a_faulty_file_of_motions_is_explained(name, content, advice):
    Path(name).write_text(content)
    with pytest.raises(disputa.UsageError, match=advice):
        read_motions(name)


def test_ratings_match_bradley_terry_and_narrow_with_more_debates():
    def ratings(*winners):
        none = {"affirmative": 0, "negative": 0}
        sides = {"affirmative": "a", "negative": "b", "citations": none, "verified": none}
        return rate(
            [Bout(id="", motion="", judge="", winner=each, **sides) for each in winners], {}
        )

    few, many = (ratings(*["affirmative", "undecided"] * count) for count in (2, 2000))
    # Three points in four, with undecided as half, are odds of 3 to 1.
    assert many[0].rating - many[1].rating == pytest.approx(400 * math.log10(3), abs=0.5)
    error = 400 / math.log(10) / math.sqrt(4000 * 0.75 * 0.25) / 2
    assert many[0].high - many[0].rating == pytest.approx(1.96 * error, abs=0.2)
    assert few[0].low < few[1].high
    assert ratings("affirmative")[0].rating < 1200


def test_a_share_has_wilsons_interval():
    expected = binomtest(7, 20).proportion_ci(method="wilson")
    assert (share(7, 20).low, share(7, 20).high) == pytest.approx(expected, abs=1e-4)


def test_a_dead_server_stops_it_at_once(server, cli, motions):
    result = cli("tournament", motions, "-m", "a,b", "--server", closed_url())
    assert (result.code, server.calls) == (1, [])
    assert "Check the address" in result.err
