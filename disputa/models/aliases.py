"""The model names of the `llm` package, which debaite's users have in their scripts."""

import re
from collections.abc import Collection

from disputa.domain.errors import UsageError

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
    r"claude-|anthropic/": "anthropic",
    r"gemini[-/]": "google",
    r"mistral/": "mistralai",
    r"grok-|xai/": "x-ai",
    r"deepseek-(chat|reasoner)$": "deepseek",
    r"sonar(-|$)": "perplexity",
    r"groq[-/]|bedrock[-/]|together/|fireworks/|cerebras[-/]|github/": "VENDOR",
}


def from_llm_name(model: str, servers: Collection[str] = ()) -> str:
    """Our name for the same model. Any name of ours passes unchanged."""
    name = _SHORT.get(model, model)
    if _OPENAI.fullmatch(name):
        return f"openai/{name}"
    ours = ":" in model or model.partition("/")[0] in servers
    for pattern, vendor in _PLUGINS.items():
        if re.match(pattern, model) and not ours:
            raise UsageError(
                f"'{model}' is a name from an llm plugin. Write openrouter/{vendor}/"
                f"{model.rpartition('/')[2]} (as OpenRouter spells it), or add the provider under "
                f"[models.servers]. For an Ollama model of that name, write ollama/{model}."
            )
    return model
