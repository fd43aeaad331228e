"""Word, PowerPoint, OpenDocument and EPUB files are read as their programs show them."""

import zipfile

import pytest
from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

from disputa.documents import pages
from disputa.documents.pages import Unreadable
from disputa.documents.readers import read_document

WORD = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
)
ODF = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "text", "style", "table", "meta", "manifest")
)
ODT = "application/vnd.oasis.opendocument.text"


def pack(path, parts):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return path


def paragraphs(path):
    return [text for page in read_document(path).pages for text in page.text.split("\n\n")]


def run(text, look=""):
    return f"<w:r><w:rPr>{look}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(runs, look=""):
    return f"<w:p><w:pPr>{look}</w:pPr>{runs}</w:p>"


def word(folder, body, **others):
    parts = {"word/document.xml": f"<w:document {WORD}><w:body>{body}</w:body></w:document>"}
    parts |= {f"word/{name}.xml": f"<w:{name} {WORD}>{x}</w:{name}>" for name, x in others.items()}
    return pack(folder / "a.docx", parts)


def opendocument(folder, body, styles="", entry=""):
    def part(name, inner=""):
        return (
            f'<office:document-{name} {ODF} office:version="1.2">{inner}</office:document-{name}>'
        )

    styles = f"<office:automatic-styles>{styles}</office:automatic-styles>"
    parts = {
        "mimetype": ODT,
        "META-INF/manifest.xml": f"<manifest:manifest {ODF}>{entry}</manifest:manifest>",
        "content.xml": part(
            "content", f"{styles}<office:body><office:text>{body}</office:text></office:body>"
        ),
        "styles.xml": part("styles"),
        "meta.xml": part("meta", "<office:meta/>"),
    }
    return pack(folder / "a.odt", parts)


def ebook(folder, chapters, more=()):
    """The manifest lists the chapters backwards, and the spine in their order."""
    items = [f'<item id="c{n}" href="{n}.xhtml" media-type="application/xhtml+xml"/>' for n in "21"]
    package = (
        '<package xmlns="http://www.idpf.org/2007/opf" version="3.0">'
        '<metadata xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>Island Boats</dc:title>'
        "<dc:creator>Ada Lund</dc:creator><dc:date>2019-05-01</dc:date></metadata>"
        f'<manifest>{"".join(items)}<item id="s" href="s.css" media-type="text/css"/></manifest>'
        '<spine><itemref idref="c1"/><itemref idref="c2"/></spine></package>'
    )
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": "<container "
        'xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
        '<rootfiles><rootfile full-path="book/a.opf" '
        'media-type="application/oebps-package+xml"/></rootfiles></container>',
        "book/a.opf": package,
        "book/s.css": ".gone { display: none }",
    }
    for number, body in enumerate(chapters, 1):
        parts[f"book/{number}.xhtml"] = f"<html><head><title/></head><body>{body}</body></html>"
    return pack(folder / "a.epub", parts | dict(more))


def test_word_accepts_tracked_changes_and_leaves_out_what_is_unseen(tmp_path):
    runs = (
        run("Fares rose "),
        f"<w:del><w:r><w:delText>5%</w:delText></w:r></w:del><w:ins>{run('7%')}</w:ins>",
        run("4", "<w:dstrike/>") + run("3", "<w:strike/>") + run(" secretly", "<w:vanish/>"),
        run(" by stealth", '<w:rStyle w:val="Aside"/>'),
        run(" in 2019", '<w:strike w:val="0"/>') + run("3", '<w:vertAlign w:val="superscript"/>'),
    )
    style = '<w:style w:type="character" w:styleId="Aside"><w:rPr><w:vanish/></w:rPr></w:style>'
    path = word(tmp_path, paragraph("".join(runs)), styles=style)
    assert paragraphs(path) == ["Fares rose 7% in 2019³"]


def test_words_equations_are_written_out(tmp_path):
    def math(text):
        return f"<m:r><m:t>{text}</m:t></m:r>"

    share = f"<m:f><m:num>{math(2)}</m:num><m:den>{math(3)}</m:den></m:f>"
    power = f"<m:sSup><m:e>{math(10)}</m:e><m:sup>{math(6)}</m:sup></m:sSup>"
    runs = f"{run('It pays ')}<m:oMath>{share}</m:oMath>{run(' of ')}<m:oMath>{power}</m:oMath>"
    assert paragraphs(word(tmp_path, paragraph(runs))) == ["It pays 2/3 of 10⁶"]


def test_words_automatic_numbers_are_written_out(tmp_path):
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:numFmt w:val="{style}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for n, (style, text) in enumerate([("decimal", "Clause %1"), ("lowerRoman", "%1(%2)")])
    )
    numbering = (
        f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    )
    body = "".join(
        paragraph(run("x"), f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="1"/></w:numPr>')
        for depth in (0, 1, 1, 0, 1)
    )
    found = paragraphs(word(tmp_path, body, numbering=numbering))
    assert found == ["Clause 1 x", "1(i) x", "1(ii) x", "Clause 2 x", "2(i) x"]


def test_a_word_table_keeps_its_headings_and_its_section(tmp_path):
    rows = "".join(
        f"<w:tr>{''.join(f'<w:tc>{paragraph(run(cell))}</w:tc>' for cell in row)}</w:tr>"
        for row in (("Route", "Fare"), ("Bus", "2.10"))
    )
    heading = paragraph(run("Fares"), '<w:pStyle w:val="Heading1"/>')
    (page,) = read_document(word(tmp_path, f"{heading}<w:tbl>{rows}</w:tbl>")).pages
    assert [(s.section, s.text) for s in page.stretches] == [
        ("Fares", "Fares\n\nRoute: Bus; Fare: 2.10")
    ]


def test_slides_are_pages_with_their_tables_and_charts(tmp_path):
    deck, place = Presentation(), [Inches(n) for n in (1, 2, 4, 2)]
    cover, fares, hidden, riders = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(4))
    for slide, title in zip(deck.slides, ("Island Boats", "Fares", "Old", "Riders"), strict=True):
        slide.shapes.title.text = title
    hidden.element.set("show", "0")
    cover.shapes.add_textbox(*place).text = "Boats & piers <b>"
    cover.shapes.add_textbox(Inches(30), *place[1:]).text = "Parked beside the slide"
    cover.notes_slide.notes_text_frame.text = "Say hello"
    grid = fares.shapes.add_table(2, 2, *place).table
    for cell, text in zip(grid.iter_cells(), ("Route", "Fare", "Bus", "2.10"), strict=True):
        cell.text = text
    data = CategoryChartData(number_format="0%")
    data.categories = ["North"]
    data.add_series("Share", [0.07])
    riders.shapes.add_chart(XL_CHART_TYPE.PIE, *place, data)
    deck.save(tmp_path / "a.pptx")

    document = read_document(tmp_path / "a.pptx")
    assert document.about.title == "Island Boats"
    assert [(page.number, page.text) for page in document.pages] == [
        (1, "Island Boats\n\nBoats & piers <b>"),
        (2, "Fares\n\nRoute: Bus; Fare: 2.10"),
        (4, "Riders\n\nNorth; Share: 7%"),
    ]


def test_opendocument_text_reads_as_it_looks(tmp_path):
    looks = {"up": 'text-position="super 58%"', "out": 'text-line-through-style="solid"'}
    styles = "".join(
        f'<style:style style:name="{name}"><style:text-properties style:{look}/></style:style>'
        for name, look in looks.items()
    )
    styles += (
        '<text:list-style style:name="L"><text:list-level-style-number style:num-format="a" '
        'style:num-suffix=")"/></text:list-style>'
    )
    rows = "".join(
        "<table:table-row>"
        + "".join(f"<table:table-cell><text:p>{cell}</text:p></table:table-cell>" for cell in row)
        + "</table:table-row>"
        for row in (("Route", "Fare"), ("Bus", "2.10"))
    )
    body = (
        '<text:h text:outline-level="1">Fares</text:h><text:p>It cost<text:s/>'
        '<text:span text:style-name="out">4</text:span>6<text:note><text:note-citation>1'
        "</text:note-citation><text:note-body><text:p>In euros.</text:p></text:note-body>"
        '</text:note> for 10<text:span text:style-name="up">3</text:span> m.<office:annotation>'
        '<text:p>Really?</text:p></office:annotation></text:p><text:list text:style-name="L">'
        f"{'<text:list-item><text:p>Pay.</text:p></text:list-item>' * 2}</text:list>"
        f"<table:table>{rows}</table:table>"
    )
    assert paragraphs(opendocument(tmp_path, body, styles)) == [
        "Fares",
        "It cost 6¹ for 10³ m.",
        "a) Pay.",
        "b) Pay.",
        "Route: Bus; Fare: 2.10",
        "1. In euros.",
    ]


def test_a_book_is_read_in_the_order_of_its_spine(tmp_path):
    chapters = ["<h1>Preface</h1><p>I like boats.</p>", "<h1>Costs</h1><p class='gone'>No.</p>Yes."]
    document = read_document(ebook(tmp_path, chapters))
    assert document.about.model_dump() == {
        "title": "Island Boats",
        "authors": ["Ada Lund"],
        "year": 2019,
    }
    assert [(s.section, s.part, s.text) for s in document.pages[0].stretches] == [
        ("Preface", "preface", "Preface\n\nI like boats."),
        ("Costs", "body", "Costs\n\nYes."),
    ]


def test_a_protected_file_is_named_as_such(tmp_path):
    protection = {"META-INF/encryption.xml": '<CipherReference URI="book/1.xhtml"/>'}
    with pytest.raises(Unreadable, match="copy-protected"):
        read_document(ebook(tmp_path, ["a", "b"], protection))
    with pytest.raises(Unreadable, match="has a password"):
        read_document(opendocument(tmp_path, "", entry="<manifest:encryption-data/>"))


@pytest.mark.parametrize("ending", ["docx", "pptx", "odt", "epub"])
def test_an_archive_that_is_broken_or_unpacks_too_large_is_refused(tmp_path, monkeypatch, ending):
    path = pack(tmp_path / f"a.{ending}", {"text.xml": "x" * 2000})
    with pytest.raises(Unreadable, match=f"not a .{ending} file"):
        read_document(path)
    monkeypatch.setattr(pages, "MAX_TEXT_BYTES", 1000)
    with pytest.raises(Unreadable, match="the limit is"):
        read_document(path)
