import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from disputa.cli.main import disputa
from disputa.options.loading import load_settings
from tests.support import MOTION, program, require, write_settings


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        ([], "", "Give a motion"),
        (["  "], "", "motion: it is empty"),
        ([MOTION, "--knowledge", "nowhere"], "", "nowhere"),
        ([MOTION, "--rounds", "-1"], "", "rounds"),
        ([MOTION, "--team-size", "0"], "", "team_size"),
        ([MOTION, "--format", "oxfrod"], "", "Did you mean 'oxford'"),
        ([MOTION, "-m", "openrouter/a/b"], "", "OPENROUTER_API_KEY"),
        ([MOTION, "-c", "missing.toml"], "", "missing.toml"),
        ([MOTION], "[debate]\nronuds = 3", "Did you mean 'rounds'"),
        ([MOTION], "[debate\n", "not valid TOML"),
        ([MOTION], "[debate]\ntokens = {openning = 90}", "Did you mean 'opening'"),
        ([MOTION], "[debate]\ntokens = {opening = 9000}", "too few"),
        ([MOTION], "[knowledge]\nchunk_overlap = 900", "smaller than chunk_size"),
        ([MOTION], "[[debate.speakers]]\nname = 'A'\nside = 'negative'", "affirmative side has no"),
    ],
)
def test_bad_input_gets_one_clear_line(server, cli, arguments, settings, message):
    write_settings(settings)
    result = cli("debate", *arguments)

    errors = [line for line in result.err.splitlines() if not line.startswith("No documents")]
    assert (result.code, result.out, len(errors)) == (2, "", 1)
    assert message in errors[0]
    assert not server.calls
    write_settings("")
    assert cli("runs", "--json").json == []


def test_every_model_is_checked_before_the_first_speech(server, cli):
    server.missing.add("no-such-judge")
    result = cli("debate", MOTION, "--judge-model", "no-such-judge")
    assert result.code != 0
    assert "no-such-judge" in result.err
    assert not server.calls


def test_init_writes_a_file_in_which_every_line_can_be_switched_on(cli):
    defaults = load_settings()
    assert cli("init").code == 0
    assert load_settings() == defaults
    assert cli("init").code == 2

    switched_on = re.sub(
        r"^# (?=\w+ = |\[)", "", Path("disputa.toml").read_text(), flags=re.MULTILINE
    )
    write_settings(switched_on)
    assert load_settings().debate.speakers[0].name == "Ada"


def test_doctor_says_what_is_wrong_and_how_to_mend_it(server, cli):
    assert cli("doctor").code == 0
    write_settings("[debate]\njudge_model = 'openrouter/a/b'\n[knowledge]\npath = 'gone'")
    result = cli("doctor", "--json")
    problems = {item["subject"]: item["text"] for item in result.json if item["level"] == "problem"}
    assert result.code == 1
    assert problems.keys() == {"documents", "openrouter/a/b"}
    assert "Set OPENROUTER_API_KEY" in problems["openrouter/a/b"]


@pytest.mark.parametrize("command", sorted(disputa.commands))
def test_every_help_has_an_example(cli, command):
    assert re.search(rf"Examples?:\n +disputa {command}", cli(command, "--help").out)


@pytest.mark.parametrize("command", ["--help", "runs"])
def test_quick_commands_import_nothing_heavy(command):
    code = "from disputa.cli.main import main; main()"
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", code, command],
        capture_output=True,
        text=True,
        env=os.environ,
    )
    assert result.returncode == 0
    assert not re.search(
        r"\| +(langgraph|langchain\w*|chromadb|numpy|httpx)$", result.stderr, re.MULTILINE
    )


def test_bash_completes_commands_flags_and_run_ids(server, cli):
    require(shutil.which("bash"), "bash")
    run = cli("debate", MOTION, "--rounds", 0, "--json").json
    os.environ["PATH"] = os.pathsep.join([str(Path(program("disputa")).parent), os.environ["PATH"]])

    def complete(*words):
        script = (
            'eval "$(disputa completion bash)"; COMP_WORDS=(disputa "$@"); COMP_CWORD=$#; '
            '_disputa_completion disputa; echo "${COMPREPLY[@]}"'
        )
        return subprocess.check_output(["bash", "-c", script, "bash", *words], text=True).split()

    assert complete("tour") == ["tournament"]
    assert complete("debate", "--team") == ["--team-size"]
    assert complete("show", "") == [run["id"]]


def test_the_package_runs_as_a_module():
    command = [sys.executable, "-m", "disputa", "--help"]
    assert "debate" in subprocess.run(command, capture_output=True, text=True, check=True).stdout
