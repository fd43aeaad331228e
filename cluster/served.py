"""The graph, as a file, since Aegra loads no module by name."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from langgraph.pregel import Pregel

from disputa.graphs.debate import graph


async def debate() -> Pregel[Any, Any, Any, Any]:
    # Each debate holds a thread while it waits for a model, and the default pool follows the cores.
    threads = 2 * int(os.environ.get("N_JOBS_PER_WORKER", "10")) + 8
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(threads))
    return graph
