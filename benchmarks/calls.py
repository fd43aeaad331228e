"""The calls of a classic judged debate with documents, on a scripted hosted model.

    python -m benchmarks.calls [--seconds 1] [--list]

Each call takes the same time. The longest chain is the most calls of which each began after the
one before had ended. A prompt's beginning counts as cached if an earlier prompt had it.
"""

import argparse
import os
import tempfile
import time
from collections import Counter
from itertools import takewhile

import disputa
from tests.fake_server import FakeServer


def timed_debate(server, seconds, **options):
    """Returns the run, its calls with the times at which they began, and how long it took."""
    calls = []

    def script(call):
        calls.append((time.monotonic(), call))
        time.sleep(seconds)

    server.script, started = script, time.monotonic()
    run = disputa.debate(example=True, model="openai/fake", winner=True, seed=1, **options)
    return run, calls, time.monotonic() - started


def longest_chain(calls, seconds):
    free, length = 0, 0
    for began, _ in calls:
        if began >= free:
            free, length = began + seconds, length + 1
    return length


def shared_length(first, second):
    return sum(takewhile(bool, map(str.__eq__, first, second)))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument("--list", action="store_true", help="print each call")
    options = parser.parse_args()
    with FakeServer() as server, tempfile.TemporaryDirectory() as home:
        os.environ.update(server.environment, DISPUTA_HOME=home)
        # Imports and the index are not what is measured.
        disputa.debate("Cars are loud", example=True, model="openai/warm", format="quick", rounds=0)
        run, calls, took = timed_debate(server, options.seconds)
    prompts = [call.prompt for _, call in calls]
    shared = [
        max((shared_length(prompt, other) for other in prompts[:n]), default=0)
        for n, prompt in enumerate(prompts)
    ]
    for (began, call), cached in zip(calls, shared, strict=True) if options.list else ():
        print(f"{began - calls[0][0]:6.2f} {cached:5} {len(call.prompt):5} {call.prompt[:70]!r}")
    chain = longest_chain(calls, options.seconds)
    print(Counter("speech" if call.speaker else call.prompt[:20] for _, call in calls))
    print(f"{len(run.speeches)} speeches; {run.usage}")
    print(f"{took:.1f} s, {took / chain / options.seconds:.2f} times its chain of {chain} calls")
    print(f"{sum(shared) / sum(map(len, prompts)):.0%} of the prompts' text had been sent before")


if __name__ == "__main__":
    main()
