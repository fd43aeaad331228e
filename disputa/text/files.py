"""Reading text as people save it, and writing it so that a crash leaves no half file."""

import io
import itertools
import os
import re
import tempfile
import tomllib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from disputa.errors import DisputaError, UsageError

_LONGEST_BASE_BYTES = 120


def base_name(name: str) -> str:
    """Safe as the start of a file's name on every system."""
    safe = re.sub(r'[\x00-\x1f<>:"/\\|?*]+', "-", name).strip(". ") or "document"
    return safe.encode(errors="replace")[:_LONGEST_BASE_BYTES].decode(errors="ignore")


def decode(data: bytes) -> str:
    """Text with `\\n` line ends. Raises `ValueError` if the bytes are not text."""
    import chardet

    # All of it is examined, since the first accent may come late.
    encoding = chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True)["encoding"]
    if encoding is None:
        raise ValueError("it is not text")
    return io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace").read()


def read_text(path: Path, megabytes: int = 5) -> str:
    try:
        # A device or a pipe has no size to ask for.
        with path.open("rb") as file:
            data = file.read(megabytes * 10**6 + 1)
        if len(data) > megabytes * 10**6:
            raise UsageError(f"{path} is over the limit of {megabytes} MB. Name a smaller file.")
        return decode(data)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except ValueError:
        raise UsageError(f"{path} is not a text file. Save it as UTF-8 text.") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        hint = " Write Windows paths in single quotes." * (
            "\\" in str(error) or "hex" in str(error)
        )
        raise UsageError(f"{path} is not valid TOML: {error}.{hint}") from None


def write_whole(path: Path, text: str | bytes) -> None:
    """Replace `path` in one step."""
    with _staged(path, text, uuid.uuid4().hex) as temporary:
        temporary.replace(path)


def write_new(path: Path, text: str, writer: str) -> Path:
    """Write in one step, never over another file. Returns `path`, or a free name like it.

    What a killed `writer` left behind is cleared away by its next write.
    """
    with _staged(path, text, writer) as temporary:
        others = (path.with_suffix(f".{number}{path.suffix}") for number in itertools.count(2))
        return next(each for each in itertools.chain([path], others) if _claim(temporary, each))


def _claim(temporary: Path, path: Path) -> bool:
    try:
        # Unlike a rename, a link fails if the name is taken.
        path.hardlink_to(temporary)
    except OSError:
        if os.path.lexists(path):
            # The same bytes are our own, from before a crash.
            return path.is_file() and path.read_bytes() == temporary.read_bytes()
        # Some file systems have no links.
        temporary.rename(path)
    return True


@contextmanager
def _staged(path: Path, text: str | bytes, writer: str) -> Iterator[Path]:
    temporary = path.with_name(f".{writer}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary.unlink(missing_ok=True)
        with temporary.open("xb") as file:
            file.write(text.encode() if isinstance(text, str) else text)
            file.flush()
            os.fsync(file.fileno())
        yield temporary
    except OSError as error:
        raise DisputaError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            temporary.unlink()


def require_writable(folder: Path, advice: str) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UsageError(f"Cannot write to {folder}: {error.strerror}. {advice}") from None
