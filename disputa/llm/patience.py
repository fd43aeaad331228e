"""How often a failed call is made again, and how long we wait before."""

import math
import random
import threading
from collections import Counter
from collections.abc import Callable
from typing import TypeVar

from disputa.errors import ModelError, Stopped, redact
from disputa.llm.calls import Learned, Throttled, Transient
from disputa.options.settings import ModelSettings
from disputa.records.events import Emit, Notice, Progress

Result = TypeVar("Result")
# By default these take a minute and a half, which outlasts any limit by the minute.
_TRIES_WHEN_THROTTLED = 10
_LONGEST_PAUSE = {Throttled: 20, Transient: 120}
_COUNTED_DOWN = 3


def insist(
    call: Callable[[], Result], who: str, limits: ModelSettings, emit: Emit, stop: threading.Event
) -> Result:
    """A rate limit is no failure of the server's, so it uses up none of `limits.retries`."""
    tries = Counter[type[Transient]]()
    while True:
        try:
            return call()
        except Learned as lesson:
            emit(Notice(text=f"{who}: {lesson}.", level="detail"))
        except Transient as failure:
            kind = Throttled if isinstance(failure, Throttled) else Transient
            tries[kind] += 1
            if tries[kind] >= (_TRIES_WHEN_THROTTLED if kind is Throttled else limits.retries + 1):
                raise ModelError(f"gave up after {tries.total()} tries: {failure}.") from None
            # Jitter keeps parallel calls from all coming back at once.
            backoff = limits.retry_wait * 2 ** (tries[kind] - 1) * random.uniform(1, 1.25)
            wait = min(backoff, _LONGEST_PAUSE[kind]) if failure.wait is None else failure.wait
            when = f" in {wait:.0f} s" if wait >= 1 else ""
            emit(Notice(text=redact(f"{who}: {failure}. Asking again{when}."), level="warning"))
            _count_down(f"Waiting for {who}", wait, emit, stop)


def _count_down(task: str, seconds: float, emit: Emit, stop: threading.Event) -> None:
    show = seconds >= _COUNTED_DOWN
    for passed in range(math.ceil(seconds) or 1):
        if show:
            emit(Progress(task=task, done=passed, total=math.ceil(seconds), unit="s"))
        if stop.wait(min(1, seconds - passed)):
            raise Stopped("Stopped.")
    if show:
        emit(Progress(task=task, finished=True))
