"""OpenAI-compatible servers: their addresses and their keys."""

import os
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import urlsplit

import httpx

from disputa.errors import UsageError
from disputa.ollama.api import client_options
from disputa.options.models import PROVIDERS, ModelName
from disputa.options.settings import Settings

# The client insists on a key, and would otherwise send OpenAI's to any server.
NO_KEY = "none"


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    api_key: str = field(repr=False)
    key_variable: str | None = None
    provider: str | None = None
    """One of `PROVIDERS`. None for a server from the settings, whatever it is called."""


def endpoint(name: ModelName, settings: Settings) -> Endpoint:
    if server := settings.models.servers.get(name.provider):
        url, variable, provider = server.base_url, server.api_key_env, None
        needs_key = bool(variable)
    else:
        provider, known = name.provider, PROVIDERS[name.provider]
        url = _address(f"{provider.upper()}_BASE_URL", known.url, known.path)
        variable = next(filter(os.environ.get, known.keys), known.keys[0])
        needs_key = provider != "lmstudio" and (provider != "openai" or url == known.url)

    key = os.environ.get(variable or "", "").strip()
    if needs_key and not key:
        raise UsageError(
            f"{name.provider}/{name.name} needs a key. Set {variable} in the environment or .env."
        )
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"{variable} holds characters that no key has. Paste the key again.")
    return Endpoint(url.rstrip("/"), key or NO_KEY, variable, provider)


def _address(variable: str, default: str, path: str) -> str:
    url = os.environ.get(variable, "").strip().rstrip("/") or default
    if not url.startswith(("http://", "https://")):
        raise UsageError(f"{variable} must be a whole address, such as http://localhost:8080/v1.")
    return url if urlsplit(url).path else url + path


@cache
def http_client(base_url: str) -> httpx.Client:
    return httpx.Client(base_url=base_url, timeout=20, **client_options(base_url))
