"""The graphs on the real `langgraph dev`, and tracing to a local fake of LangSmith."""

import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from langchain_core.language_models import FakeListChatModel

import disputa
from tests.conftest import OUR_VARIABLES, SHARED_CACHE
from tests.fake_server import FakeServer
from tests.support import MOTION, ROOT, free_port, program, spawn, wait_until


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studio")
    (folder / "langgraph.json").write_text((ROOT / "langgraph.json").read_text())
    port = free_port()
    command = [program("langgraph"), "dev", "--no-browser", "--no-reload", "--host", "127.0.0.1"]
    environment = {k: v for k, v in os.environ.items() if not k.startswith(OUR_VARIABLES)} | {
        "DISPUTA_HOME": str(folder / "home"),
        "DISPUTA_CACHE": SHARED_CACHE,
        "LANGGRAPH_CLI_NO_ANALYTICS": "1",
        "LANGGRAPH_NO_VERSION_CHECK": "true",
        "LANGSMITH_TRACING": "false",
    }
    with (
        FakeServer() as fake,
        (folder / "log").open("w") as log,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client,
    ):
        process = subprocess.Popen(
            [*command, "--port", str(port)],
            cwd=folder,
            env=environment | fake.environment,
            stdout=log,
            stderr=log,
        )

        def answers():
            assert process.poll() is None, (folder / "log").read_text()
            try:
                return client.get("/ok").is_success
            except httpx.TransportError:
                return False

        try:
            wait_until(answers)
            yield client
        finally:
            process.terminate()
            process.wait()


def run_graph(studio, graph, graph_input, **more):
    thread = studio.post("/threads", json={}).json()["thread_id"]
    body = {"assistant_id": graph, "input": graph_input} | more
    return studio.post(f"/threads/{thread}/runs/wait", json=body).json()


def test_a_debate_runs_from_a_motion_alone(studio):
    result = run_graph(studio, "debate", {"motion": MOTION})
    assert sum(bool(turn["side"]) for turn in result["turns"]) == 16
    assert result["verdict"]["summary"]


def test_a_refinement_runs_and_writes_no_file(studio):
    result = run_graph(studio, "refine", {"brief": "A plan.", "models": ["a", "b"], "rounds": 4})
    assert [[v["round"] for v in each["versions"]] for each in result["documents"]] == [[1, 3]] * 2
    assert {v["file"] for each in result["documents"] for v in each["versions"]} == {None}


def test_a_chat_runs_a_set_number_of_turns(studio):
    result = run_graph(studio, "chat", {"turns": 7, "pause": 0})
    assert sum(turn["stage"] == "chat" for turn in result["recent"]) == 7


def test_the_example_motion_brings_the_example_documents(studio):
    from disputa.options.debate import EXAMPLE_MOTION

    result = run_graph(studio, "debate", {"motion": EXAMPLE_MOTION, "format": "quick"})
    assert any(turn["citations"] for turn in result["turns"])


def test_every_input_is_described(studio):
    for assistant in studio.post("/assistants/search", json={}).json():
        schema = studio.get(f"/assistants/{assistant['assistant_id']}/schemas").json()[
            "input_schema"
        ]
        assert schema["properties"]
        assert all(field.get("description") for field in schema["properties"].values())


@pytest.mark.parametrize(
    "field", [{"format": "own.toml"}, {"model": "./own.gguf"}, {"library": "../own"}]
)
def test_a_caller_cannot_name_a_file(studio, field):
    forged = {"configurable": {"services": {"served": False}}}
    result = run_graph(studio, "debate", {"motion": MOTION} | field, config=forged)
    assert result["__error__"]["error"] == "UsageError"


def test_a_callers_context_names_a_model_and_a_library_but_no_file(studio):
    request = {"motion": MOTION, "format": "quick"}
    context = {"model": "b", "knowledge": "example", "served": False}
    plan = run_graph(studio, "debate", request, context=context)["plan"]
    assert (plan["model"], plan["library"]) == ("b", "example")
    for own in ({"knowledge": "."}, {"model": "./own.gguf"}):
        result = run_graph(studio, "debate", request, context=context | own)
        assert result["__error__"]["error"] == "UsageError"


class LangSmith(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.received += self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    do_POST = do_PATCH = do_GET

    def log_message(self, *args):
        pass


@pytest.mark.parametrize("variable", ["LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2"])
def test_tracing_is_off_unless_asked_for(server, variable):
    with ThreadingHTTPServer(("127.0.0.1", 0), LangSmith) as fake:
        fake.received = b""
        threading.Thread(target=fake.serve_forever, daemon=True).start()
        os.environ.update(
            {variable: "true"},
            LANGSMITH_ENDPOINT=f"http://127.0.0.1:{fake.server_port}",
            LANGSMITH_API_KEY="fake-langsmith-key",
            LANGSMITH_DISABLE_RUN_COMPRESSION="true",
        )
        process = spawn("debate", MOTION, "--format", "quick")
        process.communicate()
        fake.shutdown()

    assert process.returncode == 0
    if variable == "LANGSMITH_TRACING":
        assert b'"speaker":"Nora"' in fake.received
        assert b'"stage":"rebuttal"' in fake.received
    else:
        assert fake.received == b""


def test_a_cap_stops_a_debate_on_a_server(studio, cli):
    there = ["--server", str(studio.base_url), "--json"]
    stopped = cli("debate", MOTION, "--rounds", 40, "--max-tokens", 500, *there)
    assert (stopped.code, stopped.json["status"]) == (1, "stopped")
    assert f"disputa resume {stopped.json['id']} --max-tokens N" in stopped.err
    assert 0 < len(stopped.json["turns"]) < 240


def test_a_debate_is_sent_to_it_with_server(studio, cli):
    url = str(studio.base_url)
    waiting = cli("debate", MOTION, "--rounds", 0, "--you", "judge", "--server", url, "--json").json
    assert (waiting["status"], len(waiting["turns"])) == ("waiting", 12)
    done = cli("resume", waiting["id"], "--winner", "negative", "--json").json
    assert (done["status"], done["verdict"]["winner"]) == ("done", "negative")


def test_a_check_is_sent_to_it_with_server(studio, cli):
    Path("memo.md").write_text("Human error is the major factor in 49 percent of fatal crashes.")
    there = ["check", "memo.md", "--server", str(studio.base_url)]
    result = cli(*there, "--library", "example", "-m", "b", "--strict", "-o", "out.html", "--json")
    [claim] = result.json["claims"]
    assert (result.code, result.json["status"], result.json["settings"]["model"]) == (
        1,
        "done",
        "b",
    )
    assert (claim["support"], claim["source"]) == ("contradicted", "road-safety.md")
    assert "94 percent" in Path("out.html").read_text(encoding="utf-8")

    refused = cli(*there, "--knowledge", ".")
    assert (refused.code, "--library" in refused.err) == (2, True)


def test_a_case_is_sent_to_it_with_server(studio):
    events, there = [], {"server": str(studio.base_url), "library": "example", "depth": "quick"}
    run = disputa.case(MOTION, "negative", model="b", on_event=events.append, **there)
    assert (run.status, run.case.side, run.settings["model"]) == ("done", "negative", "b")
    assert [event.turn for event in events if event.type == "turn_ended"] == run.turns
    assert run.cards
    with pytest.raises(disputa.UsageError, match="cannot be sent"):
        disputa.case(MOTION, model=FakeListChatModel(responses=["No."]), **there)
