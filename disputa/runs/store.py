"""The run store: what users keep. A finished run needs nothing else."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from disputa.errors import StoreError, UsageError
from disputa.records.run import FORMAT, FollowUp, Json, Kind, RunHeading, RunRecord, Status, too_new
from disputa.records.turns import Turn
from disputa.runs.database import Database, damaged, explained, use_write_ahead_log

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS runs (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    topic TEXT NOT NULL,
    created TEXT NOT NULL,
    parent TEXT,
    error TEXT,
    input TEXT NOT NULL,               -- the graph's input
    operator TEXT NOT NULL,            -- the operator's settings, which hold no key
    result TEXT NOT NULL DEFAULT '{{}}'  -- settings, usage, verdict and documents
);
CREATE TABLE IF NOT EXISTS turns (
    run TEXT NOT NULL,
    n INTEGER NOT NULL,
    turn TEXT NOT NULL,
    PRIMARY KEY (run, n)
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
# Made when first needed, so that opening an older store changes nothing in it.
_QUESTIONS = "CREATE TABLE IF NOT EXISTS questions (run TEXT NOT NULL, question TEXT NOT NULL)"
_INBOX = "CREATE TABLE IF NOT EXISTS inbox (run TEXT NOT NULL, kind TEXT, sent TEXT NOT NULL)"
_MOST_WORDS = 20
_HEADING = "id, kind, status, topic, created, parent, error"


def checkpoint_path(home: Path, run_id: str) -> Path:
    return home / "checkpoints" / f"{run_id}.sqlite"


class RunStore(Database):
    def __init__(self, home: Path) -> None:
        super().__init__(home / "runs.sqlite")
        self.home = home

    def create(
        self,
        run_id: str,
        kind: Kind,
        topic: str,
        graph_input: Json,
        operator: Json,
        parent: str | None,
    ) -> None:
        self._write(
            "INSERT INTO runs (id, kind, status, topic, created, parent, input, operator) "
            "VALUES (?, ?, 'stopped', ?, ?, ?, ?, ?)",
            *(run_id, kind, topic, _now(), parent, _json(graph_input), _json(operator)),
        )

    def save(self, run_id: str, result: Json, turns: Sequence[Json] = ()) -> None:
        """Replace the result, and add or replace these turns, in one step."""
        with self._writing() as database:
            database.execute("UPDATE runs SET result = ? WHERE id = ?", (_json(result), run_id))
            database.executemany(
                "INSERT OR REPLACE INTO turns VALUES (?, ?, ?)",
                [(run_id, turn["n"], _json(turn)) for turn in turns],
            )

    def copy(self, parent: str, run_id: str, changes: Json) -> None:
        """A finished run like `parent`, with `changes` to its result, stored in one step."""
        [row] = self._read("SELECT result FROM runs WHERE id = ?", parent)
        with self._writing() as database:
            database.execute(
                f"INSERT INTO runs ({_HEADING}, input, operator, result) SELECT "
                "?, kind, 'done', topic, ?, id, NULL, input, operator, ? FROM runs WHERE id = ?",
                (run_id, _now(), _json(json.loads(row["result"]) | changes), parent),
            )
            database.execute(
                "INSERT INTO turns SELECT ?, n, turn FROM turns WHERE run = ?", (run_id, parent)
            )

    def add_question(self, run_id: str, asked: FollowUp) -> None:
        self._write(_QUESTIONS)
        self._write("INSERT INTO questions VALUES (?, ?)", run_id, asked.model_dump_json())

    def receive(self, run_id: str, kind: str, sent: Json) -> None:
        """Keep what a person sent, until the run has taken it in."""
        self._write(_INBOX)
        self._write("INSERT INTO inbox VALUES (?, ?, ?)", run_id, kind, _json(sent))

    def received(self, run_id: str, kind: str) -> list[Json]:
        rows = self._rows_of(run_id, "inbox")
        return [json.loads(row["sent"]) for row in rows if row["kind"] == kind]

    def discard(self, run_id: str, kind: str, sent: Json) -> None:
        if self._has_table("inbox"):
            first = "SELECT min(rowid) FROM inbox WHERE run = ? AND kind = ? AND sent = ?"
            self._write(f"DELETE FROM inbox WHERE rowid = ({first})", run_id, kind, _json(sent))

    def set_origin(self, run_id: str, graph_input: Json, operator: Json) -> None:
        statement = "UPDATE runs SET input = ?, operator = ? WHERE id = ?"
        self._write(statement, _json(graph_input), _json(operator), run_id)

    def set_status(self, run_id: str, status: Status, error: str | None = None) -> None:
        self._write("UPDATE runs SET status = ?, error = ? WHERE id = ?", status, error, run_id)

    def delete(self, run_id: str) -> None:
        """With its checkpoints, unless a process is driving it."""
        from disputa.locks import driving, lock_path

        with driving(self.home, run_id):
            with self._writing() as database:
                for table in filter(self._has_table, ("questions", "inbox", "turns")):
                    database.execute(f"DELETE FROM {table} WHERE run = ?", (run_id,))
                database.execute("DELETE FROM runs WHERE id = ?", (run_id,))
            self.delete_checkpoints(run_id)
        # Windows refuses while another process is looking at the lock; an empty file is no harm.
        with suppress(OSError):
            lock_path(self.home, run_id).unlink()

    def delete_checkpoints(self, run_id: str) -> None:
        with explained(self.home):
            for suffix in ("", "-wal", "-shm"):
                Path(f"{checkpoint_path(self.home, run_id)}{suffix}").unlink(missing_ok=True)

    def has(self, run_id: str) -> bool:
        return bool(self._read("SELECT 1 FROM runs WHERE id = ?", run_id))

    def resolve(self, prefix: str) -> str:
        """The one id that begins with `prefix`."""
        rows = self._read("SELECT id FROM runs WHERE substr(id, 1, ?) = ?", len(prefix), prefix)
        found: list[str] = [row["id"] for row in rows]
        if not found or not prefix:
            raise UsageError(f"There is no run '{prefix}'. `disputa runs` lists them.")
        if len(found) > 1 and prefix not in found:
            raise UsageError(f"'{prefix}' begins several runs: {', '.join(found[:6])}. Give more.")
        return min(found, key=len)

    def headings(self, containing: str = "") -> list[RunHeading]:
        """Newest first. With `containing`, those whose topic or turns hold each of its words."""
        words = containing.casefold().split()[:_MOST_WORDS]
        holds = (
            f"AND (instr(fold(topic), ?{n}) OR id = ?{n} OR EXISTS (SELECT 1 FROM turns "
            f"WHERE run = id AND instr(fold(json_extract(turn, '$.text')), ?{n})))"
            for n in range(1, len(words) + 1)
        )
        query = f"SELECT {_HEADING} FROM runs WHERE 1 {' '.join(holds)} ORDER BY rowid DESC"
        return list(map(self._heading, self._read(query, *words)))

    def load(self, prefix: str, *, last: int = -1) -> RunRecord:
        """With `last`, only that many of the latest turns."""
        run_id = self.resolve(prefix)
        [row] = self._read(f"SELECT {_HEADING}, result FROM runs WHERE id = ?", run_id)
        turns = self._read(
            "SELECT turn FROM turns WHERE run = ? ORDER BY n DESC LIMIT ?", run_id, last
        )
        questions = self._rows_of(run_id, "questions")
        try:
            return RunRecord(
                **dict(self._heading(row)),
                **json.loads(row["result"]),
                turns=[Turn.model_validate_json(turn["turn"]) for turn in reversed(turns)],
                questions=[FollowUp.model_validate_json(each["question"]) for each in questions],
            )
        except ValueError:
            raise StoreError(damaged(self.path, f"run {run_id} cannot be read")) from None

    def turns(self, run_id: str, after: int) -> list[Turn]:
        rows = self._read(
            "SELECT turn FROM turns WHERE run = ? AND n > ? ORDER BY n", run_id, after
        )
        return [Turn.model_validate_json(row["turn"]) for row in rows]

    def length(self, run_id: str) -> int:
        """The number of its last turn."""
        return int(self._read("SELECT max(n) FROM turns WHERE run = ?", run_id)[0][0] or 0)

    def knowledge_paths(self) -> set[str]:
        """The documents that stored runs were given."""
        rows = self._read("SELECT DISTINCT json_extract(operator, '$.knowledge.path') FROM runs")
        return {row[0] for row in rows if row[0]}

    def origin(self, run_id: str) -> tuple[Json, Json]:
        """The graph's input and the operator's settings that the run began with."""
        [row] = self._read("SELECT input, operator FROM runs WHERE id = ?", run_id)
        return json.loads(row["input"]), json.loads(row["operator"])

    def _has_table(self, name: str) -> bool:
        return bool(self._read("SELECT 1 FROM sqlite_master WHERE name = ?", name))

    def _rows_of(self, run_id: str, table: str) -> list[sqlite3.Row]:
        query = f"SELECT * FROM {table} WHERE run = ? ORDER BY rowid"
        return self._read(query, run_id) if self._has_table(table) else []

    def _heading(self, row: sqlite3.Row) -> RunHeading:
        heading = RunHeading(**dict(row))
        if heading.status == "running":
            from disputa.locks import is_driven

            # A killed process had no chance to say so.
            if not is_driven(self.home, heading.id):
                [now] = self._read("SELECT status FROM runs WHERE id = ?", heading.id) or [row]
                heading.status = "stopped" if now["status"] == "running" else now["status"]
        return heading

    def _prepare(self, connection: sqlite3.Connection) -> None:
        connection.create_function("fold", 1, str.casefold, deterministic=True)
        version, tables = connection.execute(
            "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
        ).fetchone()
        if version > FORMAT:
            raise StoreError(too_new(self.path, version))
        if version == 0:
            if tables:
                raise StoreError(damaged(self.path, "it is not a run store"))
            use_write_ahead_log(connection)
            connection.executescript(_SCHEMA)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def _json(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))
