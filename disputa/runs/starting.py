"""Getting a driver for a run: by what it is to do, or by its id."""

import secrets
import textwrap
from pathlib import Path
from typing import Any

from disputa.documents.readers import KINDS
from disputa.errors import UsageError
from disputa.objects import Objects, has_objects
from disputa.options.case import CaseInput, CaseOptions
from disputa.options.check import CheckInput, CheckOptions
from disputa.options.debate import DEFAULT_LIBRARY
from disputa.options.loading import override
from disputa.options.models import from_llm_name
from disputa.options.refine import RefineInput, make_ids
from disputa.options.resolving import debate_input
from disputa.options.settings import ModelSettings, Settings
from disputa.prompts import Prompts
from disputa.records.people import PERSON, Answer, read_answer
from disputa.records.run import Json, Kind
from disputa.retrieval.library import Library, has_documents
from disputa.runs.driver import Driver
from disputa.runs.jobs import JOBS
from disputa.runs.store import RunStore
from disputa.text.files import require_writable
from disputa.text.printable import printable
from disputa.validation import validate

_LONGEST_TOPIC = 120


def new_run_id() -> str:
    return secrets.token_hex(5)


def start(
    settings: Settings,
    kind: Kind,
    topic: str,
    graph_input: Json,
    objects: Objects | None = None,
    *,
    parent: str | None = None,
    run_id: str | None = None,
) -> Driver:
    """A new run, unless `run_id` names a stored one: that one goes on, under `settings`."""
    objects = objects or Objects()
    if objects and settings.server and JOBS[kind].remote:
        raise UsageError(f"LangChain objects cannot be sent to {settings.server}. Name its models.")
    objects.require(as_keywords(settings, graph_input))
    driver = Driver(settings, run_id or new_run_id(), objects, graph_input)
    with RunStore(settings.home) as store:
        if not store.has(driver.id):
            operator = settings.model_dump(mode="json")
            store.create(driver.id, kind, topic, graph_input, operator, parent)
            driver.disposable = True
    return driver


def start_debate(
    settings: Settings, objects: Objects | None = None, *, example: bool = False
) -> Driver:
    request = debate_input(settings, example=example)
    return start(
        pin_knowledge(settings), "debate", request.motion, request.model_dump(mode="json"), objects
    )


def start_case(
    settings: Settings, motion: str, side: str, objects: Objects | None = None
) -> Driver:
    options = _options(settings, settings.case) | {"motion": motion, "side": side}
    request = validate(CaseInput, options)
    graph_input = request.model_dump(mode="json")
    return start(pin_knowledge(settings), "case", request.motion, graph_input, objects)


def start_refine(
    settings: Settings,
    brief: str | None,
    name: str,
    draft: str | None = None,
    objects: Objects | None = None,
) -> Driver:
    options = settings.refine.model_dump(exclude={"output_dir"})
    if not options["models"]:
        raise UsageError("Name the models, as in: -m llama3.2:3b,qwen3:4b-instruct")
    subject = brief or (draft or "").strip().partition("\n")[0].strip("# ")
    if brief is None:
        brief = Prompts(settings.prompts).render("refine/no_brief")
    request = validate(RefineInput, options | {"brief": brief, "name": name, "draft": draft})
    for model in request.models:
        from_llm_name(model, settings.models.servers)

    folder = settings.refine.output_dir or Path.cwd()
    require_writable(folder, "Name another output folder.")
    in_use = frozenset(part for path in folder.glob("*.md") for part in path.stem.split("-"))
    request.ids = make_ids(len(request.models), request.seed, in_use)
    settings = override(pin_knowledge(settings), {"refine.output_dir": folder})
    topic = textwrap.shorten(subject, _LONGEST_TOPIC, placeholder="…").lstrip("…") or name
    return start(settings, "refine", topic, request.model_dump(mode="json"), objects)


def start_chat(
    settings: Settings, objects: Objects | None = None, *, run_id: str | None = None
) -> Driver:
    topic, request = settings.chat.topic or "Open chat", settings.chat.model_dump(mode="json")
    return start(pin_knowledge(settings), "chat", topic, request, objects, run_id=run_id)


def start_check(
    settings: Settings, text: str, file: Path | None = None, objects: Objects | None = None
) -> Driver:
    """`file` is where `text` was read."""
    options = _options(settings, settings.check) | {"text": text}
    if file:
        options["name"] = printable(file.name)
    request = validate(CheckInput, options)
    settings = pin_knowledge(settings)
    if not settings.server:
        _require_sources(settings, request.library or DEFAULT_LIBRARY, file)
    opening = textwrap.shorten(text[: 10 * _LONGEST_TOPIC], _LONGEST_TOPIC, placeholder="…")
    topic = request.name if file else opening
    return start(settings, "check", topic, request.model_dump(mode="json"), objects)


def _options(settings: Settings, table: CaseOptions | CheckOptions) -> Json:
    """A server has its own default, which must not replace a model that the user named."""
    named = {"model": table.model or settings.model} if settings.server else {}
    return table.model_dump() | named


def _require_sources(settings: Settings, library: str, file: Path | None) -> None:
    knowledge = settings.knowledge
    path = knowledge.path if library == DEFAULT_LIBRARY else knowledge.libraries.get(library)
    if path is None:
        return
    sources = Library(path, settings=settings).documents()
    if not sources:
        raise UsageError(
            f"There are no documents in {path} to check the text against. Add {KINDS} files."
        )
    if file and file.resolve() in map(Path.resolve, sources):
        raise UsageError(
            f"{file} is one of the documents in {path}, so it would bear itself out. "
            "Move it out of there, or name a folder that holds only its sources."
        )


def pin_knowledge(settings: Settings) -> Settings:
    """Name `knowledge/` by its whole path, so that the run resumes from any folder."""
    if settings.knowledge.path or not has_documents(settings):
        return settings
    return override(settings, {"knowledge.path": Library(settings=settings).path})


def resume(current: Settings, prefix: str, answer: object = None, **given: Any) -> Driver:
    """`answer` is for a run that waits: a text, or the fields of an `Answer`.

    `given` are the options in which the run had LangChain objects.
    """
    with RunStore(current.home) as store:
        run = store.load(prefix, last=0)
        settings = settings_of(store, run.id, current)
        graph_input, operator = store.origin(run.id)
        if (caps := _caps(current)) and run.status != "done":
            store.set_origin(run.id, graph_input, operator | caps)
        stored = as_keywords(settings, graph_input)
    objects = Objects()
    for key, value in objects.named(given, stored).items():
        if value is not None and not (
            has_objects({key: value}) and has_objects({key: stored.get(key)})
        ):
            raise UsageError(
                f"A resumed run keeps its settings, so {key}= is only for the LangChain objects "
                "that it began with. To change a debate, fork it."
            )
    if run.status != "done":
        objects.require(stored, run.id)
    driver = Driver(settings, run.id, objects)
    if answer is not None and run.waiting is None:
        raise UsageError(f"Run {run.id} is not waiting for anyone.")
    with RunStore(current.home) as store:
        if waiting := run.waiting:
            if answer is not None:
                read = read_answer(answer, waiting).model_dump() | {"n": waiting.n}
                store.receive(run.id, waiting.key, read)
            for kept in store.received(run.id, waiting.key):
                driver.answer = Answer(**kept)
        for message in store.received(run.id, PERSON):
            driver.controls.say(**message)
    return driver


def as_keywords(settings: Settings, graph_input: Json) -> Json:
    """What a run needs, under the keywords by which Python callers give it."""
    options = {"model": graph_input.get("model") or settings.model}
    if graph_input.get("judge_only"):
        return {"judge_model": graph_input["judge_model"] or options["model"]}
    options["knowledge"] = graph_input.get("library")
    options["embedding_model"] = settings.knowledge.embedding_model
    return options | {
        key: value
        for key, value in graph_input.items()
        if key not in (*options, "history", "cards", "searched")
    }


def answer_from(say: str | None, winner: str | None) -> Json | None:
    return None if say is None and winner is None else {"text": say or "", "winner": winner}


def settings_of(store: RunStore, run_id: str, current: Settings) -> Settings:
    """A run keeps its own settings, but for this machine's folders, and caps and `[models]`."""
    _, operator = store.origin(run_id)
    changed = current.models.model_dump(exclude_defaults=True)
    servers = operator["models"]["servers"] | changed.pop("servers", {})
    operator["knowledge"]["chroma_url"] = (
        current.knowledge.chroma_url or operator["knowledge"]["chroma_url"]
    )
    operator |= {
        "home": current.home,
        "cache": current.cache,
        "downloads": current.downloads,
        "model": operator["model"] or current.model,
        "models": ModelSettings(**operator["models"] | changed | {"servers": servers}),
    }
    return validate(Settings, operator | _caps(current), f"run {run_id}")


def _caps(settings: Settings) -> Json:
    return settings.model_dump(include={"max_tokens", "max_cost"}, exclude_none=True)
