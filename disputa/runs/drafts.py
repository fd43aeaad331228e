"""Reading a text that is to be checked or refined."""

import os
import re
from pathlib import Path
from typing import BinaryIO

from disputa.documents.pages import Unreadable, check_size
from disputa.documents.readers import EXTRACTED, HTML, check_readable, read_document, suffix
from disputa.errors import UsageError
from disputa.options.check import LONGEST_TEXT
from disputa.records.events import Emit, Notice
from disputa.text.files import decode, read_text

# No character takes more than four bytes, and the rest of a file is pictures and markup.
_LARGEST_TEXT, LARGEST_DRAFT = 4 * LONGEST_TEXT, 20_000_000


def read_draft(path: Path, emit: Emit, job: str = "check") -> str:
    """Text and Markdown stay as they were written, so that they can be given back with marks."""
    extracted = suffix(path.name) in EXTRACTED
    try:
        check_size(path.stat().st_size, LARGEST_DRAFT if extracted else _LARGEST_TEXT)
        check_readable(path)
        if not extracted:
            return _text(path.read_bytes())
        document = read_document(path, password=os.environ.get("DISPUTA_PDF_PASSWORD"))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except Unreadable as error:
        raise UsageError(f"Cannot {job} {path}: {error}.") from None
    if unread := ", ".join(str(n) for n, why in document.unread.items() if why != "blank"):
        done = "checked" if job == "check" else job
        text = f"These pages of {path.name} have no text, and are not {done}: {unread}."
        emit(Notice(text=text, level="warning"))
    return "\n\n".join(page.text for page in document.pages)


def read_draft_to_refine(path: Path, emit: Emit) -> str:
    """Word and HTML keep their headings, lists, tables and links, as Markdown."""
    kind = suffix(path.name)
    if kind not in EXTRACTED:
        return read_text(path)
    text = read_draft(path, emit, "read")
    if kind not in (".docx", *HTML):
        return text
    import mammoth  # type: ignore[import-untyped]
    from markdownify import markdownify

    if kind == ".docx":
        titled = "p[style-name='Title'] => h1:fresh"
        html = mammoth.convert_to_html(
            str(path), style_map=titled, convert_image=lambda _: []
        ).value
    else:
        html = re.sub(r"(?is)<title>.*?</title>", "", read_text(path, LARGEST_DRAFT // 10**6))
    return markdownify(html, heading_style="ATX", bullets="-", table_infer_header=True).strip()


def read_piped_draft(stream: BinaryIO) -> str:
    data = stream.read(_LARGEST_TEXT + 1)
    try:
        if len(data) > _LARGEST_TEXT:
            raise Unreadable(f"it is over the limit of {_LARGEST_TEXT / 1e6:.0f} MB; split it")
        if data.startswith((b"%PDF-", b"PK\3\4")):
            raise Unreadable("it is not text; name the file in place of -")
        return _text(data)
    except Unreadable as error:
        raise UsageError(f"Cannot check standard input: {error}.") from None


def _text(data: bytes) -> str:
    if not data.strip():
        raise Unreadable("it is empty")
    try:
        # The numbers in a terminal's colour codes would be taken for figures.
        return re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", decode(data))
    except ValueError:
        raise Unreadable("it is not text in any usual encoding; save it as UTF-8") from None
