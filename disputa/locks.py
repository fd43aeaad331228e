"""Work for one process at a time. The system frees a lock when its process dies, in any way."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from disputa.errors import DisputaError, unusable
from disputa.records.events import Emit, Notice

# Long enough to outwait another process's `is_driven`.
_PATIENCE = 0.5
_POLL = 0.01


@contextmanager
def exclusively(path: Path, work: str, emit: Emit) -> Iterator[None]:
    lock = FileLock(path)
    try:
        held = lock.acquire(2, _POLL)
    except Timeout:
        emit(Notice(text=f"Waiting for another run to finish {work}."))
        held = lock.acquire()
    with held:
        yield


def lock_path(home: Path, run_id: str) -> Path:
    return home / "locks" / f"{run_id}.lock"


@contextmanager
def driving(home: Path, run_id: str, what: str = "") -> Iterator[None]:
    """Be a run's one driver. Unlike `exclusively`, this refuses to wait for another."""
    path = lock_path(home, run_id)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        held = FileLock(path, thread_local=False).acquire(_PATIENCE, _POLL)
    except Timeout:
        who = what or f"Run {run_id}"
        raise DisputaError(f"{who} is running in another process. Stop it there first.") from None
    except OSError as error:
        raise unusable(home, error.strerror) from None
    with held:
        yield


def is_driven(home: Path, run_id: str) -> bool:
    path = lock_path(home, run_id)
    if not path.exists():
        return False
    try:
        with FileLock(path, timeout=0):
            return False
    except OSError as error:
        return isinstance(error, Timeout)


@contextmanager
def writing_to(cache: Path) -> Iterator[None]:
    """Turn a full disk or a read-only folder into advice."""
    try:
        yield
    except OSError as error:
        raise DisputaError(
            f"Cannot use {error.filename or cache}: {error.strerror or error}. "
            "Mend that, or set DISPUTA_CACHE to another folder."
        ) from error
