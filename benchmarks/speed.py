"""The default debate on real Ollama, beside the plain loop and beside debatebench.

    python -m benchmarks.speed documents DOCUMENTS [MOTION]
    python -m benchmarks.speed words PATH_TO_DEBATEBENCHS_DEBATE_COMMAND
    python -m benchmarks.speed engines
    python -m benchmarks.speed limit [winner]

The model is DISPUTA_MODEL. It is loaded, and the documents are indexed, before any clock starts.
Only the words that the model wrote are counted, not the frames and quotes around them.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import ollama

import disputa
from benchmarks.cache import OneSlot
from benchmarks.plain import plain_debate
from disputa.llm.models import Models
from disputa.ollama.server import connect
from disputa.options.debate import EXAMPLE_MOTION
from disputa.options.loading import load_settings
from disputa.options.models import parse_model_name
from disputa.records.events import TurnEnded, TurnStarted

# The plain loop's pace is steady, and its later prompts are only longer.
PLAIN_SPEECHES = 8


def warm_server():
    settings = load_settings()
    server = connect(settings)
    tag = server.ensure(parse_model_name(settings.model)).tag
    ollama.Client(server.url, trust_env=False).chat(tag, [], options={"num_ctx": 4096})
    return server.url, tag


def written_by_model(speech, replies):
    """The words of a speech that came from these replies, in runs too long to be chance."""
    said, written = speech.split(), " ".join(replies).split()
    runs = SequenceMatcher(None, said, written, autojunk=False).get_matching_blocks()
    return " ".join(" ".join(said[at : at + size]) for at, _, size in runs if size >= 3)


def report(name, seconds, texts, slot=None):
    words = sum(len(text.split()) for text in texts)
    read = f", {slot.read / len(texts):.0f} characters read anew a speech" if slot else ""
    print(
        f"{name}: {len(texts)} speeches, {words} written words in {seconds:.0f} s{read}", flush=True
    )
    return seconds, words


def ours(motion, **options):
    """Seconds to the last speech, the words written, and the seconds that research took."""
    slot, ask, starts, ends, replies, texts = OneSlot(), Models.ask, [], [], [], []

    def metered(models, request, *rest):
        reply = ask(models, request, *rest)
        if request.trace.get("stage") != "judging":
            parts = (request.system, request.prompt, request.prefill)
            slot.see(zip(("system", "user", "assistant"), parts, strict=True), reply.text)
        if request.speaker:
            replies.append(reply.text)
        return reply

    def clock(event):
        if isinstance(event, TurnStarted) and event.turn.side:
            starts.append(time.perf_counter() - started)
        if isinstance(event, TurnEnded) and event.turn.side:
            ends.append(time.perf_counter() - started)
            print(f"  {ends[-1]:4.0f} s {event.turn.side}: {event.turn.text}", flush=True)
            texts.append(written_by_model(event.turn.text, replies))
            replies.clear()

    started = time.perf_counter()
    with patch.object(Models, "ask", metered):
        run = disputa.debate(motion, seed=1, judge=False, on_event=clock, **options)
    cited = {each.source for turn in run.turns for each in turn.citations if not each.failed}
    print(f"run {run.id} cites {len(cited)} documents: {sorted(cited)}")
    return *report("Disputa", ends[-1], texts, slot), starts[0]


def documents(folder, motion=EXAMPLE_MOTION):
    url, tag = warm_server()
    library = disputa.Library(folder)
    library.search("warm up")
    seconds, words, research = ours(motion, knowledge=folder)
    slot, started = OneSlot(), time.perf_counter()
    plain = plain_debate(url, tag, motion, library, on_call=slot.see)
    speeches = list(islice(plain, PLAIN_SPEECHES))
    took = time.perf_counter() - started
    _, plain_words = report("plain loop", took, [speech["text"] for speech in speeches], slot)
    for name, spent in (("with research", seconds), ("with the cards ready", seconds - research)):
        by_word = took / plain_words / (spent / words)
        print(f"{name}: {spent:.0f} s, and {by_word:.2f} times as fast for each written word")


def words(debate_command):
    """debatebench seats one speaker a side, so both hold an opening, two rebuttals and a close."""
    url, tag = warm_server()
    seconds, spoken, _ = ours(EXAMPLE_MOTION, rag=False, team_size=1)
    with tempfile.TemporaryDirectory() as folder:
        teams = []
        for side in ("pro", "con"):
            team = {"id": side, "name": side, "voice": "plain", "stance": side, "values": ["truth"]}
            Path(folder, f"{side}.yaml").write_text(json.dumps(team))
            seat = {"side": side, "model": tag, "base_url": f"{url}/v1", "budget": 200}
            teams.append(seat | {"team": f"{side}.yaml"})
        phases = ["opening", "rebuttal", "rebuttal", "conclusion"]
        plan = {"topic": EXAMPLE_MOTION, "format": {"phases": phases}, "teams": teams, "seed": 1}
        Path(folder, "run.yaml").write_text(json.dumps(plan | {"output": "out.json"}))
        started = time.perf_counter()
        subprocess.run([debate_command, "run.yaml"], cwd=folder, check=True)
        took = time.perf_counter() - started
        turns = json.loads(Path(folder, "out.json").read_text())["turns"]
    _, theirs = report("debatebench", took, [turn["text"] for turn in turns])
    mine, other = seconds / spoken, took / theirs
    print(f"seconds a word: {mine:.3f} beside {other:.3f}, ratio {mine / other:.2f}")


def engines():
    """The first command's debate on Ollama, and on llama.cpp's server with the same file."""

    def debate(engine):
        with tempfile.TemporaryDirectory() as os.environ["DISPUTA_HOME"]:
            config = Path(os.environ["DISPUTA_HOME"], "engine.toml")
            config.write_text(f'models.engine = "{engine}"')
            run = disputa.debate(example=True, format="quick", seed=1, config=config)
        print(f"{engine}: {run.usage}", flush=True)
        return run.usage.seconds

    warm_server()
    print(f"llama.cpp's server is {debate('ollama') / debate('llama.cpp'):.2f} times as fast")


def limit(winner=""):
    """The first command's debate, beside the engine's time to read and write its tokens.

    That is Ollama's own count. A reply that we cut short has none, and is timed by its chunks.
    """
    warm_server()
    ask, parse, chunks = Models.ask, ollama.ChatResponse, []
    calls, reading, writing = Counter(), Counter(), Counter()

    def labelled(models, request, *rest):
        label, asked = "speech" if request.speaker else request.label, time.perf_counter()
        label = re.sub(r" (?:in|of) .*", "", label)
        chunks.clear()
        reply = ask(models, request, *rest)
        (first, _), (last, counts) = chunks[0], chunks[-1]
        calls[label] += 1
        reading[label] += counts.get("prompt_eval_duration", (first - asked) * 1e9) / 1e9
        writing[label] += counts.get("eval_duration", (last - first) * 1e9) / 1e9
        return reply

    def timed(**chunk):
        chunks.append((time.perf_counter(), chunk))
        return parse(**chunk)

    started = time.perf_counter()
    with (
        tempfile.TemporaryDirectory() as os.environ["DISPUTA_HOME"],
        patch.object(Models, "ask", labelled),
        patch("ollama._client.ChatResponse", timed),
    ):
        run = disputa.debate(example=True, format="quick", seed=1, winner=bool(winner))
    took = time.perf_counter() - started
    for label, _ in (reading + writing).most_common():
        print(f"{label}: {calls[label]} calls, {reading[label]:.0f} + {writing[label]:.0f} s")
    print(f"{took:.0f} s, of which {run.usage.seconds:.0f} s in calls. {run.usage}")
    print(f"reading {reading.total() / took:.2f} of that, and writing {writing.total() / took:.2f}")


if __name__ == "__main__":
    commands = {"documents": documents, "words": words, "engines": engines, "limit": limit}
    commands[sys.argv[1]](*sys.argv[2:])
