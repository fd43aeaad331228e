"""SQLite as every store uses it, with its failures put into words."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from disputa.errors import StoreError, unusable

_BUSY_SECONDS = 30


class Damaged(StoreError):
    """Trying again will not help."""


class Database:
    """A file that is opened when first needed, and shared between threads."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    def _prepare(self, connection: sqlite3.Connection) -> None:
        raise NotImplementedError

    def _read(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self._lock, explained(self.path):
            if self._connection is None and not self.path.exists():
                return []
            return self._open().execute(query, values).fetchall()

    def _write(self, statement: str, *values: object) -> None:
        with self._writing() as database:
            database.execute(statement, values)

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._lock, explained(self.path), self._open() as database:
            yield database

    def _open(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = connect(self.path)
            self._connection.row_factory = sqlite3.Row
            try:
                self._prepare(self._connection)
            except BaseException:
                self.close()
                raise
        return self._connection


def connect(path: Path) -> sqlite3.Connection:
    with explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        # Even to read, SQLite makes its log beside the file, unless told that nothing will change.
        frozen = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    address = f"{path.absolute().as_uri()}?immutable=1" if frozen else path
    connection = sqlite3.connect(
        address, timeout=_BUSY_SECONDS, check_same_thread=False, uri=frozen
    )
    # With a write-ahead log this survives any crash of ours, without a disk flush for each step.
    connection.execute("PRAGMA synchronous = NORMAL")
    return connection


def use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """SQLite does not wait its turn for this one statement, so we do."""
    from tenacity import Retrying, retry_if_exception_message, stop_after_delay, wait_fixed

    Retrying(
        retry=retry_if_exception_message(match=".*locked"),
        stop=stop_after_delay(_BUSY_SECONDS),
        wait=wait_fixed(0.02),
        reraise=True,
    )(connection.execute, "PRAGMA journal_mode = WAL")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise unusable(path, error.strerror) from None
    except sqlite3.Error as error:
        raise explain(path, error) from None


def explain(path: Path, error: sqlite3.Error) -> StoreError:
    if isinstance(error, sqlite3.OperationalError):
        return unusable(path, error)
    return Damaged(damaged(path, str(error)))


def damaged(path: Path, reason: str) -> str:
    return (
        f"{path} is damaged ({reason}), and was left as it is. Restore it from a backup, or move "
        "it away."
    )
