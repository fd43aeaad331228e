"""The real cluster, started as the manual says, for tests and benchmarks."""

import os
import re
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
class Machine:
    folder: Path
    process: psutil.Popen

    def workers(self):
        return [child for child in self.process.children() if child.cmdline()[-1:] == ["0"]]

    def logs(self):
        return "\n".join(log.read_text()[-3000:] for log in (self.folder / "logs").iterdir())

    def wait_for(self, condition):
        def holds():
            assert self.process.poll() is None, self.logs()
            with suppress(httpx.TransportError, psutil.Error):
                return condition()
            return False

        wait_until(holds, seconds=600)

    def listening_workers(self):
        sockets = (each for worker in self.workers() for each in worker.net_connections())
        return sum(each.status == "LISTEN" for each in sockets)


@dataclass
class Cluster:
    port: int
    secrets: dict
    machines: list[Machine]

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def chroma(self):
        return f"http://127.0.0.1:{self.port + 3}"

    @property
    def token(self):
        return self.secrets["DISPUTA_SERVER_TOKEN"]

    def workers(self):
        return [worker for machine in self.machines for worker in machine.workers()]

    def logs(self):
        return "\n".join(machine.logs() for machine in self.machines)


def four_free_ports():
    while True:
        first = free_port()
        with suppress(OSError), ExitStack() as stack:
            for port in range(first, first + 4):
                stack.enter_context(socket.create_server(("127.0.0.1", port)))
            return first


@contextmanager
def _machine(environment, settings, secrets=None):
    """The first, or with its `secrets` one that has only workers."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Under root, Postgres runs as another user, who must be able to pass through.
        folder.chmod(0o711)
        (folder / "logs").mkdir()
        (folder / "disputa.toml").write_text(settings)
        if secrets:
            shutil.copy(secrets, folder)
        with (folder / "logs/start.log").open("w") as log:
            process = psutil.Popen(
                [ROOT / "cluster/start", *["workers"] * bool(secrets)],
                cwd=folder,
                env=environment | {"CLUSTER_DIR": name, "DISPUTA_HOME": str(folder / "home")},
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        try:
            yield Machine(folder, process)
        finally:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
                process.wait()


@contextmanager
def running_cluster(environment, settings="", workers=2, machines=1):
    """`workers` on each machine. A machine is a folder with an install of its own."""
    port = four_free_ports()
    own = {"CLUSTER_PORT": str(port), "CLUSTER_WORKERS": str(workers)}
    environment = os.environ | environment | own
    with ExitStack() as stack:
        first = stack.enter_context(_machine(environment, settings))
        first.wait_for((first.folder / "supervisord.pid").exists)
        file = first.folder / "secrets"
        secrets = dict(re.findall(r"export (\w+)=(\w+)", file.read_text()))
        added = (_machine(environment, settings, file) for _ in range(machines - 1))
        cluster = Cluster(port, secrets, [first, *map(stack.enter_context, added)])
        first.wait_for(lambda: httpx.get(f"{cluster.url}/health", trust_env=False).is_success)
        for machine in cluster.machines:
            machine.wait_for(lambda machine=machine: machine.listening_workers() == workers)
        yield cluster
