"""A document's Markdown, with no raw HTML, no pictures, and links only to the web and to mail."""

from functools import cache

from markdown_it import MarkdownIt


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://", "mailto:"))


@cache
def parser() -> MarkdownIt:
    options = {"html": False}
    return _Parser("commonmark", options).enable(["table", "strikethrough"]).disable("image")
