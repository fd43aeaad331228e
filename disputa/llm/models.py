"""Every call to a model is budgeted, timed, retried, cleaned and counted here."""

import dataclasses
import threading
from collections.abc import Callable, Mapping
from typing import Any

from disputa.errors import ModelError, redact
from disputa.llm.abilities import Abilities
from disputa.llm.attempt import Attempt
from disputa.llm.calls import Backend, Empty, Journal, Learned, NeedsRoom, Reply, Request, Transient
from disputa.llm.langchain_chat import LangChainChat
from disputa.llm.patience import insist
from disputa.llm.spending import Purse, priced
from disputa.llm.traffic import Replicas, admitted
from disputa.ollama.naming import resolve_model
from disputa.options.models import ModelName
from disputa.options.settings import Settings
from disputa.records.events import Emit, Notice, TurnRestarted, ignore
from disputa.records.usage import Usage

_REASONING_TOKENS = 2048


class Models:
    def __init__(
        self,
        settings: Settings,
        stop: threading.Event | None = None,
        journal: Journal | None = None,
        vet: Callable[[str], None] | None = None,
        own: Mapping[str, Any] | None = None,
        purse: Purse | None = None,
    ) -> None:
        """`vet` raises for a name that may not be opened. `own` holds a caller's chat models."""
        self._vet = vet
        self._purse = purse or Purse()
        self._unpriced: set[str] = set()
        self._own = own or {}
        self._settings = settings
        self._stop = stop or threading.Event()
        self._journal = journal
        self._replicas: dict[str, Replicas] = {}
        self._names: dict[str, ModelName] = {}
        self._opening = threading.Lock()

    def default(self, emit: Emit = ignore) -> str:
        """The model for a role that names none."""
        if self._settings.model:
            return self._settings.model
        from disputa.ollama.server import connect

        return connect(self._settings, emit).default_model(emit)

    def open(self, model: str, emit: Emit = ignore) -> Abilities:
        """Check the model and its key, fetching it if need be."""
        if model not in self._replicas:
            with self._opening:
                if model not in self._replicas:
                    self._replicas[model] = Replicas(self._connect_all(model, emit))
        return self._replicas[model].backends[0].abilities

    def resolved(self, model: str) -> ModelName:
        """Once for a run, since it may take a look at Ollama's models."""
        if model not in self._names:
            self._names[model] = resolve_model(model, self._settings)
        return self._names[model]

    def priced(self, model: str, usage: Usage) -> Usage:
        name = None if model in self._own else self.resolved(model)
        return priced(usage, model, name, self._settings.models)

    def ask(self, request: Request, emit: Emit = ignore, turn: int | None = None) -> Reply:
        """A whole, clean, non-empty reply. With `turn`, its tokens stream as that turn's."""
        if request.prefill and not self.open(request.model, emit).prefills:
            request = dataclasses.replace(request, prefill="")
        if self._journal and (kept := self._journal.recall(request.key)):
            reply = Reply.model_validate_json(kept)
        else:
            try:
                reply = self._ask_until_answered(request, emit, turn)
            except ModelError as error:
                raise type(error)(" ".join(redact(f"{request.model}: {error}").split())) from None
            if self._journal:
                self._journal.remember(request.key, reply.model_dump_json(exclude_defaults=True))
        return reply.model_copy(update={"prefill": request.prefill})

    def _connect_all(self, model: str, emit: Emit) -> list[Backend]:
        if model in self._own:
            return [LangChainChat(model, self._own[model], self._settings.models)]
        if self._vet:
            self._vet(model)
        models = self._settings.models
        name = self.resolved(model)
        named = models.servers.get(name.provider)
        urls = models.ollama_hosts if name.on_ollama else ["", *(named.more_urls if named else ())]
        backends, failures = [], []
        for url in urls or [""]:
            try:
                backends.append(self._connect(name, url, emit))
            except ModelError as error:
                failures.append(error)
        if not backends:
            raise failures[0]
        for failure in failures:
            emit(Notice(text=redact(f"{failure} Going on without it."), level="warning"))
        return backends

    def _connect(self, name: ModelName, url: str, emit: Emit) -> Backend:
        settings = self._settings
        if name.on_ollama and (url or settings.models.engine == "ollama"):
            from disputa.llm.ollama_chat import OllamaChat

            return OllamaChat(name, settings, emit, url)
        from disputa.llm import endpoints, hosted_chat, llama_cpp

        if name.on_ollama:
            where = llama_cpp.serve(name, settings, emit)
        else:
            where = endpoints.endpoint(name, settings)
        where = dataclasses.replace(where, base_url=url.rstrip("/") or where.base_url)
        return hosted_chat.HostedChat(name, where, settings.models, emit)

    def _ask_until_answered(self, request: Request, emit: Emit, turn: int | None) -> Reply:
        model, limits = request.model, self._settings.models
        self.open(model, emit)
        spent, room = Usage(), _REASONING_TOKENS

        def try_once() -> Reply:
            nonlocal spent
            with self._replicas[model].lend(request.system) as backend:
                attempt = Attempt(request, backend, room, emit, turn)
                most = self.priced(model, attempt.most) if self._purse.max_cost else attempt.most
                with self._purse.reserving(most):
                    try:
                        with admitted(backend, model, limits.concurrency, self._stop):
                            return attempt.run(limits, self._stop)
                    except Transient as failure:
                        raise after(failure, attempt, backend) from None
                    finally:
                        spent += (usage := self.priced(model, attempt.usage))
                        self._purse.add(usage)

        def after(failure: Transient, attempt: Attempt, backend: Backend) -> Transient:
            """Change what must change for the next try."""
            nonlocal request, room
            if turn is not None and attempt.shown:
                emit(TurnRestarted(n=turn, reason=redact(str(failure))))
                request = dataclasses.replace(request, previewed=0)
            if isinstance(failure, Empty):
                request = _varied(request)
            if not isinstance(failure, NeedsRoom):
                return failure
            if attempt.has_room_to_reason:
                room += _REASONING_TOKENS
                return failure
            backend.abilities = dataclasses.replace(backend.abilities, thinks=True)
            return Learned(str(failure))

        reply = insist(try_once, model, limits, emit, self._stop)
        if spent.cost is None and self._purse.max_cost:
            self._say_that_it_has_no_price(model, emit)
        return reply.model_copy(update={"usage": spent})

    def _say_that_it_has_no_price(self, model: str, emit: Emit) -> None:
        if model not in self._unpriced:
            self._unpriced.add(model)
            text = (
                f"{model} has no known price, so the cap on cost cannot hold for it. "
                "Give one under [models.prices], or use --max-tokens."
            )
            emit(Notice(text=text, level="warning"))


def _varied(request: Request) -> Request:
    """The same seed would bring the same empty reply."""
    seed = None if request.seed is None else request.seed + 1
    return dataclasses.replace(request, seed=seed, temperature=max(request.temperature, 0.5))
