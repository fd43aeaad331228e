"""What one debate costs the cluster: processor time in each service, and work in Postgres.

    python -m benchmarks.cluster [DEBATES]

The debates are quick ones with a winner, on the example documents. The model and the embedder are
a scripted server that only waits, so their cost is left out, and speeches are shorter than real
ones. The client polls once a second, so a slower model costs the API and Postgres more.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter

import disputa
from tests.cluster import running_cluster
from tests.fake_server import FakeServer, Say, sensible

DELAY = 0.3
JOBS = 10
# Postgres publishes an idle connection's counts this late.
STATISTICS_SECONDS = 11
DATABASE_WORK = {
    "transactions": "xact_commit + xact_rollback",
    "rows written": "tup_inserted + tup_updated + tup_deleted",
    "rows fetched": "tup_fetched",
    "KB of log": "(pg_current_wal_lsn() - '0/0') / 1000",
    "KB kept": "pg_database_size(datname) / 1000",
}


def answer(call):
    letter = "A or B" in call.prompt
    return Say("A" if letter else "3" if "1 to 5" in call.prompt else sensible(call), delay=DELAY)


def processor_seconds(cluster):
    """By service, with its children, since Postgres starts a process for each connection."""
    seconds, workers = Counter(), cluster.workers()
    for service in cluster.machines[0].process.children():
        name = "api" if service.name() == "uvicorn" else service.name()
        for process in (service, *service.children(recursive=True)):
            seconds["worker" if service in workers else name] += sum(process.cpu_times()[:4])
    return seconds


def database_work(cluster):
    time.sleep(STATISTICS_SECONDS)
    columns = ", ".join(DATABASE_WORK.values())
    row = subprocess.check_output(
        ["psql", "-XAtc", f"SELECT {columns} FROM pg_stat_database WHERE datname = 'postgres'"],
        env=os.environ
        | {"PGHOST": "127.0.0.1", "PGPORT": str(cluster.port + 1), "PGDATABASE": "postgres"}
        | {"PGUSER": "disputa", "PGPASSWORD": cluster.secrets["CLUSTER_PASSWORD"]},
        text=True,
    )
    return dict(zip(DATABASE_WORK, map(float, row.split("|")), strict=True))


def hold(cluster, name, debates):
    result = disputa.tournament(
        [f"Cities should allow driverless cars in {name} year {n}" for n in range(debates // 2)],
        "openai/a,openai/b",
        format="quick",
        library="example",
        judge_model="openai/judge",
        concurrency=JOBS + 2,
        server=cluster.url,
    )
    assert result.status == "done", cluster.logs()
    return result


def measure(cluster, debates):
    hold(cluster, "a warm", JOBS)
    work = database_work(cluster)
    seconds, started = processor_seconds(cluster), time.perf_counter()
    result = hold(cluster, "a timed", debates)
    took, count = time.perf_counter() - started, len(result.runs)
    seconds = processor_seconds(cluster) - seconds
    [worker] = cluster.workers()

    print(f"{count} debates in {took:.0f} s, {JOBS} at once in one worker", end=" ")
    print(f"of {worker.memory_info().rss / 1e6:.0f} MB. For each debate:")
    print(f"  {result.usage.calls / count:.0f} calls, {result.usage.tokens / count:.0f} tokens")
    for name, spent in [("all", seconds.total()), *seconds.most_common()]:
        print(f"  {spent / count:.3f} processor seconds in {name}")
    for name, after in database_work(cluster).items():
        print(f"  {(after - work[name]) / count:.0f} {name} in Postgres")


def main(debates=200):
    with FakeServer() as server, tempfile.TemporaryDirectory() as home:
        server.script, server.keep_calls = answer, False
        environment = server.environment | {"N_JOBS_PER_WORKER": str(JOBS)}
        # Every debate does its own research and checks, as it would on a new motion.
        settings = "[models]\nconcurrency = 64\nremember_checks = false"
        with running_cluster(environment, settings, workers=1) as cluster:
            os.environ.update(DISPUTA_HOME=home, DISPUTA_SERVER_TOKEN=cluster.token)
            measure(cluster, debates)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
