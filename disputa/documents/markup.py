"""The prose of HTML. Every other kind of file but PDF and plain text is read by way of it."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.element import NavigableString
from markdown_it import MarkdownIt

from disputa.documents.about import Declared
from disputa.documents.cleaning import join_lines, raised, tidy
from disputa.documents.numbering import STYLE_OF_FIRST, numeral
from disputa.documents.pages import LOWEST_HEADING, Paragraph
from disputa.documents.tables import Grid, table_texts

Contents = tuple[list[Paragraph], Declared]

_NOT_PROSE = re.compile(
    "script|style|title|template|noscript|svg|nav|button|select|iframe|del|s|strike|rt|rp"
    "|annotation|annotation-xml"
)
_BLOCK = re.compile(
    "p|div|h[1-6]|li|ul|ol|d[ltd]|t[rdh]|table|caption|blockquote|pre|hr|section|article|main"
    "|aside|header|footer|figure|figcaption|address|details|summary"
)
_UNSEEN_STYLE = re.compile(
    r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|mso-hide\s*:\s*all"
    r"|text-decoration(?:-line)?\s*:[^;]*line-through|color\s*:\s*transparent"
    r"|opacity\s*:\s*0(?:\.0*)?\s*(?:[;!]|$)|(?:left|top|text-indent)\s*:\s*-\d{4}"
    r"|clip\s*:\s*rect\([01]\D+[01]\D+[01]\D+[01]\D)",
    re.IGNORECASE,
)
# An element within may set these anew, and be seen.
_TINY = re.compile(r"(?:^|;)\s*font-size\s*:\s*0(?![.\d]*[1-9])", re.IGNORECASE)
_WHITE = r"\s*:\s*(?:white\b|#f{3}\b|#f{6}\b|rgb\(\s*255\D+255\D+255)"
_WHITE_TEXT = re.compile(rf"(?:^|;)\s*color{_WHITE}", re.IGNORECASE)
_COLOURED_GROUND = re.compile(rf"background(?:-color|-image)?(?!{_WHITE})\s*:", re.IGNORECASE)
_SUPER = re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE)
_SELF_CLOSED = re.compile(r"<(?!br\b)([\w:]+)(\s[^<>]*)?/>")
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(?=[\w-]+ *[:=]).*?\n\1[ \t]*(\n|\Z)", re.S)
_FIELD = re.compile(r"""(?m)^(\w+) *[:=] *["'\[]*(.*?)["'\]]*\s*$""")
_NOTE_MARK = r"\[\^[^\]\s]+\]"
_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_MOST_COLUMNS = 200
_DEEPEST_TABLE = 3
_LONGEST_CELL = 2000
_LONGEST_BOLD_HEADING = 80


def read_html(html: str, css: str = "") -> Contents:
    """As a browser shows it, with its own style rules and those of `css`. Nothing is fetched."""
    import css_inline

    inliner = css_inline.CSSInliner(
        load_remote_stylesheets=False, keep_link_tags=True, extra_css=css
    )
    soup = _parse(inliner.inline(_SELF_CLOSED.sub(r"<\1\2></\1>", html)))

    def meta(*names: str) -> list[str]:
        tags = [(str(t.get("name", t.get("property"))).lower(), t) for t in soup.find_all("meta")]
        found = ([str(t.get("content", "")) for key, t in tags if key == name] for name in names)
        return next(filter(None, found), [])

    titles = [*meta("citation_title", "og:title"), soup.title.get_text() if soup.title else ""]
    dates = meta("citation_publication_date", "citation_date", "article:published_time")
    dates += meta("dc.date", "dcterms.date", "date")
    authors = meta("citation_author", "dc.creator", "author")
    return _paragraphs(soup), Declared(titles[0], authors, " ".join(dates), curated=True)


def read_markdown(markdown: str) -> Contents:
    front = found[0] if (found := _FRONT_MATTER.match(markdown)) else ""
    fields = defaultdict[str, str](str, _FIELD.findall(front))
    authors = re.split(r"""["']?, *["']?| and """, fields["author"] or fields["authors"])
    body = re.sub(rf"(?m)^{_NOTE_MARK}:", "\n", markdown.removeprefix(front))
    paragraphs = paragraphs_of(_MARKDOWN.render(re.sub(_NOTE_MARK, "", body)))
    return paragraphs, Declared(fields["title"], authors, fields["date"], curated=True)


def paragraphs_of(html: str) -> list[Paragraph]:
    """Of HTML that has no style sheet."""
    return _paragraphs(_parse(html))


def _parse(html: str) -> BeautifulSoup:
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        return BeautifulSoup(html, "html.parser")


def _paragraphs(root: Tag) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    pieces: list[str] = []
    level, number = 0, ""
    for item in (*_items(root), Paragraph("")):
        if isinstance(item, str):
            pieces.append(item)
            continue
        if text := join_lines(tidy("".join(pieces)).split("\n")):
            paragraphs.append(Paragraph(number + text, level))
            number = ""
        pieces = []
        if isinstance(item, Paragraph):
            level = item.level
            number = item.text or number
        else:
            paragraphs += item
    return paragraphs


def _items(root: Tag) -> Iterator[str | Paragraph | list[Paragraph]]:
    """Text; the start of a paragraph, with its number and level; or finished paragraphs."""
    # A stack and not recursion: unclosed tags nest thousands deep in old pages.
    stack: list[object] = [*reversed(root.contents)]
    numbers: dict[int, str] = {}
    while stack:
        node = stack.pop()
        if isinstance(node, Paragraph):
            yield node
        elif type(node) in (str, NavigableString):
            yield str(node)
        elif not isinstance(node, Tag) or _is_unseen(node):
            continue
        elif node.name == "table" and (rows := _table(node)) is not None:
            yield list(map(Paragraph, rows))
        elif node.name == "sup" or _SUPER.search(str(node.get("style", ""))):
            yield raised("".join(_visible_strings(node)).strip("\n"))
        elif node.name in ("mfrac", "msup") and len(parts := node.find_all(recursive=False)) == 2:
            first, second = ("".join(part.get_text().split()) for part in parts)
            yield fraction(first, second) if node.name == "mfrac" else first + raised(second)
        else:
            if node.name == "ol":
                numbers |= _item_numbers(node)
                # Word's notes follow the last section, and are no part of it.
                if node.find("li", id=re.compile("^(?:foot|end)note-"), recursive=False):
                    yield [Paragraph("", LOWEST_HEADING)]
            if _BLOCK.fullmatch(node.name):
                yield Paragraph(numbers.get(id(node), ""), _level(node))
                stack.append(Paragraph(""))
            yield "\n" * (node.name == "br")
            stack.extend(reversed(node.contents))


def fraction(numerator: str, denominator: str) -> str:
    """With a space before it if need be, since 1 and 1/2 are not 11/2."""
    parts = (
        each if re.fullmatch(r"[\w.]+", each) else f"({each})" for each in (numerator, denominator)
    )
    return " " + "/".join(parts)


def _visible_strings(tag: Tag) -> Iterator[str]:
    for text in tag.strings:
        within = takewhile(lambda parent: parent is not tag, text.parents)
        if not any(map(_is_unseen, within)):
            yield text


def _level(tag: Tag) -> int:
    if re.fullmatch("h[1-6]", tag.name):
        return int(tag.name[1])
    # Many people make a heading by setting a short paragraph in bold.
    inner = [each for each in tag.contents[:4] if str(each).strip()] if tag.name == "p" else []
    if len(inner) == 1 and isinstance(inner[0], Tag) and inner[0].name in ("b", "strong"):
        text = inner[0].get_text().strip()
        return LOWEST_HEADING * (len(text) < _LONGEST_BOLD_HEADING and not text.endswith("."))
    return 0


def _item_numbers(listing: Tag) -> dict[int, str]:
    """By the `id` of each item, as a browser numbers it."""
    style, numbers = STYLE_OF_FIRST.get(str(listing.get("type")), "decimal"), {}
    count = _whole_number(listing, "start", 1) - 1
    if not re.search(r"list-style(?:-type)?\s*:\s*none", str(listing.get("style"))):
        for item in listing.find_all("li", recursive=False):
            count = _whole_number(item, "value", count + 1)
            numbers[id(item)] = f"{numeral(count, style)}. " * any(_visible_strings(item))
    return numbers


def _whole_number(tag: Tag, attribute: str, default: int) -> int:
    given = str(tag.get(attribute, ""))
    return int(given) if given.isdecimal() and len(given) < 7 else default


def _is_unseen(tag: Tag) -> bool:
    if _NOT_PROSE.fullmatch(tag.name) or tag.has_attr("hidden"):
        return True
    if tag.name == "dialog" and not tag.has_attr("open"):
        return True
    if style := str(tag.get("style", "")):
        dim = _TINY.search(style) or (_WHITE_TEXT.search(style) and _is_on_white(tag))
        restyled = dim and tag.find(style=re.compile("font-size|color|background"))
        if _UNSEEN_STYLE.search(style) or (dim and not restyled):
            return True
    # Links to and from footnotes, whose [1] a speaker would take for a citation.
    is_local_link = tag.name == "a" and str(tag.get("href")).startswith("#")
    mark = r"\[\d+\]|[↑↩¶#]\W?"
    return is_local_link and bool(re.fullmatch(mark, tag.get_text().strip()))


def _is_on_white(tag: Tag) -> bool:
    """A class may give it a ground from a style sheet that was not saved with the page."""
    around = [tag, *tag.parents]
    grounds = (
        e.has_attr("bgcolor") or _COLOURED_GROUND.search(str(e.get("style"))) for e in around
    )
    return not (any(grounds) or around[-1].find("link", rel="stylesheet"))


def _table(table: Tag) -> list[str] | None:
    """None where an old page uses a table for layout, with whole articles in a cell."""
    if table.find(("table", "h1", "h2", "h3")) and not table.find("th"):
        return None
    rows = [
        r for r in table.find_all("tr") if r.find_parent("table") is table and not _is_unseen(r)
    ]
    cells = [
        [c for c in row.find_all(("td", "th"), recursive=False) if not _is_unseen(c)]
        for row in rows
    ]
    if max(map(len, cells), default=0) < 2 or len(table.find_parents("table")) > _DEEPEST_TABLE:
        return None
    grid = _grid(cells)
    if any(len(cell) > _LONGEST_CELL for row in grid for cell in row):
        return None
    marked = len(list(takewhile(_is_heading_row, cells)))
    caption = [_flat(each) for each in table.find_all("caption", recursive=False)]
    return [*filter(None, caption), *table_texts(grid, marked)]


def _is_heading_row(cells: list[Tag]) -> bool:
    def is_bold(cell: Tag) -> bool:
        bold = "".join(each.get_text() for each in cell.find_all(("b", "strong")))
        return len("".join(bold.split())) >= len("".join(cell.get_text().split()))

    return all(cell.name == "th" or cell.find_parent("thead") or is_bold(cell) for cell in cells)


def _grid(rows: list[list[Tag]]) -> Grid:
    placed: list[dict[int, str]] = [{} for _ in rows]
    for at, cells in enumerate(rows):
        column = 0
        for cell in cells:
            while column in placed[at]:
                column += 1
            stop = max(column + 1, min(column + _whole_number(cell, "colspan", 1), _MOST_COLUMNS))
            own = dict.fromkeys(range(column, stop), _flat(cell))
            for row in placed[at : at + max(1, _whole_number(cell, "rowspan", 1))]:
                row.update(own)
    return [[row.get(column, "") for column in range(max(row, default=-1) + 1)] for row in placed]


def _flat(tag: Tag) -> str:
    return " ".join(paragraph.text for paragraph in _paragraphs(tag))
