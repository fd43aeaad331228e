"""Text to vectors: in this process, through Ollama, or through an OpenAI-compatible server."""

import hashlib
import os
import threading
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from disputa.errors import ModelError, redact
from disputa.ollama.naming import resolve_model
from disputa.options.models import object_name
from disputa.options.settings import Settings
from disputa.records.events import Emit, Notice, Progress, ignore

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
_MAX_TOKENS = 256
_LONGEST_USUAL = 1000
_PROBES = [
    "The city council voted on the cost of new roads, schools and hospitals in 2019.",
    "Is it true that a study of 412 patients found no effect? Zwölf Boxkämpfer, 你好.",
]
_loading = threading.Lock()


class Embedder(ABC):
    identity: str
    """Equal for embedders whose vectors can be compared."""
    prefixes = ("", "")
    """What the model was trained to see before a document, and before a query."""

    _cuts = False
    """Whether a text has been longer than the model reads."""
    _warned = False

    def documents(self, texts: list[str], emit: Emit) -> np.ndarray:
        """A row of length 1 for each text."""
        if not texts:
            return np.zeros((0, 0), dtype=np.float32)
        rows = _unit(self._embed([self.prefixes[0] + text for text in texts], emit))
        if self._cuts and not self._warned:
            self._warned = True
            text = (
                "Some passages are longer than the embedding model reads, so their ends are found "
                "by keyword alone. A smaller chunk_size avoids that."
            )
            emit(Notice(text=text, level="warning"))
        return rows

    def query(self, text: str, emit: Emit) -> np.ndarray:
        return np.asarray(_unit(self._embed([self.prefixes[1] + text], emit))[0])

    @abstractmethod
    def _embed(self, texts: list[str], emit: Emit) -> np.ndarray: ...


def _unit(rows: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows / np.maximum(lengths, 1e-12), dtype=np.float32)


def choose_embedder(settings: Settings) -> Embedder:
    """Nothing is loaded or contacted until the first text is embedded."""
    model = settings.knowledge.embedding_model
    if not model or model == DEFAULT_MODEL:
        return InProcessEmbedder(settings)
    from disputa.retrieval.embedding_servers import OllamaEmbedder, ServerEmbedder

    name = resolve_model(model, settings)
    return (OllamaEmbedder if name.on_ollama else ServerEmbedder)(name, settings)


class LangChainEmbedder(Embedder):
    def __init__(self, embeddings: "Embeddings") -> None:
        self._embeddings = embeddings
        self._name = object_name(embeddings)

    @cached_property
    def identity(self) -> str:  # type: ignore[override]
        """By what it makes of fixed texts, since two objects of a class may differ in any way."""
        rows = _unit(self._embed(_PROBES, ignore))
        if np.array_equal(*rows):
            # It knows none of their words, so they do not tell it from another.
            return f"{self._name} {uuid.uuid4().hex}"
        # Coarse, since a server's vectors vary in their last digits.
        waves = np.sin(np.outer(np.arange(1, rows.shape[1] + 1) ** 2, np.arange(1, 5)))
        marks = [rows.shape[1], np.rint(rows @ waves * 50).astype(int).tolist()]
        return f"{self._name} {hashlib.sha256(str(marks).encode()).hexdigest()[:12]}"

    def query(self, text: str, emit: Emit) -> np.ndarray:
        return np.asarray(_unit(self._rows(lambda: [self._embeddings.embed_query(text)]))[0])

    def _embed(self, texts: list[str], emit: Emit) -> np.ndarray:
        return self._rows(lambda: self._embeddings.embed_documents(texts))

    def _rows(self, call: Callable[[], list[list[float]]]) -> np.ndarray:
        try:
            return np.array(call(), dtype=np.float32)
        except Exception as error:
            raise ModelError(redact(f"{self._name} failed: {error!r:.300}")) from error


class InProcessEmbedder(Embedder):
    identity = DEFAULT_MODEL

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._folder = settings.cache / "embedders" / DEFAULT_MODEL.replace("/", "--")

    def _embed(self, texts: list[str], emit: Emit) -> np.ndarray:
        tokenizer, session = self._model(emit)

        def embed_one(text: str) -> np.ndarray:
            ids = list(tokenizer.encode(text, padding=None, truncation=None).ids)
            if len(ids) > _MAX_TOKENS:
                # A table of figures runs a little over at the default size, which is no news.
                self._cuts |= len(text) > _LONGEST_USUAL
                ids = [*ids[: _MAX_TOKENS - 1], ids[-1]]
            tokens = np.array([ids], dtype=np.int64)
            inputs = {
                "input_ids": tokens,
                "attention_mask": np.ones_like(tokens),
                "token_type_ids": np.zeros_like(tokens),
            }
            return np.asarray(session.run(None, inputs)[0][0].mean(axis=0))

        # One text a run: the quantized model scales by the whole batch, so in a batch a text's
        # vector would depend on its neighbours. It also spares the padding.
        if len(texts) == 1:
            return np.array([embed_one(texts[0])])
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            return np.array(list(pool.map(embed_one, texts)))

    def _model(self, emit: Emit) -> tuple[Any, Any]:
        with _loading:
            self._download([name for name in _FILES if not (self._folder / name).is_file()], emit)
            try:
                return _load(self._folder)
            except Exception as error:
                raise ModelError(
                    f"The embedding model in {self._folder} does not load. "
                    "Delete that folder to have it downloaded again."
                ) from error

    def _download(self, names: list[str], emit: Emit) -> None:
        if not names:
            return
        if not self._settings.downloads:
            raise ModelError(
                f"The embedding model {DEFAULT_MODEL} is not in {self._folder}, and downloads are "
                "off. Allow them once, or name another model with --embedding-model."
            )
        from huggingface_hub import hf_hub_download

        task = "Downloading the embedding model (23 MB)"
        try:
            for done, name in enumerate(names):
                emit(Progress(task=task, done=done, total=len(names), unit="files"))
                hf_hub_download(DEFAULT_MODEL, name, local_dir=self._folder)
        except Exception as error:
            raise ModelError(f"Cannot download {DEFAULT_MODEL}: {error}") from error
        finally:
            emit(Progress(task=task, finished=True))


@cache
def _load(folder: Path) -> tuple[Any, Any]:
    import onnxruntime  # type: ignore[import-untyped]
    from tokenizers import Tokenizer

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(folder / _FILES[1], options, ["CPUExecutionProvider"])
    return Tokenizer.from_file(str(folder / _FILES[0])).compile(), session
