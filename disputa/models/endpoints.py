"""Where a model that is not on Ollama is served, and with which key."""

import os
from dataclasses import dataclass, field

from disputa.domain.errors import UsageError
from disputa.domain.settings import Settings
from disputa.models.names import ModelName

OPENAI = "https://api.openai.com/v1"
OPENROUTER = "https://openrouter.ai/api/v1"
# The client insists on a key, and would otherwise send OpenAI's to any server.
NO_KEY = "none"


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    api_key: str = field(repr=False)
    key_variable: str | None = None


def endpoint(name: ModelName, settings: Settings) -> Endpoint:
    variable: str | None
    if server := settings.models.servers.get(name.provider):
        url, variable, needs_key = server.base_url, server.api_key_env, bool(server.api_key_env)
    elif name.provider == "openrouter":
        url = _address("OPENROUTER_BASE_URL", OPENROUTER)
        variable, needs_key = "OPENROUTER_API_KEY", True
    else:
        url = _address("OPENAI_BASE_URL", OPENAI)
        variable, needs_key = "OPENAI_API_KEY", url == OPENAI

    key = os.environ.get(variable or "", "").strip()
    if needs_key and not key:
        raise UsageError(
            f"{name.provider}/{name.name} needs a key. Set {variable} in the environment or .env."
        )
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"{variable} holds characters that no key has. Paste the key again.")
    return Endpoint(url.rstrip("/"), key or NO_KEY, variable)


def _address(variable: str, default: str) -> str:
    url = os.environ.get(variable, "").strip().rstrip("/") or default
    if not url.startswith(("http://", "https://")):
        raise UsageError(f"{variable} must be a whole address, such as http://localhost:8080/v1.")
    return url
