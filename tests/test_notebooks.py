import os
import re
from pathlib import Path

import nbformat
import pytest
from jupyter_client import KernelManager
from nbclient import NotebookClient

import disputa
from tests.conftest import OUR_VARIABLES
from tests.fake_server import sensible
from tests.support import MOTION, ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


@pytest.fixture(scope="module")
def kernel():
    """One for all, since most of a notebook's time would go on imports."""
    manager = KernelManager(client_class="jupyter_client.asynchronous.AsyncKernelClient")
    manager.start_kernel(
        env={k: v for k, v in os.environ.items() if not k.startswith(OUR_VARIABLES)}
    )
    yield manager
    manager.shutdown_kernel(now=True)


@pytest.fixture
def execute(kernel):
    def run(notebook):
        ours = {key: value for key, value in os.environ.items() if key.startswith(OUR_VARIABLES)}
        afresh = f"import os\nos.environ.update({ours!r})\nos.chdir({str(Path.cwd())!r})\n%reset -f"
        notebook.cells.insert(0, nbformat.v4.new_code_cell(afresh))
        client = NotebookClient(notebook, km=kernel, timeout=300)
        try:
            client.execute()
        finally:
            client.kc.stop_channels()
        return [output for cell in notebook.cells for output in cell.get("outputs", ())]

    return run


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_draws(server, execute, path):
    notebook = nbformat.read(path, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "Clear its outputs."
    outputs = execute(notebook)
    assert "Warning" not in "".join(output.get("text", "") for output in outputs)
    kinds = {kind for output in outputs for kind in output.get("data", ())}
    assert "text/html" in kinds
    assert kinds & {"image/png", "text/markdown"}


@pytest.mark.parametrize("path", NOTEBOOKS[:2], ids=lambda path: path.stem)
def test_a_notebook_runs_when_no_speech_cites_anything(server, execute, path):
    server.script = lambda call: re.sub(r"\s*\[\d+\]", "", sensible(call))
    shown = [output.get("data", {}).get("text/plain") for output in execute(nbformat.read(path, 4))]
    assert any(text and text.startswith("Empty DataFrame") and "quote" in text for text in shown)


def test_a_models_words_stay_text_as_they_stream(server, execute):
    server.script = lambda call: f"<img src=x> {sensible(call)}"
    code = f"import disputa\ndisputa.debate({MOTION!r}, rounds=0, on_event=disputa.watch())"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    streamed, report = (output["data"]["text/html"] for output in execute(notebook))
    assert "&lt;img src=x&gt;" in streamed
    assert "<img" not in streamed + report


def test_a_script_is_shown_finished_turns(server, capsys):
    run = disputa.debate(MOTION, rounds=0, on_event=disputa.watch())
    printed = capsys.readouterr().out
    assert [printed.count(speech.text) for speech in run.speeches] == [1] * 8


def test_runs_become_tables(server, documents):
    debate = disputa.debate(MOTION, rounds=0, team_size=1, knowledge=documents)
    disputa.refine("A plan.", "a,b", rounds=4)
    runs = disputa.list_runs()

    assert list(disputa.table(runs)["kind"]) == ["refine", "debate"]
    assert disputa.table(debate)["usage_tokens"][0] == debate.usage.tokens
    assert list(disputa.table(runs, "turns")["text"]) == [turn.text for turn in debate.turns]
    assert set(disputa.table(runs, "citations")["source"]) <= {"air.md", "shops.txt"}
    assert list(disputa.table(runs, "versions")["round"]) == [1, 3, 1, 3]
    with pytest.raises(disputa.UsageError, match="Did you mean 'turns'"):
        disputa.table(runs, "turn")

    for name in ("runs", "turns", "citations", "versions"):
        full, empty = disputa.table(runs, name), disputa.table([], name)
        assert empty.empty
        assert list(empty) == [column for column in full if not column.startswith("settings_")]


def test_an_experiments_tables_keep_their_columns_without_rows(server):
    Path("claims.csv").write_text("claim,answer\nBuses are quiet.,yes\n")
    tournament = disputa.tournament([MOTION], "openai/a,openai/b", format="quick", rounds=0)
    comparison = disputa.compare("claims.csv", format="quick", rounds=0)
    for result, names in (
        (tournament, ["ratings", "runs"]),
        (comparison, ["methods", "questions"]),
    ):
        for name in names:
            empty = disputa.table(result.model_copy(update={name: []}), name)
            assert empty.empty
            assert list(empty) == list(disputa.table(result, name))
