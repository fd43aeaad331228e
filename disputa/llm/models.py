"""Every call to a model is budgeted, timed, retried, cleaned and counted here."""

import dataclasses
import threading
from collections.abc import Callable, Mapping
from typing import Any

from disputa.errors import DisputaError, ModelError, Stopped, redact
from disputa.llm.abilities import Abilities
from disputa.llm.attempt import Attempt
from disputa.llm.calls import (
    Backend,
    Journal,
    Learned,
    NeedsRoom,
    Reply,
    Request,
    Transient,
    continue_text,
)
from disputa.llm.langchain_chat import LangChainChat
from disputa.llm.patience import insist
from disputa.llm.spending import Purse
from disputa.llm.traffic import Replicas, gate
from disputa.ollama.naming import resolve_model
from disputa.options.models import ModelName
from disputa.options.settings import Settings
from disputa.records.events import Emit, Notice, Token, TurnRestarted, ignore
from disputa.records.usage import Usage
from disputa.text.tokens import estimate_tokens

_REASONING_TOKENS = 2048
# With less than this share of its limit, a reply was cut short by its reasoning.
_CROWDED_OUT = 0.9
_EMPTY = "the reply was empty"
_CHARACTERS_A_TOKEN = 5
# Calls queued inside Ollama would run out their deadline before they start.
_OLLAMA_CONCURRENCY = 4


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

    def cost(self, model: str, usage: Usage) -> float | None:
        """By its list prices, if they are known."""
        self.open(model)
        return _priced(usage, self._replicas[model].backends[0]).cost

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
        self.open(request.model, emit)
        spent, room = Usage(), _REASONING_TOKENS

        def after(failure: Transient, attempt: Attempt, backend: Backend) -> Transient:
            """Change what must change for the next try."""
            nonlocal request, room
            if turn is not None and attempt.shown:
                emit(TurnRestarted(n=turn, reason=redact(str(failure))))
                request = dataclasses.replace(request, previewed=0)
            if str(failure) == _EMPTY:
                request = _varied(request)
            if not isinstance(failure, NeedsRoom):
                return failure
            if attempt.has_room_to_reason:
                room += _REASONING_TOKENS
                return Transient(str(failure), 0)
            backend.abilities = dataclasses.replace(backend.abilities, thinks=True)
            return Learned(str(failure))

        def try_once() -> Reply:
            nonlocal spent
            with self._replicas[request.model].lend(request.system) as backend:
                attempt = _prepare(request, backend, room, _preview(request, emit, turn))
                most = _priced(attempt.most, backend) if self._purse.max_cost else attempt.most
                with self._purse.reserving(most):
                    try:
                        return self._run(attempt, request, backend)
                    except Transient as failure:
                        raise after(failure, attempt, backend) from None
                    finally:
                        spent += (usage := _priced(attempt.usage, backend))
                        self._purse.add(usage)

        reply = insist(try_once, request.model, self._settings.models, emit, self._stop)
        if spent.cost is None and self._purse.max_cost:
            self._say_that_it_has_no_price(request.model, emit)
        return reply.model_copy(update={"usage": spent})

    def _say_that_it_has_no_price(self, model: str, emit: Emit) -> None:
        if model not in self._unpriced:
            self._unpriced.add(model)
            text = (
                f"{model} has no known price, so the cap on cost cannot hold for it. "
                "Give one under [models.prices], or use --max-tokens."
            )
            emit(Notice(text=text, level="warning"))

    def _run(self, attempt: Attempt, request: Request, backend: Backend) -> Reply:
        limits = self._settings.models
        local = backend.abilities.local
        limit = min(limits.concurrency, _OLLAMA_CONCURRENCY) if local else limits.concurrency
        try:
            with gate(backend.server, limit).admit(request.model * local, self._stop):
                if self._stop.is_set():
                    raise Stopped("Stopped.")
                reply = attempt.run(backend, limits, self._stop)
        except (Transient, DisputaError):
            raise
        except Exception as error:
            # The clients raise many kinds of error for one broken reply.
            raise backend.diagnose(error) from None
        if reply.cut and (attempt.thought or not reply.text):
            if request.probabilities and reply.probabilities and not attempt.thought:
                return reply
            if estimate_tokens(reply.text) < _CROWDED_OUT * request.max_tokens:
                raise NeedsRoom
        # After a prefill that is already a whole reply, a model may rightly add nothing.
        if not reply.text and not request.prefill:
            raise Transient(_EMPTY, wait=0)
        return reply


def _prepare(
    request: Request, backend: Backend, room: int, on_text: Callable[[str], None]
) -> Attempt:
    """`room` is for reasoning, if the model must reason."""
    room *= backend.abilities.thinks
    needed = request.prompt_tokens
    context = backend.abilities.context
    spare = backend.abilities.prompt_limit(request.max_tokens) - needed
    if spare < 0:
        raise ModelError(
            f"a prompt of about {needed} tokens and a reply of {request.max_tokens} do not fit "
            f"its context of {context}. Raise models.context, or lower token limits."
        )
    sent = dataclasses.replace(request, max_tokens=request.max_tokens + min(spare, room))
    return Attempt(sent, on_text, request.max_tokens * _CHARACTERS_A_TOKEN if room else None)


def _priced(usage: Usage, backend: Backend) -> Usage:
    if usage.cost is not None or not backend.price:
        return usage
    return usage.model_copy(update={"cost": backend.price(usage)})


def _varied(request: Request) -> Request:
    """The same seed would bring the same empty reply."""
    seed = None if request.seed is None else request.seed + 1
    return dataclasses.replace(request, seed=seed, temperature=max(request.temperature, 0.5))


def _preview(request: Request, emit: Emit, turn: int | None) -> Callable[[str], None]:
    prefill = request.prefill[request.previewed :]

    def show(text: str) -> None:
        nonlocal prefill
        if turn is not None:
            emit(Token(n=turn, text=continue_text(prefill, text)))
            prefill = ""

    return show
