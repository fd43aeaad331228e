"""The record of an index in SQLite: files, their passages, and a vector for each distinct text."""

import hashlib
import json
import sqlite3
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from disputa.documents.pages import Stretch
from disputa.records.turns import About, Part, Passage

_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
    source TEXT PRIMARY KEY, stamp TEXT, digest TEXT, problem TEXT, locked INTEGER,
    ocr INTEGER, pages_without_text TEXT);
CREATE TABLE IF NOT EXISTS passages (
    source TEXT, n INTEGER, page INTEGER, label TEXT, text_id TEXT, PRIMARY KEY (source, n));
CREATE TABLE IF NOT EXISTS texts (id TEXT PRIMARY KEY, text TEXT, vector BLOB);
CREATE TABLE IF NOT EXISTS notes (key TEXT PRIMARY KEY, value TEXT);
"""
# The first release's catalogs lack these, and a locked PDF's passages must outlive the upgrade.
_ADDED_COLUMNS = """
BEGIN;
ALTER TABLE files ADD causes TEXT DEFAULT '{}';
ALTER TABLE files ADD about TEXT DEFAULT '{}';
ALTER TABLE passages ADD section TEXT;
ALTER TABLE passages ADD part TEXT DEFAULT 'body';
PRAGMA user_version = 1;
COMMIT;
"""
_PUT_FILE = "REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
# A full disk or a read-only folder is no reason to throw an index away.
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


class Damaged(Exception):
    """The index contradicts itself or its embedder, and must be made again."""


class FileRecord(NamedTuple):
    source: str
    stamp: str = ""
    """Size and times when it was read. Empty if they cannot vouch for its content."""
    digest: str = ""
    """The version of the rules that it was read by, and its `content`."""
    problem: str | None = None
    locked: bool = False
    """Whether it waits for a password. With no `problem`, it has passages from an earlier one."""
    ocr: bool | None = None
    pages_without_text: str = "[]"
    """As JSON, like `causes`, which says why for each of them, and `about`."""
    causes: str = "{}"
    about: str = "{}"

    @property
    def content(self) -> str:
        return self.digest.rpartition(" ")[2]


class Place(NamedTuple):
    source: str
    page: int | None
    label: str | None
    text_id: str
    section: str | None
    part: Part

    @property
    def key(self) -> tuple[object, ...]:
        """What ids and fingerprints are made from."""
        return self.source, self.page, self.label, self.text_id


def text_id(text: str) -> str:
    """Texts that differ only in spacing are one text."""
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:24]


@contextmanager
def open_catalog(path: Path) -> Iterator["Catalog"]:
    try:
        with closing(sqlite3.connect(path)) as db:
            db.executescript(_SCHEMA)
            if not db.execute("PRAGMA user_version").fetchone()[0]:
                db.executescript(_ADDED_COLUMNS)
            yield Catalog(db)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "SQLITE_CORRUPT").startswith(_DAMAGE):
            raise Damaged("was damaged") from None
        raise


class Catalog:
    """Each write is one transaction, so a kill leaves a file either whole or absent."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def note(self, key: str) -> str:
        row = self._db.execute("SELECT value FROM notes WHERE key = ?", (key,)).fetchone()
        return str(row[0]) if row else ""

    def set_note(self, key: str, value: str) -> None:
        with self._db:
            self._db.execute("REPLACE INTO notes VALUES (?, ?)", (key, value))

    @property
    def revision(self) -> str:
        """Changes whenever the passages do."""
        return self.note("revision")

    def fingerprints(self) -> tuple[str, str]:
        """Each is the same for the same documents, even in an index that was built again.

        The first is of the files, however they are cut. The second is of the passages that they
        were first cut into, by which the first release knew them.
        """
        read = [record for record in self.files().values() if not record.problem]
        of_passages = text_id(json.dumps([place.key for place in self.places()]))
        # A shared library has only passages.
        if not all(record.content for record in read):
            return of_passages, of_passages
        of_files = text_id(json.dumps([(each.source, each.content, each.ocr) for each in read]))
        return of_files, self.note(self._first_cut()) or of_passages

    def keep_fingerprints(self) -> None:
        """Call this before the same files are cut again."""
        self.set_note(self._first_cut(), self.fingerprints()[1])

    def _first_cut(self) -> str:
        """Without what new rules may change: which pages need OCR, and which kinds are read."""
        later_kinds = (".pptx", ".odt", ".epub")
        read = [(each.source, each.content) for each in self.files().values() if not each.problem]
        first = [each for each in read if not each[1].endswith(later_kinds)]
        return f"first cut of {text_id(json.dumps(first))}"

    def files(self) -> dict[str, FileRecord]:
        rows = self._db.execute("SELECT * FROM files ORDER BY source")
        return {row[0]: FileRecord(*row) for row in rows}

    def restamp(self, records: Iterable[FileRecord]) -> None:
        with self._db:
            self._db.executemany(_PUT_FILE, records)

    def put(self, files: Iterable[tuple[FileRecord, list[Stretch]]]) -> None:
        """Replace these files' passages, whose texts must be stored already."""
        with self._db:
            for record, passages in files:
                source = record.source
                self._db.execute(_PUT_FILE, record)
                old = self._db.execute("DELETE FROM passages WHERE source = ?", (source,))
                self._db.executemany(
                    "INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?)",
                    [
                        (source, n, page, label, text_id(text), section, part)
                        for n, (text, page, label, section, part) in enumerate(passages)
                    ],
                )
                if passages or old.rowcount:
                    self._revise()

    def remove(self, sources: Iterable[str]) -> None:
        with self._db:
            for source in sources:
                self._db.execute("DELETE FROM files WHERE source = ?", (source,))
                self._db.execute("DELETE FROM passages WHERE source = ?", (source,))
                self._revise()

    def _revise(self) -> None:
        self._db.execute("REPLACE INTO notes VALUES ('revision', ?)", (uuid.uuid4().hex,))

    def drop_unused_texts(self) -> None:
        with self._db:
            self._db.execute("DELETE FROM texts WHERE id NOT IN (SELECT text_id FROM passages)")

    def has_text(self, text: str) -> bool:
        found = self._db.execute("SELECT 1 FROM texts WHERE id = ?", (text_id(text),))
        return found.fetchone() is not None

    def add_texts(self, texts: list[str], vectors: np.ndarray) -> None:
        self.check_dimensions(vectors[0])
        rows = zip(map(text_id, texts), texts, map(bytes, vectors.astype("<f2")), strict=True)
        with self._db:
            self._db.executemany("REPLACE INTO texts VALUES (?, ?, ?)", rows)

    def check_dimensions(self, vector: np.ndarray) -> None:
        row = self._db.execute("SELECT length(vector) FROM texts LIMIT 1").fetchone()
        if row and row[0] != 2 * len(vector):
            raise Damaged("was made by another model of the same name")

    def count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM passages").fetchone()[0])

    def places(self) -> list[Place]:
        rows = self._db.execute(
            "SELECT source, page, label, text_id, section, part FROM passages ORDER BY source, n"
        )
        return [Place(*row) for row in rows]

    def passages_of(self, source: str) -> list[Stretch]:
        rows = self._db.execute(
            "SELECT text, page, label, section, part FROM passages JOIN texts ON id = text_id"
            " WHERE source = ? ORDER BY n",
            (source,),
        )
        return [Stretch(*row) for row in rows]

    def texts(self, places: Iterable[Place]) -> Iterator[str]:
        return (str(self._stored("text", place.text_id)) for place in places)

    def vectors(self, ids: Sequence[str]) -> np.ndarray:
        rows = [np.frombuffer(self._stored("vector", id_), "<f2") for id_ in ids]
        return np.array(rows, dtype=np.float32)

    def passage(self, place: Place, score: float) -> Passage:
        (text,) = self.texts([place])
        if text_id(text) != place.text_id:
            raise Damaged("was damaged")
        about = self._db.execute("SELECT about FROM files WHERE source = ?", (place.source,))
        return Passage(
            **About.model_validate_json(about.fetchone()[0]).model_dump(),
            id=text_id(json.dumps(place.key))[:16],
            source=place.source,
            page=place.page,
            page_label=place.label,
            section=place.section,
            part=place.part,
            text=text,
            score=score,
        )

    def _stored(self, column: str, id_: str) -> Any:
        row = self._db.execute(f"SELECT {column} FROM texts WHERE id = ?", (id_,)).fetchone()
        if row is None:
            raise Damaged("was damaged")
        return row[0]
