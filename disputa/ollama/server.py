"""Find or start an Ollama server, and see that it has the models that a run needs."""

import hashlib
import os
import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from disputa.errors import ModelError
from disputa.locks import exclusively, writing_to
from disputa.ollama import address, choice, hub
from disputa.ollama.api import Api, Unreachable
from disputa.ollama.catalog import Catalog, ModelInfo
from disputa.ollama.importing import hub_tag, import_model, local_tag
from disputa.ollama.private import PrivateServer
from disputa.ollama.pull import pull
from disputa.ollama.sources import Source, local_source
from disputa.options.models import ModelName, parse_model_name
from disputa.options.settings import Settings
from disputa.records.events import Emit, Notice, ignore

_PRIVATE_ORIGIN = "Disputa's private server"


class Ollama(Catalog):
    def __init__(
        self, url: str, origin: str, settings: Settings, private: PrivateServer | None = None
    ) -> None:
        super().__init__(url)
        self.origin = origin
        self.version = self._api.greet()
        self.settings = settings
        self._private = private
        self._key = "private" if private else _short_hash(url)
        self._known: dict[ModelName, ModelInfo] = {}
        self._reviving = threading.Lock()

    @property
    def url(self) -> str:
        return self._api.url

    def ensure(self, name: ModelName, emit: Emit = ignore) -> ModelInfo:
        """Pull or import the model, unless the server has it."""
        if name not in self._known:
            try:
                self._known[name] = self._obtain(name, emit)
            except Unreachable:
                if self._private is None:
                    raise
                self.revive()
                self._known[name] = self._obtain(name, emit)
        return self._known[name]

    def default_model(self, emit: Emit = ignore) -> str:
        """The model for roles that name none. The server has it when this returns."""
        name, reason = self._choose_default(emit)
        emit(Notice(text=f"No model was named, so {name} will speak: {reason}."))
        self.ensure(parse_model_name(name), emit)
        return name

    def unload(self, tag: str) -> None:
        request = {"model": tag, "keep_alive": 0, "stream": False}
        self._api.call_if_known("POST", "generate", request)

    def revive(self) -> None:
        """Restart the private server if it died, after which `url` differs."""
        if self._private:
            with self._reviving:
                url = self._private.join(self.settings, ignore)
                if url != self.url:
                    self._api = Api(url)

    def _obtain(self, name: ModelName, emit: Emit) -> ModelInfo:
        with writing_to(self.settings.cache):
            if name.provider == "path":
                source = local_source(name.name)
                tag = local_tag(source)
                return self._add(tag, lambda: self._import_local(source, tag, emit), emit)
            if name.provider == "hf":
                tag = hub_tag(name.name)
                return self._add(tag, lambda: self._import_from_hub(name.name, tag, emit), emit)
            return self._add(name.name, lambda: self._pull(name.name, emit), emit)

    def _add(self, tag: str, fetch: Callable[[], None], emit: Emit) -> ModelInfo:
        if info := self.describe(tag):
            return info
        # One change at a time, since tidying after an import would eat another's fresh files.
        lock = self.settings.cache / f"locks/{self._key}.lock"
        with exclusively(lock, "fetching a model", emit):
            self._converted.unlink(missing_ok=True)  # A killed import may have left a part.
            if not (info := self.describe(tag)):
                fetch()
                info = self.describe(tag)
        if info is None:
            raise ModelError(f"Ollama fetched {tag} but does not list it. See the server's log.")
        return info

    @property
    def _converted(self) -> Path:
        return self.settings.cache / f"downloads/{self._key}.gguf"

    def _pull(self, tag: str, emit: Emit, has_fallback: bool = False) -> None:
        self._require_downloads(tag)
        pull(self._api, tag, self.settings.models, emit, has_fallback=has_fallback)

    def _import_from_hub(self, name: str, tag: str, emit: Emit) -> None:
        self._require_downloads(f"hf/{name}")
        folder = self.settings.cache / "downloads" / _short_hash(f"{self._key} {name}")
        try:
            self._import(hub.download(name, folder, emit), tag, emit, is_ours=True)
        except ModelError as error:
            if not isinstance(error, Unreachable):  # Then the download is worth another try.
                shutil.rmtree(folder, ignore_errors=True)
            raise
        shutil.rmtree(folder, ignore_errors=True)

    def _import_local(self, source: Source, tag: str, emit: Emit) -> None:
        self._import(source, tag, emit, is_ours=False)
        for other in self._by_tag("tags"):
            if other != tag and other.partition(":")[0] == tag.partition(":")[0]:
                self._api.call_if_known("DELETE", "delete", {"model": other})

    def _import(self, source: Source, tag: str, emit: Emit, *, is_ours: bool) -> None:
        """Only files that are ours are linked: a user's might be changed in place."""
        blobs = self._private.blobs if self._private else None
        try:
            source.check_usable()
            if source.needs_converting:
                from disputa.ollama.conversion import convert

                convert(source, self._converted, emit)
                source = Source(source.label, self._converted.parent, (self._converted.name,))
                is_ours = True
            import_model(self._api, source, tag, emit, link_into=blobs if is_ours else None)
        finally:
            self._converted.unlink(missing_ok=True)
            if blobs:
                blobs.remove_unused()

    def _require_downloads(self, name: str) -> None:
        if not self.settings.downloads:
            raise ModelError(
                f"Ollama does not have {name}, and downloads are switched off. "
                "Name a model that it has, or set `downloads = true`."
            )

    def _choose_default(self, emit: Emit) -> tuple[str, str]:
        memory = choice.usable_memory() if address.is_loopback(self.url) else None
        best = choice.best_chat_model(self.installed(), memory)
        # Trying out a toy model once must not make it the private server's default for good.
        can_do_better = self._private and self.settings.downloads
        if best and not (can_do_better and choice.is_too_small_to_argue(best)):
            fitting = " that fits in memory" if memory else ""
            return best.name, f"it is the best chat model on the server{fitting}"
        if not self.settings.downloads:
            raise ModelError(
                "Ollama has no chat model that fits in memory, and downloads are switched off. "
                "Name a model, or set `downloads = true`."
            )
        tag = choice.RECOMMENDED
        if not choice.fits(choice.RECOMMENDED_SIZE, memory):
            return choice.FOR_SMALL_COMPUTERS, f"there is too little memory for {tag}"
        emit(Notice(text=f"Ollama has no suitable chat model, so {tag} is being pulled."))
        try:
            with writing_to(self.settings.cache):
                self._add(tag, lambda: self._pull(tag, emit, has_fallback=True), emit)
        except ModelError as error:
            emit(Notice(text=str(error), level="detail"))
            return choice.FALLBACK, f"{tag} could not be had from Ollama's library"
        return tag, "it is the recommended small model"


_connections: dict[tuple[str, Path], Ollama] = {}
_connecting = threading.Lock()


def connect(settings: Settings, emit: Emit = ignore, host: str = "") -> Ollama:
    """The server at `host` or `OLLAMA_HOST`, else on the default port, else a private one."""
    host = host or named_host(settings)
    key = (host, settings.cache)
    with _connecting:
        if key not in _connections:
            _connections[key] = _existing_server(settings, host) or _private_server(settings, emit)
        # A later caller may have switched downloads off.
        _connections[key].settings = settings
        return _connections[key]


def find(settings: Settings) -> Ollama | None:
    """A server that already runs. Like `connect`, raises if `OLLAMA_HOST` names a dead one."""
    if server := _existing_server(settings, named_host(settings)):
        return server
    private = PrivateServer(settings.cache)
    if url := private.running_url():
        with suppress(ModelError):
            return Ollama(url, _PRIVATE_ORIGIN, settings, private)
    return None


def named_host(settings: Settings) -> str:
    return next(iter(settings.models.ollama_hosts), "") or os.environ.get("OLLAMA_HOST", "").strip()


def _existing_server(settings: Settings, host: str) -> Ollama | None:
    if host:
        source = "models.ollama_hosts" if settings.models.ollama_hosts else "OLLAMA_HOST"
        try:
            return Ollama(address.parse_host(host), f"named by {source}", settings)
        except ModelError as error:
            raise ModelError(f"{error} Start it, or correct or unset {source}.") from error
    try:
        return Ollama(address.DEFAULT_URL, "running on Ollama's default port", settings)
    except ModelError:
        return None


def _private_server(settings: Settings, emit: Emit) -> Ollama:
    private = PrivateServer(settings.cache)
    url = private.join(settings, emit)
    emit(Notice(text=f"Using a private Ollama at {url}.", level="detail"))
    return Ollama(url, _PRIVATE_ORIGIN, settings, private)


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
