"""Files that are too large, secrets, rows that are left out, and advice that must work."""

import base64
import os
from pathlib import Path

import pytest

import disputa
from disputa.runs.store import checkpoint_path
from tests.fake_server import Refuse
from tests.support import MOTION

REFINE = ["refine", "-m", "fake", "-i"]


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("big.txt", [*REFINE, "big.txt"]),
        ("big.md", [*REFINE, "small.txt", "--draft", "big.md"]),
        ("big.txt", [*REFINE, "small.txt", "--rubric", "big.txt"]),
        ("big.md", ["check", "big.md"]),
        ("big.txt", ["judge", "big.txt"]),
        ("big.txt", ["tournament", "big.txt", "-m", "a,b"]),
        ("big.csv", ["compare", "big.csv"]),
        ("big.toml", ["debate", MOTION, "--format", "big.toml"]),
        ("big.toml", ["runs", "-c", "big.toml"]),
        (".env", ["runs"]),
    ],
)
def test_a_file_past_the_limit_is_refused_and_the_limit_named(server, cli, name, command):
    Path("small.txt").write_text("A notice on ferries.")
    with Path(name).open("wb") as file:
        file.truncate(200 * 10**6)
    result = cli(*command)

    assert (result.code, server.calls) == (2, [])
    assert all(part in result.err for part in (name, "limit", " MB"))


def test_a_password_that_ollama_repeats_is_hidden(server, cli):
    os.environ["OLLAMA_HOST"] = server.url.replace("://", "://ann:open%20sesame@")
    sent = base64.b64encode(b"ann:open sesame").decode()
    Path("disputa.toml").write_text("[models]\nretry_wait = 0\n")
    server.script = lambda call: Refuse(500, f"You sent {call.headers['authorization']}")
    result = cli("debate", MOTION, "--json")

    assert server.calls[0].headers["authorization"] == f"Basic {sent}"
    assert "You sent Basic [hidden]" in result.json["error"]
    assert sent.rstrip("=") not in result.out + result.err


def test_a_row_with_no_claim_is_named(server, cli):
    Path("claims.csv").write_text("claim,answer\nFerries are safe,yes\n,no\n,\n")
    result = cli("compare", "claims.csv", "--format", "quick", "--rounds", "0")
    assert (result.code, "no claim in line 3; left out" in result.err) == (0, True)


@pytest.mark.parametrize("kept", [0.02, 0.5, 0.9])
def test_the_advice_on_damaged_checkpoints_works(server, cli, tmp_path, kept):
    run = disputa.debate(MOTION, format="quick", you=["negative"])
    path = checkpoint_path(tmp_path / "home", run.id)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    result = cli("resume", run.id, "--say", "Shops would close.")

    assert (result.code, f"{path} is damaged" in result.err) == (1, True)
    assert "Nothing is lost" not in result.err
    path.rename(tmp_path / "aside")
    assert cli("resume", run.id, "--json").json["turns"][:3] == run.model_dump()["turns"]


def test_a_search_that_finds_no_run_does_not_say_that_there_are_none(server, cli):
    disputa.debate(MOTION, format="quick", rounds=0, judge=False)
    assert cli("runs", "zebra").err == "No run holds 'zebra'. To list them all: disputa runs\n"


def test_a_login_in_an_address_is_refused_with_the_way_to_give_it(cli):
    Path("disputa.toml").write_text('[models.servers.lab]\nbase_url = "http://a:secret@lab/v1"')
    result = cli("runs")
    assert (result.code, "api_key_env" in result.err, "secret" in result.err) == (2, True, False)
