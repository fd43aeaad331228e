"""Ways for a run to begin: new, resumed or forked."""

import secrets
from collections.abc import Mapping
from typing import Any

from disputa.config import override
from disputa.domain.debate import EXAMPLE_LIBRARY, EXAMPLE_MOTION, DebateInput
from disputa.domain.errors import UsageError
from disputa.domain.run import Kind
from disputa.domain.settings import ModelSettings, Settings
from disputa.domain.validation import validate
from disputa.formats import load_format
from disputa.runs.driver import Driver
from disputa.runs.store import RunStore


def start(
    settings: Settings,
    kind: Kind,
    topic: str,
    graph_input: Mapping[str, Any],
    *,
    parent: str | None = None,
    run_id: str | None = None,
) -> Driver:
    run_id = run_id or secrets.token_hex(5)
    with RunStore(settings.home) as store:
        store.create(run_id, kind, topic, graph_input, settings.model_dump(mode="json"), parent)
    return Driver(settings, run_id, new=True)


def debate_input(settings: Settings, *, example: bool = False) -> DebateInput:
    """The settings' `[debate]` table as the graph's input, with any format file read in."""
    options = settings.debate.model_dump()
    if example:
        options["motion"] = options["motion"] or EXAMPLE_MOTION
        options["library"] = None if settings.knowledge.path else EXAMPLE_LIBRARY
    if options["motion"] is None:
        raise UsageError(
            'Give a motion, as in: disputa debate "Cities should ban cars". Or try --example.'
        )
    if isinstance(settings.debate.format, str):
        options["format"] = load_format(settings.debate.format)
    return validate(DebateInput, options)


def start_debate(settings: Settings, *, example: bool = False) -> Driver:
    request = debate_input(settings, example=example)
    return start(pin_knowledge(settings), "debate", request.motion, request.model_dump(mode="json"))


def pin_knowledge(settings: Settings) -> Settings:
    """Name `knowledge/` by its whole path, so that the run resumes from any folder."""
    from disputa.nodes.services import DEFAULT_LIBRARY, Services

    services = Services(settings)
    if settings.knowledge.path or not services.has_documents():
        return settings
    return override(settings, {"knowledge.path": services.find_library(DEFAULT_LIBRARY).path})


def resume(current: Settings, prefix: str) -> Driver:
    with RunStore(current.home) as store:
        run_id = store.resolve(prefix)
        return Driver(settings_of(store, run_id, current), run_id)


def settings_of(store: RunStore, run_id: str, current: Settings) -> Settings:
    """A run keeps its own settings, but for this machine's folders and any `[models]` set since."""
    _, operator = store.origin(run_id)
    changed = current.models.model_dump(exclude_defaults=True)
    servers = operator["models"]["servers"] | changed.pop("servers", {})
    operator |= {
        "home": current.home,
        "cache": current.cache,
        "downloads": current.downloads,
        "model": operator["model"] or current.model,
        "models": ModelSettings(**operator["models"] | changed | {"servers": servers}),
    }
    return validate(Settings, operator, f"run {run_id}")
