"""Pull a model from Ollama's library."""

import re
import time
from contextlib import closing

import tenacity

from disputa.errors import ModelError
from disputa.ollama.api import Api, Refused, Unreachable
from disputa.options.settings import ModelSettings
from disputa.records.events import Emit, Meter, Notice, metering

# Checking a large download's digest is silent, and slow on a small computer.
STALL_SECONDS = 300.0
FIRST_BYTE_SECONDS = 8.0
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

    def is_unknown(cause: str) -> bool:
        return bool(_UNKNOWN_MODEL.search(cause)) and not any(done.values())

    def may_pass(error: BaseException) -> bool:
        cause = _cause(error)
        is_final = is_impatient() or is_unknown(cause) or _HOPELESS.search(cause)
        return isinstance(error, Refused | Unreachable) and not is_final

    def warn(state: tenacity.RetryCallState) -> None:
        cause = _cause(state.outcome.exception() if state.outcome else None)
        emit(Notice(text=f"The pull of {tag} broke ({cause}). Trying again.", level="warning"))

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(may_pass),
        stop=tenacity.stop_after_attempt(settings.retries + 1),
        wait=tenacity.wait_exponential(settings.retry_wait, max=30),
        before_sleep=warn,
        reraise=True,
    )
    try:
        with metering(f"Pulling {tag}", emit) as show:
            retrying(download, show)
    except (Refused, Unreachable) as error:
        cause = _cause(error)
        raise ModelError(
            f"Ollama has no model named {tag}, and could not pull it ({cause}). "
            "Check the name at ollama.com/library."
            if is_unknown(cause)
            else f"Ollama could not pull {tag} ({cause}). Try again later, or name another model."
        ) from error


def _cause(error: BaseException | None) -> str:
    return error.reason if isinstance(error, Refused) else str(error).rstrip(".")
