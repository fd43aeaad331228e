"""What a job spends, and the caps on that."""

import json
from pathlib import Path

import pytest

import disputa
from tests.fake_server import KINDS, SUBJECTS, Say, sensible
from tests.support import MOTION
from tests.test_models import models, request

PRICED = '[models]\nremember_checks = false\n[models.prices."openai/fake"]\ninput = 1\noutput = 2\n'
JOBS = {
    "debate": ["debate", MOTION, "--format", "quick", "--winner"],
    "case": ["case", MOTION, "--side", "negative"],
    "check": ["check", "memo.md"],
    "chat": ["chat", MOTION, "--turns", "6", "--pause", "0", "--seed", "1"],
}


@pytest.fixture(autouse=True)
def files(isolated):
    Path("disputa.toml").write_text(PRICED)
    lines = [
        f"The {a} {b} cut nitrogen dioxide within a year." for a in KINDS for b in SUBJECTS[:3]
    ]
    Path("memo.md").write_text("\n\n".join(lines))


@pytest.mark.parametrize("field", ["tokens", "cost"])
@pytest.mark.parametrize("job", JOBS)
def test_a_job_stops_under_its_cap_and_goes_on_under_a_higher(server, cli, documents, job, field):
    command = [*JOBS[job], "-m", "openai/fake", "--knowledge", documents, "--json"]
    whole = cli(*command).json
    calls, flag = len(server.calls), f"--max-{field}"
    cap = whole["usage"][field] * 0.7
    stopped = cli(*command, flag, cap := int(cap) if field == "tokens" else cap)
    run = stopped.json

    assert (stopped.code, run["status"]) == (1, "stopped")
    assert run["usage"]["calls"] == len(server.calls) - calls
    assert (run["usage"][field] or 0) <= cap
    assert f"after {run['usage']['calls']} calls" in stopped.err
    assert f"disputa resume {run['id']} {flag} N" in stopped.err

    again = cli("resume", run["id"], "--json")
    assert (again.code, (again.json["usage"][field] or 0) <= cap) == (1, True)
    ended = cli("resume", run["id"], flag, 10**6, "--json").json
    assert (ended["status"], ended["turns"]) == ("done", whole["turns"])
    assert ended["usage"]["calls"] == calls == len(server.calls) - calls


def test_judging_asking_and_forking_take_a_cap(server, documents):
    run = disputa.debate(MOTION, model="openai/fake", format="quick", knowledge=documents)
    calls = len(server.calls)
    for job in (
        lambda: disputa.judge(run, winner=True, max_tokens=5),
        lambda: disputa.ask(run, "Did the shops lose trade?", max_tokens=5),
        lambda: disputa.fork(run.id, 3, max_cost=1e-9),
    ):
        with pytest.raises(disputa.CapReached):
            job()
    assert len(server.calls) == calls


def test_a_comparison_has_one_cap_for_all_its_questions(server):
    claims = [{"claim": f"Ferries of kind {n} are safe", "answer": True} for n in "ABC"]
    Path("claims.json").write_text(json.dumps(claims))
    options = {"model": "openai/fake", "format": "quick", "rounds": 0}
    first = disputa.compare("claims.json", limit=1, **options).questions[0]
    each = sum(usage.tokens for usage in first.usage.values())

    assert len(disputa.compare("claims.json", max_tokens=each * 5 // 2, **options).questions) == 2
    assert len(disputa.compare("claims.json", max_tokens=each * 9, **options).questions) == 3


def test_cached_tokens_are_counted_and_priced_as_published(server):
    usage = {"prompt_tokens": 1_000_000, "completion_tokens": 0, "total_tokens": 1_000_000}
    cached = usage | {"prompt_tokens_details": {"cached_tokens": 800_000}}
    server.queue(Say("Yes.", usage=usage), Say("Yes.", usage=cached), Say("Yes.", cost=7))
    fresh, again, reported = (models().ask(request("openai/gpt-4o")).usage for _ in "abc")

    assert (fresh.cost, again.cost, reported.cost) == (2.5, 1.5, 7)
    assert "1,000,000 tokens (800,000 cached)" in str(again)


@pytest.mark.parametrize(
    ("model", "written"),
    [("fake", "fake"), ("ollama/fake", "fake"), ("ollama/fake",) * 2, ("hf/Org/Tiny",) * 2],
)
def test_a_price_is_found_under_the_name_that_the_user_writes(server, model, written):
    kept = models(prices={written: {"input": 0, "output": 1_000_000}})
    usage = kept.ask(request(model)).usage
    assert usage.cost == usage.completion_tokens > 0


@pytest.mark.parametrize("cost", [None, 0.001])
def test_a_cap_on_cost_says_once_if_it_cannot_hold(server, cli, cost):
    server.script = lambda call: Say(sensible(call), cost=cost)
    result = cli("debate", MOTION, "--format", "quick", "-m", "openai/other", "--max-cost", "5")
    assert (result.code, result.err.count("cannot hold")) == (0, cost is None)
