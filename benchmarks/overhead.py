"""Disputa's own costs: time between calls, a command's start, loads of models, a long check.

python -m benchmarks.overhead turns|start|loads|check|sentences
"""

import itertools
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time

import disputa
from disputa.records.events import TurnEnded
from disputa.retrieval.library import example_path
from disputa.text.sentences import split_sentences
from tests.fake_server import FakeServer, Say, sensible
from tests.support import MOTION, program

STARTS = 15
ROUNDS = 6


def turns(server):
    """All the time from the first speech to the last, less that spent in calls."""

    def each(rounds, **options):
        ends = []

        def clock(event):
            if isinstance(event, TurnEnded):
                ends.append(time.perf_counter())

        run = disputa.debate(rounds=rounds, judge=False, on_event=clock, **options)
        in_calls = run.usage.seconds / len(run.turns)
        whole = (ends[-1] - ends[0]) / (len(ends) - 1)
        return len(run.speeches), (whole - in_calls) * 1e3, in_calls * 1e3

    server.keep_calls = False
    os.environ["DISPUTA_EMBEDDING_MODEL"] = ""
    for name, options in (("no documents", {"motion": MOTION}), ("documents", {"example": True})):
        each(0, **options)
        short, long = each(2, **options), each(98, **options)
        for speeches, between, within in (short, long):
            print(f"{name}, {speeches} speeches: {between:.1f} ms a turn (+{within:.1f} in calls)")
        print(f"{name}: ratio {long[1] / short[1]:.2f}")


def start(server):
    disputa.debate(MOTION, rounds=0)
    commands = {
        "import langgraph.graph": [sys.executable, "-c", "import langgraph.graph"],
        "disputa --help": [program("disputa"), "--help"],
        "disputa runs": [program("disputa"), "runs"],
    }
    times = {name: [] for name in commands}
    for _ in range(STARTS):
        for name, command in commands.items():
            started = time.perf_counter()
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            times[name].append(time.perf_counter() - started)
    medians = [statistics.median(each) for each in times.values()]
    for name, median in zip(times, medians, strict=True):
        print(f"{name}: {median * 1e3:.0f} ms, ratio {median / medians[0]:.2f}")


def loads(server):
    server.holds = 1
    server.script = lambda call: Say("A" if "A or B" in call.prompt else sensible(call), delay=0.05)
    run = disputa.refine("A plan.", "a,b,c", rounds=ROUNDS, output_dir=os.environ["DISPUTA_HOME"])
    # Each round loads the two models that are not in memory. The blind checks are one more round.
    grouped = 1 + 2 * (ROUNDS + 1)
    made = len(server.loads)
    print(f"{run.usage.calls} calls, {made} loads; grouped {grouped}; ratio {made / grouped:.2f}")


def check(server):
    """Every sentence differs, so that none is answered from what was asked before.

    None has a figure or a name, by which code would settle it without the model.
    """
    server.keep_calls = False
    os.environ["DISPUTA_EMBEDDING_MODEL"] = ""
    vocabulary = re.findall(r"\b[a-z]{5,}\b", (example_path() / "road-safety.md").read_text())
    draw = random.Random(0)
    claims = (f"The {' '.join(draw.sample(vocabulary, 19))}." for _ in itertools.count())
    disputa.check(next(claims), knowledge=example_path())
    first = None
    for words in (2_500, 5_000, 20_000):
        text = "\n\n".join(itertools.islice(claims, words // 20))
        started = time.perf_counter()
        run = disputa.check(text, knowledge=example_path())
        each = (time.perf_counter() - started) / len(text.split()) * 1e3
        first = first or each
        print(
            f"{len(text.split())} words, {len(run.claims)} claims, {run.usage.calls} calls: "
            f"{each:.2f} ms a word, ratio {each / first:.2f}"
        )


def sentences(server):
    """Text that is all stops and short forms, beside prose of the same length."""
    ordinary = (example_path() / "road-safety.md").read_text()
    first = None
    for piece in (ordinary, "z. B. ", "1. ", ". ", "a.[1]"):
        started = time.perf_counter()
        split_sentences((piece * 200_000)[:200_000])
        took = time.perf_counter() - started
        first = first or took
        print(f"{piece[:8]!r}: {took:.2f} s, ratio {took / first:.0f}")


if __name__ == "__main__":
    with FakeServer() as fake, tempfile.TemporaryDirectory() as home:
        os.environ.update(fake.environment, DISPUTA_HOME=home)
        jobs = {job.__name__: job for job in (turns, start, loads, check, sentences)}
        jobs[sys.argv[1]](fake)
