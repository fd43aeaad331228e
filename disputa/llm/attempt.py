"""One try at a call: streamed, cleaned, within its deadlines, and open to cancelling."""

import asyncio
import concurrent.futures
import threading
import time
from collections.abc import Callable
from contextlib import aclosing
from functools import cache

from disputa.errors import Stopped
from disputa.llm.abilities import LEAST_HOSTED_TOKENS
from disputa.llm.calls import Backend, Piece, Reply, Request, Transient
from disputa.llm.cleaning import ReplyCleaner, clean_reply
from disputa.options.settings import ModelSettings
from disputa.records.usage import Usage
from disputa.text.sentences import sentence_spans
from disputa.text.tokens import OVERHEAD, estimate_tokens

_STOP_CHECK_SECONDS = 0.1
_LOOP_LOCK = threading.Lock()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """Calls run on a loop of their own, since only a task can be cancelled in mid-read."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="disputa-calls", daemon=True).start()
    return loop


class Attempt:
    def __init__(
        self, request: Request, on_text: Callable[[str], None], longest: int | None
    ) -> None:
        """`longest` bounds the visible text in characters, where reasoning has room of its own."""
        self._request = request
        self._on_text = on_text
        self._longest = longest
        self.has_room_to_reason = longest is not None
        self._cast = request.speaker, request.others, request.titles, request.addressee
        self._cleaner = ReplyCleaner(*self._cast)
        self._raw = ""
        self._whole = Piece()
        self._seconds = 0.0
        self.shown = ""

    @property
    def thought(self) -> bool:
        return self._whole.thought or self._cleaner.has_reasoned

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

    def run(self, backend: Backend, limits: ModelSettings, stop: threading.Event) -> Reply:
        with _LOOP_LOCK:
            loop = _loop()
        started = time.monotonic()
        reading = asyncio.run_coroutine_threadsafe(self._read(backend, limits), loop)
        try:
            while not concurrent.futures.wait([reading], _STOP_CHECK_SECONDS).done:
                if stop.is_set():
                    raise Stopped("Stopped.")
            reading.result()
        finally:
            reading.cancel()
            self._seconds = time.monotonic() - started

        finish = self._whole.finish
        if finish is None:
            raise Transient("the reply broke off before its end")
        if finish.startswith(("error", "content_filter")):
            raise Transient(f"the server ended the reply with '{finish}'")
        text = self._wanted(clean_reply(self._raw, *self._cast))
        return Reply(text=text, cut=finish == "length", probabilities=self._whole.probabilities)

    def _wanted(self, text: str) -> str:
        """Stops are ours to apply: given to Ollama, they would replace the model's own."""
        for mark in self._request.stop:
            if mark in text:
                text = text.partition(mark)[0].rstrip()
        if (most := self._request.sentences) and len(spans := sentence_spans(text)) > most:
            return text[: spans[most - 1][1]]
        return text

    async def _read(self, backend: Backend, limits: ModelSettings) -> None:
        now = asyncio.get_running_loop().time
        end = now() + limits.call_timeout
        try:
            async with (
                asyncio.timeout_at(min(end, now() + limits.first_token_timeout)) as deadline,
                aclosing(backend.stream(self._request)) as pieces,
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
            if text := wanted[len(before) :]:
                self._on_text(text)
            if wanted != self.shown:
                whole.finish = "stop"
                return False
        if whole.finish:
            return True
        if self._cleaner.ended:
            whole.finish = "stop"
        elif self._longest and len(self.shown) > self._longest:
            whole.finish = "length"
        return whole.finish is None
