"""The models that can be used right now, without a download."""

import os
from contextlib import suppress

from disputa.errors import DisputaError
from disputa.llm.endpoints import endpoint
from disputa.llm.listing import list_models
from disputa.ollama.server import connect, find
from disputa.options.models import PROVIDERS, ModelName
from disputa.options.settings import Settings
from disputa.runs.doctor import named_models, ollama_tag

_NOT_FOR_CHAT = ("embed", "whisper", "tts", "dall-e", "moderation", "image", "audio", "realtime")


def available_models(settings: Settings) -> list[str]:
    """Those in the settings, the default first; then Ollama's; then those of servers with a key."""
    named = set(named_models(settings)) - {settings.knowledge.embedding_model}
    models = sorted(named, key=lambda model: (model != settings.model, model))
    with suppress(DisputaError):
        installed_before = (settings.cache / "ollama" / "program").exists()
        if server := find(settings) or (installed_before and connect(settings)):
            models += [model.name for model in server.installed() if model.is_chat]

    providers = [
        name
        for name, known in PROVIDERS.items()
        if any(map(os.environ.get, (*known.keys, f"{name.upper()}_BASE_URL")))
    ]
    for provider in (*providers, *settings.models.servers):
        with suppress(DisputaError):
            listed = sorted(list_models(endpoint(ModelName(provider, ""), settings)))
            models += [
                f"{provider}/{name}"
                for name in listed
                if not any(word in name for word in _NOT_FOR_CHAT)
            ]
    return models


def distinct(models: list[str]) -> list[str]:
    """Each under the first of its names: the settings may spell one otherwise than Ollama."""
    first: dict[str, str] = {}
    for model in models:
        first.setdefault(ollama_tag(model), model)
    return list(first.values())
