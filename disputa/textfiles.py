"""Reading text as people save it, and writing it so that a crash leaves no half file."""

import codecs
import os
import uuid
from pathlib import Path

from disputa.domain.errors import DisputaError, UsageError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(data: bytes, declared: str | None = None) -> str:
    """Text with `\\n` line ends. Raises `ValueError` if the bytes are not text.

    `declared` is the encoding that the file claims, as an HTML page may.
    """
    text = data.decode(_encoding(data))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    try:
        if "\0" not in data.decode("utf-8"):
            return "utf-8"
    except UnicodeDecodeError:
        pass
    from charset_normalizer import from_bytes

    guess = from_bytes(data).best()
    if guess is None:
        raise ValueError("it is not text in any usual encoding")
    return guess.encoding


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except ValueError:
        raise UsageError(f"{path} is not a text file. Save it as UTF-8 text.") from None


def write_text(path: Path, text: str) -> None:
    """Replace `path` in one step."""
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        if temporary.exists():
            temporary.unlink()
        raise DisputaError(f"Cannot write {path}: {error.strerror}.") from None
