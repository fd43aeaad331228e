"""The whole job on real Ollama, with a model that is good for plumbing only."""

import os

from tests.support import TINY_MODEL


def test_the_example_debate_runs_on_a_real_model(cli):
    os.environ["DISPUTA_MODEL"] = TINY_MODEL
    result = cli("debate", "--example", "--format", "quick", "--seed", 1, "--json")

    assert result.code == 0, result.err
    speeches = [turn for turn in result.json["turns"] if turn["side"]]
    assert len({speech["text"] for speech in speeches}) == 4
    assert any(c["status"] == "verified" for speech in speeches for c in speech["citations"])
    assert result.json["verdict"]["summary"]
    assert result.json["usage"]["completion_tokens"] > 40
