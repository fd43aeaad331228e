"""The whole fault campaign. It ends at the first result that differs from a calm run's.

python -m benchmarks.faults [--kills 1000] [--seed 1] [--job check]
"""

import os
import tempfile
from collections import Counter
from pathlib import Path

import click

from tests.campaign import JOBS, Campaign
from tests.fake_server import FakeServer

LARGEST_FILES = (5_000, 40_000, 100_000, 200_000, 400_000, 800_000)


@click.command()
@click.option(
    "--kills", type=click.IntRange(0), default=1000, help="In all, shared among the jobs."
)
@click.option("--seed", default=1)
@click.option("--job", "jobs", type=click.Choice(JOBS), multiple=True, default=list(JOBS))
def main(kills, seed, jobs):
    with FakeServer() as server, tempfile.TemporaryDirectory() as folder:
        os.environ.update(server.environment)
        campaign = Campaign(Path(folder), server, seed)
        for number, job in enumerate(jobs):
            share = len(range(number, kills, len(jobs)))
            print(job, "kills:", dict(campaign.kills(job, share)), flush=True)
            tallies = (campaign.failing_calls(job, retries) for retries in (4, 4, 1, 1))
            print(job, "on a failing server, 4 runs:", dict(sum(tallies, Counter())), flush=True)
            met = sum(campaign.full_disk(job, size) for size in LARGEST_FILES)
            print(job, f"on a full disk: {met} of {len(LARGEST_FILES)} stopped", flush=True)


if __name__ == "__main__":
    main()
