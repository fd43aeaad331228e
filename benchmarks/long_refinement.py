"""A draft of 2,000 words under two models on a scripted server: time and disk, by the rounds.

python -m benchmarks.long_refinement
"""

import os
import resource
import subprocess
import tempfile
from pathlib import Path

from tests.fake_server import FakeServer, prose
from tests.support import program


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def main():
    draft = "\n\n".join(prose(number, 5) for number in range(50))
    with FakeServer() as server:
        server.keep_calls = False
        for rounds in (10, 100, 200):
            with tempfile.TemporaryDirectory() as name:
                home, files = Path(name, "home"), Path(name, "files")
                Path(name, "draft.md").write_text(draft)
                flags = ["-m", "openai/a,openai/b", "--draft", "draft.md", "-r", str(rounds)]
                before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
                subprocess.run(
                    [program("disputa"), "refine", *flags, "-o", files],
                    cwd=name,
                    env=os.environ | server.environment | {"DISPUTA_HOME": str(home)},
                    capture_output=True,
                    check=True,
                )
                used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
                kept = f"{size(home):.1f} MB kept for {size(files):.1f} MB of files"
                print(f"{rounds} rounds: {used:.1f} s of processor, {kept}", flush=True)


if __name__ == "__main__":
    main()
