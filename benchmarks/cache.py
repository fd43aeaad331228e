"""Prompt text that a one-slot cache must read anew for each speech, beside the plain loop.

python -m benchmarks.cache DOCUMENTS
"""

import os
import sys
import tempfile

import disputa
from benchmarks.plain import plain_debate
from disputa.options.debate import EXAMPLE_MOTION
from tests.fake_server import FakeServer, prose, sensible

# About 90 words: three quarters of what the prompts allow.
SENTENCES = 11


class OneSlot:
    """Holds the last prompt and its reply, as Ollama does by default."""

    def __init__(self):
        self.held, self.read = "", 0

    def see(self, messages, reply):
        text = "".join(f"<{role}>{content}" for role, content in messages if content)
        text += "" if "<assistant>" in text else "<assistant>"
        self.read += len(text) - len(os.path.commonprefix([text, self.held]))  # noqa: RUF071
        self.held = f"{text} {reply}"


def metered(slot):
    def script(call):
        messages = [(message["role"], message["content"]) for message in call.body["messages"]]
        if call.checks or call.researches:
            reply = sensible(call)
        else:
            reply = prose(call.prompt, SENTENCES if call.speaker else SENTENCES // 2)
        slot.see(messages, reply)
        return reply

    return script


def main(documents):
    def ours():
        return disputa.debate(EXAMPLE_MOTION, knowledge=documents, judge=False, seed=1).speeches

    def plain():
        return list(plain_debate(server.url, "fake", EXAMPLE_MOTION, disputa.Library(documents)))

    with FakeServer() as server, tempfile.TemporaryDirectory() as home:
        os.environ.update(server.environment, DISPUTA_HOME=home, DISPUTA_EMBEDDING_MODEL="")
        figures = {}
        for name, debate, size in (("plain", plain, 8), ("8B", ours, 8), ("2B, guided", ours, 2)):
            slot = OneSlot()
            server.script, server.parameters = metered(slot), size * 10**9
            os.environ["DISPUTA_MODEL"] = f"fake-{size}"
            speeches = len(debate())
            figures[name] = slot.read / speeches
            ratio = figures[name] / figures["plain"]
            print(f"{name:12}{figures[name]:6.0f} characters a speech, ratio {ratio:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
