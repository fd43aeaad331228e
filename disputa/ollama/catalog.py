"""What a server says about its models. Any field may be missing from a look-alike's answers."""

import re
from dataclasses import dataclass

from disputa.ollama.api import Api, Json
from disputa.options.models import parse_model_name

_MAGNITUDES = {"K": 10**3, "M": 10**6, "B": 10**9, "T": 10**12}
_EMBEDDER_HINTS = re.compile(r"embed|bert|minilm|\bbge\b", re.IGNORECASE)


@dataclass(frozen=True)
class ModelInfo:
    tag: str
    """The name to send to the server."""
    context_length: int | None
    """The context that the model was trained for."""
    parameters: int | None
    size: int
    capabilities: frozenset[str]
    is_remote: bool = False
    """The server only relays it to Ollama's cloud."""
    opens_reasoning: bool = False
    """Its template begins every reply with `<think>`, and has no switch for that."""
    continues_replies: bool = True
    """Most of Ollama's built-in renderers close a reply's first words as a message."""
    file: str = ""
    """Its weights, on the server's computer."""

    @property
    def name(self) -> str:
        """As users write it."""
        is_plain = parse_model_name(self.tag).provider in ("ollama", "hf")
        return self.tag if is_plain else f"ollama/{self.tag}"

    @property
    def is_embedder(self) -> bool:
        return "embedding" in self.capabilities

    @property
    def is_chat(self) -> bool:
        return "completion" in self.capabilities and not self.is_embedder


def short_tag(tag: str) -> str:
    return tag.removesuffix(":latest")


class Catalog:
    """The models on one server."""

    def __init__(self, url: str) -> None:
        self._api = Api(url)

    def loaded(self) -> dict[str, int]:
        """The bytes of memory that each loaded model takes, by `ModelInfo.tag`."""
        return {tag: int(entry.get("size") or 0) for tag, entry in self._by_tag("ps").items()}

    def describe(self, tag: str) -> ModelInfo | None:
        """None if the server lacks the model."""
        tag = short_tag(tag)
        for listed, entry in self._by_tag("tags").items():
            # Ollama ignores case. Its own spelling is the one that `loaded` reports.
            if listed.lower() == tag.lower():
                return _info(listed, entry, self._show(listed) or {})
        shown = self._show(tag)
        return None if shown is None else _info(tag, {}, shown)

    def lists(self, tag: str) -> bool:
        return short_tag(tag).lower() in map(str.lower, self._by_tag("tags"))

    def installed(self) -> list[ModelInfo]:
        listed = self._by_tag("tags")
        return [_info(tag, entry, self._show(tag) or {}) for tag, entry in listed.items()]

    def _by_tag(self, route: str) -> dict[str, Json]:
        entries = (self._api.call_if_known("GET", route) or {}).get("models") or []
        return {
            short_tag(tag): entry
            for entry in entries
            if (tag := entry.get("name") or entry.get("model"))
        }

    def _show(self, tag: str) -> Json | None:
        return self._api.call_if_known("POST", "show", {"model": tag})


def _info(tag: str, entry: Json, shown: Json) -> ModelInfo:
    facts = shown.get("model_info") or {}
    details = shown.get("details") or entry.get("details") or {}
    context = facts.get(f"{facts.get('general.architecture')}.context_length") or next(
        (value for key, value in facts.items() if key.endswith(".context_length")), None
    )
    looks_like_embedder = _EMBEDDER_HINTS.search(f"{tag} {details.get('family')}")
    template = str(shown.get("template") or "")
    recipe = str(shown.get("modelfile") or "")
    renderer = re.search(r"^RENDERER (\S+)", recipe, re.MULTILINE)
    file = re.search(r"^FROM (.+)", recipe, re.MULTILINE)
    return ModelInfo(
        tag=tag,
        context_length=int(context) if context else None,
        parameters=facts.get("general.parameter_count") or _count(details.get("parameter_size")),
        size=int(entry.get("size") or 0),
        capabilities=frozenset(
            shown.get("capabilities") or ["embedding" if looks_like_embedder else "completion"]
        ),
        is_remote=bool(entry.get("remote_host")) or tag.endswith((":cloud", "-cloud")),
        opens_reasoning=template.rfind("<think>") > template.rfind("</think>")
        and not re.search(r"\.Think\b|enable_thinking", template),
        continues_replies=not renderer or renderer[1].startswith("qwen3"),
        file=file[1].strip() if file else "",
    )


def _count(label: object) -> int | None:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)([KMBT])", str(label).upper())
    return round(float(match[1]) * _MAGNITUDES[match[2]]) if match else None
