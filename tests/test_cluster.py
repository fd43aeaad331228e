"""Aegra on real Postgres, Redis and Chroma, with two scripted model servers.

Of its two workers, one is on the first machine, and `cluster/start workers` adds the other.
"""

import os
import subprocess
import threading
from collections import Counter
from pathlib import Path

import httpx
import pytest

import disputa
from disputa.records.events import Token, TurnEnded
from tests.cluster import has_databases, running_cluster
from tests.conftest import SHARED_CACHE
from tests.fake_server import FakeServer, Refuse, Say, sensible
from tests.support import MOTION, ROOT, require, spawn, wait_until

SHORT_LEASES = {
    "LEASE_DURATION_SECONDS": "7",
    "HEARTBEAT_INTERVAL_SECONDS": "1",
    "REAPER_INTERVAL_SECONDS": "1",
    "N_JOBS_PER_WORKER": "2",
}
QUICK = ("--format", "quick", "--rounds", 0)


@pytest.fixture(scope="module")
def models():
    with FakeServer() as one, FakeServer() as other:
        yield one, other


@pytest.fixture(scope="module")
def running(models):
    require(has_databases(), "Postgres and Redis")
    hosts = [each.url for each in models]
    environment = models[0].environment | SHORT_LEASES | {"DISPUTA_CACHE": SHARED_CACHE}
    settings = f"[models]\nretries = 0\nollama_hosts = {hosts}"
    with running_cluster(environment, settings, workers=1, machines=2) as cluster:
        yield cluster


@pytest.fixture
def cluster(running, models):
    """This side has no model server: a call made here would fail."""
    os.environ.update(DISPUTA_SERVER_TOKEN=running.token, DISPUTA_MODEL="fake")
    os.environ["OLLAMA_HOST"] = running.url
    script(models, lambda call: None)
    return running


def script(models, reply):
    for each in models:
        each.script, each.calls = reply, []


def ask(cluster, path, body=None):
    headers = {"Authorization": f"Bearer {cluster.token}"}
    method = "GET" if body is None else "POST"
    url = cluster.url + path
    return httpx.request(
        method, url, json=body, headers=headers, trust_env=False, timeout=60
    ).json()


def test_every_debate_finishes_once_though_a_worker_is_killed(cluster, models, documents, cli):
    with pytest.MonkeyPatch.context() as publisher:
        publisher.setenv("OLLAMA_HOST", models[0].url)
        publisher.setenv("DISPUTA_EMBEDDING_MODEL", "embedder")
        publisher.setenv("DISPUTA_CHROMA_URL", cluster.chroma)
        assert cli("index", documents, "--publish", "town").code == 0
    documents.rename(documents.with_name("gone"))

    held, killed = [], threading.Event()

    def slow(call):
        # Both workers are full, and each debate has a speech behind it, when one is killed.
        if call.speaker == "Nora" and not killed.is_set():
            held.append(call)
            killed.wait()
        return Say(sensible(call), delay=0.02)

    script(models, slow)
    Path("motions.txt").write_text("".join(f"{MOTION} on day {n}\n" for n in range(4)))
    command = ("tournament", "motions.txt", "-m", "a,b", "--library", "town", *QUICK)
    process = spawn(*command, "--server", cluster.url)
    wait_until(lambda: len(held) == 4 or process.poll() is not None)
    cluster.workers()[0].kill()
    killed.set()
    _, errors = process.communicate()
    assert process.returncode == 0, errors + cluster.logs()

    runs = disputa.list_runs()
    assert [run.status for run in runs] == ["done"] * 8
    for run in runs:
        assert [turn.n for turn in run.turns] == [1, 2, 3, 4, 5]
        assert {speech.citations[0].source for speech in run.speeches} <= {"air.md", "shops.txt"}
    threads = ask(cluster, "/threads/search", {"limit": 100})
    jobs = [job for each in threads for job in ask(cluster, f"/threads/{each['thread_id']}/runs")]
    ours = [job["status"] for job in jobs if "on day" in job["input"].get("motion", "")]
    assert ours == ["success"] * 8

    calls = [call for each in models for call in each.speeches if "first try" not in call.prompt]
    spoken = Counter(call.speaker for call in calls)
    assert spoken["Ada"] == 8, "a finished speech was paid for again"
    assert spoken["Nora"] == 8 + 2, "only the two speeches under way are asked for again"
    assert all(each.calls for each in models)
    wait_until(lambda: len(cluster.workers()) == 2)
    added = cluster.machines[1]
    assert added.process.children() == added.workers()
    assert any((added.folder / "home/indexes").iterdir()), "it copied the library, to debate"


def test_workers_need_the_first_machines_secrets():
    result = subprocess.run([ROOT / "cluster/start", "workers"], capture_output=True, text=True)
    assert (result.returncode, "Copy the first machine's secrets" in result.stderr) == (1, True)


def test_a_failed_case_and_a_failed_check_resume_there(cluster, models, cli):
    Path("memo.md").write_text("Human error is the major factor in 94 percent of fatal crashes.")
    there = ("--library", "example", "--server", cluster.url, "--json")
    script(models, lambda call: None if call.researches else Refuse(400, "out of order"))
    case = cli("case", MOTION, "--side", "negative", "--depth", "quick", *there)
    check = cli("check", "memo.md", *there)
    assert [(each.code, "out of order" in each.err) for each in (case, check)] == [(1, True)] * 2

    script(models, lambda call: None)
    assert disputa.resume(case.json["id"]).case.contentions
    assert [claim.support for claim in disputa.resume(check.json["id"]).claims] == ["supported"]


def test_a_debate_streams_and_lands_in_the_local_store(cluster, models):
    script(models, lambda call: Say(sensible(call), token_delay=0.01))
    events = []
    run = disputa.debate(MOTION, rounds=0, team_size=1, server=cluster.url, on_event=events.append)

    assert [event.turn for event in events if isinstance(event, TurnEnded)] == run.turns
    assert any(isinstance(event, Token) for event in events)
    assert disputa.load(run.id).verdict.summary
    assert run.usage.calls == sum(len(each.calls) for each in models)


def test_a_failed_debate_resumes_there_and_a_person_can_take_part(cluster, models, cli):
    script(models, lambda call: Refuse(400, "out of order") if call.speaker == "Nora" else None)
    failed = cli("debate", MOTION, *QUICK, "--you", "judge", "--server", cluster.url, "--json")
    assert (failed.code, len(failed.json["turns"])) == (1, 3)
    assert "out of order" in failed.err

    script(models, lambda call: None)
    assert disputa.resume(failed.json["id"]).waiting.kind == "verdict"
    run = disputa.resume(failed.json["id"], winner="negative")
    assert (run.status, run.verdict.winner) == ("done", "negative")
    assert [call.speaker for each in models for call in each.speeches] == ["Nora"]


def test_it_wants_its_token_and_listens_on_loopback(cluster, cli):
    os.environ["DISPUTA_SERVER_TOKEN"] = "not-the-token"
    result = cli("debate", MOTION, "--server", cluster.url)
    assert result.code == 1
    assert "refused the token" in result.err
    children = [child for machine in cluster.machines for child in machine.process.children()]
    sockets = [each for child in children for each in child.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("given", "refusal"),
    [
        ({"model": "./disputa.toml"}, "not by path"),
        ({"model": "registry.invalid/some/model"}, "no other registry"),
        ({"format": "disputa.toml"}, "not a file"),
        ({"library": "../logs"}, "no library"),
        ({"models": {"servers": {}}}, None),
    ],
)
def test_a_caller_names_no_file_and_no_address(cluster, models, given, refusal):
    thread = ask(cluster, "/threads", {})["thread_id"]
    request = {"assistant_id": "debate", "input": {"motion": MOTION, "rounds": 0} | given}
    ask(cluster, f"/threads/{thread}/runs/wait", request)
    [job] = ask(cluster, f"/threads/{thread}/runs")
    if refusal:
        assert refusal in job["error_message"]
        assert not any(each.calls for each in models)
    else:
        assert "models" not in ask(cluster, f"/threads/{thread}/state")["values"]["plan"]
