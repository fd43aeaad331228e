"""What reading a file gives, and the limits on what is read."""

import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from disputa.records.turns import About, Part

MAX_FILE_BYTES = 500_000_000
MAX_TEXT_BYTES = 50_000_000
MAX_PAGES = 10_000
MAX_FILES = 50_000
TITLE, LOWEST_HEADING = 1, 9

Cause = Literal["blank", "picture", "font", "damaged"]
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_MARKUP = ("xml", ".rels", "html", ".htm", ".css", ".opf", ".ncx")


class Unreadable(Exception):
    """The message says why, as a clause that follows the file's name."""


class Locked(Unreadable):
    """The right password would open the file."""


class Paragraph(NamedTuple):
    """Also a list's item, a table's row or a heading."""

    text: str
    level: int = 0
    """Of a heading, from `TITLE` to `LOWEST_HEADING`."""


class Stretch(NamedTuple):
    """Text that has one page and one section, with a blank line between paragraphs."""

    text: str
    page: int | None = None
    label: str | None = None
    section: str | None = None
    part: Part = "body"


@dataclass(frozen=True)
class Page:
    """A file without pages is one of these."""

    stretches: list[Stretch]
    number: int | None = None
    label: str | None = None

    @property
    def text(self) -> str:
        return "\n\n".join(stretch.text for stretch in self.stretches)


@dataclass(frozen=True)
class Document:
    pages: list[Page]
    about: About = field(default_factory=About)
    unread: dict[int, Cause] = field(default_factory=dict)
    """By the page's number."""
    ocr: bool | None = None
    """Whether OCR was at hand; None if no page called for it."""

    @property
    def pages_without_text(self) -> list[int]:
        return sorted(self.unread)


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise Unreadable(
            f"it holds {size / 1e6:,.0f} MB and the limit is {limit / 1e6:,.0f} MB; split it"
        )


def check_page_count(count: int) -> None:
    if count > MAX_PAGES:
        raise Unreadable(f"it has {count:,} pages and the limit is {MAX_PAGES:,}; split it")
    if not count:
        raise Unreadable("it has no pages")


def check_package(path: Path) -> None:
    """An office file or an e-book is a ZIP archive, which may unpack to any size."""
    with path.open("rb") as file:
        if file.read(4) == _OLE_SIGNATURE:
            raise Unreadable(
                f"it has a password or is in an old format; save it as a plain {path.suffix}"
            )
        with zipfile.ZipFile(file) as archive:
            parts = archive.infolist()
    markup = sum(part.file_size for part in parts if part.filename.lower().endswith(_MARKUP))
    check_size(markup, MAX_TEXT_BYTES)
    check_size(sum(part.file_size for part in parts), MAX_FILE_BYTES)
