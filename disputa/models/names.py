"""What a model name means."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PureWindowsPath

from disputa.domain.errors import UsageError

_PREFIXES = ("ollama", "openai", "openrouter", "hf")


@dataclass(frozen=True)
class ModelName:
    provider: str
    """`ollama`, `hf`, `path`, `openai`, `openrouter`, or a server named in the settings."""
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


def _is_path(text: str) -> bool:
    return (
        text.startswith(("/", "./", "../", "~", ".\\", "..\\"))
        or text.endswith(".gguf")
        or PureWindowsPath(text).is_absolute()
    )
