"""From a file to its pages, whatever its kind."""

from collections.abc import Iterator
from pathlib import Path

from disputa.documents.about import Declared, describe
from disputa.documents.cleaning import tidy, unwrap
from disputa.documents.pages import (
    MAX_FILE_BYTES,
    MAX_TEXT_BYTES,
    Document,
    Page,
    Paragraph,
    Unreadable,
    check_package,
    check_size,
)
from disputa.documents.sections import Sections
from disputa.errors import DisputaError
from disputa.text.files import decode

KINDS = "PDF, Word, PowerPoint, OpenDocument, EPUB, Markdown, HTML or text"
MARKDOWN = (".md", ".markdown", ".mdown", ".mkd")
HTML = (".html", ".htm", ".xhtml")
_ARCHIVES = (".docx", ".pptx", ".odt", ".epub")
PACKED = (".pdf", *_ARCHIVES)
EXTRACTED = (*PACKED, *HTML)
"""Their text is drawn from the file, and is not what was typed into it."""
READABLE = frozenset((*EXTRACTED, *MARKDOWN, ".txt", ".text", ".rst"))
_ADVICE = {
    **dict.fromkeys((".doc", ".rtf", ".pages"), "save it as .docx or PDF"),
    **dict.fromkeys((".ppt", ".odp", ".key"), "save it as .pptx or PDF"),
    **dict.fromkeys((".zip", ".7z", ".rar", ".tar", ".gz", ".tgz"), "unpack it"),
    **dict.fromkeys(
        (".adoc", ".org", ".tex", ".log"), "rename it to .txt to read it as plain text"
    ),
}
_NO_DOCUMENT = frozenset(
    "py pyi pyc ipynb js mjs cjs jsx ts tsx css scss map c h cc cpp hpp cs java class jar kt go rs "
    "rb php pl r rds rdata m mat swift scala lua sh bat ps1 sql o a so dll dylib exe bin wasm whl "
    "json jsonl ndjson geojson csv tsv xml yaml yml toml ini cfg conf lock env db sqlite sqlite3 "
    "parquet feather npy npz pkl pickle h5 dat dta sav onnx gguf safetensors pt lnk tmp bak "
    "makefile dockerfile png jpg jpeg gif bmp tif tiff svg eps ico webp heic avif psd emf wmf "
    "ttf otf woff woff2 mp3 m4a wav flac ogg aac mp4 m4v mov avi mkv webm wmv mpg".split()
)


def suffix(name: str) -> str:
    _, dot, ending = name.rpartition(".")
    return dot + ending.lower()


def may_be_document(name: str) -> bool:
    """All but pictures, sound, code and data. What is not read of these is named as skipped."""
    return suffix(name).lstrip(".") not in _NO_DOCUMENT


def check_readable(path: Path) -> None:
    """Refuse what can be refused without opening the file."""
    kind, size = suffix(path.name), path.stat().st_size
    if not path.is_file():
        raise Unreadable("it cannot be opened; check its permissions")
    if kind not in READABLE:
        files = f"{path.suffix} files" if path.suffix else "files without an ending"
        raise Unreadable(
            f"{files} are not supported; {_ADVICE.get(kind, 'save it as PDF or .txt')}"
        )
    check_size(size, MAX_FILE_BYTES if kind in PACKED else MAX_TEXT_BYTES)


def read_document(path: Path, *, password: str | None = None, ocr: bool = False) -> Document:
    """Raises `Unreadable` for a fault in the file, and `OSError` for one in reaching it."""
    [document] = (each for each in reading(path, password, ocr) if isinstance(each, Document))
    return document


def reading(path: Path, password: str | None, ocr: bool) -> Iterator[Page | Document]:
    """Each page as soon as it is read, and at last the whole."""
    check_readable(path)
    kind = suffix(path.name)
    try:
        if kind == ".pdf":
            from disputa.documents.pdf.reading import read_pdf

            yield from read_pdf(path, password, ocr)
        else:
            document = _read_whole(path, kind)
            yield from document.pages
            yield document
    except (Unreadable, DisputaError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise
        # Parsers raise all manner of errors on a broken file, and none may stop the others.
        raise Unreadable(f"it is damaged, or is not a {kind} file") from error


def _read_whole(path: Path, kind: str) -> Document:
    if kind in _ARCHIVES:
        check_package(path)
    if kind == ".pptx":
        from disputa.documents.slides import read_slides

        return read_slides(path)
    paragraphs, declared = _read_unpaged(path, kind)
    if not any(paragraph.text for paragraph in paragraphs):
        raise Unreadable("it has no text")
    return Document([Sections().page(paragraphs)], describe(paragraphs, declared, path.name))


def _read_unpaged(path: Path, kind: str) -> tuple[list[Paragraph], Declared]:
    if kind == ".docx":
        from disputa.documents.word import read_word

        return read_word(path)
    if kind == ".odt":
        from disputa.documents.opendocument import read_opendocument

        return read_opendocument(path)
    if kind == ".epub":
        from disputa.documents.ebook import read_ebook

        return read_ebook(path)
    try:
        text = decode(path.read_bytes())
    except ValueError:
        raise Unreadable("it is not text in any usual encoding; save it as UTF-8") from None
    if kind in (*HTML, *MARKDOWN):
        from disputa.documents.markup import read_html, read_markdown

        return read_html(text) if kind in HTML else read_markdown(text)
    return list(map(Paragraph, unwrap(tidy(text)).split("\n\n"))), Declared()
