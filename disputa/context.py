"""What a graph is lent: settings, models, documents and prompts."""

import copy
import re
import threading
from collections.abc import Iterable
from dataclasses import field
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any

from langchain_core.embeddings import Embeddings
from langchain_core.runnables import Runnable
from pydantic import BaseModel, ConfigDict, Field, SkipValidation, WithJsonSchema
from pydantic.dataclasses import dataclass
from pydantic.json_schema import SkipJsonSchema

from disputa.controls import Controls
from disputa.errors import UsageError
from disputa.llm.calls import Journal
from disputa.llm.endpoints import endpoint
from disputa.llm.models import Models
from disputa.llm.spending import Purse
from disputa.objects import Objects
from disputa.options.case import CaseInput
from disputa.options.debate import DEFAULT_LIBRARY, EXAMPLE_LIBRARY, DebateOptions
from disputa.options.loading import load_settings
from disputa.options.models import is_object_name, parse_model_name
from disputa.options.resolving import Input, choose_library, with_defaults
from disputa.options.settings import Settings
from disputa.prompts import Prompts
from disputa.records.events import Emit, Notice
from disputa.retrieval.library import Library, example_path, has_documents
from disputa.retrieval.retrievers import RetrieverLibrary
from disputa.retrieval.sharing import SharedLibrary
from disputa.validation import suggestion

_NAME_IN_JSON = WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "null"}]})


@dataclass(frozen=True, kw_only=True, config=ConfigDict(arbitrary_types_allowed=True))
class Context:
    """The model and the documents for a graph's input that names none."""

    # A server builds this from a caller's JSON. So text is only ever a name, checked like one in
    # the input, and all else must be of a class that JSON cannot make.
    model: Annotated[
        str | Runnable[Any, Any] | None,
        SkipValidation,
        _NAME_IN_JSON,
        Field(description="The model for every role that names none."),
    ] = None
    knowledge: Annotated[
        str | Path | Library | Runnable[Any, Any] | None,
        SkipValidation,
        _NAME_IN_JSON,
        Field(description="The name of a library."),
    ] = None
    embeddings: SkipJsonSchema[SkipValidation[Embeddings | None]] = None
    models: SkipJsonSchema[SkipValidation[dict[str, Runnable[Any, Any]]]] = field(
        default_factory=dict
    )
    """Chat models, by the names that the input uses for them."""

    def __post_init__(self) -> None:
        models = self.models.values() if isinstance(self.models, dict) else [self.models]
        for key, values, kinds, wanted in (
            ("model", [self.model], str | Runnable | None, "a model's name or a chat model"),
            (
                "knowledge",
                [self.knowledge],
                str | Path | Library | Runnable | None,
                "a library's name, a Path, a Library or a retriever",
            ),
            ("embeddings", [self.embeddings], Embeddings | None, "a LangChain Embeddings"),
            ("models", models, Runnable, "a dict of LangChain chat models"),
        ):
            if not all(isinstance(value, kinds) for value in values):
                raise UsageError(f"The context's `{key}` must be {wanted}.")

    @cached_property
    def _services(self) -> "Services":
        settings, objects, knowledge = load_settings(), Objects(self.models), self.knowledge
        if isinstance(knowledge, Path):
            knowledge = Library(knowledge, settings=settings, embedding_model=self.embeddings)
        given = {"model": self.model, "knowledge": knowledge, "embedding_model": self.embeddings}
        model, library, embedder = objects.named(given).values()
        if objects:
            settings.knowledge.embedding_model = embedder or settings.knowledge.embedding_model
            services = Services(settings, objects=objects, served=True)
        else:
            # A server's runs share open models and indexes.
            services = copy.copy(_served(settings.model_dump_json()))
        defaults = {"model": model, "models": model and [model], "library": library}
        services.defaults = {name: value for name, value in defaults.items() if value}
        return services


class Services:
    def __init__(
        self,
        settings: Settings,
        *,
        journal: Journal | None = None,
        stop: threading.Event | None = None,
        controls: Controls | None = None,
        objects: Objects | None = None,
        served: bool = False,
        purse: Purse | None = None,
    ) -> None:
        """`served`: the graph's input comes from others, who may name no file of ours."""
        self.settings = settings
        self.served = served
        self.stop = stop or threading.Event()
        self.controls = controls or Controls()
        self.objects = objects or Objects()
        self.defaults: dict[str, Any] = {}
        """The options that a `Context` sets."""
        self.models = Models(settings, self.stop, journal, self._vet, self.objects, purse)
        self.prompts = Prompts(settings.prompts)
        self._libraries: dict[str, Library] = {}

    def with_defaults(self, request: Input, table: BaseModel) -> Input:
        return with_defaults(request, table, self.defaults)

    def check_models(self, models: Iterable[str], emit: Emit) -> None:
        """Names and keys first, so that a typo is reported before any long download."""
        for text in self.prompts.notices:
            emit(Notice(text=text, level="warning"))
        names = {m: self.models.resolved(m) for m in models if m not in self.objects}
        for model, name in names.items():
            self._vet(model)
            if not name.on_ollama:
                endpoint(name, self.settings)
        for model in sorted(names, key=lambda model: names[model].on_ollama):
            self.models.open(model, emit)

    def _vet(self, model: str) -> None:
        """At every opening, since a caller can also write a model's name into the state."""
        self._require_object(model)
        if not self.served or self.is_operators(model):
            return
        name = parse_model_name(model, self.settings.models.servers)
        if name.provider == "path":
            raise UsageError("A served graph takes models by name, not by path.")
        # Ollama reads HOST/NAMESPACE/MODEL as an order to pull from that host.
        if name.provider == "ollama" and re.search(r"[.:].*/|/.*/", name.name):
            raise UsageError("A served graph pulls from no other registry than Ollama's own.")

    def _require_object(self, name: str) -> None:
        if is_object_name(name) and name not in self.objects:
            raise UsageError(
                f"This run uses the LangChain object {name}, which cannot be stored. "
                "Pass it again, in context=disputa.Context(…)."
            )

    def is_operators(self, value: str) -> bool:
        """Whether the operator's own settings hold this very text."""
        return _holds(self.settings.model_dump(), value)

    def library_for(self, options: DebateOptions | CaseInput) -> str | None:
        return choose_library(options, lambda: has_documents(self.settings))

    def find_library(self, name: str) -> Library:
        """A library by the name that a caller may use for it. It may not be indexed yet."""
        self._require_object(name)
        settings, own = self.settings, self.objects.get(name)
        embeddings = self.objects.get(settings.knowledge.embedding_model or "")
        options: dict[str, Any] = {"settings": settings, "embedding_model": embeddings}
        if own is not None and is_object_name(name):
            return own if isinstance(own, Library) else RetrieverLibrary(own, **options)
        paths: dict[str, Path | None] = {DEFAULT_LIBRARY: None, EXAMPLE_LIBRARY: example_path()}
        paths |= settings.knowledge.libraries
        if name in paths:
            return Library(paths[name], **options)
        if settings.knowledge.chroma_url:
            return SharedLibrary(name, **options)
        advice = suggestion(name, paths)
        if name == self.defaults.get("library"):
            advice += " For a folder or a file, pass a pathlib.Path as `knowledge`."
        raise UsageError(f"There is no library '{name}'. {advice}")

    def library(self, name: str, emit: Emit, *, refresh: bool = False) -> Library:
        """An indexed library. It is brought up to date on first use, and on `refresh`."""
        if refresh or name not in self._libraries:
            library = self._libraries.get(name) or self.find_library(name)
            library.prepare(emit)
            self._libraries[name] = library
        return self._libraries[name]


def services_of(context: object) -> Services:
    """From a runtime's context: our driver's own, a caller's `Context`, or a parent graph's."""
    if isinstance(context, Services):
        return context
    return (context if isinstance(context, Context) else Context())._services


@cache
def _served(settings: str) -> Services:
    return Services(Settings.model_validate_json(settings), served=True)


def _holds(data: object, value: str) -> bool:
    if isinstance(data, dict):
        data = list(data.values())
    return any(_holds(item, value) for item in data) if isinstance(data, list) else data == value
