"""A chat model on Ollama, through its native API."""

from collections.abc import AsyncGenerator
from functools import cache

from langchain_ollama import ChatOllama
from ollama import ResponseError

from disputa.errors import AccountError, ModelError, UsageError, redact
from disputa.llm.abilities import Abilities
from disputa.llm.calls import Piece, Request, Throttled, Transient
from disputa.llm.messages import (
    ALTERNATIVES,
    first_token_probabilities,
    to_messages,
    trace_config,
)
from disputa.ollama.api import client_options
from disputa.ollama.catalog import ModelInfo
from disputa.ollama.server import connect
from disputa.options.models import ModelName
from disputa.options.settings import Settings
from disputa.records.events import Emit


@cache
def _client(url: str, tag: str) -> ChatOllama:
    return ChatOllama(model=tag, base_url=url, client_kwargs=client_options(url))


def _least_reasoning(info: ModelInfo) -> bool | str:
    # gpt-oss takes a level, and ignores "off".
    if "gpt-oss" in info.tag:
        return "low"
    # Told not to reason, such a model still does, and Ollama then passes that on as its reply.
    return info.opens_reasoning and "thinking" in info.capabilities


class OllamaChat:
    def __init__(self, name: ModelName, settings: Settings, emit: Emit, host: str = "") -> None:
        self.ollama = connect(settings, emit, host)
        self.info = self.ollama.ensure(name, emit)
        if self.info.capabilities and "completion" not in self.info.capabilities:
            raise UsageError(f"{name.name} cannot chat; it only embeds. Name a chat model.")
        self.server = host or "ollama"
        # One value for every call: a change would make Ollama load the model again.
        context = min(settings.models.context, self.info.context_length or 1 << 30)
        self._threads = settings.models.threads
        self._least_reasoning = _least_reasoning(self.info)
        thinks = bool(self._least_reasoning) or self.info.opens_reasoning
        prefills = self.info.continues_replies and not thinks
        self.abilities = Abilities(context, self.info.parameters, prefills, True, thinks)

    async def stream(self, request: Request) -> AsyncGenerator[Piece, None]:
        options = {
            "num_ctx": self.abilities.context,
            "num_thread": self._threads,
            "num_predict": request.max_tokens,
            "temperature": request.temperature,
            "seed": request.seed,
        }
        chunks = _client(self.ollama.url, self.info.tag).astream(
            to_messages(request),
            trace_config(request),
            options={key: value for key, value in options.items() if value is not None},
            reasoning=self._least_reasoning,
            format=request.schema,
            logprobs=request.probabilities or None,
            top_logprobs=ALTERNATIVES if request.probabilities else None,
        )
        if self.info.opens_reasoning and not self._least_reasoning:
            yield Piece("<think>")
        async for chunk in chunks:
            details = chunk.response_metadata
            piece = Piece(chunk.text, thought="reasoning_content" in chunk.additional_kwargs)
            piece.probabilities = first_token_probabilities(details.get("logprobs"))
            if details.get("done"):
                piece.finish = details.get("done_reason") or "stop"
                piece.tokens = (
                    details.get("prompt_eval_count") or 0,
                    details.get("eval_count") or 0,
                )
            yield piece

    def diagnose(self, error: Exception) -> Exception:
        if not isinstance(error, ResponseError):
            self.ollama.revive()
            cause = redact(repr(error))[:200]
            return Transient(f"no proper answer from Ollama at {self.ollama.url} ({cause})")
        status, message = error.status_code, str(error.error)
        if status in (401, 402, 403):
            return AccountError(f"Ollama refused the account ({message}). Run `ollama signin`.")
        if status == 404:
            return ModelError(f"Ollama no longer has it ({message}). A new start fetches it again.")
        if "memory" in message and "requires" in message:
            return ModelError(f"{message}. Choose a smaller model, or lower models.context.")
        if 400 <= status < 500 and status not in (408, 429):
            return ModelError(f"Ollama refused the call ({message}).")
        return (Throttled if status == 429 else Transient)(f"Ollama reported: {message}")
