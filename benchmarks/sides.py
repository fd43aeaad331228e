"""Does `disputa.side_of` give a point to the side that people gave it to?

    python -m benchmarks.sides PERSPECTRUM.jsonl [--count N] [--tuning]

A third of the motions, drawn by seed, is held out. One point is drawn from each motion in turn.
"""

import argparse
import json
import random
import time
from itertools import chain, zip_longest
from pathlib import Path

import disputa


def points(path, tuning):
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    draw = random.Random(16)
    draw.shuffle(rows)
    rows = rows[len(rows) // 3 :] if tuning else rows[: len(rows) // 3]
    by_motion = [
        [
            (row["motion"], draw.choice(point["wordings"]), point["side"] == "for")
            for point in draw.sample(row["points"], len(row["points"]))
        ]
        for row in rows
    ]
    return list(filter(None, chain(*zip_longest(*by_motion))))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--tuning", action="store_true")
    options = parser.parse_args()
    sample, started = points(options.file, options.tuning)[: options.count], time.monotonic()
    right = sum((disputa.side_of(motion, point) > 0.5) == pro for motion, point, pro in sample)
    commoner = max(sum(pro == side for *_, pro in sample) for side in (True, False))
    print(f"right: {right} of {len(sample)}; always the commoner side: {commoner}")
    print(f"{(time.monotonic() - started) / len(sample):.1f} s a point")


if __name__ == "__main__":
    main()
