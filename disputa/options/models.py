"""What a model name means."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PureWindowsPath

from disputa.errors import UsageError


@dataclass(frozen=True)
class Provider:
    url: str
    keys: tuple[str, ...]
    """The variables that may hold its key."""
    path: str = ""
    """What its own clients add to an address that has none."""
    yields_to_ollama: bool = True
    """Its prefix once meant a namespace in Ollama, and still does for a model that is installed."""


PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1", ("OPENAI_API_KEY",), "", False),
    "openrouter": Provider("https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",), "", False),
    "anthropic": Provider("https://api.anthropic.com/v1", ("ANTHROPIC_API_KEY",), "/v1"),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "/v1beta/openai",
    ),
    "groq": Provider("https://api.groq.com/openai/v1", ("GROQ_API_KEY",), "/openai/v1"),
    "mistral": Provider("https://api.mistral.ai/v1", ("MISTRAL_API_KEY",), "/v1"),
    "deepseek": Provider("https://api.deepseek.com/v1", ("DEEPSEEK_API_KEY",)),
    "lmstudio": Provider("http://127.0.0.1:1234/v1", ("LMSTUDIO_API_KEY",), "/v1"),
}
_PREFIXES = ("ollama", "hf", *PROVIDERS)
_SUCCESSORS = {
    "gpt-3.5-turbo": "gpt-4o-mini",
    "gpt-4": "gpt-4.1",
    "gpt-4-turbo": "gpt-4.1",
    "gpt-4.1-nano": "gpt-4.1-mini",
}


@dataclass(frozen=True)
class ModelName:
    provider: str
    """`ollama`, `hf`, `path`, one of `PROVIDERS`, or a server named in the settings."""
    name: str

    @property
    def on_ollama(self) -> bool:
        return self.provider in ("ollama", "hf", "path")


def parse_model_name(text: str, servers: Collection[str] = ()) -> ModelName:
    text = text.strip()
    # Ollama's own names may hold slashes too, so only the first can mark a provider.
    prefix, slash, rest = text.partition("/")
    if not text or (slash and not rest and prefix in (*_PREFIXES, *servers)):
        raise UsageError(f"'{text}' names no model. Write, say, llama3.2:3b or openai/gpt-4o.")
    if slash and prefix in (*_PREFIXES, *servers):
        return ModelName(prefix, rest)
    if _is_path(text):
        return ModelName("path", text)
    return ModelName("ollama", text)


def retirement(model: str) -> str:
    """For a model that its server does not have. Another server may still know the name."""
    successor = _SUCCESSORS.get(model)
    return f"OpenAI has retired it. Use openai/{successor}." if successor else ""


def object_name(value: object) -> str:
    """What a record calls a caller's LangChain object. It holds no address, path or comma."""
    labels = (getattr(value, key, None) for key in ("model_name", "model", "model_id", "name"))
    label = next((each for each in labels if isinstance(each, str) and each), "")
    plain = re.fullmatch(r"\w[\w.:/-]*", label) and "//" not in label
    return f"langchain:{type(value).__name__.partition('[')[0]}/{label if plain else 'own'}"


def is_object_name(name: str) -> bool:
    return bool(re.match(r"langchain:\w+/", name))


def _is_path(text: str) -> bool:
    return (
        text.startswith(("/", "./", "../", "~", ".\\", "..\\"))
        or text.endswith(".gguf")
        or PureWindowsPath(text).is_absolute()
    )


_SHORT = {
    "3.5": "gpt-3.5-turbo",
    "chatgpt": "gpt-3.5-turbo",
    "4": "gpt-4",
    "gpt4": "gpt-4",
    "4t": "gpt-4-turbo",
    "4-turbo": "gpt-4-turbo",
    "4o": "gpt-4o",
    "4o-mini": "gpt-4o-mini",
    "4.1": "gpt-4.1",
    "4.1-mini": "gpt-4.1-mini",
    "4.1-nano": "gpt-4.1-nano",
}
# gpt-oss is an open model, and a name with a tag is Ollama's.
_OPENAI = re.compile(r"(gpt-\d|chatgpt-|o\d(-|$))[^:/]*")
_PLUGINS = {
    r"claude-": "anthropic/",
    r"gemini-": "gemini/",
    r"groq-": "groq/",
    r"deepseek-(chat|reasoner)$": "deepseek/",
    r"grok-|xai/": "openrouter/x-ai/",
    r"sonar(-|$)": "openrouter/perplexity/",
    r"bedrock[-/]|together/|fireworks/|cerebras[-/]|github/": "openrouter/VENDOR/",
}


def from_llm_name(model: str, servers: Collection[str] = ()) -> str:
    """Our name for the same model. Any name of ours passes unchanged."""
    name = _SHORT.get(model, model)
    if _OPENAI.fullmatch(name):
        return f"openai/{name}"
    ours = ":" in model or model.partition("/")[0] in servers
    for pattern, prefix in _PLUGINS.items():
        if re.match(pattern, model) and not ours:
            raise UsageError(
                f"'{model}' is a name from an llm plugin. Write {prefix}"
                f"{model.rpartition('/')[2]} (as that provider spells it), or add a server under "
                f"[models.servers]. For an Ollama model of that name, write ollama/{model}."
            )
    return model
