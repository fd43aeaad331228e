"""A long chat on a scripted server: memory, speed and disk, late beside early.

python -m benchmarks.long_chat [TURNS]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

import disputa
from tests.fake_server import FakeServer
from tests.support import program


def main(turns=10_000):
    tenth, marks, count = turns // 10, {}, 0

    def script(call):
        nonlocal count
        if call.speaker and "first try" not in call.prompt:
            if count % tenth == 0 or count == turns - 1:
                used = sum(process.cpu_times()[:2])
                marks[count] = (time.perf_counter(), used, process.memory_info().rss)
            count += 1
        if not call.speaker:
            return None if call.casts or call.checks else "They still disagree."
        return f"Consider {' '.join(f'{count * 7 + n:x}word' for n in range(5))}."

    with FakeServer() as server, tempfile.TemporaryDirectory() as home:
        server.keep_calls, server.script = False, script
        os.environ.update(server.environment, DISPUTA_HOME=home)
        command = [program("disputa"), "chat", "--turns", str(turns), "--pause", "0"]
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        assert process.wait() == 0
        disk = sum(path.stat().st_size for path in Path(home).rglob("*") if path.is_file())
        [stored] = Path(home, "checkpoints").glob("*.sqlite")
        text = sum(len(turn.text.encode()) for turn in disputa.load(stored.stem).turns)

    start, early, late, end = (marks[n] for n in (0, tenth, turns - tenth, turns - 1))
    then, now = early[2] / 1e6, end[2] / 1e6
    print(f"memory: {then:.0f} MB at turn {tenth}, {now:.0f} MB at the end, ratio {now / then:.3f}")
    for index, clock in enumerate(("wall", "processor")):
        first, last = (
            (b[index] - a[index]) / tenth * 1e3 for a, b in ((start, early), (late, end))
        )
        print(f"{clock} ms a turn: first {first:.1f}, last {last:.1f}, ratio {last / first:.2f}")
    print(f"disk beyond the text: {(disk - text) / turns / 1e3:.2f} KB a turn")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
