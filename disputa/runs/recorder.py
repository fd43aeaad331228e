"""Copying what a graph produces into the run store."""

from pathlib import Path

from disputa.options.settings import Settings
from disputa.records.events import DocumentUpdated, Event
from disputa.records.people import PERSON
from disputa.records.run import Json, RunRecord
from disputa.records.usage import Usage
from disputa.records.versions import Document
from disputa.runs.document_files import DocumentFiles
from disputa.runs.jobs import JOBS
from disputa.runs.store import RunStore

# A long refinement is saved whole only as it grows by a share, so that time keeps step with size.
_ALWAYS_SAVED, _GROWTH = 200_000, 1.1


class Recorder:
    def __init__(self, store: RunStore, run: RunRecord, settings: Settings) -> None:
        self._store, self._id = store, run.id
        self._folder = settings.refine.output_dir or Path.cwd()
        self._documents = {document.id: document for document in run.documents}
        self._files: DocumentFiles | None = None
        self._result: Json = {}
        self._turns = JOBS[run.kind].turns
        self._last_turn = self._saved_size = 0
        self._stored_before = run.turns[-1].n if run.turns else 0

    @property
    def waiting(self) -> bool:
        return "waiting" in self._result

    def state(self, state: Json, waiting: Json | None = None) -> None:
        """The graph's state after a step, and what it then asks of a person."""
        if not state.get("plan"):
            return
        result = {"settings": state["plan"]} | {
            key: state[key]
            for key in ("usage", "verdict", "claims", "cards", "case")
            if state.get(key)
        }
        if waiting:
            result["waiting"] = waiting
        turns = [turn for turn in state.get(self._turns, ()) if turn["n"] > self._last_turn]
        changed, self._result = result != self._result, result
        for document in state.get("documents", ()):
            self._keep(Document.model_validate(document))
        if turns or changed or state.get("documents"):
            self._save(turns)
            self._last_turn = turns[-1]["n"] if turns else self._last_turn

    def spent(self, usage: Usage) -> None:
        """With the calls of a step that did not finish."""
        if self._result:
            self._result["usage"] = usage.model_dump()
            self._save([])

    def event(self, event: Event) -> None:
        """Documents reach the graph's state only when they stop; events bring them sooner."""
        if isinstance(event, DocumentUpdated):
            self._keep(event.document)
            size = sum(len(v.text) for each in self._documents.values() for v in each.versions)
            if size < _ALWAYS_SAVED or size > self._saved_size * _GROWTH:
                self._saved_size = size
                self._save([])

    def finish(self) -> None:
        if self._documents and self._result:
            self._save([])

    def _keep(self, document: Document) -> None:
        if self._files is None:
            self._files = DocumentFiles(
                self._folder, self._result["settings"]["name"], self._id, self._documents.values()
            )
        self._files.publish(document)
        self._documents[document.id] = document

    def _save(self, turns: list[Json]) -> None:
        result = dict(self._result)
        if self._documents:
            order = {key: place for place, key in enumerate(result["settings"]["ids"])}
            documents = sorted(
                self._documents.values(), key=lambda each: order.get(each.id, len(order))
            )
            result["documents"] = [document.model_dump() for document in documents]
            result["usage"] = sum((document.usage for document in documents), Usage()).model_dump()
        self._store.save(self._id, result, turns)
        for turn in (turn for turn in turns if turn["n"] > self._stored_before):
            if turn["stage"] == PERSON:
                message = {"name": turn["speaker"], "text": turn["text"]}
                self._store.discard(self._id, PERSON, message)
