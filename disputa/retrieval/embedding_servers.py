"""Embedders that ask a server, with bounded retries."""

import threading
from typing import Any

import httpx
import numpy as np

from disputa.errors import ModelError
from disputa.llm.calls import Learned, Transient
from disputa.llm.endpoints import NO_KEY, Endpoint, endpoint, http_client
from disputa.llm.patience import insist
from disputa.llm.refusals import Refusal
from disputa.options.models import ModelName
from disputa.options.settings import Settings
from disputa.records.events import Emit
from disputa.retrieval.embeddings import Embedder

_INSTRUCTION = "Represent this sentence for searching relevant passages: "
_PREFIXES = {
    "nomic-embed-text": ("search_document: ", "search_query: "),
    "mxbai-embed-large": ("", _INSTRUCTION),
    "embeddinggemma": ("title: none | text: ", "task: search result | query: "),
    **dict.fromkeys(("e5-small", "e5-base", "e5-large"), ("passage: ", "query: ")),
}


class ServerEmbedder(Embedder):
    """For a server that speaks OpenAI's protocol."""

    _path = "embeddings"
    _batch = 64

    def __init__(self, name: ModelName, settings: Settings) -> None:
        self._name, self._settings = name, settings
        self.identity = self._identify()
        for family, prefixes in _PREFIXES.items():
            if family in name.name.lower():
                self.prefixes = prefixes

    def _identify(self) -> str:
        self._where = endpoint(self._name, self._settings)
        # Two servers may give one name to different models.
        return f"{self._where.base_url}/{self._path} {self._name.name}"

    def _target(self, emit: Emit) -> tuple[Endpoint, dict[str, Any]]:
        """The server to ask, and what the request holds besides the texts."""
        return self._where, {"model": self._name.name, "encoding_format": "float"}

    def _embed(self, texts: list[str], emit: Emit) -> np.ndarray:
        where, fields = self._target(emit)
        name, rows = self._name.name, list[np.ndarray]()

        def ask() -> np.ndarray:
            # Servers refuse an empty string.
            batch = [text or " " for text in texts[len(rows) : len(rows) + self._batch]]
            return self._ask(where, {**fields, "input": batch})

        try:
            while len(rows) < len(texts):
                # A run that is stopped meanwhile ends the countdown, through `emit`.
                rows.extend(insist(ask, name, self._settings.models, emit, threading.Event()))
        except ModelError as error:
            raise type(error)(f"Embedding with {name} failed: {error}") from None
        return np.array(rows)

    def _ask(self, where: Endpoint, body: dict[str, Any]) -> np.ndarray:
        client, key = http_client(where.base_url), where.api_key
        try:
            response = client.post(
                self._path,
                json=body,
                headers=None if key == NO_KEY else {"Authorization": f"Bearer {key}"},
                timeout=httpx.Timeout(self._settings.models.first_token_timeout, connect=10),
            )
        except (httpx.HTTPError, UnicodeError) as error:
            reason = f"no answer from {client.base_url.host} ({type(error).__name__})"
            raise Transient(reason) from None
        if not response.is_success:
            # A key without the right to embed is refused with a 403.
            status = 401 if response.status_code == 403 else response.status_code
            refusal = Refusal.read(status, response.text, response.headers, where)
            raise self._diagnose(refusal, len(body["input"]))
        try:
            rows = np.array(_rows(response.json()), dtype=np.float32)
        except (ValueError, LookupError, TypeError, AttributeError):
            said = Refusal.read(None, response.text, {}, where)
            raise Transient(f"the reply holds no vectors ({said})") from None
        complete = rows.ndim == 2 and len(rows) == len(body["input"]) and rows.size
        if not complete or not np.isfinite(rows).all():
            raise Transient("the reply lacks a vector for each text")
        return rows

    def _diagnose(self, refusal: Refusal, count: int) -> Exception:
        if refused := refusal.of_the_account:
            return refused
        if refusal.status != 501 and (passing := refusal.passing):
            return passing
        if refusal.status in (400, 413, 422) and count > 1 and not _is_too_long(refusal.message):
            self._batch = count // 2
            return Learned(f"it does not take {count} texts at once")
        advice = "Check that it is an embedding model, and that chunk_size fits its context."
        return ModelError(f"{refusal}. {advice}")


def _is_too_long(message: str) -> bool:
    return "context length" in message


def _rows(reply: Any) -> Any:
    """From Ollama's kind of reply, or from OpenAI's."""
    if "embeddings" in reply:
        return reply["embeddings"]
    return [item["embedding"] for item in sorted(reply["data"], key=lambda i: i.get("index", 0))]


class OllamaEmbedder(ServerEmbedder):
    _path = "api/embed"

    def _identify(self) -> str:
        return f"{self._name.provider}/{self._name.name.removesuffix(':latest')}"

    def _target(self, emit: Emit) -> tuple[Endpoint, dict[str, Any]]:
        from disputa.ollama.server import connect

        server = connect(self._settings, emit)
        tag = server.ensure(self._name, emit).tag
        # A private server may have died since the last search.
        server.revive()
        return Endpoint(server.url, NO_KEY, "OLLAMA_HOST"), {"model": tag, "truncate": self._cuts}

    def _embed(self, texts: list[str], emit: Emit) -> np.ndarray:
        """Ollama would cut a long text in silence, so it is first asked not to."""
        try:
            return super()._embed(texts, emit)
        except ModelError as error:
            if self._cuts or not _is_too_long(str(error)):
                raise
        self._cuts = True
        return super()._embed(texts, emit)
