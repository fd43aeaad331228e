import json
from pathlib import Path

from click.testing import CliRunner

from disputa.cli.knowledge import index, search
from tests.test_readers import write_pdf


def run(command, *arguments):
    return CliRunner().invoke(command, arguments)


def test_index_says_what_it_did_and_what_it_skipped():
    Path("notes.md").write_text("Trams are quiet.")
    Path("old.doc").write_text("old")
    result = run(index, ".")
    assert result.stdout == "1 passage from 1 file (1 added, 1 skipped).\n"
    assert "Skipped old.doc" in result.stderr
    assert json.loads(run(index, ".", "--json").stdout)["added"] == []


def test_search_prints_passages_as_text_or_json():
    write_pdf(Path("a.pdf"), ["Bees hum.", "Trams are quiet."], password="sesame", roman=True)
    arguments = ("quiet", "trams", "--knowledge", "a.pdf", "-k", "1", "--password", "sesame")
    assert "a.pdf, page 2 (printed ii)" in run(search, *arguments).stdout
    (found,) = json.loads(run(search, *arguments, "--json").stdout)
    assert (found["source"], found["page"], found["text"]) == ("a.pdf", 2, "Trams are quiet.")
    assert 0 < found["score"] <= 1


def test_an_empty_folder_is_named():
    Path("knowledge").mkdir()
    assert run(index).exit_code == 1
    result = run(search, "trams", "--json")
    assert json.loads(result.stdout) == []
    assert "No text was found" in result.stderr
