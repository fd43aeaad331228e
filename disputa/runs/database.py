"""SQLite as both stores use it, with its failures put into words."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from disputa.errors import StoreError, unusable

_BUSY_SECONDS = 30


class Damaged(StoreError):
    """Trying again will not help."""


def connect(path: Path) -> sqlite3.Connection:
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
    except (sqlite3.OperationalError, OSError) as error:
        raise unusable(path, error.strerror if isinstance(error, OSError) else error) from None
    except sqlite3.DatabaseError as error:
        raise Damaged(damaged(path, str(error))) from None


def damaged(path: Path, reason: str) -> str:
    return (
        f"{path} is damaged ({reason}), and was left as it is. Restore it from a backup, or move "
        "it away."
    )
