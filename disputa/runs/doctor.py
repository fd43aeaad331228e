"""Finding what is wrong with a set-up, without downloading or starting anything."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from disputa.errors import DisputaError, redact
from disputa.llm.endpoints import endpoint
from disputa.llm.listing import check_model
from disputa.ollama.catalog import short_tag
from disputa.ollama.naming import resolve_model
from disputa.ollama.server import find
from disputa.ollama.sources import local_source
from disputa.options.formats import load_format
from disputa.options.settings import Settings
from disputa.prompts import Prompts
from disputa.records.people import HUMAN
from disputa.retrieval.library import Library
from disputa.runs.store import RunStore
from disputa.runs.tracing import is_tracing
from disputa.text.files import require_writable

Level = Literal["ok", "note", "problem"]
_DISK_FOR_A_MODEL = 8 * 10**9


class Finding(BaseModel):
    subject: str
    level: Level
    text: str


def examine(settings: Settings) -> Iterator[Finding]:
    yield _check("runs", _store, settings)
    yield _check("cache", _cache, settings.cache)
    yield _check("prompts and format", _templates, settings)
    yield _check("documents", _documents, settings)
    models = named_models(settings)
    if not settings.model or any(_may_be_on_ollama(model, settings) for model in models):
        yield _check("ollama", _ollama, settings)
    for model in models:
        yield _check(model, _model, model, settings)
    if is_tracing():
        yield Finding(subject="tracing", level="note", text="On: prompts go to LangSmith.")


def _may_be_on_ollama(model: str, settings: Settings) -> bool:
    try:
        return resolve_model(model, settings).on_ollama
    except DisputaError:
        return True


def _check(subject: str, look: Callable[..., tuple[Level, str]], *at: Any) -> Finding:
    try:
        level, text = look(*at)
    except DisputaError as error:
        level, text = "problem", str(error)
    return Finding(subject=subject, level=level, text=redact(text))


def ollama_tag(model: str) -> str:
    return short_tag(model.removeprefix("ollama/")).lower()


def named_models(settings: Settings) -> list[str]:
    return sorted(set(_named_models(settings.model_dump())) - {HUMAN})


def _named_models(data: object, key: str = "") -> Iterator[str]:
    if isinstance(data, dict):
        for name, value in data.items():
            yield from _named_models(value, name)
    elif isinstance(data, list):
        for value in data:
            yield from _named_models(value, key)
    elif isinstance(data, str) and key.endswith(("model", "models")):
        yield from (name.strip() for name in data.split(","))


def _store(settings: Settings) -> tuple[Level, str]:
    require_writable(settings.home, "Set DISPUTA_HOME to another folder.")
    with RunStore(settings.home) as store:
        return "ok", f"{len(store.headings())} in {settings.home}"


def _cache(cache: Path) -> tuple[Level, str]:
    require_writable(cache, "Set DISPUTA_CACHE to another folder.")
    free = shutil.disk_usage(cache).free
    text = f"{free / 1e9:.0f} GB free in {cache}"
    if free < _DISK_FOR_A_MODEL:
        return "note", f"{text}. Fetching a model takes up to 8 GB; DISPUTA_CACHE moves them."
    return "ok", text


def _templates(settings: Settings) -> tuple[Level, str]:
    Prompts(settings.prompts)
    if isinstance(settings.debate.format, str):
        load_format(settings.debate.format)
    return "ok", "valid"


def _documents(settings: Settings) -> tuple[Level, str]:
    for path in settings.knowledge.libraries.values():
        Library(path, settings=settings)
    if settings.knowledge.path or Path("knowledge").is_dir():
        library = Library(settings=settings)
        if count := len(library.documents()):
            return "ok", f"{count} in {library.path}"
    return "note", "None yet. Put some in knowledge/, or pass --knowledge PATH."


def _ollama(settings: Settings) -> tuple[Level, str]:
    if server := find(settings):
        return "ok", f"version {server.version or 'unknown'} at {server.url}, {server.origin}"
    if shutil.which("ollama") or (settings.cache / "ollama" / "program").exists():
        return "ok", "not running; a private one starts when it is needed"
    if not settings.downloads:
        return "problem", "Not installed, and downloads are off. Install Ollama, or allow them."
    return "note", "Not installed. A private copy is fetched on first use."


def _model(model: str, settings: Settings) -> tuple[Level, str]:
    name = resolve_model(model, settings)
    if not name.on_ollama:
        where = endpoint(name, settings)
        check_model(name, where)
        return "ok", f"{where.base_url} answers, and takes the key"
    if name.provider == "path":
        local_source(name.name)
        return "ok", "the file is there"
    server = find(settings)
    if server is None:
        return "note", "Looked for when Ollama starts, and fetched if it is missing."
    if any(installed.name.lower() == ollama_tag(model) for installed in server.installed()):
        return "ok", "installed"
    if not settings.downloads:
        return "problem", "Not installed, and downloads are off. Name another, or allow them."
    return "note", "Not installed. It is fetched on first use."
