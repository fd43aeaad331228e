"""A caller's own LangChain chat model."""

import asyncio
import contextvars
from collections.abc import AsyncGenerator, Generator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from langchain_core.language_models import LanguageModelLike
from langchain_core.messages import AIMessage
from pydantic import SecretStr

from disputa.errors import AccountError, ModelError, redact
from disputa.llm.abilities import Abilities
from disputa.llm.calls import Learned, Piece, Request, Throttled, Transient
from disputa.llm.messages import to_messages, trace_config
from disputa.options.settings import ModelSettings

# Where `bind` and `with_retry`, `with_fallbacks`, and `configurable_fields` keep what they wrap.
_WRAPPED = ("bound", "runnable", "default")
# Each provider has its own word for these.
_LIMITS = (
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "max_new_tokens",
    "num_predict",
)
_FINISHES = ("finish_reason", "done_reason", "stop_reason", "stopReason", "status")
_CUT = ("length", "max_tokens", "incomplete")


def unwrapped(value: Any) -> Any:
    key = _wraps(value)
    return unwrapped(getattr(value, key)) if key else value


def _wraps(value: Any) -> str | None:
    return next((key for key in _WRAPPED if hasattr(_fields(value).get(key), "invoke")), None)


def _fields(value: Any) -> dict[str, Any]:
    return {key: getattr(value, key) for key in getattr(type(value), "model_fields", ())}


def _with_fields(model: Any, wanted: dict[str, Any]) -> Any:
    """A copy with those of `wanted` that it has fields for. The caller's object stays as it is."""
    key = _wraps(model)
    changes = {key: _with_fields(getattr(model, key), wanted)} if key else wanted
    changes = {name: changes[name] for name in changes.keys() & _fields(model).keys()}
    return model.model_copy(update=changes) if changes else model


class LangChainChat:
    def __init__(self, name: str, model: LanguageModelLike, settings: ModelSettings) -> None:
        self._model = model
        fields = _fields(unwrapped(model))
        self._secrets = [v.get_secret_value() for v in fields.values() if isinstance(v, SecretStr)]
        self._takes_temperature = "temperature" in fields
        context = (fields.get("profile") or {}).get("max_input_tokens") or settings.hosted_context
        if "num_ctx" in fields:
            # Ollama silently drops what does not fit, so it is told the context that we count on.
            context = fields["num_ctx"] or settings.context
        self.server = name
        self.abilities = Abilities(context)

    async def stream(self, request: Request) -> AsyncGenerator[Piece, None]:
        # Not `astream`: the model's async client may belong to an event loop of the caller's.
        pieces, thread = self._pieces(request), ThreadPoolExecutor(1)
        run, loop = contextvars.copy_context().run, asyncio.get_running_loop()
        try:
            while piece := await loop.run_in_executor(thread, run, lambda: next(pieces, None)):
                yield piece
        finally:
            thread.submit(run, pieces.close)
            thread.shutdown(wait=False)

    def _pieces(self, request: Request) -> Generator[Piece, None, None]:
        wanted: dict[str, Any] = dict.fromkeys(_LIMITS, request.max_tokens)
        wanted["num_ctx"] = self.abilities.context
        if self._takes_temperature:
            wanted["temperature"] = request.temperature
        if request.seed is not None:
            wanted["seed"] = request.seed
        model = _with_fields(self._model, wanted)
        last, read, written = Piece(finish="stop"), 0, 0
        for chunk in model.stream(to_messages(request), trace_config(request)):
            chunk = AIMessage(chunk) if isinstance(chunk, str) else chunk
            details, usage = chunk.response_metadata, getattr(chunk, "usage_metadata", None) or {}
            if any(str(details.get(key)).lower() in _CUT for key in _FINISHES):
                last.finish = "length"
            read += usage.get("input_tokens", 0)
            written += usage.get("output_tokens", 0)
            last.cached += usage.get("input_token_details", {}).get("cache_read") or 0
            last.thought |= bool(usage.get("output_token_details", {}).get("reasoning"))
            yield Piece(
                str(chunk.text),
                thought=any(block["type"] == "reasoning" for block in chunk.content_blocks),
            )
        last.tokens = (read, written) if written else None
        yield last

    def diagnose(self, error: Exception) -> Exception:
        message = redact(f"{type(error).__name__}: {error}", *self._secrets)[:300]
        status = getattr(error, "status_code", None)
        if status in (401, 402):
            return AccountError(f"its key or account was refused ({message}).")
        if status == 400 and "temperature" in message:
            lesson, self._takes_temperature = self._takes_temperature, False
            return (Learned if lesson else Transient)("it does not take a temperature")
        if status in (400, 403, 404, 422):
            return ModelError(f"the call was refused ({message}).")
        return (Throttled if status == 429 else Transient)(message)
