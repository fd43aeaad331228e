import pytest
from hypothesis import given
from hypothesis import strategies as st

from disputa.documents.cleaning import Hyphens, tidy
from disputa.documents.pages import MAX_TEXT_BYTES, Unreadable
from disputa.documents.readers import read_document
from disputa.documents.tables import table_texts
from disputa.retrieval.chunking import split_passages


def text_of(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    (page,) = read_document(path).pages
    return page.text


def parts_of(path, content):
    path.write_text(content, encoding="utf-8")
    return [stretch.part for stretch in read_document(path).pages[0].stretches]


def test_contents_are_told_from_a_table_of_figures(tmp_path):
    for numbers, part in (((1, 4, 4, 9, 12), "contents"), ((31, 4, 40, 9, 12), "body")):
        listed = "\n\n".join(f"Deaths ........ {n}" for n in numbers)
        assert parts_of(tmp_path / "a.txt", listed) == [part]


def test_a_reference_list_is_known_by_its_heading_or_its_form(tmp_path):
    entry = "Lund, S. (2014). Electric ferries are cheaper. Island Press.\n\n"
    headed = f"Fares fell.\n\n## 7. References\n\n{entry}## Appendix\n\nFares rose."
    assert parts_of(tmp_path / "a.md", headed) == ["body", "references", "body"]
    assert parts_of(tmp_path / "a.txt", f"Fares fell.\n\n{entry * 3}") == ["body", "references"]
    assert parts_of(tmp_path / "a.txt", f"Fares fell.\n\n{entry}") == ["body"]


def test_line_end_hyphens_are_mended_and_real_ones_kept():
    text = "An auto-\nmated, self-\ndriving, anti-\nlock car of 2019-\n2021 has anti-lock brakes."
    hyphens = Hyphens()
    hyphens.learn(text)
    assert hyphens.joined(text.splitlines()) == (
        "An automated, self-driving, anti-lock car of 2019-2021 has anti-lock brakes."
    )


def test_ligatures_are_mended_but_figures_are_left_alone():
    assert tidy("traﬃc ﬂow\xa0of 10² or \x1b[1m½\x07") == "traffic flow of 10² or ½"


@pytest.mark.parametrize(
    ("grid", "rows"),
    [
        ("Route,2019,2020/Bus,5,5", ["Route: Bus; 2019: 5; 2020: 5"]),
        ("Owner,Harbour board/Flag,Norway", ["Owner | Harbour board", "Flag | Norway"]),
        ("Route,Fare,Fare/Route,Day,Night/Bus,2,3", ["Route: Bus; Fare Day: 2; Fare Night: 3"]),
        ("Route,Fare,Riders/Bus,,40", ["Route: Bus; Riders: 40"]),
    ],
)
def test_a_row_names_the_column_of_each_cell(grid, rows):
    assert table_texts([row.split(",") for row in grid.split("/")]) == rows


def test_markdown_gives_its_prose(tmp_path):
    markdown = (
        "---\ntitle: Hidden\n---\n# Safety\n\n![chart](chart.png)\n\n"
        "Crashes **fell** by [12%](https://example.org/a)[^1]\nin ~~2019~~ 2020.\n\n"
        "| City | Rate |\n|---|--:|\n| Oslo | -3.5 |\n"
    )
    assert text_of(tmp_path / "a.md", markdown) == (
        "Safety\n\nCrashes fell by 12% in 2020.\n\nCity: Oslo; Rate: -3.5"
    )


def test_html_gives_its_prose(tmp_path):
    html = (
        "<!doctype html><head><meta charset=windows-1251><style>p{}</style><title>T</title>"
        "<body><nav>Home</nav><!-- no --><p>Да: 10<sup>6</sup> km &amp; <b>mo</b>re."
        "<sup><a href='#note'>[1]</a></sup><p>Next<br>line.<script>x()</script>"
    )
    assert text_of(tmp_path / "a.HTM", html.encode("cp1251")) == "Да: 10⁶ km & more.\n\nNext line."


@pytest.mark.parametrize(
    "unseen",
    [
        "<s>4</s>",
        "<span hidden>4</span>",
        "<span class=old>4</span>",
        "<span id=draft>4</span>",
        "<span style='color: #fff'>4</span>",
        "<span style='position: absolute; left: -9999px'>4</span>",
    ],
)
def test_html_that_is_styled_away_is_left_out(tmp_path, unseen):
    sheet = "<style>p .old { text-decoration: line-through } #draft { display: none }</style>"
    assert text_of(tmp_path / "a.html", f"{sheet}<p>{unseen}6 euros") == "6 euros"


def test_unclosed_tags_may_nest_very_deep(tmp_path):
    assert text_of(tmp_path / "a.html", "<div><font>" * 3000 + "Fares fell.") == "Fares fell."


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.pdf", b"", "damaged"),
        ("a.pdf", b"<html>Not found</html>", "not a .pdf file"),
        ("a.docx", b"plain words", "not a .docx file"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "old format"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "save it as .docx"),
        ("a.txt", bytes(range(256)), "not text"),
        ("a.md", b" \n", "no text"),
    ],
)
def test_a_bad_file_is_refused_with_its_reason(tmp_path, name, content, reason):
    with pytest.raises(Unreadable, match=reason):
        text_of(tmp_path / name, content)


def test_files_beyond_the_limits_are_refused(tmp_path):
    with (tmp_path / "big.txt").open("wb") as file:
        file.truncate(2 * MAX_TEXT_BYTES)
    with pytest.raises(Unreadable, match="limit is 50 MB"):
        read_document(tmp_path / "big.txt")


def test_passages_are_whole_sentences_and_overlap_by_whole_sentences():
    text = "Dr. Li rode 3.5 km in the U.S. Army van. It broke. Nobody was hurt in the crash at all."
    assert split_passages(text, 60, 20) == [
        "Dr. Li rode 3.5 km in the U.S. Army van. It broke.",
        "It broke. Nobody was hurt in the crash at all.",
    ]
    assert split_passages("一二三四五。六七八九十。", 8, 0) == ["一二三四五。", "六七八九十。"]


def test_a_passage_does_not_end_at_an_ordinal():
    first, second = (
        "Der Rat hat lange beraten.",
        "Es stimmt nicht, dass seit dem 3. Mai alle fahren.",
    )
    assert split_passages(f"{first} {second}", 65, 0) == [first, second]


def test_a_heading_stays_with_the_text_below_it():
    text = "The first part ends here.\n\nCosts\n\nThey rose in every single year."
    assert split_passages(text, 50, 10)[1:] == ["Costs\n\nThey rose in every single year."]


@given(
    st.lists(st.sampled_from([" ", " ", " ", ". ", "\n\n", "。"]), max_size=150),
    st.integers(50, 200),
    st.integers(0, 49),
)
def test_passages_fit_and_lose_no_word(gaps, size, overlap):
    text = "".join(f"W{n}x{gap}" for n, gap in enumerate(gaps))
    passages = split_passages(text, size, overlap)
    assert all(len(passage) <= size and passage in text for passage in passages)
    assert all(any(f"W{n}x" in passage for passage in passages) for n in range(len(gaps)))


def test_a_heading_of_the_titles_rank_begins_a_section(tmp_path):
    path = tmp_path / "a.html"
    path.write_text("<h1>Ferries</h1><p>A.</p><h2>Ethics</h2><p>B.</p><h1>Results</h1><p>C.</p>")
    [page] = read_document(path).pages
    assert [each.section for each in page.stretches] == [None, "Ethics", "Results"]
