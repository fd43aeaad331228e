"""One set of rules for options, whichever way they come in."""

import subprocess
import sys

import pytest

import disputa
from disputa.options.debate import DebateInput
from disputa.options.loading import load_settings
from disputa.options.resolving import debate_input, resolve, with_defaults
from tests.support import MOTION, write_settings


def as_keywords(options):
    return debate_input(resolve(load_settings(), "debate", options))


def as_graph_input(options):
    return with_defaults(DebateInput(**options), load_settings().debate, {})


@pytest.mark.parametrize("way", [as_keywords, as_graph_input])
@pytest.mark.parametrize(
    ("table", "given", "expected"),
    [
        ("rag = false", {"library": "example"}, {"rag": True}),
        ("", {"library": "example", "rag": False}, {"rag": False}),
        ("judge = false", {"winner": True}, {"judge": True}),
        ("judge = false", {"judge_model": "a"}, {"judge": True}),
        ("judge = false", {"you": ["judge"]}, {"judge": True}),
        ("judge = false", {"you": ["negative"]}, {"judge": False}),
        ("", {"judge_model": "a", "judge": False}, {"judge": False}),
        ("winner = true", {"judge": False}, {"winner": False}),
        ("rounds = 5\nseed = 1", {"seed": 2}, {"rounds": 5, "seed": 2}),
        ("", {"judge_model": " a, b,"}, {"panel": ["a", "b"]}),
        ("", {"judge_model": ["a", "b"]}, {"panel": ["a", "b"]}),
    ],
)
def test_an_option_outranks_the_settings_with_all_that_it_implies(way, table, given, expected):
    write_settings(f"[debate]\n{table}")
    request = way({"motion": MOTION} | given)
    assert {name: getattr(request, name) for name in expected} == expected


@pytest.mark.parametrize("job", ["debate", "refine", "chat"])
def test_knowledge_is_the_default_library_of_every_job(job, documents):
    settings = resolve(load_settings(), job, {"knowledge": documents})
    assert (settings.knowledge.path, getattr(settings, job).library) == (documents, "default")
    with pytest.raises(disputa.UsageError, match="not both"):
        resolve(load_settings(), job, {"knowledge": documents, "library": "example"})


@pytest.mark.parametrize("name", ["duel.toml", "DUEL.TOML"])
def test_a_format_file_is_found_beside_the_settings(tmp_path, name):
    file = tmp_path / "elsewhere" / "mine.toml"
    file.parent.mkdir()
    file.write_text(f'[debate]\nformat = "{name}"')
    assert load_settings(file).debate.format == str(file.with_name(name))


def test_a_server_is_not_sent_a_folder(documents):
    write_settings('server = "http://127.0.0.1:2026"')
    with pytest.raises(disputa.UsageError, match="cannot read your files"):
        resolve(load_settings(), "debate", {"knowledge": documents})
    assert resolve(load_settings(), "chat", {"knowledge": documents}).knowledge.path == documents


def test_the_package_and_the_commands_load_without_langgraph():
    code = "import sys, disputa.cli.main, disputa.options.resolving; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"langgraph", "langchain_core", "numpy"}.isdisjoint(loaded)
