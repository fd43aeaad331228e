import os
import threading
from types import SimpleNamespace

import pytest

from disputa.errors import AccountError, ModelError, Stopped, UsageError
from disputa.llm.calls import Request
from disputa.llm.models import Models
from disputa.llm.traffic import Replicas
from disputa.options.loading import load_settings
from disputa.options.models import ModelName, parse_model_name
from disputa.records.events import Notice, Token, TurnRestarted
from disputa.text.tokens import estimate_tokens, head, split
from tests.fake_ollama_admin import closed_url
from tests.fake_server import FakeServer, Refuse, Say

both = pytest.mark.parametrize("model", ["fake", "openai/fake"])


def models(stop=None, **limits):
    limits = {"retry_wait": 0, "retries": 2} | limits
    return Models(
        load_settings(None, {f"models.{key}": value for key, value in limits.items()}), stop
    )


def request(model, **more):
    return Request(
        **{"label": "call", "model": model, "system": "", "prompt": "Speak.", "max_tokens": 50}
        | more
    )


@both
@pytest.mark.parametrize(
    "fault",
    [
        Refuse(429, headers={"Retry-After": "0"}),
        Refuse(500),
        Refuse(503),
        Say("Half a", fault="cut"),
        Say("Half a", fault="stall"),
        Say("Half a", fault="error"),
        Say("Half a", fault="garbage"),
        Say("Half a", finish="error"),
        Say(""),
    ],
    ids=repr,
)
def test_a_failed_call_is_made_again_and_its_tokens_withdrawn(server, model, fault):
    server.queue(fault, "The whole reply.")
    events = []
    reply = models(stall_timeout=0.5).ask(request(model), events.append, turn=1)

    shown = ""
    for event in events:
        shown = (
            ""
            if isinstance(event, TurnRestarted)
            else shown + event.text * isinstance(event, Token)
        )
    assert reply.text == shown == "The whole reply."
    assert reply.usage.calls == len(server.calls) == 2


@both
def test_retries_are_bounded_and_the_cause_is_named(server, model):
    server.script = lambda call: Refuse(500, "out of coal")
    with pytest.raises(ModelError, match=r"3 tries.*out of coal"):
        models().ask(request(model))
    assert len(server.calls) == 3


def test_the_servers_retry_time_is_obeyed(server):
    waits = []

    class Watch(threading.Event):
        def wait(self, seconds=None):
            waits.append(seconds)

    server.queue(
        Refuse(429, headers={"Retry-After": "17"}), Refuse(402, headers={"Retry-After": "3"})
    )
    models(Watch()).ask(request("openai/fake"))
    assert sum(waits) == 17 + 3


@pytest.mark.parametrize("status", [401, 402])
def test_a_bad_key_and_no_credit_stop_at_once_and_keep_the_key_secret(server, status):
    os.environ["OPENAI_API_KEY"] = "sk-very-secret"
    server.script = lambda call: Refuse(status, "refused sk-very-secret")
    with pytest.raises(AccountError) as raised:
        models().ask(request("openai/fake"))
    assert len(server.calls) == 1
    assert "secret" not in str(raised.value)


def test_keys_are_checked_when_a_model_is_opened(server):
    with pytest.raises(UsageError, match="OPENROUTER_API_KEY"):
        models().open("openrouter/a/b")
    server.key = "right"
    os.environ["OPENROUTER_API_KEY"] = "wrong"
    with pytest.raises(AccountError, match="Check OPENROUTER_API_KEY"):
        models().open("openrouter/a/b")


def test_a_named_server_never_gets_another_servers_key(server):
    os.environ["OPENAI_API_KEY"] = "sk-for-openai"
    models(servers={"lab": {"base_url": f"{server.url}/v1"}}).ask(request("lab/org/model"))
    assert server.calls[0].model == "org/model"
    assert "sk-for-openai" not in str(server.calls[0].headers)


@both
def test_reasoning_gets_room_of_its_own(server, model):
    server.script = lambda call: (
        Say("", "length", thinking="Hmm") if call.limit < 500 else Say("Yes.", thinking="Hmm")
    )
    kept = models()
    assert [kept.ask(request(model)).text for _ in range(2)] == ["Yes.", "Yes."]
    assert len(server.calls) == 3
    assert model != "fake" or server.calls[0].body["think"] is False


def test_a_parameter_that_the_server_refuses_is_dropped(server):
    def picky(call):
        for name in ("max_tokens", "temperature"):
            if name in call.body:
                return Refuse(400, f"Unsupported parameter: '{name}'")
        return None

    server.script = picky
    models().ask(request("openai/reasoner"))
    assert server.calls[-1].body["max_completion_tokens"] == 50


def test_the_cost_is_kept(server):
    server.queue(Say("Two words.", cost=0.002))
    usage = models().ask(request("openai/fake")).usage
    assert (usage.cost, usage.completion_tokens) == (0.002, 2)


@both
def test_token_probabilities_come_through(server, model):
    server.queue(Say("A", probabilities={"A": 0.5, " A": 0.1, "B": 0.4}))
    reply = models().ask(request(model, probabilities=True))
    assert reply.probabilities == pytest.approx({"A": 0.6, "B": 0.4})


def test_a_prompt_that_does_not_fit_is_never_sent(server):
    with pytest.raises(ModelError, match="do not fit"):
        models().ask(request("fake", prompt="word " * 10_000))
    assert not server.calls


@both
def test_a_stop_ends_a_call_in_mid_stream(server, model):
    stop = threading.Event()
    server.queue(Say("Never ending", fault="stall"))
    with pytest.raises(Stopped):
        models(stop).ask(
            request(model), lambda event: isinstance(event, Notice) or stop.set(), turn=1
        )


@pytest.mark.parametrize(
    ("text", "provider", "name"),
    [
        ("llama3.2:3b", "ollama", "llama3.2:3b"),
        ("ollama/openai/x", "ollama", "openai/x"),
        ("someone/model:q4", "ollama", "someone/model:q4"),
        ("openrouter/meta/llama:free", "openrouter", "meta/llama:free"),
        ("hf/Org/Name", "hf", "Org/Name"),
        ("models/x.gguf", "path", "models/x.gguf"),
        ("C:\\models\\x", "path", "C:\\models\\x"),
    ],
)
def test_model_names(text, provider, name):
    assert parse_model_name(text) == ModelName(provider, name)


@pytest.mark.parametrize("text", ["Some words. " * 500, "字" * 3000, "1234567890" * 300])
def test_splitting_loses_nothing(text):
    parts = split(text, 200)
    assert "".join(parts) == text
    assert parts[0] == head(text, 200)
    assert all(estimate_tokens(part) <= 200 for part in parts)


def test_calls_go_round_a_server_that_fails(server):
    with FakeServer() as other:
        hosts = [server.url, other.url, closed_url()]
        overrides = {"models.ollama_hosts": hosts, "models.retry_wait": 0}
        spread, notices = Models(load_settings(overrides=overrides)), []
        for n in range(8):
            spread.ask(Request("", "fake", f"Debate {n // 2}", "Speak.", 50), notices.append)
        assert "Going on without it" in notices[0].text
        for each in (server, other):
            systems = [call.body["messages"][0]["content"] for call in each.calls]
            assert systems[::2] == systems[1::2], "a debate keeps to one cache"

        server.script, server.calls = lambda call: Refuse(503), []
        for n in range(8):
            assert spread.ask(Request("", "fake", f"Debate {n}", "Speak.", 50)).text
        assert len(server.calls) == 1


def test_a_model_goes_to_the_ollama_that_no_other_model_is_using():
    hosts = [SimpleNamespace(server=name, abilities=SimpleNamespace(local=True)) for name in "xy"]
    with Replicas(hosts).lend("same") as first, Replicas(hosts).lend("same") as second:
        assert first is not second
