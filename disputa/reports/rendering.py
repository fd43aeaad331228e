"""A document's Markdown, with no raw HTML, no pictures, and links only to the web and to mail."""

import re
from collections.abc import Callable
from functools import cache

from markdown_it import MarkdownIt
from markupsafe import Markup

from disputa.text.printable import printable

# Control characters hold marks' places through rendering, since no text keeps its own.
OPEN, CLOSE = "\1", " \2{}\3"
_PIECE = re.compile(r"<[^>]*>|\x01|\x02(\d+)\x03|[^<\x01\x02]+")


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://", "mailto:"))


@cache
def parser(*, links: bool = True) -> MarkdownIt:
    """Without `links`, they are shown as typed, as tags and pictures always are."""
    off = ["image"] if links else ["image", "link", "autolink", "reference", "entity"]
    return _Parser("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable(off)


def as_document(text: str) -> Markup:
    return Markup(parser().render(printable(text)))


def with_marks_set(html: str, wrapper: str, after: Callable[[int], Markup]) -> Markup:
    """`wrapper` goes around the words from `OPEN` to `CLOSE`, and `after` in `CLOSE`'s place."""
    pieces, is_open = [], False
    for piece in _PIECE.finditer(html):
        if piece[1]:
            pieces.append(after(int(piece[1])))
        elif is_open and piece[0].strip("\1 \n") and not piece[0].startswith("<"):
            pieces.append(Markup(wrapper.format(printable(piece[0]))))
        else:
            pieces.append(Markup(printable(piece[0])))
        is_open = piece[0] == OPEN or (is_open and not piece[1])
    return Markup("").join(pieces)
