"""What every node is handed: the services, the event stream and a meter on its calls."""

import contextvars
import dataclasses
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Annotated, Any, Protocol, TypeVar

from langchain_core.runnables import RunnableConfig
from langgraph.channels import DeltaChannel
from langgraph.config import get_stream_writer
from langgraph.pregel import Pregel
from langgraph.runtime import get_runtime

from disputa.context import Services, services_of
from disputa.errors import Stopped, UsageError
from disputa.llm.abilities import Abilities
from disputa.llm.calls import Reply, Request
from disputa.records.events import Emit, Event, Notice, Progress
from disputa.records.run import Json
from disputa.records.usage import Usage, add_usage
from disputa.text.tokens import estimate_tokens

Item = TypeVar("Item")
Result = TypeVar("Result")
Update = dict[str, Any]
Subgraph = Callable[[Any], Any]
"""Runs it with the given context, and returns its `result`."""
# Rounds and turns end a job; LangGraph's own limit of 10,007 steps must not.
NO_STEP_LIMIT = 10**9
# `Models` limits calls; LangGraph's default, which follows the number of cores, must not.
MOST_BRANCHES = 128
# Rules, task, evidence and a little of the last speech.
_LEAST_PROMPT = 350
# Calls count as the node's own, or `stream_mode="messages"` would drop those of its subgraph.
_ORIGIN = ("langgraph_node", "langgraph_checkpoint_ns")


def _extend(items: list[Json], writes: Sequence[list[Json]]) -> list[Json]:
    return items + [item for write in writes for item in write]


# A checkpoint stores only what a step added, so disk grows with the text and not with its square.
Log = Annotated[list[Json], DeltaChannel(_extend, snapshot_frequency=100_000)]
Spent = Annotated[Json, add_usage]


class Step:
    def __init__(
        self, services: Services, listener: Emit, config: RunnableConfig | None = None
    ) -> None:
        self.services = services
        self.render = services.prompts.render
        self.usage = Usage()
        self._listener = listener
        metadata = (config or {}).get("metadata", {})
        self._origin = {key: metadata[key] for key in _ORIGIN if key in metadata}
        self.task: str = metadata.get("langgraph_checkpoint_ns", "")
        """The same if the step is run again after a crash, which `attempt` is not."""
        self.attempt = uuid.uuid4().hex
        self._counting = threading.Lock()

    def emit(self, event: Event) -> None:
        # Downloads and indexing report progress often, which makes this their place to stop.
        if isinstance(event, Progress) and self.services.stop.is_set():
            raise Stopped("Stopped.")
        self._listener(event)

    def warn(self, text: str) -> None:
        self.emit(Notice(text=text, level="warning"))

    @contextmanager
    def busy(self, task: str) -> Iterator[None]:
        self.emit(Progress(task=task))
        try:
            yield
        finally:
            self._listener(Progress(task=task, finished=True))

    def abilities(self, model: str) -> Abilities:
        return self.services.models.open(model, self.emit)

    def require_room(self, model: str, motion: str, reply_tokens: int) -> None:
        abilities = self.abilities(model)
        if abilities.prompt_limit(reply_tokens) < _LEAST_PROMPT + estimate_tokens(motion):
            raise UsageError(
                f"{model} has a context of {abilities.context} tokens, too few for a prompt and a "
                f"reply of {reply_tokens}. Raise models.context, or ask for shorter speeches."
            )

    def ask(self, request: Request, turn: int | None = None) -> Reply:
        request = dataclasses.replace(request, trace={**request.trace, **self._origin})
        reply = self.services.models.ask(request, self.emit, turn)
        with self._counting:
            self.usage += reply.usage
        return reply

    def each(
        self, work: Callable[[Item], Result], items: Iterable[Item], model: str
    ) -> list[Result]:
        """Independent calls to `model`: together if hosted, in order if a cache is at stake."""
        if self.abilities(model).local:
            return [work(item) for item in items]
        with ThreadPoolExecutor(self.services.settings.models.concurrency) as pool:
            running = [pool.submit(contextvars.copy_context().run, work, item) for item in items]
            return [future.result() for future in running]

    def pause(self, seconds: float) -> None:
        if self.services.stop.wait(seconds):
            raise Stopped("Stopped.")


class Node(Protocol):
    __name__: str

    def __call__(self, state: Any, config: RunnableConfig) -> Update: ...


def node(work: Callable[..., Update], subgraph: Pregel[Any, Any, Any, Any] | None = None) -> Node:
    """Make a LangGraph node that streams its events and adds what it spent to `usage`.

    `work` takes the state and a `Step`, and then a `Subgraph` if one is given.
    """

    def run(state: Any, config: RunnableConfig) -> Update:
        write = get_stream_writer()
        services = services_of(get_runtime().context)
        step = Step(services, lambda event: write(event.model_dump()), config)
        step.pause(0)
        more = [partial(_run_unsaved, subgraph, config)] if subgraph else []
        update = work(state, step, *more)
        return update | {"usage": step.usage.model_dump()} if step.usage.calls else update

    run.__name__, run.__doc__ = work.__name__, work.__doc__
    return run


def _run_unsaved(subgraph: Pregel[Any, Any, Any, Any], config: RunnableConfig, context: Any) -> Any:
    """Run again after a crash, it finds its replies in the journal, so it needs no checkpoints.

    Compiled without them, it would be left out of the graph's picture.
    """
    # It would inherit "sync", and wait for a checkpoint that is never written.
    configurable = config["configurable"] | {"__pregel_durability": "exit"}
    unsaved = subgraph.copy({"checkpointer": False})
    return unsaved.invoke({}, config | {"configurable": configurable}, context=context)["result"]
