"""Download a model's files from Hugging Face."""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import filterfalse
from pathlib import Path
from typing import Any

from disputa.errors import DisputaError, ModelError
from disputa.ollama.sources import Source, is_weights, needed_files
from disputa.records.events import Emit, Meter, metering

# The download, Ollama's unquantized copy twice over, and the result.
_ROOM_FOR_OLLAMA = 3.6
# The download and the result, which has about 5 bits for each 16.
_ROOM_FOR_CONVERSION = 1.35
_REPORT_SECONDS = 0.1


def download(name: str, folder: Path, emit: Emit) -> Source:
    """`name` is `ORG/NAME`, or `ORG/NAME:VARIANT` to pick a GGUF file."""
    import huggingface_hub as hub

    label = f"hf/{name}"
    repo, _, variant = name.partition(":")
    with _explained(label):
        client = hub.HfApi(endpoint=os.environ.get("HF_ENDPOINT"))
        info = client.model_info(repo, timeout=30)
        names = [file.rfilename for file in info.siblings or []]
        source = Source(label, folder, needed_files(label, names, variant))

        def size(file: str) -> int:
            url = hub.hf_hub_url(repo, file, revision=info.sha, endpoint=client.endpoint)
            return hub.get_hf_file_metadata(url, timeout=60).size or 0

        def fetch(file: str, bar: Any) -> None:
            client.hf_hub_download(repo, file, revision=info.sha, local_dir=folder, tqdm_class=bar)

        # A killed download leaves a part that the client never takes up again.
        for part in folder.rglob("*.incomplete"):
            part.unlink()
        with metering(f"Downloading {label}", emit) as show:
            for file in filterfalse(is_weights, source.files):
                fetch(file, _bar(show, 0, 0))
            source.check_usable()
            room = _room_for_each_byte(source)
            sizes = {file: size(file) for file in filter(is_weights, source.files)}
            earlier, total = 0, sum(sizes.values())
            present = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
            source.require_room(folder, total * room - present)
            for file in sizes:
                fetch(file, _bar(show, earlier, total))
                earlier += sizes[file]
            show(total, total)
    return source


def _bar(show: Meter, earlier: int, total: int) -> Any:
    """The hub's client reports a file's progress only to a tqdm class."""
    from huggingface_hub.utils.tqdm import tqdm

    most = reported_at = 0.0

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            self._bytes = options.get("initial") or 0
            super().__init__(disable=True)  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            nonlocal most, reported_at
            self._bytes += n or 0
            # Xet downloads count both bytes received and bytes written, which lag behind.
            most = max(most, self._bytes)
            if time.monotonic() - reported_at > _REPORT_SECONDS:
                reported_at = time.monotonic()
                show(min(earlier + most, total), total)

    return Bar


def _room_for_each_byte(source: Source) -> float:
    if source.needs_converting:
        from disputa.ollama.conversion import read_config

        read_config(source)  # A refusal now spares the download.
        return _ROOM_FOR_CONVERSION
    return 1 if source.is_gguf else _ROOM_FOR_OLLAMA


@contextmanager
def _explained(label: str) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except errors.GatedRepoError:
        raise ModelError(
            f"{label} is gated. Accept its terms on huggingface.co, and set HF_TOKEN."
        ) from None
    except errors.OfflineModeIsEnabled:
        raise ModelError(f"{label} must be downloaded once. Unset HF_HUB_OFFLINE.") from None
    except DisputaError:
        raise
    except Exception as error:  # The hub's client lets its transports' own errors through.
        if isinstance(error, OSError) and (error.filename or error.errno == errno.ENOSPC):
            raise  # The disk's fault, not the network's.
        if getattr(getattr(error, "response", None), "status_code", None) in (401, 403, 404):
            raise ModelError(
                f"Hugging Face has no {label} that you may read. "
                "Check the name, or set HF_TOKEN if it is private."
            ) from error
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__
        raise DisputaError(
            f"{label} could not be downloaded ({cause}). Check the connection and try again."
        ) from error
