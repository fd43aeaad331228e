"""llama.cpp's own server, in a child process, on the file of a model that Ollama has fetched."""

import atexit
import os
import secrets
import subprocess
import sys
import threading
from importlib.util import find_spec

import psutil

from disputa.errors import ModelError, UsageError
from disputa.llm.endpoints import Endpoint
from disputa.ollama.server import connect
from disputa.options.models import ModelName
from disputa.options.settings import Settings
from disputa.records.events import Emit

# As long as Ollama keeps a model in memory.
_IDLE_SECONDS = 300
_starting = threading.Lock()
_running: dict[tuple[str, int, int], tuple[subprocess.Popen[str], Endpoint]] = {}


def serve(name: ModelName, settings: Settings, emit: Emit) -> Endpoint:
    """One server for each model, which ends with this process."""
    if not find_spec("xllamacpp"):
        raise UsageError('models.engine is "llama.cpp", which needs: pip install "disputa[fast]"')
    model = connect(settings, emit).ensure(name, emit)
    if not os.access(model.file, os.R_OK):
        raise UsageError(
            f"llama.cpp needs the file of {model.name}, which cannot be read from here. "
            'Set models.engine to "ollama".'
        )
    context = min(settings.models.context, model.context_length or sys.maxsize)
    cores = max(psutil.cpu_count(logical=False) or 1, min(os.cpu_count() or 1, 2))
    wanted = model.file, context, settings.models.threads or cores
    with _starting:
        if wanted not in _running or _running[wanted][0].poll() is not None:
            _running[wanted] = _start(model.name, *wanted)
        return _running[wanted][1]


def _start(
    model: str, file: str, context: int, threads: int
) -> tuple[subprocess.Popen[str], Endpoint]:
    key = secrets.token_hex(16)
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, file, str(context), str(threads)],
        env=os.environ | {"LLAMA_API_KEY": key},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
    )
    atexit.register(process.communicate)
    address = next((line for line in process.stdout or () if line.startswith("http")), None)
    if not address:
        raise ModelError(f'llama.cpp cannot run {model}. Set models.engine to "ollama".')
    return process, Endpoint(f"{address.strip()}/v1", key)


def _run(file: str, context: str, threads: str) -> None:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path, params.n_ctx, params.n_parallel = file, int(context), 1
    params.api_keys = [os.environ["LLAMA_API_KEY"]]
    params.sleep_idle_seconds = _IDLE_SECONDS
    # Earlier prompts, which are what makes it quicker than Ollama.
    params.cache_ram_mib = min(params.cache_ram_mib, psutil.virtual_memory().available >> 22)
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = int(threads)
    server = xllamacpp.Server(params)
    print(server.listening_address, flush=True)
    # The pipe closes however the parent ends.
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    _run(*sys.argv[1:])
