"""A name such as mistral/small may be a provider's, or that of a model in Ollama."""

import os
from pathlib import Path

from disputa.errors import ModelError
from disputa.ollama.address import is_loopback, parse_host
from disputa.options.models import PROVIDERS, ModelName, parse_model_name
from disputa.options.settings import Settings


def resolve_model(text: str, settings: Settings) -> ModelName:
    """An installed model keeps its name, so that no document goes to a provider by surprise."""
    name = parse_model_name(text, settings.models.servers)
    provider = None if name.provider in settings.models.servers else PROVIDERS.get(name.provider)
    if provider and provider.yields_to_ollama and _is_installed(text.strip(), settings):
        return ModelName("ollama", text.strip())
    return name


def _is_installed(tag: str, settings: Settings) -> bool:
    """No server is started for this, so the folders of those that are not running are read."""
    from disputa.ollama.server import find, named_host

    model, _, version = tag.lower().partition(":")
    wanted = f"{model}/{version or 'latest'}"
    for folder in (
        Path(os.environ.get("OLLAMA_MODELS") or "~/.ollama/models").expanduser(),
        Path("/usr/share/ollama/.ollama/models"),
        settings.cache / "ollama" / "models",
    ):
        manifests = folder.glob("manifests/*/*/*/*")
        if any("/".join(each.parts[-3:]).lower() == wanted for each in manifests):
            return True
    try:
        server = find(settings)
    except ModelError as error:
        if is_loopback(parse_host(named_host(settings))):
            return False
        raise ModelError(f"{tag} may be a model of your Ollama's. {error}") from None
    return bool(server and server.lists(tag))
