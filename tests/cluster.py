"""The real cluster, started as the manual says, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

from tests.support import ROOT, free_port, wait_until


def has_databases():
    postgres = shutil.which("initdb") or any(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return bool(postgres and shutil.which("redis-server"))


@dataclass
class Cluster:
    url: str
    chroma: str
    token: str
    folder: Path
    process: psutil.Popen

    def workers(self):
        return [child for child in self.process.children() if child.cmdline()[-1:] == ["0"]]

    def logs(self):
        return "\n".join(log.read_text()[-3000:] for log in (self.folder / "logs").iterdir())


def four_free_ports():
    while True:
        first = free_port()
        with suppress(OSError), ExitStack() as stack:
            for port in range(first, first + 4):
                stack.enter_context(socket.create_server(("127.0.0.1", port)))
            return first


@contextmanager
def running_cluster(environment, settings="", workers=2):
    port = four_free_ports()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Under root, Postgres runs as another user, who must be able to pass through.
        folder.chmod(0o711)
        (folder / "logs").mkdir()
        (folder / "disputa.toml").write_text(settings)
        own = {"CLUSTER_DIR": name, "CLUSTER_PORT": str(port), "CLUSTER_WORKERS": str(workers)}
        with (folder / "logs/start.log").open("w") as log:
            process = psutil.Popen(
                [ROOT / "cluster/start"],
                cwd=folder,
                env=os.environ | environment | own | {"DISPUTA_HOME": str(folder / "home")},
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        host = "http://127.0.0.1"
        cluster = Cluster(f"{host}:{port}", f"{host}:{port + 3}", "", folder, process)

        def is_up():
            assert process.poll() is None, cluster.logs()
            with suppress(httpx.TransportError, psutil.Error):
                httpx.get(f"{cluster.url}/health", trust_env=False)
                listening = [
                    any(each.status == "LISTEN" for each in worker.net_connections())
                    for worker in cluster.workers()
                ]
                return sum(listening) == workers
            return False

        try:
            wait_until(is_up, seconds=600)
            cluster.token = (folder / "secrets").read_text().split()[1].partition("=")[2]
            yield cluster
        finally:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
                process.wait()
