"""A chat model on a server that speaks OpenAI's protocol."""

import dataclasses
import re
import warnings
from collections.abc import AsyncGenerator
from functools import cache
from typing import Any

import openai
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from disputa.errors import ModelError, redact
from disputa.llm.calls import Learned, NeedsRoom, Piece, Request, Transient
from disputa.llm.dialect import Way, at_fault, ways_to_ask
from disputa.llm.endpoints import Endpoint
from disputa.llm.listing import context_advice, find_abilities
from disputa.llm.messages import first_token_probabilities, to_messages, trace_config
from disputa.llm.refusals import Refusal
from disputa.ollama.address import is_loopback
from disputa.options.models import PROVIDERS, ModelName, retirement
from disputa.options.settings import ModelSettings
from disputa.records.events import Emit

_TOO_LONG = re.compile(r"context[ _](?:length|size|window|limit)|n_ctx|prompt is too long", re.I)
_LIMIT_REACHED = re.compile(r"max_\w*tokens.{0,40} reached")


class _Chat(ChatOpenAI):
    """Keeps the cost and the sign of reasoning, which ChatOpenAI drops from a stream."""

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict[str, Any], *args: Any, **kwargs: Any
    ) -> ChatGenerationChunk | None:
        delta = (chunk.get("choices") or [{}])[0].get("delta") or {}
        thought = delta.get("reasoning") or delta.get("reasoning_content")
        if isinstance(parts := delta.get("content"), list):
            thought = thought or any(part.get("type") == "thinking" for part in parts)
            delta["content"] = "".join(p["text"] for p in parts if p.get("type") == "text")
        converted = super()._convert_chunk_to_generation_chunk(chunk, *args, **kwargs)
        if converted is not None:
            if thought:
                converted.message.additional_kwargs["thought"] = "."
            if (cost := (chunk.get("usage") or {}).get("cost")) is not None:
                converted.message.additional_kwargs["cost"] = str(cost)
        return converted


# The client's types allow no content in parts, and Pydantic would say so for every token.
warnings.filterwarnings(
    "ignore", r"(?s)Pydantic serializer warnings.*field_name='content'", UserWarning
)


@cache
def _client(where: Endpoint, model: str) -> _Chat:
    return _Chat(
        model=model,
        base_url=where.base_url,
        api_key=SecretStr(where.api_key),
        max_retries=0,
        stream_usage=False,
        stream_chunk_timeout=None,
        use_responses_api=False,
        http_async_client=_connections(where.base_url),
    )


@cache
def _connections(base_url: str) -> Any:
    return openai.DefaultAsyncHttpxClient(trust_env=not is_loopback(base_url))


class HostedChat:
    def __init__(
        self, name: ModelName, where: Endpoint, settings: ModelSettings, emit: Emit
    ) -> None:
        self._name, self._where = name, where
        self._chat = _client(where, name.name)
        self.server = where.base_url
        self.abilities = find_abilities(name, where, settings, emit)
        if self.server == PROVIDERS["openai"].url:
            self._do_without("max_tokens")

    async def stream(self, request: Request) -> AsyncGenerator[Piece, None]:
        ways = ways_to_ask(request, self.abilities, self._where.provider)
        body = {key: value for way in ways for key, value in way.fields.items()}
        chunks = self._chat.astream(to_messages(request), trace_config(request), extra_body=body)
        try:
            async for chunk in chunks:
                yield _piece(chunk)
        except openai.APIConnectionError:
            raise Transient(f"no answer from {self.server}") from None
        except openai.APIError as error:
            raise self._answer_to(_refusal(error, self._where), ways) from None

    def diagnose(self, error: Exception) -> Exception:
        return Transient(f"a broken reply ({redact(repr(error), self._where.api_key):.200})")

    def _answer_to(self, refusal: Refusal, sent: list[Way]) -> Exception:
        if refused := refusal.of_the_account:
            return refused
        if refusal.status != 429 and _TOO_LONG.search(refusal.message):
            advice = context_advice(self._name, self._where)
            return ModelError(f"the prompt is too long for it: {refusal}. {advice}")
        if _LIMIT_REACHED.search(refusal.message):
            return NeedsRoom()
        if passing := refusal.passing:
            return passing
        if parameter := at_fault(refusal, sent):
            self._do_without(parameter)
            return Learned(f"it does not take {parameter}")
        advice = retirement(self._name.name) if refusal.status in (404, 410) else ""
        return ModelError(f"the server refused the call: {refusal}. {advice}")

    def _do_without(self, parameter: str) -> None:
        refuses = self.abilities.refuses | {parameter}
        self.abilities = dataclasses.replace(self.abilities, refuses=refuses)


def _piece(chunk: AIMessageChunk) -> Piece:
    details, extra = chunk.response_metadata, chunk.additional_kwargs
    piece = Piece(chunk.text, details.get("finish_reason"), "thought" in extra)
    piece.probabilities = first_token_probabilities((details.get("logprobs") or {}).get("content"))
    if usage := chunk.usage_metadata:
        read, written = usage["input_tokens"], usage["output_tokens"]
        # Gemini's only sign of reasoning is in the total.
        hidden = max(0, usage["total_tokens"] - read - written)
        piece.tokens = (read, written + hidden)
        piece.cached = usage.get("input_token_details", {}).get("cache_read") or 0
        piece.thought |= bool(hidden or usage.get("output_token_details", {}).get("reasoning"))
    if "cost" in extra:
        piece.cost = float(extra["cost"])
    return piece


def _refusal(error: openai.APIError, where: Endpoint) -> Refusal:
    body = error.body or error.message
    if isinstance(error, openai.APIStatusError):
        return Refusal.read(error.status_code, body, error.response.headers, where)
    # An error inside a 200 may carry its real status.
    status = body.get("code") if isinstance(body, dict) else None
    return Refusal.read(status if isinstance(status, int) else None, body, {}, where)
