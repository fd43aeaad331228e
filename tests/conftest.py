import gc
import os
import sys

import pytest
from hypothesis import settings as hypothesis_settings
from platformdirs import user_cache_path

from disputa.cli.main import main
from disputa.options.models import PROVIDERS
from tests.fake_server import FakeServer
from tests.support import Result

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

# Real Ollama and real models are large, so tests share the user's cache of them.
pytest_plugins = ["tests.browsing"]
SHARED_CACHE = os.environ.get("DISPUTA_CACHE") or str(user_cache_path("disputa", appauthor=False))
OUR_VARIABLES = (
    "DISPUTA_",
    "OLLAMA_",
    *(f"{name.upper()}_" for name in PROVIDERS),
    "GOOGLE_API_KEY",
    "DISCORD_",
    "LANGSMITH_",
    "LANGCHAIN_",
)


def pytest_configure():
    # Tests start many processes, which would each compile every import anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    gc.set_threshold(10_000)


def pytest_collection_finish():
    """What is imported stays, so no later collection of garbage need look at it."""
    gc.freeze()


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Every test has its own home and working folder, and none of the user's keys or servers."""
    before = dict(os.environ)
    for name in before:
        if name.startswith(OUR_VARIABLES):
            del os.environ[name]
    os.environ.update(DISPUTA_HOME=str(tmp_path / "home"), DISPUTA_CACHE=SHARED_CACHE)
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    yield
    monkeypatch.undo()
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture
def server(isolated):
    """A scripted server, set as Ollama, OpenAI and OpenRouter, and as the embedder."""
    with FakeServer() as fake:
        os.environ.update(fake.environment)
        yield fake


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command in this process, which spares each test the seconds of a start."""

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["disputa", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Result(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def documents(tmp_path):
    folder = tmp_path / "documents"
    folder.mkdir()
    (folder / "air.md").write_text(
        "Closing the centre to cars cut nitrogen dioxide by 12% within a single year. "
        "Children in the centre had fewer asthma attacks after the cars were banned.\n"
    )
    (folder / "shops.txt").write_text(
        "Shops in the centre lost trade while cars were banned, and some of them closed. "
        "Deliveries took 20 minutes longer than before the ban on cars.\n"
    )
    return folder
