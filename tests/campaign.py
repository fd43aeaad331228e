"""The fault campaign: each job under kills, failing calls and a full disk, beside a calm run.

tests/test_faults.py runs a short form, and benchmarks/faults.py the whole.
"""

import io
import multiprocessing
import os
import random
import shutil
import sys
import time
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from disputa.cli.main import main
from disputa.retrieval.library import example_path
from disputa.runs.store import RunStore
from tests.fake_server import Refuse, Say
from tests.support import MOTION, Result

SPOILT = "SPOILT"
JOBS = {
    "debate": ["debate", MOTION, "--rounds", "1", "--winner", "--judge-model", "openai/judge"],
    "refine": ["refine", "-m", "a,openai/b", "-i", "brief.txt", "-r", "4", "--merge", "-o", "out"],
    "chat": ["chat", MOTION, "--turns", "8", "--pause", "0"],
    "case": ["case", MOTION, "--side", "negative", "-m", "openai/writer"],
    "check": ["check", "memo.md"],
}
FAILURES = (
    Refuse(429, SPOILT, {"Retry-After": "0.05"}),
    Refuse(500, SPOILT),
    Refuse(503, SPOILT),
    *(Say(f"{SPOILT} words.", fault=fault) for fault in ("stall", "cut", "error", "garbage")),
)
_SETTINGS = "[models]\nretry_wait = 0.005\nstall_timeout = {stall}\nretries = {retries}\n"
_MEMO = (
    "American states have proposed widely differing laws on automated driving. "
    "Autonomous cars needed testing in mist and darkness. Obstacles block the view of cyclists. "
    "Most autonomous cars are painted green. The autonomous buses were all stolen by hackers."
)
_KEPT = {"status", "turns", "cards", "verdict", "documents", "claims", "case"}
_MOST_RESUMES = 300

# Children fork from a process that has made the slow imports, so that kills land in our work.
_PROCESSES = multiprocessing.get_context("forkserver" if os.name == "posix" else "spawn")
_PRELOADED = "cli.following retrieval.vectors retrieval.keywords retrieval.embedding_servers \
documents.pdf.reading llm.ollama_chat llm.hosted_chat".split()
if os.name == "posix":
    _PROCESSES.set_forkserver_preload([__name__, *(f"disputa.{name}" for name in _PRELOADED)])


def _child(arguments, folder, environment, largest_file, pipe):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    if largest_file:
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    sys.argv = ["disputa", *arguments]
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        try:
            main()
        except SystemExit as stop:
            pipe.send(Result(stop.code or 0, out.getvalue(), err.getvalue()))


class Attempt:
    """One job in a folder and a home of its own."""

    def __init__(self, root, job, retries=4, stall=60):
        self.job, self.folder = job, root / "attempt"
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(example_path(), self.folder / "documents")
        (self.folder / "brief.txt").write_text("A notice on driverless cars.")
        (self.folder / "memo.md").write_text(_MEMO)
        (self.folder / "disputa.toml").write_text(_SETTINGS.format(retries=retries, stall=stall))
        self.home = self.folder / "home"

    def stored(self):
        with RunStore(self.home) as store:
            runs = [store.load(heading.id) for heading in store.headings()]
        assert len(runs) <= 1
        return runs[0] if runs else None

    def go(self, *, kill_after=None, largest_file=None, arguments=None):
        """Start it or resume it, as a user would. None if it was killed."""
        start = [
            *JOBS[self.job],
            "--knowledge",
            "documents",
            *["--seed", "1"] * (self.job != "check"),
        ]
        arguments = arguments or (["resume", run.id] if (run := self.stored()) else start)
        environment = dict(os.environ, DISPUTA_HOME=str(self.home))
        ours, theirs = _PROCESSES.Pipe(duplex=False)
        process = _PROCESSES.Process(
            target=_child, args=(arguments, self.folder, environment, largest_file, theirs)
        )
        process.start()
        theirs.close()
        with ours:
            if not ours.poll(kill_after):
                process.kill()
                process.join()
                return None
            result = ours.recv()
        process.join()
        return result

    def outcome(self):
        """All that a user keeps of it."""
        run = self.stored()
        kept = run.model_dump(include=_KEPT)
        for document in kept["documents"]:
            del document["usage"]["seconds"]
        files = {file.name: file.read_text() for file in Path(self.folder, "out").glob("*")}
        return kept | {"files": files, "calls": run.usage.calls}


class Campaign:
    def __init__(self, root, server, seed):
        self._root, self._server, self._chance = root, server, random.Random(seed)
        self._calm = {}

    def calm(self, job):
        """The outcome of an undisturbed run, and how long one takes."""
        if job not in self._calm:
            attempt = Attempt(self._root, job)
            assert attempt.go(arguments=["--help"]).code == 0
            started = time.monotonic()
            result = attempt.go()
            assert result.code == 0, result.err
            self._calm[job] = attempt.outcome(), time.monotonic() - started
        return self._calm[job]

    def kills(self, job, count):
        """Returns how many landed before the first call, and how many after."""
        expected, seconds = self.calm(job)
        landed = Counter()
        while landed.total() < count:
            attempt, self._server.calls = Attempt(self._root, job), []
            # Some runs are killed again while they resume.
            for _ in range(min(self._chance.choice([1, 2]), count - landed.total())):
                if attempt.go(kill_after=self._chance.uniform(0, seconds)) is None:
                    landed["later" if self._server.calls else "indexing"] += 1
            result = attempt.go()
            assert result.code == 0, result.err
            assert attempt.outcome() == expected
        return landed

    def failing_calls(self, job, retries):
        """Returns how many calls failed, of how many, and how often the run stopped."""
        expected, _ = self.calm(job)
        attempt, tally = Attempt(self._root, job, retries, stall=0.15), Counter()

        def flaky(call):
            failure = self._chance.choice(FAILURES) if self._chance.random() < 0.5 else None
            tally.update(calls=1, failed=bool(failure))
            return failure

        self._server.script = flaky
        try:
            while (result := attempt.go()).code:
                assert result.code == 1, result.err
                assert f"disputa resume {attempt.stored().id}" in result.err
                tally["stops"] += 1
                assert tally["stops"] < _MOST_RESUMES
        finally:
            self._server.script = lambda call: None
        outcome = attempt.outcome()
        assert outcome["status"] == "done"
        said = [turn["text"] for turn in outcome["turns"]] + list(outcome["files"].values())
        assert SPOILT not in str([said, outcome["verdict"], outcome["case"]])
        # A chat benches a failing persona and a refinement drops a model, so they may differ.
        same = ("turns", "claims") if job in ("debate", "case", "check") else ()
        assert [outcome[key] for key in same] == [expected[key] for key in same]
        return tally

    def full_disk(self, job, largest_file):
        """No file may grow past the limit. Returns whether the run met it."""
        expected, _ = self.calm(job)
        attempt = Attempt(self._root, job)
        result = attempt.go(largest_file=largest_file)
        if result.code:
            assert result.code == 1
            assert "Error: Cannot" in result.err, result.err
            again = attempt.go()
            assert again.code == 0, again.err
        assert attempt.outcome() == expected
        return bool(result.code)
