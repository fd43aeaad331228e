"""What an OpenAI-compatible server says of its models, and of the key."""

from typing import Any
from urllib.parse import urljoin

import httpx
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_incrementing

from disputa.errors import ModelError, UsageError, redact
from disputa.llm.abilities import LEAST_HOSTED_TOKENS, Abilities
from disputa.llm.endpoints import Endpoint, http_client
from disputa.llm.refusals import Refusal
from disputa.llm.spending import published
from disputa.options.models import ModelName, retirement
from disputa.options.settings import ModelSettings
from disputa.records.events import Emit, Notice
from disputa.records.usage import Usage
from disputa.validation import suggestion

Entry = dict[str, Any]
_CONTEXTS = (
    "context_length",
    "max_model_len",
    "context_window",
    "max_context_length",
    "max_input_tokens",
)
_LM_STUDIO_CONTEXT = 4096


def list_models(where: Endpoint) -> dict[str, Entry]:
    """By id. Empty if the server keeps no such list, or does not show it for this key."""
    entries = _entries(_get(where, "models").get("data"))
    prefix = "models/" * (where.provider == "gemini")
    return {str(entry["id"]).removeprefix(prefix): entry for entry in entries if "id" in entry}


def check_model(name: ModelName, where: Endpoint) -> Entry:
    """Raise if the key or the model is unknown. Returns what the server lists of it."""
    response = _send(where, "key" if where.provider == "openrouter" else "models")
    # A key may be good for chatting alone. OpenRouter's list is public, and proves nothing.
    doubted = not response.is_success and _refusal(response, where).of_the_account
    models = list_models(where)
    spellings = (name.name, name.name.partition(":")[0], f"{name.name}:latest")
    entry = next((models[each] for each in spellings if each in models), None)
    # Aliases go unlisted, and a server with one model answers to any name.
    if (doubted or (models and not entry)) and not _answers_to(name, where):
        close = retirement(name.name) or (suggestion(name.name, models) if models else "")
        raise UsageError(f"{name.provider} has no model '{name.name}'. {close:.300}".strip())
    return entry or (next(iter(models.values())) if len(models) == 1 else {})


def find_abilities(
    name: ModelName, where: Endpoint, settings: ModelSettings, emit: Emit
) -> Abilities:
    entry, server = check_model(name, where), settings.servers.get(name.provider)
    is_llama_cpp = entry.get("owned_by") == "llamacpp"
    context = (server and server.context) or _stated_context(name, where, entry, is_llama_cpp)
    if not context and settings.hosted_context == ModelSettings().hosted_context:
        known = published(name, settings, Usage())
        context = known.model.context_window if known else None
        if not context:
            text = (
                f"{name.provider}/{name.name} does not say how long its context is, so "
                f"{settings.hosted_context:,} tokens are assumed. {context_advice(name, where)}"
            )
            emit(Notice(text=text))
    context = context or settings.hosted_context
    if not is_llama_cpp:
        return Abilities(context)
    return Abilities(context, entry.get("meta", {}).get("n_params"), prefills=True, local=True)


def context_advice(name: ModelName, where: Endpoint) -> str:
    own = f", or context under [models.servers.{name.provider}]" * (not where.provider)
    return f"Give the real one as models.hosted_context{own}."


def _stated_context(
    name: ModelName, where: Endpoint, entry: Entry, is_llama_cpp: bool
) -> int | None:
    """A local server loads a model with less than it was trained for."""
    stated = [entry.get(key) for key in _CONTEXTS]
    if is_llama_cpp:
        settings = _get(where, urljoin(where.base_url, "props")).get("default_generation_settings")
        stated = [settings and settings.get("n_ctx")]
    elif where.provider in (None, "openai", "lmstudio") and not any(stated):
        own = _get(where, urljoin(where.base_url, "api/v1/models")).get("models")
        for model in _entries(own):
            loaded = _entries(model.get("loaded_instances"))
            if name.name in (model.get("key"), *(each.get("id") for each in loaded)):
                stated = [each.get("config", {}).get("context_length") for each in loaded]
                stated.append(_LM_STUDIO_CONTEXT)
    return next((each for each in stated if isinstance(each, int) and each > 0), None)


def _answers_to(name: ModelName, where: Endpoint) -> bool:
    messages = [{"role": "user", "content": "Hi"}]
    probe = {"model": name.name, "messages": messages, "max_tokens": LEAST_HOSTED_TOKENS}
    if (response := _send(where, "chat/completions", probe)).is_success:
        return True
    if refused := _refusal(response, where).of_the_account:
        raise refused
    unknown = response.status_code == 400 and "valid model" in response.text
    return response.status_code != 404 and not unknown


def _refusal(response: httpx.Response, where: Endpoint) -> Refusal:
    return Refusal.read(response.status_code, response.text, response.headers, where)


def _entries(listed: object) -> list[Entry]:
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


def _get(where: Endpoint, path: str) -> Entry:
    response = _send(where, path)
    try:
        body = response.json()
    except ValueError:
        return {}
    return body if response.is_success and isinstance(body, dict) else {}


def _send(where: Endpoint, path: str, body: object = None) -> httpx.Response:
    client, headers = http_client(where.base_url), {"Authorization": f"Bearer {where.api_key}"}
    if where.provider == "anthropic" and not body:
        headers = {"x-api-key": where.api_key, "anthropic-version": "2023-06-01"}
    retrying = Retrying(
        retry=retry_if_exception_type(httpx.HTTPError),
        stop=stop_after_attempt(3),
        wait=wait_incrementing(0.25, 0.25),
        reraise=True,
    )
    try:
        return retrying(client.request, "POST" if body else "GET", path, json=body, headers=headers)
    except httpx.HTTPError:
        raise ModelError(
            redact(f"Nothing answers at {where.base_url}. Check the address and the server.")
        ) from None
