"""A run's files beside the run store, and deleting a run whole."""

from contextlib import suppress
from pathlib import Path

from disputa.locks import driving, lock_path
from disputa.runs.database import explained
from disputa.runs.store import RunStore


def checkpoint_path(home: Path, run_id: str) -> Path:
    return home / "checkpoints" / f"{run_id}.sqlite"


def delete_checkpoints(home: Path, run_id: str) -> None:
    with explained(home):
        for suffix in ("", "-wal", "-shm"):
            Path(f"{checkpoint_path(home, run_id)}{suffix}").unlink(missing_ok=True)


def delete_run(store: RunStore, prefix: str) -> str:
    run_id = store.resolve(prefix)
    with driving(store.home, run_id):
        store.delete(run_id)
        delete_checkpoints(store.home, run_id)
    # Windows refuses while another process is looking at the lock; an empty file is no harm.
    with suppress(OSError):
        lock_path(store.home, run_id).unlink()
    return run_id
