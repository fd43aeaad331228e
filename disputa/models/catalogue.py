"""Asking an OpenAI-compatible server about its models and our key, at no cost."""

import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from disputa.domain.errors import AccountError, ModelError, UsageError
from disputa.domain.secrets import redact
from disputa.domain.validation import suggestion
from disputa.models.endpoints import Endpoint
from disputa.models.http import http_client
from disputa.models.names import ModelName

_TRIES = 3


def list_models(where: Endpoint) -> dict[str, dict[str, Any]]:
    """By id. Empty if the server keeps no such list."""
    listed = _get(where, "models").get("data")
    entries = listed if isinstance(listed, list) else []
    return {entry["id"]: entry for entry in entries if isinstance(entry, dict) and "id" in entry}


def check_model(name: ModelName, where: Endpoint) -> int | None:
    """Raise if the key or the model is unknown. Returns its context, if the server says."""
    if name.provider == "openrouter":
        # Its list of models is public, and so proves nothing about the key.
        _get(where, "key")
    models = list_models(where)
    for known in (name.name, name.name.partition(":")[0], f"{name.name}:latest"):
        if known in models:
            context = models[known].get("context_length") or models[known].get("max_model_len")
            return context if isinstance(context, int) else None
    # Aliases go unlisted, and a server with one model answers to any name.
    if models and not _answers_to(name, where):
        close = suggestion(name.name, models)
        raise UsageError(f"{name.provider} has no model '{name.name}'. {close:.300}")
    return None


def refusal(status: int, message: str, where: Endpoint) -> AccountError | None:
    if status == 401:
        mend = f"Check {where.key_variable}" if where.key_variable else "Set its api_key_env"
        return AccountError(f"{where.base_url} refused the key ({message}). {mend}.")
    if status == 402:
        return AccountError(f"the account has no credit ({message}). Add some, or change model.")
    return None


def retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "")
    try:
        return max(0.0, float(value))
    except ValueError:
        try:
            return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
        except ValueError:
            return None


def _answers_to(name: ModelName, where: Endpoint) -> bool:
    probe = {"model": name.name, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
    response = _send(where, "POST", "chat/completions", probe)
    unknown = response.status_code == 400 and "valid model" in response.text
    return response.status_code != 404 and not unknown


def _get(where: Endpoint, path: str) -> dict[str, Any]:
    response = _send(where, "GET", path)
    try:
        body = response.json()
    except ValueError:
        return {}
    return body if response.is_success and isinstance(body, dict) else {}


def _send(where: Endpoint, method: str, path: str, body: object = None) -> httpx.Response:
    headers = {"Authorization": f"Bearer {where.api_key}"}
    for attempt in range(_TRIES):
        time.sleep(0.25 * attempt)
        try:
            response = http_client(where.base_url).request(
                method, f"{where.base_url}/{path}", json=body, headers=headers
            )
        except httpx.HTTPError:
            continue
        # A key may be limited to chatting, and so be refused the list alone.
        refused = refusal(response.status_code, f"HTTP {response.status_code}", where)
        if refused and "scope" not in response.text and "retry-after" not in response.headers:
            raise refused
        return response
    raise ModelError(
        redact(f"Nothing answers at {where.base_url}. Check the address and the server.")
    )
