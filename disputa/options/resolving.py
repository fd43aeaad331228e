"""The rules for a job's options. Flags, keywords, forms and a graph's input all come here."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from disputa.errors import UsageError
from disputa.options.case import CaseInput
from disputa.options.debate import (
    DEFAULT_LIBRARY,
    EXAMPLE_LIBRARY,
    EXAMPLE_MOTION,
    DebateInput,
    DebateOptions,
)
from disputa.options.formats import load_format
from disputa.options.loading import override
from disputa.options.models import is_object_name
from disputa.options.settings import Settings
from disputa.validation import suggestion, validate

Input = TypeVar("Input", bound=BaseModel)


def resolve(settings: Settings, job: str, options: Mapping[str, Any]) -> Settings:
    """`settings` with what a caller asks of `job`. None means not given.

    The options are the keys of the job's table and of `[knowledge]`, whose path is `knowledge`.
    """
    keys = _setting_keys(job)
    for name in sorted(options.keys() - keys.keys()):
        raise UsageError(f"There is no option '{name}'. {suggestion(name, keys)}")
    given = {name: value for name, value in options.items() if value is not None}
    if knowledge := given.get("knowledge"):
        if given.get("library", DEFAULT_LIBRARY) != DEFAULT_LIBRARY:
            raise UsageError("Give knowledge or library, not both.")
        retriever = is_object_name(str(knowledge))
        given["library"] = given.pop("knowledge") if retriever else DEFAULT_LIBRARY
    if isinstance(given.get("format"), Path):
        given["format"] = str(given["format"])
    given = _with_implied(given)
    changes = {keys[name]: value for name, value in given.items() if name in keys}
    if job == "debate":
        # As a mere default, it would yield to the first speaker's if every speaker names one.
        changes["debate.model"] = given.get("model")
    settings = override(settings, changes)
    for key in changes if settings.server and "server" in keys else ():
        if key.startswith(("knowledge.", "prompts")):
            raise UsageError(
                f"{key} is for the server at {settings.server} to set, and it cannot read your "
                "files. Name documents that it has with --library."
            )
    return settings


def with_defaults(request: Input, table: BaseModel, context: Mapping[str, Any]) -> Input:
    """A graph's input. What it leaves out comes from its context, or else the job's `table`."""
    given = {name: getattr(request, name) for name in request.model_fields_set}
    given |= {name: value for name, value in context.items() if not given.get(name)}
    options, known = table.model_dump() | _with_implied(given), type(request).model_fields
    return validate(type(request), {name: options[name] for name in options if name in known})


def debate_input(settings: Settings, *, example: bool = False) -> DebateInput:
    """The settings' `[debate]` table as the graph's input, with any format file read in."""
    options = settings.debate.model_dump()
    if settings.server:
        # The server has its own default, which must not replace a model that the user named.
        options["model"] = options["model"] or settings.model
    if example:
        options["motion"] = options["motion"] or EXAMPLE_MOTION
        if not is_object_name(options["library"] or ""):
            own = settings.knowledge.path and not settings.server
            options["library"] = None if own else EXAMPLE_LIBRARY
    if options["motion"] is None:
        raise UsageError(
            'Give a motion, as in: disputa debate "Cities should ban cars". Or try --example.'
        )
    if isinstance(settings.debate.format, str):
        options["format"] = load_format(settings.debate.format)
    return validate(DebateInput, options)


def choose_library(
    options: DebateOptions | CaseInput, has_documents: Callable[[], bool]
) -> str | None:
    """Where a debate's documents come from. Other jobs have none unless they name a library."""
    if not options.rag:
        return None
    if options.library:
        return options.library
    if has_documents():
        return DEFAULT_LIBRARY
    return EXAMPLE_LIBRARY if options.motion == EXAMPLE_MOTION else None


def _with_implied(given: dict[str, Any]) -> dict[str, Any]:
    """What one option implies for another outranks the settings, but not the caller's own word."""
    implied, seats = {}, given.get("you")
    if given.get("library"):
        implied["rag"] = True
    chairs = isinstance(seats, list | tuple) and "judge" in seats
    if chairs or given.get("winner") or given.get("judge_model"):
        implied["judge"] = True
    if given.get("judge") is False:
        implied["winner"] = False
    return implied | given


def _setting_keys(job: str) -> dict[str, str]:
    """By option. Of two tables with the same key, the later has it."""
    tables = ("debate", job) if job == "tournament" else (job,)
    keys = {
        name: f"{table}.{name}"
        for table in ("knowledge", *tables)
        for name in type(Settings.model_fields[table].default).model_fields
    }
    keys["knowledge"] = keys.pop("path")
    top_level = (
        ("model", "prompts") if job in ("chat", "refine") else ("model", "prompts", "server")
    )
    caps = {name: name for name in ("max_tokens", "max_cost")}
    return caps | keys | {name: name for name in top_level}
