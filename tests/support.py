"""Small helpers that many tests share."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest

from disputa.options.loading import load_settings
from disputa.web.server import WebServer

ROOT = Path(__file__).parent.parent
MOTION = "Cities should ban cars from their centres"
TINY_MODEL = "hf/HuggingFaceTB/SmolLM2-135M-Instruct"
# A model's threads wait for each other, and so crawl beside the other test process.
ONE_THREAD = "models.threads = 1\n"


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def program(name):
    return str(Path(sys.executable).parent / name)


def spawn(*arguments):
    """The real command, in a process of its own."""
    command = [program("disputa"), *map(str, arguments)]
    # A test run in the background would pass its deafness to Ctrl-C on to the command.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def processes_in(cache):
    """The supervisor and Ollama both work in a folder of the cache."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if Path(process.cwd()).is_relative_to(cache):
                found.append(process)
    return found


def require(present, what):
    """Skip on a user's machine, and fail in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def write_settings(text):
    Path("disputa.toml").write_text(text, encoding="utf-8")


@contextmanager
def serving(host="127.0.0.1", port=0):
    """The web app, on a thread of this process."""
    web = WebServer(load_settings(), host, port)
    thread = threading.Thread(target=web.serve, daemon=True)
    thread.start()
    try:
        yield web
    finally:
        web.stop()
        thread.join()
