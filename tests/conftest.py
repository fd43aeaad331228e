import os

import pytest
from hypothesis import settings as hypothesis_settings
from platformdirs import user_cache_path

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

# Real Ollama and real models are large, so tests share the user's cache of them.
SHARED_CACHE = os.environ.get("DISPUTA_CACHE") or str(user_cache_path("disputa", appauthor=False))
OUR_VARIABLES = (
    "DISPUTA_",
    "OLLAMA_",
    "OPENAI_",
    "OPENROUTER_",
    "DISCORD_",
    "LANGSMITH_",
    "LANGCHAIN_",
)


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
