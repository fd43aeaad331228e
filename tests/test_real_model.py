"""Whole jobs on real Ollama and llama.cpp, with a model that is good for plumbing only."""

import os
from importlib.util import find_spec
from pathlib import Path

import disputa
from disputa.llm.llama_cpp import serve
from disputa.options.loading import load_settings
from disputa.options.models import parse_model_name
from tests.support import MOTION, ONE_THREAD, TINY_MODEL, require, write_settings


def test_the_example_debate_runs_on_a_real_model(cli):
    write_settings(ONE_THREAD)
    os.environ["DISPUTA_MODEL"] = TINY_MODEL
    result = cli("debate", "--example", "--format", "quick", "--seed", 1, "--json")

    assert result.code == 0, result.err
    speeches = [turn for turn in result.json["turns"] if turn["side"]]
    assert len({speech["text"] for speech in speeches}) == 4
    assert any(c["status"] == "verified" for speech in speeches for c in speech["citations"])
    assert result.json["verdict"]["summary"]
    assert result.json["usage"]["completion_tokens"] > 40


def test_every_job_runs_on_a_server_that_we_did_not_write(documents):
    require(find_spec("xllamacpp"), "the fast extra")
    Path("memo.md").write_text("Closing the centre to cars cut nitrogen dioxide by 12%.")
    write_settings(
        f'model = "{TINY_MODEL}"\nmodels.engine = "llama.cpp"\n{ONE_THREAD}'
        "[refine]\ndraft_tokens = 80\ncritique_tokens = 40\n"
    )
    given = {"knowledge": documents, "seed": 1}
    debate = disputa.debate(MOTION, format="quick", rounds=0, winner=True, **given)
    # The same server again, as if the user had started it.
    where = serve(parse_model_name(TINY_MODEL), load_settings(), print)
    os.environ.update(OPENAI_BASE_URL=where.base_url, OPENAI_API_KEY=where.api_key)
    given["model"] = "openai/tiny"
    others = [
        disputa.case(MOTION, depth="quick", length="short", **given),
        check := disputa.check(Path("memo.md"), knowledge=documents, model="openai/tiny"),
        disputa.refine("A notice that the centre is closed to cars.", "openai/tiny", rounds=3),
        disputa.chat(MOTION, turns=2, pause=0, **given),
    ]
    asked = disputa.ask(debate, "Did the shops lose trade?")

    assert {(run.status, run.usage.calls > 0) for run in (debate, *others)} == {("done", True)}
    assert (len(debate.speeches), asked.usage.calls > 0) == (2, True)
    assert [0 < claim.probability < 1 for claim in check.claims] == [True]
    assert debate.usage.cached_tokens > 0
