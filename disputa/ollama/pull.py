"""Pull a model from Ollama's library."""

import itertools
import re
import time
from contextlib import closing

from disputa.errors import ModelError
from disputa.ollama.api import Api, Refused, Unreachable
from disputa.options.settings import ModelSettings
from disputa.records.events import Emit, Meter, Notice, metering

# Checking a large download's digest is silent, and slow on a small computer.
STALL_SECONDS = 300.0
FIRST_BYTE_SECONDS = 8.0
_LONGEST_PAUSE = 30
_UNKNOWN_MODEL = re.compile(r"file does not exist|not found|invalid model name", re.IGNORECASE)
_HOPELESS = re.compile(r"no space left|newer version|unauthorized", re.IGNORECASE)


def pull(
    api: Api, tag: str, settings: ModelSettings, emit: Emit, *, has_fallback: bool = False
) -> None:
    """With a fallback at hand, a library that sends nothing gets one short try."""
    # The bytes done and in all, for each layer. Ollama resumes where a try broke off.
    done: dict[str, int] = {}
    sizes: dict[str, int] = {}

    def download(show: Meter) -> None:
        patience = FIRST_BYTE_SECONDS if is_impatient() else STALL_SECONDS
        last_change = time.monotonic()
        with closing(api.stream("pull", {"model": tag}, patience)) as updates:
            for update in (each for each in updates if each.get("total")):
                layer, completed = update.get("digest", ""), update.get("completed") or 0
                if done.get(layer) != completed:
                    sizes[layer], done[layer] = update["total"], completed
                    last_change = time.monotonic()
                    show(sum(done.values()), sum(sizes.values()))
                # Ollama goes on reporting a download that has stalled.
                elif time.monotonic() - last_change > patience:
                    raise Unreachable(f"no data came for {patience:.0f} seconds")

    def is_impatient() -> bool:
        return has_fallback and not any(done.values())

    with metering(f"Pulling {tag}", emit) as show:
        for retries in itertools.count():
            try:
                download(show)
                return
            except (Refused, Unreachable) as error:
                cause = error.reason if isinstance(error, Refused) else str(error).rstrip(".")
            if _UNKNOWN_MODEL.search(cause) and not any(done.values()):
                raise ModelError(
                    f"Ollama has no model named {tag}, and could not pull it ({cause}). "
                    "Check the name at ollama.com/library."
                )
            if retries == settings.retries or is_impatient() or _HOPELESS.search(cause):
                raise ModelError(
                    f"Ollama could not pull {tag} ({cause}). "
                    "Try again later, or name another model."
                )
            emit(Notice(text=f"The pull of {tag} broke ({cause}). Trying again.", level="warning"))
            time.sleep(min(settings.retry_wait * 2**retries, _LONGEST_PAUSE))
