"""LangSmith tracing, which sends prompts and documents away, and so is off unless asked for."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from langsmith import tracing_context


def is_tracing() -> bool:
    # Left to itself, the library would also obey an old LANGCHAIN_TRACING_V2 from another project.
    return os.environ.get("LANGSMITH_TRACING", "").strip().lower() in ("true", "1")


@contextmanager
def tracing() -> Iterator[None]:
    wanted = is_tracing()
    try:
        with tracing_context(enabled=wanted):
            yield
    finally:
        if wanted:
            from langchain_core.tracers.langchain import wait_for_all_tracers

            wait_for_all_tracers()
