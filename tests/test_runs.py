import json
import os
import shutil
import signal
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

import disputa
from tests.fake_server import Refuse, Say
from tests.support import MOTION, spawn, wait_until, write_settings


def home():
    return Path(os.environ["DISPUTA_HOME"])


def texts(turns):
    return [(turn["n"], turn["speaker"], turn["text"]) for turn in turns]


def stall_at_speech(server, number):
    reached = threading.Event()

    def script(call):
        if call.speaker and len(server.speeches) == number:
            reached.set()
            return Say("Half a speech", fault="stall")
        return None

    server.script = script
    return reached


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_run_resumes_with_no_turn_lost_or_repeated(server, cli, stop, code):
    undisturbed = cli("debate", MOTION, "--json").json
    server.calls.clear()
    reached = stall_at_speech(server, 7)
    process = spawn("debate", MOTION)
    wait_until(reached.is_set)
    run_id = cli("runs", "--json").json[0]["id"]

    assert cli("show", run_id, "--json").json["status"] == "running"
    for command in ("resume", "delete"):
        refused = cli(command, run_id)
        assert (refused.code, "another process" in refused.err) == (1, True)

    process.send_signal(stop)
    _, errors = process.communicate()
    assert process.returncode == code
    assert (f"disputa resume {run_id}" in errors) == (stop == signal.SIGINT)
    assert cli("show", run_id, "--json").json["status"] == "stopped"

    resumed = cli("resume", run_id, "--json").json
    assert texts(resumed["turns"]) == texts(undisturbed["turns"])
    assert len(server.speeches) == 17


@pytest.fixture
def failed(server, cli):
    write_settings("[models]\nretries = 1\nretry_wait = 0")
    server.script = lambda call: Refuse(500, "out of coal") if len(server.speeches) > 3 else None
    result = cli("debate", MOTION, "--json")
    server.script = lambda call: None
    return result


def test_a_failure_stops_the_run_and_is_no_speech(failed, cli):
    run = failed.json
    assert (failed.code, run["status"]) == (1, "failed")
    assert "out of coal" in failed.err
    assert f"disputa resume {run['id']}" in failed.err
    assert "coal" not in json.dumps(run["turns"])

    resumed = cli("resume", run["id"], "--json").json
    assert (resumed["status"], resumed["error"]) == ("done", None)
    assert resumed["turns"][: len(run["turns"])] == run["turns"]


def test_a_run_goes_on_from_its_turns_if_its_checkpoints_are_gone(failed, cli):
    shutil.rmtree(home() / "checkpoints")
    resumed = disputa.resume(failed.json["id"])
    assert len(resumed.speeches) == 16
    assert resumed.model_dump()["turns"][: len(failed.json["turns"])] == failed.json["turns"]


def test_a_run_resumes_from_another_folder(server, cli, documents, monkeypatch, tmp_path):
    documents.rename("knowledge")
    server.script = lambda call: Refuse(400) if len(server.speeches) == 2 else None
    run_id = cli("debate", MOTION, "--format", "quick", "--json").json["id"]
    monkeypatch.chdir(tmp_path)
    assert all(speech.citations for speech in disputa.resume(run_id).speeches)


def test_list_show_export_and_delete(server, cli):
    first, second = (
        disputa.debate(motion, format="quick") for motion in (MOTION, "Tea beats coffee")
    )
    shutil.rmtree(home() / "checkpoints")

    listed = cli("runs", "--json").json
    assert [run["id"] for run in listed] == [second.id, first.id]
    assert not any(isinstance(value, list | dict) for value in listed[0].values())
    assert [run["id"] for run in cli("runs", "COFFEE", "--json").json] == [second.id]
    assert first.speeches[0].text in cli("show", first.id[:6]).out

    for name in ("a.json", "a.md"):
        assert cli("export", first.id, "-o", name).code == 0
    assert json.loads(Path("a.json").read_text()) == cli("show", first.id, "--json").json
    assert first.speeches[0].text in Path("a.md").read_text()
    assert cli("export", first.id, "-o", "a.exe").code == 2

    assert cli("delete", first.id).code == 0
    assert cli("show", first.id).code == 2
    assert disputa.load(second.id) == second


def test_a_models_text_stays_text(server, cli):
    server.queue(
        "See \x1b[2J<script>x</script> ![a](http://example.invalid/a.png) [bold]now[/bold]."
    )
    result = cli("debate", MOTION, "--format", "quick")
    assert "\x1b" not in result.out
    assert "[bold]now[/bold]" in result.out

    from markdown_it import MarkdownIt

    cli("export", cli("runs", "--json").json[0]["id"], "-o", "a.md")
    page = MarkdownIt().render(Path("a.md").read_text())
    assert "&lt;script&gt;" in page
    assert not any(tag in page for tag in ("<script", "<img", "<a "))


def test_disk_grows_with_the_text_and_not_its_square(server):
    def size(rounds):
        run = disputa.debate(MOTION, rounds=rounds, judge=False)
        return (home() / "checkpoints" / f"{run.id}.sqlite").stat().st_size / len(run.speeches)

    assert size(25) < 1.25 * size(3)


def test_no_key_is_stored(server, cli):
    os.environ["OPENAI_API_KEY"] = "sk-never-stored"
    server.script = lambda call: Refuse(400, "sk-never-stored") if len(server.calls) > 2 else None
    result = cli("debate", MOTION, "-m", "openai/x", "--json")
    stored = b"".join(path.read_bytes() for path in home().rglob("*") if path.is_file())
    assert result.json["turns"]
    assert b"never-stored" not in stored + result.out.encode() + result.err.encode()


def test_a_damaged_store_is_named_and_never_overwritten(server, cli):
    store = home() / "runs.sqlite"
    home().mkdir()
    store.write_bytes(b"not a database" * 500)
    for command in (["runs"], ["debate", MOTION]):
        result = cli(*command)
        assert (result.code, f"{store} is damaged" in result.err) == (1, True)
    assert store.read_bytes() == b"not a database" * 500


def test_a_newer_store_is_refused(server, cli):
    disputa.debate(MOTION, format="quick")
    with closing(sqlite3.connect(home() / "runs.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    assert "Upgrade Disputa" in cli("runs").err
