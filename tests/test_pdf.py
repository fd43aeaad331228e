"""A PDF is read as a person sees it."""

import io

import pytest
from PIL import Image, ImageChops
from pypdf import PdfWriter

from disputa.documents import ocr, pages
from disputa.documents.pages import Locked, Unreadable
from disputa.documents.pdf.clippings import page_picture
from disputa.documents.readers import read_document
from tests.pdfs import (
    HEIGHT,
    PROSE,
    WIDTH,
    bars,
    draw_pdf,
    lines,
    patch,
    put,
    rule,
    scan,
    show,
    table,
    write_pdf,
)
from tests.support import require

SEEN = "The ferry runs daily."
FARES = [("Route", "Fare", "Riders"), ("North", "4.50", "1,200"), ("South", "3.20", "950")]
FARE_ROWS = ["Route: North; Fare: 4.50; Riders: 1,200", "Route: South; Fare: 3.20; Riders: 950"]
LEFT = [
    "The night ferry lost money in",
    "each of the last three years, and",
    "the board has asked whether it",
    "should go on running in winter.",
]
RIGHT = [
    "The morning ferry is full on",
    "most days, and people are often",
    "left standing on the pier until",
    "the second boat has come in.",
]


@pytest.fixture
def read(tmp_path):
    return lambda *pages, **entries: read_document(draw_pdf(tmp_path / "a.pdf", *pages, **entries))


def texts(document):
    return [page.text for page in document.pages]


def raised(before, mark, after, rise=4):
    return show(f"({before}) Tj /Plain 7 Tf {rise} Ts ({mark}) Tj /Plain 11 Tf 0 Ts ({after}) Tj")


DRAWINGS = {
    "a footnote mark": (raised("It carried 450", "2", " people."), "It carried 450² people."),
    "a power": (raised("It burnt 10", "-6", " litres."), "It burnt 10⁻⁶ litres."),
    "an ordinal": (raised("On the 4", "th", " day."), "On the 4th day."),
    "an index": (raised("Less CO", "2", " came out.", rise=-2), "Less CO2 came out."),
    "bold by a second print": (put("Bought 12.") + put("Bought 12.", x=60.4), "Bought 12."),
    "a shadow": (put("Bought 12.", 61, 201, setting="0.6 g") + put("Bought 12."), "Bought 12."),
    "a figure that does repeat": (put("Bought 1212 or 12 12."), "Bought 1212 or 12 12."),
    "gaps and no spaces": (show("[(The)-280(new)-280(boat)-280(sank.)] TJ"), "The new boat sank."),
    "kerning": (show("[(T)80(a)20(x)-15(es rose.)] TJ"), "Taxes rose."),
    "words drawn backwards": (put("rose.", x=92) + put("Fares"), "Fares rose."),
    "loose accents": (show("[(Die F)-110(¨)445(ahre)] TJ"), "Die Fähre"),
    "white on white": (put(SEEN) + put("It is closed.", y=230, setting="1 g"), SEEN),
    "black on black": (put(SEEN) + patch(50, 215, 200, 25, 0) + put("It is shut.", y=230), SEEN),
    "white on black": (patch(50, 180, 200, 30, 0) + put(SEEN, setting="1 g"), SEEN),
    "under a patch": (put(SEEN) + put("It is closed.", y=230) + patch(50, 215, 200, 25, 1), SEEN),
    "beyond the edge": (put(SEEN) + put("It is closed.", x=WIDTH + 50), SEEN),
    "in invisible ink": (put(SEEN) + put("It is closed.", y=230, setting="3 Tr"), SEEN),
    "a scan's text layer": (bars(0, 0, WIDTH, HEIGHT) + put(SEEN, y=83, setting="3 Tr"), SEEN),
    "struck out": (put("46 euros") + rule(60, 196.5, 66, 196.5), "6 euros"),
    "underlined": (put("46 euros") + rule(60, 202, 100, 202), "46 euros"),
    "right to left": (put("gfe 450 dcba", font="Hebrew"), "אבגד 450 הוז"),
    "line numbers": (lines("12345", x=30) + lines(PROSE), " ".join(PROSE)),
    "a word broken at a line's end": (
        lines(["The old boats ran on a time-", "table that nobody kept."])
        + put("timetable", y=400),
        "The old boats ran on a timetable that nobody kept.\n\ntimetable",
    ),
}


@pytest.mark.parametrize("name", DRAWINGS)
def test_a_page_reads_as_it_looks(read, name):
    drawn, seen = DRAWINGS[name]
    document = read(drawn)
    assert (texts(document), document.unread) == ([seen], {})


@pytest.mark.parametrize("row_by_row", [True, False])
def test_columns_are_read_one_after_the_other(read, row_by_row):
    rows = enumerate(zip(LEFT, RIGHT, strict=True))
    across = "".join(put(a, 60, 200 + 14 * n) + put(b, 320, 200 + 14 * n) for n, (a, b) in rows)
    (text,) = texts(read(across if row_by_row else lines(LEFT) + lines(RIGHT, x=320)))
    assert text == f"{' '.join(LEFT)}\n\n{' '.join(RIGHT)}"


@pytest.mark.parametrize("indent", [18, 24])
def test_numbered_notes_in_two_columns_are_no_table(read, indent):
    def notes(first, x, words):
        return "".join(
            put(str(first + at), x, 200 + 60 * at) + lines(words, x + indent, 200 + 60 * at)
            for at in range(3)
        )

    (text,) = texts(read(notes(1, 40, LEFT) + notes(4, 320, RIGHT)))
    wanted = [f"{n} {' '.join(LEFT if n < 4 else RIGHT)}" for n in range(1, 7)]
    assert text.replace(" | ", " ").split("\n\n") == wanted


def test_a_heading_over_several_columns_goes_with_each(read):
    xs = [40 + 50 * at for at in range(7)]
    rows = [("Route", *["Adult", "Child", "Dog"] * 2), ("North", *"123456"), ("South", *"654321")]
    above = put("Out", xs[2] + 4, 191, size=6) + put("Back", xs[5] + 4, 191, size=6)
    (text,) = texts(read(above + table(rows, xs, ruled=True)))
    assert text.startswith("Route: North; Out Adult: 1; Out Child: 2; Out Dog: 3; Back Adult: 4;")


@pytest.mark.parametrize(
    ("shown", "title"),
    [("Systematic Review", None), ("Research Open Access Ferries at night", "Ferries at night")],
)
def test_a_journals_label_is_no_title(read, shown, title):
    assert read(put(shown, y=100, size=20) + lines(PROSE)).about.title == title


@pytest.mark.parametrize("ruled", [True, False])
def test_a_row_keeps_its_headings(read, ruled):
    assert texts(read(table(FARES, ruled=ruled))) == ["\n\n".join(FARE_ROWS)]


def test_a_word_that_is_too_wide_for_its_cell_is_whole(read):
    cell = put("Hazardo", 344, 214, size=6) + put("us now", 344, 221, size=6)
    rows = [("Route", "Fare", "State"), ("North", "4.50", ""), ("South", "3.20", "Hazardous")]
    assert "State: Hazardous now" in texts(read(table(rows, ruled=True) + cell))[0]


def test_a_table_keeps_its_headings_on_the_next_page(read):
    more = table([("East", "2.10", "400"), ("West", "1.90", "310")], ruled=True)
    assert texts(read(table(FARES, ruled=True), more))[1].startswith("Route: East; Fare: 2.10;")


def test_a_lists_numbers_are_not_line_numbers(read):
    steps = [f"{n}. Check the {part} before the boat leaves." for n, part in enumerate("abcde", 1)]
    assert texts(read(lines(steps))) == ["\n\n".join(steps)]


def test_pages_keep_their_number_and_label(tmp_path):
    found = read_document(write_pdf(tmp_path / "a.PDF", ["One.", "Two."], roman=True)).pages
    assert [(p.number, p.label, p.text) for p in found] == [(1, "i", "One."), (2, "ii", "Two.")]


def test_running_heads_go_and_give_the_printed_page_number(read):
    bodies = ["Buses are late.", "Trams are full.", "Bikes are cheap.", "Cars are loud."]
    document = read(
        *(
            put("Transport Review 2024", y=40) + put(body) + put(f"Page {n}", y=770)
            for n, body in enumerate(bodies, 41)
        )
    )
    assert texts(document) == bodies
    assert [page.label for page in document.pages] == ["41", "42", "43", "44"]


def test_what_repeats_or_counts_up_in_the_body_stays(read):
    shown = [(f"Results for {year}", "The pier is not safe.") for year in range(2019, 2023)]
    document = read(*(put(heading, y=60, size=14) + put(line, y=400) for heading, line in shown))
    assert texts(document) == ["\n\n".join(page) for page in shown]
    assert [page.label for page in document.pages] == ["1", "2", "3", "4"]


def test_a_turned_page_is_read_upright(read):
    turned = f"0 1 -1 0 {HEIGHT - 100} 0 cm {lines(PROSE)}"
    assert texts(read(turned, page="/Rotate 90")) == [" ".join(PROSE)]


def test_a_forms_values_stand_by_their_labels(read):
    fields = (
        "<< /Subtype /Widget /FT /Tx /T (a) /V (81350) /Rect [170 596 260 612] >> "
        "<< /Subtype /Widget /FT /Tx /T (b) /V (hidden) /F 2 /Rect [170 496 260 512] >>"
    )
    document = read(put("Passengers carried:"), page=f"/Annots [{fields}]")
    assert texts(document) == ["Passengers carried: 81350"]


@pytest.mark.parametrize(
    ("drawn", "cause"),
    [
        ("", "blank"),
        (bars(0, 0, WIDTH, HEIGHT), "picture"),
        (bars(0, 0, WIDTH, HEIGHT) + put("Received 3 May", y=30), "picture"),
        (bars(20, 20, 40, 40) + put(SEEN), None),
        (put("".join(f"\\{n:03o}" for n in [*range(1, 27)] * 2), font="Blocks"), "font"),
    ],
    ids=["blank", "scan", "stamped scan", "logo", "no letters"],
)
def test_a_page_that_cannot_be_read_has_its_cause(read, drawn, cause):
    document = read(drawn)
    assert document.unread.get(1) == cause
    assert texts(document)[0] in ("", SEEN, "Received 3 May")


def test_a_page_that_cannot_be_unpacked_is_damaged_and_not_blank(read):
    assert read("x" * 200, stream="/Filter /FlateDecode").unread == {1: "damaged"}


def test_scanned_pages_are_read_with_ocr(tmp_path):
    require(ocr.installed(), "the ocr extra")
    path = write_pdf(tmp_path / "a.pdf", [scan("The ferry carried 412 passengers."), ""])
    assert read_document(path).pages_without_text == [1, 2]
    document = read_document(path, ocr=True)
    assert "412 passengers" in document.pages[0].text
    assert document.pages_without_text == [2]


def test_a_protected_pdf_needs_the_right_password(tmp_path):
    path = write_pdf(tmp_path / "a.pdf", ["Private figures."], password="sesame")
    with pytest.raises(Locked, match="needs a password"):
        read_document(path)
    with pytest.raises(Locked, match="does not open"):
        read_document(path, password="barley")
    assert read_document(path, password="sesame").pages[0].text == "Private figures."


def test_too_many_pages_are_refused(read, monkeypatch):
    monkeypatch.setattr(pages, "MAX_PAGES", 1)
    with pytest.raises(Unreadable, match="2 pages"):
        read(put("One."), put("Two."))


def test_the_title_is_the_one_shown_and_not_the_files_junk(read):
    cover = put("Island Ferries Reviewed", y=100, size=22) + put("By Ada Lund and Omar Sy", y=130)
    cover += put("March 2021", y=160) + lines(PROSE, y=300)
    about = read(cover, info="/Title (Microsoft Word - draft3) /Author (jsmith)").about
    assert about.model_dump() == {
        "title": "Island Ferries Reviewed",
        "authors": ["Ada Lund", "Omar Sy"],
        "year": 2021,
    }
    plain = read(lines(PROSE), info="/Title (Microsoft Word - draft3) /CreationDate (D:20240101)")
    assert (plain.about.title, plain.about.year) == (None, None)


def test_text_knows_its_section_and_part(read):
    headed = [put(name, y=170, font="Bold") + lines(PROSE) for name in ("Preface", "2 Findings")]
    contents = [f"Chapter {name} {'.' * 30} {n}" for n, name in enumerate("ABCDE", 1)]
    document = read(*headed, lines(PROSE[:4]), lines(contents))
    placed = [(each.section, each.part) for page in document.pages for each in page.stretches]
    assert placed[:3] == [("Preface", "preface"), ("2 Findings", "body"), ("2 Findings", "body")]
    assert placed[3][1] == "contents"


def marked(path, quote):
    """The box around the marker pen's strokes, in points."""
    picture = Image.open(io.BytesIO(page_picture(path, 1, quote))).convert("RGB")
    red, _, blue = picture.split()
    box = ImageChops.subtract(red, blue).point(lambda level: level > 80).getbbox()
    return box and [edge * HEIGHT / max(picture.size) for edge in box]


def test_a_quote_is_marked_on_a_picture_of_its_page(tmp_path):
    path = draw_pdf(tmp_path / "a.pdf", lines(PROSE))
    _, top, _, bottom = marked(path, "that the old diesel boats")
    assert 186 < top < 200
    assert 214 < bottom < 228
    assert marked(path, "the new diesel boats") is None
    with pytest.raises(Unreadable, match="not in the page's own text"):
        page_picture(path, 1, "the new diesel boats", clipped=True)
    with pytest.raises(Unreadable, match="cannot be drawn"):
        page_picture(path, 2, "")


@pytest.mark.parametrize("own", ["", "sesame"])
def test_a_page_is_drawn_whether_or_not_the_password_is_for_its_file(tmp_path, monkeypatch, own):
    writer = PdfWriter(clone_from=draw_pdf(tmp_path / "a.pdf", lines(PROSE)))
    writer.encrypt(own, "owner")
    writer.write(path := tmp_path / "b.pdf")
    monkeypatch.setenv("DISPUTA_PDF_PASSWORD", "sesame")
    assert marked(path, PROSE[1])
    assert texts(read_document(path, password="sesame")) == [" ".join(PROSE)]


def test_a_mark_turns_with_its_page(tmp_path):
    text = lines(PROSE * 3)
    left, top, right, bottom = marked(draw_pdf(tmp_path / "a.pdf", text), PROSE[1])
    turned = marked(draw_pdf(tmp_path / "b.pdf", text, page="/Rotate 90"), PROSE[1])
    assert turned == pytest.approx([HEIGHT - bottom, left, HEIGHT - top, right], abs=2)


def test_a_row_is_marked_though_its_quote_has_the_headings_put_in(tmp_path):
    rows = [["Route", "Boats", "Riders"], ["North", "4", "450"], ["South", "4", "720"]]
    path = draw_pdf(tmp_path / "a.pdf", table(rows))
    north = marked(path, "Route: North; Boats: 4; Riders: 450")
    south = marked(path, "Route: South; Boats: 4; Riders: 720")
    assert north[3] < south[3]
