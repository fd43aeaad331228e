"""Four hosted models on a server with fixed delays, beside the longest chain of calls.

python -m benchmarks.refine_concurrency
"""

import os
import tempfile
import time

import disputa
from tests.fake_server import FakeServer, Say, sensible

DELAY = 1.0
ROUNDS = 6
MODELS = [f"openai/{name}" for name in "abcd"]


def main():
    with FakeServer() as server, tempfile.TemporaryDirectory() as folder:
        os.environ.update(server.environment, DISPUTA_HOME=folder)
        # Imports are not what is measured.
        disputa.refine("A plan.", MODELS, rounds=1, output_dir=folder)
        server.script = lambda call: Say(
            "A" if "A or B" in call.prompt else sensible(call), delay=DELAY
        )
        started = time.perf_counter()
        run = disputa.refine("A plan.", MODELS, rounds=ROUNDS, output_dir=folder)
        seconds = time.perf_counter() - started
    # A call for each round and for each revision's guard, and the blind check's orders together.
    chain = (ROUNDS + (ROUNDS - 1) // 2 + 1) * DELAY
    print(f"{run.usage.calls} calls: {seconds:.1f} s, chain {chain} s, ratio {seconds / chain:.2f}")


if __name__ == "__main__":
    main()
