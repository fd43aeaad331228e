import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from disputa.errors import DisputaError, UsageError
from disputa.records.events import Notice, Progress
from disputa.retrieval import indexing
from disputa.retrieval.library import Library, example_path
from tests.pdfs import scan, write_pdf

BEES = "Honeybees pollinate orchards in spring."
TRAMS = "The tram network carried nine million riders."
TIDES = "Tidal turbines make electricity twice a day."


@pytest.fixture
def folder():
    folder = Path("knowledge")
    (folder / "city").mkdir(parents=True)
    (folder / "bees.md").write_text(BEES)
    (folder / "city" / "Trams.TXT").write_text(TRAMS)
    return folder


def texts(library, query="anything"):
    return sorted(passage.text for passage in library.search(query, 50))


def warnings(events):
    return " ".join(e.text for e in events if isinstance(e, Notice) and e.level == "warning")


def python(code, *arguments):
    return subprocess.Popen([sys.executable, "-c", code, *arguments], stdout=subprocess.PIPE)


def test_a_passage_is_found_by_meaning_with_its_file_and_page(folder):
    write_pdf(folder / "sea.pdf", ["An introduction.", TIDES])
    (best,) = Library().search("power from the ocean", 1)
    assert (best.source, best.page, best.text) == ("sea.pdf", 2, TIDES)
    (best,) = Library().search("public transport", 1)
    assert (best.source, best.page) == ("city/Trams.TXT", None)


def test_a_search_can_keep_to_some_documents(folder):
    (folder / "copy.md").write_text(TRAMS)
    for source, text in (("bees.md", BEES), ("copy.md", TRAMS), ("city/Trams.TXT", TRAMS)):
        found = Library().search("public transport", sources=[source])
        assert [(each.source, each.text) for each in found] == [(source, text)]
    assert Library().search("public transport", sources=["gone.md"]) == []


@pytest.mark.parametrize(
    ("query", "wanted", "other"),
    [
        ("驾驶", "自动驾驶汽车减少了事故。", "蜜蜂在春天为果园授粉。"),
        ("자동차", "자동차는 사고를 줄였다.", "꿀벌은 봄에 과수원을 찾는다."),
        ("ТРАМВАЙ", "Новый трамвай идёт в центр.", "Пчёлы опыляют сады весной."),
        ("รถยนต์", "รถยนต์ไร้คนขับปลอดภัย", "ผึ้งบินในสวน"),
    ],
)
def test_keywords_work_in_other_scripts(folder, query, wanted, other):
    (folder / "a.txt").write_text(other, encoding="utf-8")
    (folder / "b.txt").write_text(wanted, encoding="utf-8")
    assert Library().search(query, 1)[0].text == wanted


def test_only_what_changed_is_redone(folder):
    library, events = Library(), []
    assert library.update(events.append).added == ["bees.md", "city/Trams.TXT"]
    assert all({e.task: e.over for e in events if isinstance(e, Progress)}.values())
    events.clear()
    assert library.update(events.append).embedded == 0
    assert events == []

    (folder / "bees.md").rename(folder / "hives.md")
    shutil.copy(folder / "hives.md", folder / "copy.txt")
    report = library.update()
    assert (report.added, report.removed) == (["copy.txt", "hives.md"], ["bees.md"])
    assert report.embedded == 0
    assert texts(library) == [BEES, TRAMS]

    (folder / "city" / "Trams.TXT").write_text(TIDES)
    assert texts(library) == [BEES, TIDES]
    shutil.rmtree(folder)
    folder.mkdir()
    assert library.search("bees") == []


def test_swapped_files_keep_their_own_text(folder):
    (folder / "sea.md").write_text(TIDES)
    library = Library()
    library.update()
    (folder / "sea.md").write_text(BEES)
    (folder / "bees.md").write_text(TIDES)
    assert [library.search(query, 1)[0].source for query in (BEES, TIDES)] == ["sea.md", "bees.md"]


def test_an_edit_that_keeps_size_and_time_is_seen(folder):
    path = folder / "bees.md"
    os.utime(path, (1e9, 1e9))
    library = Library(path)
    library.update()
    path.write_text(BEES.replace("spring", "summer"))
    os.utime(path, (1e9, 1e9))
    assert "summer" in library.search("bees")[0].text


def test_bad_files_and_empty_pages_are_named_every_time(folder):
    (folder / "broken.pdf").write_text("no PDF")
    (folder / "old.doc").write_text("old")
    (folder / "gone.md").symlink_to("nowhere.md")
    (folder / "photo.jpg").write_text("no document")
    (folder / "~$open.docx").write_text("Word's lock")
    (folder / "city" / "loop").symlink_to("..")
    write_pdf(folder / "half.pdf", [TIDES, scan("a"), scan("b")])
    for _ in range(2):
        events = []
        report = Library(ocr="off").update(events.append)
        assert list(report.skipped) == ["broken.pdf", "gone.md", "old.doc"]
        assert (report.files, report.pages_without_text) == (3, {"half.pdf": [2, 3]})
        assert "Skipped broken.pdf" in warnings(events)
        assert "half.pdf has no text that can be read on pages 2-3: it is a scan" in warnings(
            events
        )


def test_a_password_given_later_opens_the_file_and_is_not_stored(folder, tmp_path, monkeypatch):
    write_pdf(folder / "locked.pdf", [TIDES], password="sesame-41")
    assert "password" in Library().update().skipped["locked.pdf"]
    monkeypatch.setenv("DISPUTA_PDF_PASSWORD", "sesame-41")
    assert TIDES in texts(Library())
    stored = [path.read_bytes() for path in (tmp_path / "home").rglob("*") if path.is_file()]
    assert not any(b"sesame-41" in data for data in stored)


def test_our_example_never_mixes_with_the_users_files(folder):
    shutil.copytree(example_path(), folder / "example")
    (folder / "city" / "example").mkdir()
    (folder / "city" / "example" / "own.md").write_text(TIDES)
    assert [path.name for path in Library().documents()] == ["bees.md", "Trams.TXT", "own.md"]
    assert ".pdf" in {path.suffix for path in Library(folder / "example").documents()}


def test_other_chunking_gets_its_own_index(folder):
    (folder / "bees.md").write_text(f"{BEES} {TIDES}")
    assert len(texts(Library())) == 2
    assert len(texts(Library(chunk_size=50, chunk_overlap=0))) == 3


def test_a_query_without_keywords_still_finds_passages(folder):
    assert texts(Library(), "the of ?") == [BEES, TRAMS]


def test_bad_input_gets_a_clear_error(folder):
    with pytest.raises(UsageError, match="no folder or file"):
        Library("absent")
    with pytest.raises(UsageError, match="chunk_size"):
        Library(chunksize=100)
    with pytest.raises(UsageError, match="empty"):
        Library().search(" ")
    with pytest.raises(UsageError, match="at least 1"):
        Library().search("bees", 0)


def test_a_home_that_cannot_be_written_is_named(folder, tmp_path):
    (tmp_path / "home").write_text("a file is in the way")
    with pytest.raises(DisputaError, match="DISPUTA_HOME"):
        Library().update()


@pytest.mark.parametrize("part", ["catalog.sqlite", "chroma.sqlite3", "*.npy"])
def test_a_damaged_index_is_rebuilt(folder, tmp_path, part):
    Library().update()
    damaged = list((tmp_path / "home").rglob(part))
    assert damaged
    for path in damaged:
        path.write_bytes(b"rubbish" * 100)
    events = []
    assert Library().search("bees", 1, refresh=False, on_event=events.append)[0].text == BEES
    assert "damaged" in warnings(events)


def test_indexing_resumes_after_a_kill(folder):
    for n in range(100):
        (folder / f"note{n:03}.txt").write_text(f"Note number {n}.")
    dying = python(
        "import os; from disputa.retrieval.library import Library\n"
        "Library().update(lambda event: getattr(event, 'done', 0) == 80 and os._exit(9))"
    )
    dying.communicate()
    assert dying.returncode == 9
    report = Library().update()
    assert (report.files, report.passages) == (102, 102)
    assert 0 < report.embedded == len(report.added) < 50


def test_processes_share_an_index_without_loss_or_stale_results(folder):
    library = Library()
    assert len(texts(library)) == 2
    code = (
        "import sys, pathlib; from disputa.retrieval.library import Library\n"
        "word = sys.argv[1]; pathlib.Path(f'knowledge/{word}.txt').write_text(f'About {word}.')\n"
        "print(Library().search(word, 1)[0].source)"
    )
    # As PowerShell saves it, which Chroma would choke on when these processes import it.
    Path(".env").write_text("NAME=value", encoding="utf-16")
    words = ["apples", "granite", "violins"]
    workers = [python(code, word) for word in words]
    assert [w.communicate()[0].decode().strip() for w in workers] == [f"{w}.txt" for w in words]
    assert library.search("a musical instrument", 1, refresh=False)[0].source == "violins.txt"
    assert library.update().embedded == 0


def test_new_rules_cut_files_again_in_place_and_lose_no_locked_one(folder, tmp_path, monkeypatch):
    write_pdf(folder / "locked.pdf", [TIDES], password="sesame")
    write_pdf(folder / "moved.pdf", ["Ferries float."], password="barley")
    with monkeypatch.context() as earlier:
        earlier.setattr(indexing, "_RULES", "")
        earlier.setattr(indexing, "split_passages", lambda text, *sizes: [text.upper()])
        Library(password="sesame").update()
        Library(password="barley").update()
    (folder / "moved.pdf").rename(folder / "renamed.pdf")

    kept = sorted([BEES, TRAMS, TIDES.upper(), "FERRIES FLOAT."])
    assert texts(Library()) == kept
    report = Library(password="wrong").update()
    assert (report.changed, report.skipped, texts(Library())) == ([], {}, kept)
    assert texts(Library(password="sesame")) == sorted([BEES, TRAMS, TIDES, "FERRIES FLOAT."])

    write_pdf(folder / "locked.pdf", ["Another text."], password="sesame")
    assert "password" in Library().update().skipped["locked.pdf"]
    Library().forget()
    assert not list((tmp_path / "home").rglob("catalog.sqlite"))


def test_the_first_releases_index_is_renewed_with_one_notice(folder, tmp_path, monkeypatch):
    (folder / "bees.md").write_text(f"# Orchard Life\n\n## Spring\n\n{BEES}")
    write_pdf(folder / "locked.pdf", [TIDES], password="sesame")
    with monkeypatch.context() as earlier:
        earlier.setattr(indexing, "_RULES", "")
        Library(password="sesame").update()
    (path,) = (tmp_path / "home").rglob("catalog.sqlite")
    with closing(sqlite3.connect(path)) as catalog:
        catalog.executescript(
            "ALTER TABLE files DROP causes; ALTER TABLE files DROP about; PRAGMA user_version = 0;"
            "ALTER TABLE passages DROP section; ALTER TABLE passages DROP part;"
        )

    events = []
    for _ in range(2):
        Library().update(events.append)
    assert sum(isinstance(e, Notice) and "renews the index" in e.text for e in events) == 1
    assert TIDES in texts(Library())
    assert Library().search("bees", 1)[0].place == "Orchard Life, § Spring · bees.md"


def test_a_document_of_another_kind_is_named_and_code_is_not(folder):
    for name in ("a.eml", "b.adoc", "README", "c.py", "d.json", "e.png"):
        (folder / name).write_text(TIDES)
    skipped = Library().update().skipped
    assert sorted(skipped) == ["README", "a.eml", "b.adoc"]
    assert "rename it to .txt" in skipped["b.adoc"]


def test_folders_may_be_deeper_than_pythons_stack(folder):
    levels = [folder / "/".join("d" * depth) for depth in range(1, 1101)]
    for level in levels:
        level.mkdir()
    (levels[-1] / "tides.txt").write_text(TIDES)
    try:
        assert TIDES in texts(Library())
    finally:
        # pytest's own clean-up recurses.
        (levels[-1] / "tides.txt").unlink()
        for level in reversed(levels):
            level.rmdir()


def test_a_reference_list_is_found_by_a_search_but_is_no_evidence(folder):
    (folder / "paper.md").write_text("Seas move.\n\n# References\n\nLund, A. (2014). Tidal power.")
    assert Library().search("tidal power", 1)[0].part == "references"
    found = Library().search("tidal power", 50, evidence_only=True)
    assert sorted(each.text for each in found) == sorted([BEES, TRAMS, "Seas move."])


def test_chroma_settings_around_us_steer_nothing(folder):
    Path(".env").write_text("CHROMA_SERVER_HTTP_PORT=none\nMIGRATIONS=yes", encoding="utf-16")
    code = (
        "import os, disputa; os.environ['CHROMA_API_IMPL'] = 'no.such.Class'\n"
        "os.environ['CHROMA_PRODUCT_TELEMETRY_IMPL'] = 'no.such.Class'\n"
        "print(disputa.Library().search('bees', 1)[0].source)\n"
        "del os.environ['CHROMA_SERVER_HTTP_PORT'], os.environ['MIGRATIONS']\n"
        "import chromadb; print(chromadb.Settings(_env_file=None).chroma_api_impl)"
    )
    # The second line shows that a program's own Chroma still heeds them.
    assert python(code).communicate()[0].decode().split() == ["bees.md", "no.such.Class"]


def test_threads_get_the_same_results(folder):
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda _: Library().search("bees"), range(12)))
    assert results[0][0].text == BEES
    assert all(result == results[0] for result in results)
