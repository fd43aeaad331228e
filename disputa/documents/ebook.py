"""EPUB books: their chapters in order, as a reader shows them."""

import zipfile
from pathlib import Path

import fast_ebook
from fast_ebook import epub

from disputa.documents.about import Declared
from disputa.documents.markup import Contents, read_html
from disputa.documents.pages import Paragraph, Unreadable
from disputa.text.files import decode

_ENCRYPTION = "META-INF/encryption.xml"


def read_ebook(path: Path) -> Contents:
    with zipfile.ZipFile(path) as archive:
        # Fonts alone are scrambled in many free books.
        if _ENCRYPTION in archive.namelist() and b"htm" in archive.read(_ENCRYPTION):
            raise Unreadable("it is copy-protected; use a copy without DRM")
    book = epub.read_epub(path, {"ignore_ncx": True, "ignore_nav": True, "lazy": True})
    sheets = book.get_items_of_type(fast_ebook.ITEM_STYLE)
    css = "\n".join(sheet.get_content().decode(errors="replace") for sheet in sheets)
    chapters = filter(None, (book.get_item_with_id(id_) for id_, _ in book.get_spine()))
    paragraphs = [
        # Each chapter has a first heading, and none of those is the book's title.
        Paragraph(text, level and level + 1)
        for chapter in chapters
        if "html" in chapter.get_media_type()
        for text, level in read_html(decode(chapter.get_content()), css)[0]
    ]

    def stated(name: str) -> list[str]:
        return [value for value, _ in book.get_metadata("DC", name)]

    title = next(iter(stated("title")), "")
    return paragraphs, Declared(title, stated("creator"), " ".join(stated("date")), curated=True)
