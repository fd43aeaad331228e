"""The web app's routes and guards. test_browser.py has the pages."""

import json
import os
import threading
from itertools import takewhile
from pathlib import Path

import httpx
import pytest

import disputa
from disputa.records.quotations import key_of
from tests.browsing import noise_pdf
from tests.fake_server import Say
from tests.support import MOTION, serving, wait_until, write_settings


@pytest.fixture
def web(server):
    write_settings("[web]\nruns = 1\nupload_megabytes = 1")
    with (
        serving() as served,
        httpx.Client(base_url=served.url, trust_env=False, timeout=60) as client,
    ):
        yield client


def start(web, **fields):
    return web.post("/api/runs", json={"motion": MOTION, "format": "quick"} | fields)


def finished(web, run_id):
    wait_until(lambda: web.get(f"/api/runs/{run_id}").json()["status"] == "done")
    return disputa.load(run_id)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test"},
        {"Origin": "http://other.test"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
    ids=str,
)
def test_other_sites_are_refused(web, headers):
    assert web.get("/api/runs").status_code == 200
    assert web.get("/api/runs", headers=headers).status_code == 403
    assert web.post("/api/runs", json={"motion": MOTION}, headers=headers).status_code == 403


def test_any_other_address_needs_the_token(server):
    with serving("0.0.0.0") as served, httpx.Client(base_url=served.url, trust_env=False) as client:
        assert client.get("/api/runs").status_code == 401
        assert client.get("/?token=guess").status_code == 401
        assert client.get(served.link).status_code == 303
        assert client.get("/api/runs").status_code == 200


@pytest.mark.parametrize(
    "fields",
    [
        {"knowledge": "documents"},
        {"base_url": "http://localhost/v1"},
        {"documents": "../documents"},
        {"upload": "../../documents"},
        {"format": "own.toml"},
        {"model": "./own.gguf"},
        {"motion": " "},
        {"kind": "shell"},
    ],
    ids=str,
)
def test_the_browser_names_no_file_and_no_server(web, documents, fields):
    response = start(web, **fields)
    assert response.status_code in (400, 404)
    assert response.json()["error"]
    assert web.get("/api/runs").json() == []


@pytest.mark.parametrize("spelled", ["fake", "ollama/fake", "fake:latest"])
def test_the_default_model_is_listed_once_however_it_is_spelled(server, spelled):
    os.environ["DISPUTA_MODEL"] = spelled
    with serving() as served, httpx.Client(base_url=served.url, trust_env=False) as web:
        assert [name for name in web.get("/api/models").json() if "fake" in name] == [spelled]
        assert start(web, model="fake").status_code == 200


def test_the_form_names_the_model_that_its_job_would_use(server):
    del os.environ["DISPUTA_MODEL"]
    write_settings("model = 'general'\n[chat]\nmodel = 'chatty'")
    with serving() as served, httpx.Client(base_url=served.url, trust_env=False) as web:
        assert '<option value="">chatty<' in web.get("/?kind=chat").text
        assert '<option value="">general<' in web.get("/?kind=case").text


def test_no_page_shows_a_key(web):
    os.environ["OPENAI_API_KEY"] = "sk-not-for-the-page"
    run = finished(web, start(web).json()["id"])
    for path in (
        "/",
        "/api/models",
        f"/runs/{run.id}",
        f"/api/runs/{run.id}",
        f"/runs/{run.id}/export.html",
    ):
        response = web.get(path)
        assert response.status_code == 200
        assert "not-for-the-page" not in response.text


def test_uploads_are_limited_kept_inside_and_deleted_with_their_run(web):
    upload = web.post("/api/uploads").json()["id"]
    folder = Path(os.environ["DISPUTA_HOME"], "uploads", upload)

    def put(name, content):
        return web.put(f"/api/uploads/{upload}/files/{name}", content=content).status_code

    assert put("big.txt", b"x" * 1_000_001) == 413
    assert put("run.exe", b"x") == 400
    assert (
        put(
            "..%5Cnotes.html",
            b"<p>Cars in the centre made the <b>air</b> much worse for children.</p>",
        )
        == 200
    )
    assert [path.name for path in folder.iterdir()] == ["-notes.html"]

    run = finished(web, start(web, upload=upload).json()["id"])
    source = web.get(f"/runs/{run.id}/sources/{run.speeches[0].n}/0")
    assert (source.headers["content-type"].split(";")[0], "<b>air</b>" in source.text) == (
        "text/plain",
        True,
    )

    wait_until(lambda: web.delete(f"/api/runs/{run.id}").is_success)
    assert not folder.exists()
    assert not any(folder.parent.parent.glob("indexes/*/catalog.sqlite"))


def test_a_source_that_links_outside_is_not_served(web, tmp_path):
    (tmp_path / "private.txt").write_text(
        "Cars in the centre made the air much worse for children."
    )
    Path("knowledge").mkdir()
    Path("knowledge/link.txt").symlink_to(tmp_path / "private.txt")
    run = disputa.debate(MOTION, format="quick")
    response = web.get(f"/runs/{run.id}/sources/{run.speeches[0].n}/0")
    assert (response.status_code, "outside" in response.text) == (404, True)


def test_runs_beyond_the_limit_wait_their_turn(web, server):
    server.queue(Say("Half", fault="stall"))
    first, second = (start(web, negative_model="fake").json()["id"] for _ in range(2))
    wait_until(lambda: server.calls)
    assert "queued" in web.get(f"/runs/{second}/panels").text
    assert web.post(f"/api/runs/{first}/resume").status_code == 409
    assert len(server.calls) == 1

    web.post(f"/api/runs/{first}/stop")
    assert len(finished(web, second).speeches) == 4
    assert disputa.load(first).status == "stopped"


def test_a_run_from_elsewhere_streams_each_turn_once(web, server):
    watching = threading.Event()
    server.script = lambda call: watching.wait(60) and None
    elsewhere = threading.Thread(target=disputa.debate, args=[MOTION], kwargs={"format": "quick"})
    elsewhere.start()
    run_id = wait_until(lambda: web.get("/api/runs").json())[0]["id"]

    seen = []
    with web.stream("GET", f"/api/runs/{run_id}/events?after=1") as stream:
        for line in filter(lambda line: line.startswith("data:"), stream.iter_lines()):
            watching.set()
            message = json.loads(line[5:])
            seen += [message["n"]] if message["type"] == "turn" else []
            if message.get("status") == "done":
                break
    elsewhere.join()
    assert seen == list(range(2, 9))


def test_a_page_is_drawn_only_for_what_a_run_cites(web, tmp_path):
    (file := tmp_path / "noise.pdf").write_bytes(noise_pdf())
    cited = disputa.debate(MOTION, format="quick", knowledge=file)
    other = disputa.debate(MOTION, format="quick")
    path = f"/pages/{key_of(cited.cards[0])}.png"

    assert web.get(f"/runs/{cited.id}{path}").headers["content-type"] == "image/png"
    assert web.get(f"/runs/{other.id}{path}").status_code == 404
    file.write_bytes(b"No longer a PDF.")
    assert "changed since the run" in web.get(f"/runs/{cited.id}{path}").text
    assert "data:image" not in web.get(f"/runs/{cited.id}/export.html").text


def test_research_tells_of_each_quote_before_the_first_speech(server, documents):
    events = []
    run = disputa.debate(MOTION, format="quick", knowledge=documents, on_event=events.append)
    before = takewhile(lambda event: event.type != "turn_started", events)
    found = {(event.side, event.quote) for event in before if event.type == "quote_found"}
    assert (run.cards[0].side, run.cards[0].quote) in found
