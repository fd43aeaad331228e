"""How soon a token reaches the page with 50 viewers, and how soon a 1,000-turn run opens.

python -m benchmarks.web
"""

import asyncio
import os
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from contextlib import suppress

import httpx
from playwright.sync_api import sync_playwright

import disputa
from tests import fake_server
from tests.support import MOTION, free_port, program, wait_until

TOKENS = 150
# Notes when each token is in the page, on the clock that the server's stamps use.
WATCH_THE_DRAFT = """() => {
  window.delays = [];
  new MutationObserver((changes) => {
    for (const node of changes.flatMap((change) => [...change.addedNodes]))
      if (/^ ?t\\d+$/.test(node.data)) delays.push(Date.now() - Number(node.data.trim().slice(1)));
  }).observe(document.querySelector("#draft .words"), { childList: true });
}"""


def stamped(frame):
    """Each token is the time at which it left the model's server."""

    def with_time(call, text="", *more, **named):
        return frame(call, text.replace("STAMP", f"t{time.time() * 1000:.0f}"), *more, **named)

    return with_time


async def watch(url, count, connected):
    async with httpx.AsyncClient(
        trust_env=False, timeout=None, limits=httpx.Limits(max_connections=None)
    ) as client:

        async def one():
            async with client.stream("GET", url) as stream:
                connected.append(True)
                async for chunk in stream.aiter_raw():
                    if b'"status": "stopped"' in chunk:
                        return

        await asyncio.gather(*(one() for _ in range(count)))


def token_delays(server, client, page, viewers):
    go, connected = threading.Event(), []
    speech = fake_server.Say(" ".join(["STAMP"] * TOKENS), token_delay=0.03, fault="stall")
    server.script = lambda call: go.wait() and speech
    run = client.post("/api/runs", json={"motion": MOTION}).json()["id"]
    page.goto(f"{client.base_url}/runs/{run}")
    page.wait_for_selector("#draft:not([hidden])")
    page.evaluate(WATCH_THE_DRAFT)
    events = f"{client.base_url}/api/runs/{run}/events"
    others = threading.Thread(target=lambda: asyncio.run(watch(events, viewers - 1, connected)))
    others.start()
    wait_until(lambda: len(connected) == viewers - 1)
    go.set()
    time.sleep(TOKENS * 0.03 + 2)
    delays = page.evaluate("delays")
    client.post(f"/api/runs/{run}/stop")
    others.join()
    return delays


def seconds_to_open(page, url):
    def once():
        page.goto("about:blank")
        started = time.perf_counter()
        page.goto(url)
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(5))


def answers(client):
    with suppress(httpx.TransportError):
        return client.get("/api/runs").is_success
    return False


def main():
    fake_server.ollama_frame = stamped(fake_server.ollama_frame)
    port = free_port()
    with (
        fake_server.FakeServer() as server,
        tempfile.TemporaryDirectory() as home,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client,
    ):
        os.environ.update(server.environment, DISPUTA_HOME=home)
        runs = [disputa.debate(example=True, rounds=rounds, judge=False) for rounds in (2, 198)]
        command = [program("disputa"), "serve", "--no-browser", "--port", str(port)]
        with subprocess.Popen(command) as web, sync_playwright() as playwright:
            try:
                wait_until(lambda: answers(client))
                browser = playwright.chromium.launch(
                    executable_path=shutil.which("chromium"),
                    args=["--disable-background-networking"],
                )
                page = browser.new_page()
                for viewers in (1, 50):
                    delays = token_delays(server, client, page, viewers)
                    print(
                        f"{viewers} viewers, {len(delays)} tokens: "
                        f"median {statistics.median(delays)} ms, "
                        f"worst {max(delays)} ms"
                    )
                for run in runs:
                    seconds = seconds_to_open(page, f"{client.base_url}/runs/{run.id}")
                    print(f"{len(run.turns)} turns open in {seconds:.2f} s")
            finally:
                web.terminate()


if __name__ == "__main__":
    main()
