"""Every `disputa` command and every Python example in the manual runs, on a scripted server."""

import json
import os
import re
import shlex
import shutil
import tomllib
from pathlib import Path
from types import SimpleNamespace
from typing import TypedDict

import docx
import pytest
from langgraph.graph import START, StateGraph

import disputa
from disputa.cli import main
from disputa.nodes import debate as nodes
from disputa.options.formats import Format
from disputa.options.settings import Settings
from disputa.web.server import WebServer
from tests.support import MOTION
from tests.test_docs import PAGES
from tests.test_langchain_objects import VECTORS, Plain, Shelf

# These need servers of their own, and are run in test_discord.py and test_cluster.py.
ONLY_PARSED = {"--discord", "--server", "--publish"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(page):
    for block in blocks(page, "sh"):
        for line in block.replace("\\\n", " ").splitlines():
            words = shlex.split(line.removeprefix("./run "), comments=True)
            if words[:1] in (["disputa"], ["debaite"]):
                yield ["refine"] * (words[0] == "debaite") + words[1:]


def readers_names():
    """What the examples leave to the reader: imports, and stand-ins for their own objects."""
    model, retriever = Plain(), Shelf()
    return vars(nodes) | {
        "disputa": disputa,
        "Path": Path,
        "TypedDict": TypedDict,
        "StateGraph": StateGraph,
        "START": START,
        "ChatAnthropic": lambda **_: model,
        "ChatOpenAI": Plain,
        "OpenAIEmbeddings": lambda: VECTORS,
        "vector_store": SimpleNamespace(as_retriever=lambda: retriever),
        "model": model,
        "chat_model": model,
        "other": Plain(),
        "retriever": retriever,
    }


@pytest.fixture
def users_files(server, documents, monkeypatch):
    """What the manual takes a reader to have."""
    monkeypatch.setenv("HOME", str(Path.cwd()))
    monkeypatch.setenv("OPENROUTER_API_KEY", "a-key-for-the-fake")
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-for-the-fake")
    for folder in ("reports", "papers", "knowledge"):
        shutil.copytree(documents, folder)
    for name in ("brief.txt", "summary.txt", "motions.txt", "rubric.md", "draft.md"):
        Path(name).write_text(f"{MOTION}\n")
    for name in ("final.txt", "debate.txt"):
        Path(name).write_text(f"Motion: {MOTION}\nPro: The air is foul.\nCon: Shops would close.")
    memo = docx.Document()
    memo.add_paragraph(MOTION)
    memo.save("memo.docx")
    Path("questions.jsonl").write_text(json.dumps({"claim": MOTION, "answer": True}))
    return disputa.debate(MOTION, rounds=0).id


@pytest.mark.parametrize("page", [p for p in PAGES if any(commands(p))], ids=lambda p: p.name)
def test_its_commands_run(page, users_files, cli, monkeypatch):
    # The page is served, and the port bound, in test_web.py.
    monkeypatch.setattr(WebServer, "serve", lambda self: None)
    for words in commands(page):
        words = [users_files if word == "RUN" else os.path.expanduser(word) for word in words]  # noqa: PTH111
        if ONLY_PARSED & set(words):
            main.disputa.commands[words[0]].make_context(words[0], words[1:])
            continue
        ending = {"chat": ["--turns", 2, "--pause", 0], "serve": ["--no-browser", "--port", 0]}
        result = cli(*words, *ending.get(words[0], ()))
        assert result.code == 0, (words, result.err)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_its_python_runs(page, users_files, capsys):
    given = readers_names()
    names = dict(given)
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    assert len(names) > len(given) or capsys.readouterr().out


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "toml")], ids=lambda p: p.name)
def test_its_settings_are_valid(page):
    for table in map(tomllib.loads, blocks(page, "toml")):
        assert (Format if "stages" in table else Settings).model_validate(table)
