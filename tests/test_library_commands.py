import json
from pathlib import Path

from click.testing import CliRunner

from disputa.cli.knowledge import index, search
from tests.pdfs import write_pdf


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
    assert "a.pdf, p. 2 (printed ii)" in run(search, *arguments).stdout
    (found,) = json.loads(run(search, *arguments, "--json").stdout)
    assert (found["source"], found["page"], found["text"]) == ("a.pdf", 2, "Trams are quiet.")
    assert 0 < found["score"] <= 1


def test_show_prints_a_document_as_it_is_read(tmp_path):
    Path("a.md").write_text("# Island Boats\n\nBy Ada Lund\n\n## Preface\n\nIt cost ~~4~~6 euros.")
    shown = run(index, "--show", "a.md").stdout
    assert "Title: Island Boats\n   Authors: Ada Lund\n   Year: none found" in shown
    assert "[§ Preface, preface]\n   Preface\n   It cost 6 euros." in shown
    assert json.loads(run(index, "--show", "a.md", "--json").stdout)["text"][1]["part"] == "preface"
    assert not list(tmp_path.rglob("catalog.sqlite"))

    Path("b.pdf").write_text("no PDF")
    assert "Cannot read b.pdf: it is damaged" in str(run(index, "--show", "b.pdf").exception)
    assert "without PATH" in run(index, ".", "--show", "a.md").stderr


def test_an_empty_folder_is_named():
    Path("knowledge").mkdir()
    assert run(index).exit_code == 1
    result = run(search, "trams", "--json")
    assert json.loads(result.stdout) == []
    assert "No text was found" in result.stderr
