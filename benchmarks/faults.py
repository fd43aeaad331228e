"""The whole fault campaign. It ends at the first result that differs from a calm run's.

python -m benchmarks.faults [SEED]
"""

import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.campaign import JOBS, Campaign
from tests.fake_server import FakeServer

KILLS = dict.fromkeys(JOBS, 40)
LARGEST_FILES = (5_000, 40_000, 100_000, 200_000, 400_000, 800_000)


def main(seed=1):
    with FakeServer() as server, tempfile.TemporaryDirectory() as folder:
        os.environ.update(server.environment)
        campaign = Campaign(Path(folder), server, seed)
        for job in JOBS:
            print(job, "kills:", dict(campaign.kills(job, KILLS[job])), flush=True)
            tallies = (campaign.failing_calls(job, retries) for retries in (4, 4, 1, 1))
            print(job, "on a failing server, 4 runs:", dict(sum(tallies, Counter())), flush=True)
            met = sum(campaign.full_disk(job, size) for size in LARGEST_FILES)
            print(job, f"on a full disk: {met} of {len(LARGEST_FILES)} stopped", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
