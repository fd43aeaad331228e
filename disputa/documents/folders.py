"""Which files of a folder are documents."""

import os
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from disputa.documents.pages import MAX_FILES
from disputa.documents.readers import may_be_document
from disputa.errors import UsageError

_TOOL_FOLDERS = ("__pycache__", "__MACOSX", "node_modules")
_EXAMPLE_MARK = b"disputa: example documents"


def example_path() -> Path:
    """The folder of the packaged example documents."""
    return Path(next(iter(import_module("disputa.example").__path__)))


def list_files(library: Path) -> dict[str, str]:
    """Paths by source name, in order, including the kinds that are refused by name."""
    if library.is_file():
        return {_printable(library.name): str(library)}
    files: dict[str, str] = {}
    try:
        for source, path in _walk(str(library)):
            files[_printable(source)] = path
            if len(files) > MAX_FILES:
                raise UsageError(
                    f"{library} holds more than {MAX_FILES:,} documents. Choose a smaller folder."
                )
    except OSError as error:
        raise UsageError(f"Cannot read {library}: {error.strerror}. Check the path.") from None
    return dict(sorted(files.items()))


def _walk(folder: str) -> Iterator[tuple[str, str]]:
    # A stack and not recursion, for folders that nest a thousand deep.
    stack, visited = _entries(folder, ""), {_identity(folder)}
    while stack:
        prefix, entry = stack.pop()
        # Word keeps a `~$` file beside each open document.
        if entry.name.startswith((".", "~$")) or entry.name in _TOOL_FOLDERS:
            continue
        try:
            if not entry.is_dir():
                if may_be_document(entry.name):
                    yield prefix + entry.name, entry.path
            elif (real := _identity(entry.path)) not in visited and not _is_example(Path(entry)):
                visited.add(real)
                stack += _entries(entry.path, f"{prefix}{entry.name}/")
        except OSError:
            # Listed, so that the attempt to read it names it as skipped.
            yield f"{prefix}{entry.name}/", entry.path


def _entries(folder: str, prefix: str) -> list[tuple[str, os.DirEntry[str]]]:
    with os.scandir(folder) as listing:
        return [(prefix, each) for each in sorted(listing, key=lambda e: e.name, reverse=True)]


def _identity(folder: str) -> object:
    """The same by whichever link it is reached. Some network drives number no folder."""
    status = Path(folder).stat()
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(folder)


def _is_example(folder: Path) -> bool:
    marker = folder / "__init__.py"
    return marker.is_file() and _EXAMPLE_MARK in marker.read_bytes()


def _printable(name: str) -> str:
    """A name from an old archive may not be UTF-8, which SQLite and JSON insist on."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")
