"""A run on an Agent Protocol server. The server's state is the truth; its stream a preview."""

import os
import queue
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import httpx
from langgraph_sdk.client import SyncLangGraphClient
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from disputa.errors import AccountError, DisputaError, Stopped, UsageError, redact
from disputa.llm.spending import Purse
from disputa.ollama.address import is_loopback
from disputa.records.events import Emit, Event, Notice, TurnEnded, ignore, parse_event
from disputa.records.people import Answer
from disputa.records.run import Json, RunRecord
from disputa.records.turns import Turn
from disputa.records.usage import Usage
from disputa.runs.recorder import Recorder

Result = TypeVar("Result")

TOKEN_VARIABLE = "DISPUTA_SERVER_TOKEN"
_UNDER_WAY = ("pending", "running")
_POLL_SECONDS = 1.0
_WAKE_SECONDS = 0.2
_PATIENCE_SECONDS = 60
_answered: set[str] = set()


class Unreachable(DisputaError):
    """The server is gone, or is not one of ours."""


class _Passing(Exception):
    """A failure that waiting may cure."""


@cache
def _client(url: str, token: str) -> SyncLangGraphClient:
    """Made by hand: the SDK's own would send a LangSmith key to whatever server is named."""
    if not (token.isascii() and token.isprintable()):
        raise UsageError(f"{TOKEN_VARIABLE} holds characters that no token has. Paste it again.")
    return SyncLangGraphClient(
        httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {token}", "x-api-key": token} if token else None,
            timeout=httpx.Timeout(60, connect=10),
            limits=httpx.Limits(max_connections=None),
            trust_env=not is_loopback(url),
        )
    )


class RemoteRun:
    def __init__(
        self,
        url: str,
        run: RunRecord,
        recorder: Recorder,
        listener: Emit,
        stop: threading.Event,
        purse: Purse,
    ) -> None:
        self._purse = purse
        self._url, self._graph = url, run.kind
        self._client = _client(url, os.environ.get(TOKEN_VARIABLE, "").strip())
        # Derived, so that a resumed run finds its thread whenever it was killed.
        self._thread = str(uuid.uuid5(uuid.NAMESPACE_URL, f"disputa:{run.id}:{run.created}"))
        self._recorder, self._listener, self._stop = recorder, listener, stop
        self._watched = listener is not ignore
        self._shown = run.turns[-1].n if run.turns else 0

    def drive(self, graph_input: Json, answer: Answer | None) -> None:
        client = self._client
        self._ask(lambda: client.threads.create(thread_id=self._thread, if_exists="do_nothing"))
        if job := self._ask(lambda: self._find_or_submit(graph_input, answer)):
            try:
                ended = self._follow(job)
            except Stopped:
                # Only a stop cancels. If the server is lost, the run may still finish there.
                with suppress(httpx.HTTPError):
                    client.runs.cancel(self._thread, job)
                raise
        else:
            ended = {}
        state = self._catch_up()
        if not (self._recorder.waiting or _is_over(state)):
            errors = [ended.get("error_message"), *(task.get("error") for task in state["tasks"])]
            reason = next(filter(None, errors), f"the run ended as '{ended.get('status')}'")
            raise DisputaError(redact(f"On {self._url}: {reason}"))

    def _find_or_submit(self, graph_input: Json, answer: Answer | None) -> str | None:
        """Safe to repeat: a job that is under way is joined, since servers would run two."""
        runs = self._client.runs
        earlier = runs.list(self._thread, limit=100)
        if job := next((each for each in earlier if each["status"] in _UNDER_WAY), None):
            return job["run_id"]
        start: Json = {"input": graph_input}
        if earlier and (state := self._state())["values"].get("plan"):
            if _is_over(state) or (_interrupts(state) and not answer):
                return None
            start = {"checkpoint": state["checkpoint"]}
            start = {"command": {"resume": answer.model_dump()}} if answer else start
        modes: Any = ["custom"] if self._watched else []
        created = runs.create(
            self._thread,
            self._graph,
            stream_mode=modes,
            stream_resumable=self._watched,
            durability="sync",
            **start,
        )
        return str(created["run_id"])

    def _follow(self, job: str) -> Json:
        previews: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        if self._watched:
            threading.Thread(target=self._listen, args=[job, previews], daemon=True).start()
        due = time.monotonic() + _POLL_SECONDS
        while not self._stop.is_set():
            with suppress(queue.Empty):
                if event := previews.get(timeout=_WAKE_SECONDS):
                    self._show(event)
                else:
                    due = 0
            if time.monotonic() >= due:
                found = self._ask(lambda: self._client.runs.get(self._thread, job))
                if found["status"] not in _UNDER_WAY:
                    return dict(found)
                capped = self._purse.max_tokens or self._purse.max_cost
                if capped or (self._watched and previews.empty()):
                    self._purse.spent = Usage(**self._catch_up()["values"].get("usage", {}))
                    self._purse.require(Usage())
                due = time.monotonic() + _POLL_SECONDS
        raise Stopped("Stopped.")

    def _listen(self, job: str, previews: "queue.SimpleQueue[Event | None]") -> None:
        # A broken stream costs only the preview.
        with suppress(Exception):
            for part in self._client.runs.join_stream(self._thread, job, last_event_id="-1"):
                if part.event == "custom":
                    previews.put(parse_event(part.data))
        previews.put(None)

    def _show(self, event: Event) -> None:
        """Each turn once and in order, though a restarted worker may repeat or skip events."""
        turn = getattr(event, "turn", None)
        n = turn.n if turn else getattr(event, "n", None)
        if n is None or n == self._shown + 1:
            self._shown += isinstance(event, TurnEnded)
            self._listener(event)

    def _catch_up(self) -> Json:
        state = self._ask(self._state)
        waiting = [interrupt["value"] for interrupt in _interrupts(state)]
        self._recorder.state(state["values"], waiting[0] if waiting else None)
        for turn in state["values"].get("turns", [])[self._shown :]:
            self._show(TurnEnded(turn=Turn.model_validate(turn)))
        return state

    def _state(self) -> Json:
        state: Json = dict(self._client.threads.get_state(self._thread))
        return state | {"values": state.get("values") or {}, "tasks": state.get("tasks") or []}

    def _ask(self, call: Callable[[], Result]) -> Result:
        """A server that has answered before may be restarting, and is waited for."""

        def attempt() -> Result:
            try:
                return call()
            except (httpx.HTTPError, ValueError) as error:
                raise _Passing(f"{self._url} {self._passing(error)}") from None

        def tell(state: RetryCallState) -> None:
            reason = state.outcome and state.outcome.exception()
            self._listener(Notice(text=f"{reason}. Waiting.", level="detail"))

        retrying = Retrying(
            retry=retry_if_exception_type(_Passing),
            stop=stop_after_delay(_PATIENCE_SECONDS * (self._url in _answered)),
            wait=wait_fixed(_POLL_SECONDS),
            before_sleep=tell,
            sleep=self._sleep,
            reraise=True,
        )
        try:
            result = retrying(attempt)
        except _Passing as reason:
            raise Unreachable(f"{reason}. Check the address and the server.") from None
        _answered.add(self._url)
        return result

    def _sleep(self, seconds: float) -> None:
        if self._stop.wait(seconds):
            raise Stopped("Stopped.")

    def _passing(self, error: Exception) -> str:
        if not isinstance(error, httpx.HTTPStatusError):
            return f"gives no proper answer ({type(error).__name__})"
        status = error.response.status_code
        if status in (401, 403):
            raise AccountError(f"{self._url} refused the token. Set {TOKEN_VARIABLE}.") from None
        if status < 500 and status not in (408, 429):
            raise (DisputaError if self._url in _answered else Unreachable)(
                redact(f"{self._url} refused the run ({error!s:.200}). ")
                + f"Check that it serves Disputa's graph '{self._graph}'."
            ) from None
        return f"answers with HTTP {status}"


def _interrupts(state: Json) -> list[Json]:
    return [each for task in state["tasks"] for each in task.get("interrupts") or ()]


def _is_over(state: Json) -> bool:
    return bool(state["values"].get("plan")) and not (state.get("next") or state["tasks"])
