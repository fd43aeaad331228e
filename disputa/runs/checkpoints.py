"""What lets a run resume: LangGraph's checkpoints and the replies already paid for."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver

from disputa.records.usage import Usage
from disputa.runs.database import Damaged, connect, explain
from disputa.runs.store import checkpoint_path

_REPLIES = "CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT)"


class Checkpoints(SqliteSaver):
    """Also the run's journal of calls: a step that is run again finds its replies here."""

    def recall(self, key: str) -> str | None:
        with self.cursor(transaction=False) as cursor:
            row = cursor.execute("SELECT reply FROM replies WHERE key = ?", (key,)).fetchone()
        return str(row[0]) if row else None

    def remember(self, key: str, reply: str) -> None:
        with self.cursor() as cursor:
            cursor.execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", (key, reply))

    def spent(self) -> Usage:
        with self.cursor(transaction=False) as cursor:
            rows = cursor.execute("SELECT json_extract(reply, '$.usage') FROM replies").fetchall()
        return sum((Usage.model_validate_json(usage) for (usage,) in rows if usage), Usage())

    def keep_only_the_latest(self) -> None:
        """For a run without end. It would empty a `DeltaChannel`, so the state must have none."""
        kept = "SELECT checkpoint_id FROM checkpoints ORDER BY checkpoint_id DESC LIMIT 1 OFFSET 1"
        with self.cursor() as cursor:
            for table in ("writes", "checkpoints"):
                cursor.execute(f"DELETE FROM {table} WHERE checkpoint_id < ({kept})")
            cursor.execute(
                "DELETE FROM replies WHERE rowid < (SELECT max(rowid) - 16 FROM replies)"
            )


@contextmanager
def open_checkpoints(home: Path, run_id: str) -> Iterator[Checkpoints]:
    path = checkpoint_path(home, run_id)
    try:
        with closing(connect(path)) as connection:
            # State is JSON-like, so no class is ever loaded from this file.
            serde = JsonPlusSerializer(allowed_msgpack_modules=None)
            checkpoints = Checkpoints(connection, serde=serde)
            with checkpoints.cursor() as cursor:
                cursor.execute(_REPLIES)
            yield checkpoints
    except sqlite3.Error as error:
        explanation = explain(path, error)
        if isinstance(explanation, Damaged):
            explanation.way_on = (
                "Its turns are stored elsewhere. Once that file is out of the way, the run goes "
                "on from them: disputa resume {run}"
            )
        raise explanation from None
