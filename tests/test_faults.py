"""A short form of the fault campaign, and the faults that need no chance."""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

import disputa
from disputa.ollama.install import install
from disputa.records.events import ignore
from disputa.records.run import Kind
from tests.campaign import FAILURES, JOBS, SPOILT, Attempt, Campaign
from tests.conftest import SHARED_CACHE
from tests.fake_ollama_admin import closed_url
from tests.fake_server import FakeServer, Refuse, sensible
from tests.support import (
    MOTION,
    ONE_THREAD,
    TINY_MODEL,
    processes_in,
    program,
    require,
    wait_until,
    write_settings,
)

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and permissions")
THREE_JOBS = ["debate", "refine", "chat"]
KEY = "sk-never-to-be-seen-0123456789"
WITHOUT_DEFAULT_PORT = """
import sys
from disputa.cli.main import main
from disputa.ollama import address
address.DEFAULT_URL = sys.argv.pop(1)
main()
"""


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with FakeServer() as server:
        yield server, Campaign(tmp_path_factory.mktemp("campaign"), server, seed=1)


@pytest.fixture
def campaign(shared):
    os.environ.update(shared[0].environment)
    return shared[1]


def test_the_campaign_has_every_job():
    assert set(JOBS) == set(get_args(Kind))


@pytest.mark.parametrize("job", JOBS)
def test_a_killed_run_resumes_to_the_same_result(campaign, job):
    assert campaign.kills(job, 4).total() == 4


@pytest.mark.parametrize("job", JOBS)
def test_no_failed_call_becomes_a_speech(campaign, job):
    assert campaign.failing_calls(job, retries=2)["failed"] > 0


@pytest.mark.parametrize("job", JOBS)
def test_a_full_disk_stops_a_run_and_loses_nothing(campaign, job):
    assert campaign.full_disk(job, 40_000)
    assert campaign.full_disk(job, 200_000 if job == "check" else 300_000)


@pytest.mark.parametrize("job", THREE_JOBS)
@pytest.mark.parametrize("status", [401, 402])
def test_a_bad_key_and_no_credit_stop_at_once(server, cli, job, status):
    server.script = lambda call: Refuse(status)
    Path("brief.txt").write_text("A notice.")
    subject = ["-i", "brief.txt"] if job == "refine" else [MOTION]
    result = cli(job, *subject, "-m", "openai/only")
    assert (result.code, len(server.calls)) == (1, 1)
    assert "disputa resume" in result.err


@pytest.mark.parametrize("job", THREE_JOBS)
def test_no_key_is_kept_or_shown_and_no_control_character_gets_out(server, tmp_path, job):
    refusals = [True, False]

    def echoing(call):
        if refusals and refusals.pop():
            return Refuse(500, f"\x1b]0;title\x07 could not use {KEY}")
        return sensible(call).replace(" and ", " \x1b[2Jand\x07\x9b1m ")

    os.environ["OPENAI_API_KEY"], server.script = KEY, echoing
    attempt = Attempt(tmp_path, job)
    results = [attempt.go()]
    run = attempt.stored().id
    for command in (
        ["show", run],
        *(["export", run, "-o", f"r.{x}"] for x in ("md", "html", "json")),
    ):
        results.append(attempt.go(arguments=command))

    assert {result.code for result in results} == {0}
    shown = "".join(result.out + result.err for result in results)
    assert "could not use [hidden]" in shown
    assert [mark for mark in (KEY, "\x1b", "\x07", "\x9b") if mark in shown] == []
    files = [path for path in attempt.folder.rglob("*") if path.is_file()]
    assert [path for path in files if KEY.encode() in path.read_bytes()] == []


def test_a_read_only_home_is_named_and_its_runs_still_open(server):
    run = disputa.debate(MOTION, rounds=0)
    home = Path(os.environ["DISPUTA_HOME"])
    command = [program("disputa")]
    if os.getuid() == 0:
        require(shutil.which("setpriv"), "setpriv, to make root heed permissions")
        command = ["setpriv", "--bounding-set=-dac_override", *command]
    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    try:
        started, shown = (
            subprocess.run([*command, *arguments], capture_output=True, text=True)
            for arguments in (["debate", MOTION], ["show", run.id])
        )
    finally:
        subprocess.run(["chmod", "-R", "u+w", home], check=True)
    assert started.returncode == 1
    assert started.stderr.startswith(f"Error: Cannot use {home}")
    assert run.speeches[0].text in shown.stdout, shown.stderr


def test_eight_processes_share_a_home_a_folder_and_the_private_ollama(tmp_path, server, documents):
    def start(*arguments):
        command = [sys.executable, "-c", WITHOUT_DEFAULT_PORT, closed_url(), *arguments]
        command += ["--model", "openai/researcher"]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    # Every speech is the real Ollama's. Research and checks would keep it busy for minutes.
    del os.environ["OLLAMA_HOST"], os.environ["DISPUTA_EMBEDDING_MODEL"]
    speakers = (
        f"[[debate.speakers]]\nname = '{name}'\nside = '{side}'\nmodel = '{TINY_MODEL}'\n"
        for name, side in (("Ada", "affirmative"), ("Nora", "negative"))
    )
    write_settings(
        f"{ONE_THREAD}[debate]\nrounds = 0\njudge = false\nguidance = 'off'\n"
        "examples = false\ndepth = 'quick'\n"
        f"tokens = {{opening = 8, closing = 8}}\n{''.join(speakers)}[knowledge]\npassages = 1"
    )
    # This fetches the models into the shared cache, to which a cache with no server then links.
    assert start("debate", MOTION, "--knowledge", documents).communicate()[0]
    cache = tmp_path / "cache"
    (cache / "ollama").mkdir(parents=True)
    for part in ("embedders", "ollama/models"):
        (cache / part).symlink_to(Path(SHARED_CACHE, part))
    ollama = install(Path(SHARED_CACHE, "ollama"), True, ignore)
    os.environ.update(DISPUTA_CACHE=str(cache), DISPUTA_HOME=str(tmp_path / "shared-home"))
    os.environ["PATH"] += os.pathsep + str(ollama.parent)

    words = "otters herons walnuts glaciers violins lanterns saddles comets".split()
    processes = []
    for word in words:
        (documents / f"{word}.txt").write_text(f"The town has far too many {word} for its roads.")
        processes.append(start("debate", f"We need fewer {word}", "--knowledge", documents))
    for process in processes:
        errors = process.communicate()[1]
        assert process.returncode == 0, errors

    runs = disputa.list_runs()
    assert sorted(run.topic.split()[-1] for run in runs) == sorted(words)
    assert {(run.status, len(run.speeches)) for run in runs} == {("done", 4)}
    assert {speech.model for run in runs for speech in run.speeches} == {TINY_MODEL}
    for word in words:
        assert disputa.Library(documents).search(word, refresh=False)[0].source == f"{word}.txt"
    wait_until(lambda: not processes_in(cache))


@pytest.mark.parametrize("job", ["judge", "ask"])
def test_work_on_a_finished_run_outlasts_half_of_its_calls_failing(server, cli, documents, job):
    write_settings("[models]\nretry_wait = 0\nstall_timeout = 0.3\nremember_checks = false")
    run = cli("debate", MOTION, "--format", "quick", "--knowledge", documents, "--json").json
    words = ["--winner"] if job == "judge" else ["Did the shops lose trade?"]
    chance = random.Random(1)
    server.script = lambda call: chance.choice(FAILURES) if chance.random() < 0.5 else None
    for _ in range(10):
        result = cli(job, run["id"], *words, "--json")
        if result.code == 0:
            break
        assert (result.code, "Error: " in result.err) == (1, True)

    assert result.code == 0
    assert SPOILT not in result.out
    assert cli("show", run["id"], "--json").json["turns"] == run["turns"]
