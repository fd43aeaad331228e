"""What has been posted and what was about to be: one small row for each channel or thread."""

import sqlite3
from pathlib import Path

from pydantic import BaseModel

from disputa.errors import StoreError
from disputa.runs.database import Database, damaged, use_write_ahead_log

# More than one step of a graph can announce, which is as far back as a replay goes.
_TURNS_KEPT = 32


class Sent(BaseModel):
    id: int
    webhook: int | None = None


class Sending(BaseModel):
    """Written before a message is sent, so that the history can tell whether it arrived."""

    after: int
    webhook: int | None
    placeholder: bool


class Posted(BaseModel):
    digest: str
    parts: int = 0


class Page(BaseModel):
    place: int
    channel: int
    run: str = ""
    created: str = ""
    """Tells a run from a deleted one that had the same id."""
    skipped: int = 0
    """Turns up to this one are older than the record."""
    turns: dict[int, Posted] = {}
    sending: Sending | None = None
    placeholder: Sent | None = None

    @property
    def is_thread(self) -> bool:
        return self.place != self.channel

    @property
    def latest(self) -> int:
        return max(self.turns, default=0)

    def open_turn(self, n: int, digest: str) -> Posted:
        """A turn that comes again with other words is a new one, and so are all after it."""
        if n not in self.turns or self.turns[n].digest != digest:
            kept = {m: turn for m, turn in self.turns.items() if n - _TURNS_KEPT < m < n}
            self.turns = kept | {n: Posted(digest=digest)}
        return self.turns[n]


class Ledger(Database):
    def __init__(self, home: Path, channel: int) -> None:
        super().__init__(home / "discord" / f"{channel}.sqlite")
        self._channel = channel

    def _prepare(self, connection: sqlite3.Connection) -> None:
        use_write_ahead_log(connection)
        connection.execute(
            "CREATE TABLE IF NOT EXISTS pages (place INTEGER PRIMARY KEY, page TEXT NOT NULL)"
        )

    def page(self, place: int) -> Page:
        return self._pages().get(place) or Page(place=place, channel=self._channel)

    def threads(self) -> list[Page]:
        return [page for page in self._pages().values() if page.is_thread]

    def save(self, page: Page) -> None:
        self._write("REPLACE INTO pages VALUES (?, ?)", page.place, page.model_dump_json())

    def forget(self, page: Page) -> None:
        self._write("DELETE FROM pages WHERE place = ?", page.place)

    def _pages(self) -> dict[int, Page]:
        rows = self._read("SELECT place, page FROM pages")
        try:
            return {place: Page.model_validate_json(page) for place, page in rows}
        except ValueError:
            raise StoreError(damaged(self.path, "a row cannot be read")) from None
