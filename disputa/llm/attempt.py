"""One try at a call: streamed, cleaned, within its deadlines, and open to cancelling."""

import asyncio
import concurrent.futures
import dataclasses
import threading
import time
from contextlib import aclosing
from functools import cache

from disputa.errors import DisputaError, ModelError, Stopped
from disputa.llm.abilities import LEAST_HOSTED_TOKENS
from disputa.llm.calls import (
    Backend,
    Empty,
    NeedsRoom,
    Piece,
    Reply,
    Request,
    Transient,
    continue_text,
)
from disputa.llm.cleaning import ReplyCleaner, clean_reply
from disputa.options.settings import ModelSettings
from disputa.records.events import Emit, Token
from disputa.records.usage import Usage
from disputa.text.sentences import sentence_spans
from disputa.text.tokens import OVERHEAD, estimate_tokens

_STOP_CHECK_SECONDS = 0.1
# With less than this share of its limit, a reply was cut short by its reasoning.
_CROWDED_OUT = 0.9
_CHARACTERS_A_TOKEN = 5
_LOOP_LOCK = threading.Lock()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """Calls run on a loop of their own, since only a task can be cancelled in mid-read."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="disputa-calls", daemon=True).start()
    return loop


class Attempt:
    def __init__(
        self, request: Request, backend: Backend, room: int, emit: Emit, turn: int | None
    ) -> None:
        """`room` is for reasoning, if the model must reason. Tokens stream as those of `turn`."""
        abilities = backend.abilities
        spare = abilities.prompt_limit(request.max_tokens) - request.prompt_tokens
        if spare < 0:
            raise ModelError(
                f"a prompt of about {request.prompt_tokens} tokens and a reply of "
                f"{request.max_tokens} do not fit its context of {abilities.context}. "
                "Raise models.context, or lower token limits."
            )
        self.has_room_to_reason = abilities.thinks
        self._visible_tokens = request.max_tokens
        limit = request.max_tokens + min(spare, room if abilities.thinks else 0)
        self._request = dataclasses.replace(request, max_tokens=limit)
        self._backend, self._emit, self._turn = backend, emit, turn
        self._cast = request.speaker, request.others, request.titles, request.addressee
        self._cleaner = ReplyCleaner(*self._cast)
        self._raw = ""
        self._whole = Piece()
        self._seconds = 0.0
        self.shown = ""

    @property
    def most(self) -> Usage:
        """What it may take."""
        request = self._request
        read = request.prompt_tokens + OVERHEAD
        written = max(request.max_tokens, LEAST_HOSTED_TOKENS)
        return Usage(tokens=read + written, prompt_tokens=read, completion_tokens=written)

    @property
    def usage(self) -> Usage:
        request = self._request
        read, written = self._whole.tokens or (0, 0)
        if self._raw and not self._whole.tokens:
            read = request.prompt_tokens
            written = estimate_tokens(self._raw)
        return Usage(
            calls=1,
            tokens=read + written,
            prompt_tokens=read,
            completion_tokens=written,
            cached_tokens=self._whole.cached,
            seconds=self._seconds,
            cost=self._whole.cost,
        )

    def run(self, limits: ModelSettings, stop: threading.Event) -> Reply:
        with _LOOP_LOCK:
            loop = _loop()
        started = time.monotonic()
        reading = asyncio.run_coroutine_threadsafe(self._read(limits), loop)
        try:
            while not concurrent.futures.wait([reading], _STOP_CHECK_SECONDS).done:
                if stop.is_set():
                    raise Stopped("Stopped.")
            reading.result()
        except (Transient, DisputaError):
            raise
        except Exception as error:
            # The clients raise many kinds of error for one broken reply.
            raise self._backend.diagnose(error) from None
        finally:
            reading.cancel()
            self._seconds = time.monotonic() - started
        return self._reply()

    def _reply(self) -> Reply:
        request, finish = self._request, self._whole.finish
        if finish is None:
            raise Transient("the reply broke off before its end")
        if finish.startswith(("error", "content_filter")):
            raise Transient(f"the server ended the reply with '{finish}'")
        # What goes on from our own words is no reasoning, though a stray tag may seem to end it.
        streamed = self.shown + self._cleaner.finish() if request.prefill else None
        text = self._wanted(streamed or clean_reply(self._raw, *self._cast))
        reply = Reply(text=text, cut=finish == "length", probabilities=self._whole.probabilities)
        thought = self._whole.thought or self._cleaner.has_reasoned
        if reply.cut and (thought or not text):
            if request.probabilities and reply.probabilities and not thought:
                return reply
            if estimate_tokens(text) < _CROWDED_OUT * self._visible_tokens:
                raise NeedsRoom
        # After a prefill that is already a whole reply, a model may rightly add nothing.
        if not text and not request.prefill:
            raise Empty
        return reply

    def _wanted(self, text: str) -> str:
        """Stops are ours to apply: given to Ollama, they would replace the model's own."""
        for mark in self._request.stop:
            if mark in text:
                text = text.partition(mark)[0].rstrip()
        if (most := self._request.sentences) and len(spans := sentence_spans(text)) > most:
            return text[: spans[most - 1][1]]
        return text

    async def _read(self, limits: ModelSettings) -> None:
        now = asyncio.get_running_loop().time
        end = now() + limits.call_timeout
        try:
            async with (
                asyncio.timeout_at(min(end, now() + limits.first_token_timeout)) as deadline,
                aclosing(self._backend.stream(self._request)) as pieces,
            ):
                async for piece in pieces:
                    if not self._take(piece):
                        return
                    # Some servers open with an empty chunk, long before they have read the prompt.
                    if self._raw or self._whole.thought:
                        deadline.reschedule(min(end, now() + limits.stall_timeout))
        except TimeoutError:
            if self._whole.finish is None:
                setting = "stall" if self._raw else "first_token"
                setting = "call" if now() >= end else setting
                raise Transient(f"no reply in time (models.{setting}_timeout)") from None

    def _take(self, piece: Piece) -> bool:
        """Whether to read on."""
        whole = self._whole
        self._raw += piece.text
        whole.finish = piece.finish or whole.finish
        whole.thought |= piece.thought
        whole.probabilities = whole.probabilities or piece.probabilities
        whole.tokens = piece.tokens or whole.tokens
        whole.cached = piece.cached or whole.cached
        whole.cost = whole.cost if piece.cost is None else piece.cost
        if text := self._cleaner.feed(piece.text):
            before, self.shown = self.shown, self.shown + text
            wanted = self._wanted(self.shown)
            if (text := wanted[len(before) :]) and self._turn is not None:
                lead = "" if before else self._request.prefill[self._request.previewed :]
                self._emit(Token(n=self._turn, text=continue_text(lead, text)))
            if wanted != self.shown:
                whole.finish = "stop"
                return False
        if whole.finish:
            return True
        longest = self._visible_tokens * _CHARACTERS_A_TOKEN
        if self._cleaner.ended:
            whole.finish = "stop"
        elif self.has_room_to_reason and len(self.shown) > longest:
            whole.finish = "length"
        return whole.finish is None
