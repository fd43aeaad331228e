"""Bringing a catalog up to date with its folder."""

import hashlib
import json
import os
import time
from pathlib import Path

from pydantic import BaseModel, Field

from disputa.documents import ocr
from disputa.documents.pages import Cause, Document, Locked, Stretch, Unreadable
from disputa.documents.readers import check_readable, reading, suffix
from disputa.options.settings import KnowledgeSettings
from disputa.records.events import Emit, Notice, Progress
from disputa.records.turns import shortened
from disputa.retrieval.catalog import Catalog, FileRecord
from disputa.retrieval.chunking import split_passages
from disputa.retrieval.embedding_queue import BATCH, EmbeddingQueue
from disputa.retrieval.embeddings import Embedder

# Change this when reading or chunking does, and every file is read again into the same index.
_RULES = "4 "
_CAUSES: dict[Cause, str] = {
    "picture": "it is a scan or a picture",
    "font": "its font does not say which letters it draws",
    "damaged": "the file is damaged there; get another copy",
}
_MOST_WARNINGS = 20
_LONGEST_NAME = 200
# A second save within one tick of the file system's clock, 2 s at worst, leaves the times alone.
_SETTLED_SECONDS = 2


class IndexReport(BaseModel):
    """The state of an index, and what one update did to it."""

    files: int = Field(0, description="Files that were read, now or earlier.")
    passages: int = 0
    added: list[str] = Field([], description="Files that are new to the index.")
    changed: list[str] = []
    removed: list[str] = []
    embedded: int = Field(0, description="Passages that needed a new embedding.")
    skipped: dict[str, str] = Field({}, description="Files left out, each with the reason.")
    pages_without_text: dict[str, list[int]] = {}


class Indexer:
    """One update. Work is saved batch by batch, so an interrupted one is taken up where it was."""

    def __init__(
        self,
        catalog: Catalog,
        embedder: Embedder,
        settings: KnowledgeSettings,
        password: str | None,
        emit: Emit,
    ) -> None:
        self._catalog, self._settings = catalog, settings
        self._embedding = EmbeddingQueue(catalog, embedder, emit)
        self._password, self._emit = password, emit
        self._ocr = reads_scans(settings)
        self._report = IndexReport()
        self._waiting: list[tuple[FileRecord, list[Stretch]]] = []
        self._unchanged: list[FileRecord] = []
        self._known = catalog.files()
        self._twins = {each.content: each for each in self._known.values() if not each.problem}

    def update(self, files: dict[str, str]) -> IndexReport:
        known = self._known
        if any(map(is_outdated, known.values())):
            self._catalog.keep_fingerprints()
            self._emit(Notice(text="This version reads documents better, so it renews the index."))
        stamps = {source: _stamp(path) for source, path in files.items()}
        doubtful = [
            source
            for source, stamp in stamps.items()
            if not (stamp and source in known and self._holds(known[source], stamp))
        ]
        began = False
        try:
            for done, source in enumerate(doubtful):
                path, old = Path(files[source]), known.get(source)
                record = _identify(FileRecord(source, stamps[source]), path)
                if old and _same(old, record) and self._holds(old, old.stamp):
                    if old.stamp != record.stamp:
                        self._unchanged.append(old._replace(stamp=record.stamp))
                    continue
                began = True
                self._emit(Progress(task="Indexing", done=done, total=len(doubtful), unit="files"))
                self._renew(record, path, old)
            self._flush()
        finally:
            self._embedding.close()
            if began:
                count = len(doubtful)
                self._emit(Progress(task="Indexing", done=count, total=count, unit="files"))
        self._catalog.restamp(self._unchanged)
        gone = [source for source in known if source not in files]
        self._catalog.remove(gone)
        self._report.removed += [source for source in gone if not known[source].problem]
        return self._summarize(self._catalog.files() if doubtful or gone else known)

    def _holds(self, record: FileRecord, stamp: str) -> bool:
        """Whether reading the file again would give the same result."""
        if record.stamp != stamp or is_outdated(record):
            return False
        return not self._password if record.locked else record.ocr in (None, self._ocr)

    def _renew(self, record: FileRecord, path: Path, old: FileRecord | None) -> None:
        """Read a file, or copy the passages of its twin: an indexed file with the same bytes."""
        twin = self._twins.get(record.content)
        if twin and self._holds(twin, twin.stamp):
            record, passages = self._copy(twin, record._replace(locked=twin.locked))
        else:
            record, passages = self._read(record, path)
        if twin and (record.locked or record.problem):
            # What cannot be read again, as without its password, keeps its passages.
            record, passages = self._copy(twin, record)
            if old and old.content == record.content and not old.problem:
                self._unchanged.append(record)
                return
        if old and old.content != record.content and self._twins.get(old.content) is old:
            # Its stored passages are about to be replaced, so nothing may copy them.
            del self._twins[old.content]
        self._add(record, passages, old)

    def _copy(self, twin: FileRecord, record: FileRecord) -> tuple[FileRecord, list[Stretch]]:
        own = {name: getattr(record, name) for name in ("source", "stamp", "digest", "locked")}
        return twin._replace(**own), self._catalog.passages_of(twin.source)

    def _read(self, record: FileRecord, path: Path) -> tuple[FileRecord, list[Stretch]]:
        if record.problem:
            return record, []
        size, overlap = self._settings.chunk_size, self._settings.chunk_overlap
        passages: list[Stretch] = []
        try:
            for read in reading(path, self._password, self._ocr):
                if isinstance(read, Document):
                    record = record._replace(
                        ocr=read.ocr,
                        pages_without_text=json.dumps(read.pages_without_text),
                        causes=json.dumps(read.unread),
                        about=read.about.model_dump_json(),
                    )
                    continue
                for stretch in read.stretches:
                    texts = split_passages(stretch.text, size, overlap)
                    passages += [stretch._replace(text=text) for text in texts]
                    self._embedding.add(texts, record.source)
        except (Unreadable, OSError) as error:
            return _refused(record, error), []
        return record, passages

    def _add(self, record: FileRecord, passages: list[Stretch], old: FileRecord | None) -> None:
        was_indexed = old is not None and not old.problem
        if not record.problem:
            (self._report.changed if was_indexed else self._report.added).append(record.source)
        elif was_indexed:
            self._report.removed.append(record.source)
        self._waiting.append((record, passages))
        # Short notes wait for each other, since a request for two passages wastes a round trip.
        if sum(len(own) or 1 for _, own in self._waiting) >= BATCH or record.ocr:
            self._flush()

    def _flush(self) -> None:
        self._report.embedded += self._embedding.finish()
        self._catalog.put(self._waiting)
        self._waiting = []

    def _summarize(self, records: dict[str, FileRecord]) -> IndexReport:
        report, warnings = self._report, []
        for source, record in records.items():
            if record.problem:
                report.skipped[source] = record.problem
                warnings.append(f"Skipped {shortened(source, _LONGEST_NAME)}: {record.problem}.")
            elif pages := json.loads(record.pages_without_text):
                report.pages_without_text[source] = pages
                causes = json.loads(record.causes)
                unread = {page: causes.get(str(page), "picture") for page in pages}
                warnings += unread_notices(source, unread, self._settings)
        if len(warnings) > _MOST_WARNINGS:
            rest = len(warnings) - _MOST_WARNINGS + 1
            warnings[-rest:] = [f"And {rest:,} more. `disputa index --json` names them all."]
        for text in warnings:
            self._emit(Notice(text=text, level="warning"))
        report.files = len(records) - len(report.skipped)
        report.passages = self._catalog.count()
        return report


def reads_scans(settings: KnowledgeSettings) -> bool:
    return settings.ocr == "auto" and ocr.installed()


def unread_notices(source: str, unread: dict[int, Cause], settings: KnowledgeSettings) -> list[str]:
    """One for each cause. A blank page has lost nothing."""
    advice = "install the ocr extra: disputa[ocr]"
    if settings.ocr == "off":
        advice = 'set ocr = "auto" under [knowledge]'
    ocr_helps = suffix(source) == ".pdf" and not reads_scans(settings)
    return [
        f"{source} has no text that can be read on {_name_pages(pages)}: {why}."
        + f" To read such pages, {advice}." * (ocr_helps and cause != "damaged")
        for cause, why in _CAUSES.items()
        if (pages := sorted(page for page, own in unread.items() if own == cause))
    ]


def is_outdated(record: FileRecord) -> bool:
    """Whether it was read by earlier rules."""
    return bool(record.digest) and not record.digest.startswith(_RULES)


def _stamp(path: str) -> str:
    try:
        status = os.stat(path)  # noqa: PTH116 - a Path for each file doubles a refresh's time
    except OSError:
        return ""
    if abs(time.time() - status.st_mtime) < _SETTLED_SECONDS:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _identify(record: FileRecord, path: Path) -> FileRecord:
    try:
        check_readable(path)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except (Unreadable, OSError) as error:
        return _refused(record, error)
    return record._replace(digest=_RULES + digest + suffix(path.name))


def _same(old: FileRecord, new: FileRecord) -> bool:
    return old.digest == new.digest and (bool(new.digest) or old.problem == new.problem)


def _refused(record: FileRecord, error: Unreadable | OSError) -> FileRecord:
    if isinstance(error, OSError):
        # The fault may pass, so nothing is kept that would spare the next attempt.
        return FileRecord(record.source, problem=f"it cannot be read ({error.strerror or error})")
    return record._replace(problem=str(error), locked=isinstance(error, Locked))


def _name_pages(pages: list[int]) -> str:
    """Such as `pages 1-3, 7`."""
    members = set(pages)
    firsts = [page for page in pages if page - 1 not in members]
    lasts = [page for page in pages if page + 1 not in members]
    spans = (f"{a}-{b}" if a < b else str(a) for a, b in zip(firsts, lasts, strict=True))
    return f"page{'s' * (len(pages) > 1)} {', '.join(spans)}"
