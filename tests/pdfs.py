"""PDFs for tests: typeset ones, and ones drawn operator by operator, as other programs do."""

from fpdf import FPDF
from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT = 600, 800
PROSE = [
    "The harbour board met in the spring and agreed that the old",
    "diesel boats would be sold as soon as the new ones had been",
    "tried on the northern route through a whole winter, and that",
    "fares would stay as they were until the accounts were in and",
    "the islanders had been asked what they thought of the service.",
]


def write_pdf(path, pages, password=None, roman=False):
    """A page is its text, or a picture."""
    document = FPDF()
    document.set_font("helvetica", size=11)
    if password:
        document.set_encryption(owner_password="owner", user_password=password)
    for page in pages:
        document.add_page(**({"label_style": "r"} if roman else {}))
        if isinstance(page, str):
            document.multi_cell(0, 6, page)
        else:
            document.image(page, w=180)
    document.output(path)
    return path


def scan(text):
    image = Image.new("L", (1000, 120), 255)
    ImageDraw.Draw(image).text((20, 30), text, font=ImageFont.load_default(36), fill=0)
    return image


def put(text, x=60, y=200, size=11, font="Plain", setting=""):
    """`y` is from the top."""
    return show(f"({text}) Tj", x, y, size, font, setting)


def show(operators, x=60, y=200, size=11, font="Plain", setting=""):
    return f"q BT {setting} /{font} {size} Tf {x} {HEIGHT - y} Td {operators} ET Q\n"


def lines(texts, x=60, y=200, **style):
    return "".join(put(text, x, y + 14 * at, **style) for at, text in enumerate(texts))


def rule(left, top, right, bottom):
    return f"{left} {HEIGHT - top} m {right} {HEIGHT - bottom} l S\n"


def patch(left, top, width, height, grey):
    return f"q {grey} g {left} {HEIGHT - top - height} {width} {height} re f Q\n"


def bars(left, top, width, height):
    """A picture with about as much ink as a scanned page."""
    rows = ("ffffffff" * 4 + "00000000") * 8
    image = f"BI /W 4 /H 40 /BPC 8 /CS /G /F /AHx ID {rows}> EI"
    return f"q {width} 0 0 {height} {left} {HEIGHT - top - height} cm {image} Q\n"


def table(rows, xs=(60, 200, 340), y=200, ruled=False):
    drawn = "".join(
        put(cell, x + 4, y + 20 * at)
        for at, row in enumerate(rows)
        for cell, x in zip(row, xs, strict=True)
    )
    tops, right = [y - 14 + 20 * at for at in range(len(rows) + 1)], xs[-1] + 140
    across = "".join(rule(xs[0], top, right, top) for top in tops)
    down = "".join(rule(x, tops[0], x, tops[-1]) for x in (*xs, right))
    return drawn + (across + down) * ruled


def _stream(data, entries=""):
    return f"<< {entries} /Length {len(data)} >>\nstream\n{data}\nendstream"


def _font(name, more="/Encoding /WinAnsiEncoding"):
    return f"<< /Type /Font /Subtype /Type1 /BaseFont /{name} {more} >>"


def draw_pdf(path, *pages, page="", info="", stream=""):
    """`page`, `info` and `stream` are entries for the dictionaries of those names.

    The font Hebrew has its 27 letters at the codes from "a" on. Blocks has no letters at all.
    """
    hebrew = (
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap "
        "1 begincodespacerange <00> <ff> endcodespacerange 2 beginbfrange <20> <39> <0020> "
        "<61> <7b> <05d0> endbfrange endcmap CMapName currentdict /CMap defineresource pop end end"
    )
    glyphs = [f"/g{n}" for n in range(1, 27)]
    blocks = (
        "<< /Type /Font /Subtype /Type3 /FontBBox [0 0 500 700] /FontMatrix [.001 0 0 .001 0 0] "
        f"/FirstChar 1 /LastChar 26 /Widths [{'600 ' * 26}] "
        f"/Encoding << /Differences [1 {' '.join(glyphs)}] >> "
        f"/CharProcs << {' '.join(f'{each} 5 0 R' for each in glyphs)} >> >>"
    )
    fonts = (
        f"/Plain {_font('Helvetica')} /Bold {_font('Helvetica-Bold')} "
        f"/Hebrew {_font('Helvetica', '/ToUnicode 4 0 R')} /Blocks {blocks}"
    )
    kids = " ".join(f"{6 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        f"<< {info} >>",
        _stream(hebrew),
        _stream("600 0 0 0 500 700 d1 0 0 500 700 re f"),
    ]
    for at, content in enumerate(pages):
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {WIDTH} {HEIGHT}] {page} "
            f"/Resources << /Font << {fonts} >> >> /Contents {7 + 2 * at} 0 R >>",
            _stream(content, stream),
        ]
    body, places = "%PDF-1.5\n", ""
    for number, each in enumerate(objects, 1):
        places += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    count = len(objects) + 1
    end = f"trailer\n<< /Size {count} /Root 1 0 R /Info 3 0 R >>\nstartxref\n{len(body)}\n%%EOF"
    path.write_bytes(f"{body}xref\n0 {count}\n{0:010} 65535 f \n{places}{end}".encode("cp1252"))
    return path
