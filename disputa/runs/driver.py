"""Driving a run's graph, the same way for every job and every front end."""

import contextvars
import queue
import threading
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphRecursionError
from langgraph.types import Command

from disputa.context import Services
from disputa.controls import Controls
from disputa.errors import CapReached, DisputaError, Stopped, StoreError, redact
from disputa.llm.spending import Purse
from disputa.locks import driving
from disputa.objects import Objects
from disputa.options.settings import Settings
from disputa.records.events import Emit, Event, ignore, parse_event
from disputa.records.people import Answer
from disputa.records.run import Json, RunRecord
from disputa.runs.checkpoints import Checkpoints, open_checkpoints
from disputa.runs.jobs import JOBS, Job
from disputa.runs.recorder import Recorder
from disputa.runs.store import RunStore
from disputa.runs.tracing import tracing
from disputa.step import MOST_BRANCHES, NO_STEP_LIMIT

_WAKE_SECONDS = 0.2
_EVENTS_BETWEEN_PRUNINGS = 200
# LangGraph keeps each step's id until its call ends, so a run without end makes many calls.
STEPS_AT_A_STRETCH = 1000


class Driver:
    """Takes one stored run from wherever it stands to its end, a stop or a failure."""

    def __init__(
        self, settings: Settings, run_id: str, objects: Objects, asked: Json | None = None
    ) -> None:
        """`asked` is the graph's input, if the caller gave one and not just the run's id."""
        self.settings = settings
        self.id = run_id
        self.stop = threading.Event()
        self.controls = Controls()
        self.purse = Purse(settings.max_tokens, settings.max_cost)
        self.answer: Answer | None = None
        """For a run that waits for a person."""
        self.disposable = False
        """The run is deleted if it fails before it has a plan: there is nothing to resume."""
        self._objects, self._asked = objects, asked

    def run(self, listener: Emit = ignore) -> RunRecord:
        with closing(self.events()) as events:
            for event in events:
                listener(event)
        return self.load()

    def load(self, last: int = -1) -> RunRecord:
        with RunStore(self.settings.home) as store:
            return store.load(self.id, last=last)

    def events(self) -> Generator[Event, None, None]:
        """The run's events. Leaving early, by Ctrl-C or otherwise, stops the run resumably."""
        inbox: queue.SimpleQueue[Event | BaseException | None] = queue.SimpleQueue()

        def work() -> None:
            try:
                self.drive(inbox.put)
                inbox.put(None)
            except BaseException as error:
                inbox.put(error)

        # On a thread of its own, an interrupt never lands in the middle of a write.
        worker = threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True)
        worker.start()
        try:
            while True:
                try:
                    item = inbox.get(timeout=_WAKE_SECONDS)
                except queue.Empty:
                    continue
                if item is None:
                    return
                if isinstance(item, BaseException):
                    raise item
                yield item
        finally:
            self.stop.set()
            worker.join()

    def drive(self, listener: Emit) -> None:
        """On the calling thread."""
        with RunStore(self.settings.home) as store:
            try:
                with driving(store.home, self.id):
                    self._drive_locked(store, listener)
            except DisputaError as error:
                disposable = self.disposable and store.has(self.id)
                if disposable and not store.load(self.id, last=0).settings:
                    store.delete(self.id)
                else:
                    error.run_id = self.id
                raise

    def _drive_locked(self, store: RunStore, listener: Emit) -> None:
        run, before = store.load(self.id, last=1), self.purse.spent
        renewed = self._renew(store, run)
        if run.status == "done" and not renewed:
            return
        store.set_status(self.id, "running")
        recorder = Recorder(store, run, self.settings)
        try:
            with tracing():
                if self.settings.server and JOBS[run.kind].remote:
                    self._drive_remotely(self.settings.server, store, recorder, listener)
                else:
                    self._drive_here(run, store, recorder, listener, renewed)
        except CapReached as error:
            recorder.spent(self.purse.spent - before)
            store.set_status(self.id, "stopped", str(error))
            raise
        except Stopped:
            recorder.finish()
            store.set_status(self.id, "stopped")
            raise
        except Exception as error:
            # On a full disk this fails too, and the first error is the one to report.
            with suppress(StoreError):
                store.set_status(self.id, "failed", redact(str(error) or repr(error)))
                recorder.finish()
            raise
        store.set_status(self.id, "waiting" if recorder.waiting else "done")
        if run.kind == "refine":
            # It cannot be forked, and they are many times the size of its documents.
            store.delete_checkpoints(self.id)

    def _renew(self, store: RunStore, run: RunRecord) -> bool:
        """An endless run takes a new input over its old state, if it ended or anything changed."""
        if self._asked is None or not JOBS[run.kind].endless:
            return False
        origin = (self._asked, self.settings.model_dump(mode="json"))
        if run.status != "done" and origin == store.origin(self.id):
            return False
        store.set_origin(self.id, *origin)
        return True

    def _drive_remotely(
        self, url: str, store: RunStore, recorder: Recorder, listener: Emit
    ) -> None:
        from disputa.runs.remote import RemoteRun

        run = store.load(self.id, last=1)
        remote = RemoteRun(url, run, recorder, listener, self.stop, self.purse)
        remote.drive(self._input(JOBS[run.kind], store), self.answer)

    def _drive_here(
        self, run: RunRecord, store: RunStore, recorder: Recorder, listener: Emit, renewed: bool
    ) -> None:
        job = JOBS[run.kind]
        with open_checkpoints(store.home, self.id) as checkpoints:
            # The store lacks the calls of a step that was killed, and a chat's journal is pruned.
            self.purse.add(max(run.usage, checkpoints.spent(), key=lambda usage: usage.tokens))
            services = Services(
                self.settings,
                journal=checkpoints,
                stop=self.stop,
                controls=self.controls,
                objects=self._objects,
                purse=self.purse,
            )
            graph = job.builder.compile(checkpoints, name=run.kind)
            config: RunnableConfig = {
                "configurable": {"thread_id": self.id},
                "recursion_limit": STEPS_AT_A_STRETCH if job.endless else NO_STEP_LIMIT,
                "max_concurrency": MOST_BRANCHES,
            }
            saved = graph.get_state(config)
            again = renewed or not saved.values.get("plan") or saved.next == (job.starts_over_at,)
            recorder.state({} if again else saved.values)
            answer: Any = self.answer and Command(resume=self.answer.model_dump())
            given = self._input(job, store) if again else answer
            while True:
                steps: Any = graph.stream(
                    given,
                    config,
                    context=services,
                    stream_mode=["custom", "values"],
                    subgraphs=True,
                    durability="sync",
                )
                with closing(steps), suppress(GraphRecursionError):
                    self._relay(steps, recorder, listener, checkpoints if job.endless else None)
                    return
                given = None

    def _relay(
        self, steps: Iterable[Any], recorder: Recorder, listener: Emit, endless: Checkpoints | None
    ) -> None:
        for number, (subgraph, mode, data) in enumerate(steps):
            try:
                if mode == "custom":
                    event = parse_event(data)
                    recorder.event(event)
                    listener(event)
                elif not subgraph:
                    interrupts = data.get("__interrupt__")
                    recorder.state(data, interrupts[0].value if interrupts else None)
                if endless and number % _EVENTS_BETWEEN_PRUNINGS == 0:
                    endless.keep_only_the_latest()
            except BaseException:
                # The graph waits for its running steps, which must not go on unrecorded.
                self.stop.set()
                raise

    def _input(self, job: Job, store: RunStore) -> Json:
        """If the checkpoints are gone, the turns in the store are still there to go on from."""
        graph_input = store.origin(self.id)[0]
        run = store.load(self.id, last=job.history)
        if not run.turns:
            return graph_input
        cards = {"cards": [card.model_dump() for card in run.cards]} if run.cards else {}
        return graph_input | cards | {"history": [turn.model_dump() for turn in run.turns]}
