"""llama.cpp's own server, on the very file that Disputa's private Ollama runs.

python -m tests.llama_server MODEL     prints its address, and serves until its input is closed
"""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from disputa.ollama.server import connect
from disputa.options.loading import load_settings
from disputa.options.models import parse_model_name


def model_file(model):
    settings = load_settings()
    name, _, version = connect(settings).ensure(parse_model_name(model)).tag.partition(":")
    store = settings.cache / "ollama" / "models"
    ending = f"/{name}/{version or 'latest'}".lower()
    [manifest] = (p for p in (store / "manifests").rglob("*") if str(p).lower().endswith(ending))
    layers = json.loads(manifest.read_text())["layers"]
    [weights] = (layer for layer in layers if layer["mediaType"].endswith(".model"))
    return store / "blobs" / weights["digest"].replace(":", "-")


@contextmanager
def llama_server(model):
    """Yields the address for OPENAI_BASE_URL."""
    command = [sys.executable, "-m", "tests.llama_server", model]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=Path(__file__).parent.parent, text=True, **pipes) as process:
        try:
            yield next(line.strip() for line in process.stdout if line.startswith("http"))
        finally:
            process.terminate()


def main(model):
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = str(model_file(model))
    params.n_ctx, params.n_parallel = load_settings().models.context, 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = os.cpu_count()
    server = xllamacpp.Server(params)
    print(f"{server.listening_address}/v1", flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main(sys.argv[1])
