"""The graphs, as a file, since Aegra loads no module by name."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any

from langgraph.pregel import Pregel

Graph = Pregel[Any, Any, Any, Any]


def _served(name: str) -> Callable[[], Awaitable[Graph]]:
    graph: Graph = import_module(f"disputa.graphs.{name}").graph

    async def with_threads() -> Graph:
        # Each run holds a thread while a model answers, and the default pool follows the cores.
        threads = 2 * int(os.environ.get("N_JOBS_PER_WORKER", "10")) + 8
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(threads))
        return graph

    return with_threads


debate, case, check = map(_served, ("debate", "case", "check"))
