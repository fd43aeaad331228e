"""Each provider as its documents and its users say that it behaves, on the scripted server."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import disputa
from disputa.errors import AccountError, ModelError, UsageError
from disputa.llm.models import Models
from disputa.options.loading import load_settings
from disputa.options.models import PROVIDERS
from disputa.records.events import Notice, Progress, Token
from disputa.retrieval import chroma
from tests.fake_server import FakeServer, Refuse, Say
from tests.support import MOTION
from tests.test_models import models, request

SPEECH = "Ferries must go electric, for the sake of the harbour."
OPENS_THINKING = "{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}assistant\n<think>\n"


class Clock(threading.Event):
    """Waits pass at once, and are added up."""

    waited = 0

    def wait(self, seconds=None):
        self.waited += seconds


def use(provider, server):
    os.environ[f"{provider.upper()}_BASE_URL"] = f"{server.url}/v1"
    os.environ[PROVIDERS[provider].keys[0]] = f"key-of-{provider}"
    return f"{provider}/some-model"


def refusing(status, wrap, *names):
    def script(call):
        name = next((name for name in names if name in call.body), None)
        return name and Refuse(status, body=wrap(name))

    return script


@pytest.mark.parametrize("capabilities", [["completion", "thinking"], ["completion"]])
def test_a_model_that_always_reasons_does_so_in_private(server, capabilities):
    def qwen(call):
        if call.limit < 500:
            return Say("I should sound firm, and", "length")
        if call.body["think"]:
            return Say(SPEECH, thinking="I should sound firm.")
        return f"I should sound firm.</think>{SPEECH}"

    server.shown, server.script = {"template": OPENS_THINKING, "capabilities": capabilities}, qwen
    events = []
    reply = models().ask(request("qwen3:4b", prefill="My answer"), events.append, turn=1)

    assert reply.whole == "".join(e.text for e in events if isinstance(e, Token)) == SPEECH
    assert [call.body["think"] for call in server.calls] == ["thinking" in capabilities]


def test_reasoning_that_has_a_switch_stays_off(server):
    template = OPENS_THINKING.replace("assistant", "{{ if $.Think }}")
    server.shown = {"template": template, "capabilities": ["completion", "thinking"]}
    models().ask(request("qwen3:8b"))
    assert (server.calls[0].body["think"], server.calls[0].limit) == (False, 50)


@pytest.mark.parametrize(
    "renderer", ["gemma4", "glm-4.7", "nemotron-3-nano", "cogito", "deepseek3.1", "qwen3.5"]
)
def test_first_words_go_only_to_a_renderer_that_continues_them(server, renderer):
    server.shown = {"modelfile": f"FROM blob\nTEMPLATE {{{{ .Prompt }}}}\nRENDERER {renderer}\n"}
    models().ask(request("fake", prefill="Answer:"))
    last = server.calls[0].body["messages"][-1]
    assert (last["role"] == "assistant") == (renderer == "qwen3.5")


def test_a_judged_debate_survives_what_gemini_refuses(server):
    def in_a_list(name):
        return [{"error": {"code": 400, "message": f"{name.title()} is not enabled for it."}}]

    server.script = refusing(400, in_a_list, "seed", "logprobs")
    Path("disputa.toml").write_text("[models]\nretries = 0\n")
    run = disputa.debate(MOTION, model=use("gemini", server), format="quick", winner=True, seed=1)

    assert (run.status, run.verdict.decision is not None) == ("done", True)


def test_reasoning_that_shows_only_in_the_total_gets_room_and_is_counted(server):
    hidden = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 60}
    both_began = threading.Barrier(2)

    def gemini(call):
        if call.limit > 500:
            return Say(SPEECH, usage=hidden)
        both_began.wait(10)
        return Say("Ferries must", "length", usage=hidden)

    server.script, kept, replies = gemini, models(retries=0), []
    model = use("gemini", server)
    threads = [
        threading.Thread(target=lambda: replies.append(kept.ask(request(model)))) for _ in "ab"
    ]
    for work in (threading.Thread.start, threading.Thread.join):
        list(map(work, threads))

    assert [(each.text, each.usage.completion_tokens) for each in replies] == [(SPEECH, 100)] * 2


def test_a_blocked_reply_is_asked_for_again(server):
    server.queue(Say("Ferries must", "content_filter: PROHIBITED_CONTENT"), SPEECH)
    assert models().ask(request(use("gemini", server))).text == SPEECH


def test_a_hosted_model_gets_sixteen_tokens_and_the_providers_own_words_are_shown(server):
    raw = json.dumps({"error": {"message": "This region is closed."}})
    body = {"error": {"message": "Provider returned error", "metadata": {"raw": raw}}}
    server.script = lambda call: Refuse(400, body=body)
    with pytest.raises(ModelError, match="Provider returned error: This region is closed"):
        models().ask(request(use("openrouter", server), max_tokens=1))
    assert [call.limit for call in server.calls] == [16]


def limited(message="Rate limit exceeded: free-models-per-min", **metadata):
    return Refuse(429, body={"error": {"message": message, "code": 429, "metadata": metadata}})


@pytest.mark.parametrize(
    "told",
    [
        lambda: limited(headers={"X-RateLimit-Reset": str(int(time.time() + 200) * 1000)}),
        lambda: limited("Please try again in 3m20.1s."),
        lambda: Refuse(
            429, body=[{"error": {"message": "…", "details": [{"retryDelay": "200s"}]}}]
        ),
        lambda: Refuse(429, headers={"Retry-After": "200"}),
    ],
)
def test_a_rate_limit_is_waited_out_with_a_countdown(server, told):
    kept, events = models(clock := Clock(), retries=0), []
    kept.open(model := use("openrouter", server))
    server.script = lambda call: told() if len(server.calls) == 1 else None
    assert kept.ask(request(model), events.append).text

    counted = [event for event in events if isinstance(event, Progress)]
    assert clock.waited == pytest.approx(200, abs=30)
    assert [each.done for each in counted[:3]] == [0, 1, 2]
    assert (counted[0].total, counted[-1].finished) == (pytest.approx(clock.waited, abs=1), True)


def test_a_rate_limit_that_names_no_time_is_tried_for_over_a_minute(server):
    server.script = lambda call: limited()
    with pytest.raises(ModelError, match="free-models-per-min"):
        Models(load_settings(), clock := Clock()).ask(request(use("openrouter", server)))
    assert 60 < clock.waited < 150


def test_a_daily_limit_stops_at_once(server):
    server.script = lambda call: limited("Rate limit exceeded: free-models-per-day")
    with pytest.raises(AccountError, match=r"allowance.*per-day"):
        models().ask(request(use("openrouter", server)))
    assert len(server.calls) == 1


def test_a_parameter_is_dropped_on_a_403_too_and_for_good(server):
    server.script = refusing(403, lambda n: {"error": {"message": f"No {n} here"}}, "logprobs")
    kept = models(retries=0)
    assert all(kept.ask(request("openai/gpt-5-nano", probabilities=True)).text for _ in "ab")
    assert (len(server.calls), kept.open("openai/gpt-5-nano").refuses) == (3, {"logprobs"})


def test_parameters_that_only_a_list_of_details_names_are_dropped(server):
    def extra(name):
        return {"message": {"detail": [{"type": "extra_forbidden", "loc": ["body", name]}]}}

    server.script = refusing(422, extra, "seed", "stream_options", "reasoning_effort")
    assert models(retries=0).ask(request(use("mistral", server), seed=1)).usage.completion_tokens


def test_a_limit_that_reasoning_reached_is_raised(server):
    said = "Could not finish the message because max_tokens or model output limit was reached."
    server.script = lambda call: Refuse(400, said) if call.limit < 500 else SPEECH
    assert models(retries=0).ask(request("openai/o3")).text == SPEECH
    assert ["max_tokens" in call.body for call in server.calls] == [True, True]


@pytest.mark.parametrize(
    ("least", "efforts"),
    [
        ("none", ["none"]),
        ("minimal", ["none", "minimal"]),
        ("low", ["none", "minimal", "low"]),
        ("Unrecognized request argument supplied: reasoning_effort", ["none", None]),
        ("Bad request", ["none", None]),
    ],
)
def test_the_least_reasoning_is_tried_first_and_uses_up_no_retries(server, least, efforts):
    def script(call):
        if (effort := call.body.get("reasoning_effort")) in (least, None):
            return None
        said = f"Unsupported value: 'reasoning_effort' does not support '{effort}' with this model."
        return Refuse(400, least if " " in least else said)

    server.script, kept = script, models(retries=0)
    assert all(kept.ask(request("openai/gpt-5")).text for _ in "ab")
    assert [call.body.get("reasoning_effort") for call in server.calls] == [*efforts, efforts[-1]]


@pytest.mark.parametrize("listed", [[], [{"id": "gpt-4o"}]])
def test_a_retired_model_is_called_so_and_has_a_successor(server, listed):
    server.missing, server.pages["/v1/models"] = {"gpt-4-turbo"}, {"data": listed}
    with pytest.raises(disputa.DisputaError, match=r"retired it\. Use openai/gpt-4\.1"):
        models().ask(request("openai/gpt-4-turbo"))


@pytest.mark.parametrize("provider", ["anthropic", "openai", "openrouter"])
def test_only_a_refused_chat_condemns_a_key(server, provider):
    server.pages = dict.fromkeys(["/v1/models", "/v1/key"], Refuse(401, "authentication_error"))
    model = use(provider, server)
    assert models().ask(request(model)).text

    server.key = "another"
    with pytest.raises(AccountError, match=PROVIDERS[provider].keys[0]):
        models().open(model)


TOO_LONG = "Trying to keep the first 5000 tokens, but the model has a context length of only 4096."


@pytest.mark.parametrize(
    "reply", [Refuse(400, body={"error": TOO_LONG}), Say(fault="error", error=TOO_LONG)], ids=repr
)
def test_a_prompt_that_is_too_long_fails_once_with_advice(server, reply):
    server.script = lambda call: reply
    with pytest.raises(ModelError, match=r"only 4096.*models\.hosted_context"):
        models().ask(request(use("lmstudio", server)))
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("loaded", "context"), [([{"config": {"context_length": 8192}}], 8192), ([], 4096)]
)
def test_lm_studio_has_the_context_that_it_loads(server, loaded, context):
    model = {"key": "some-model", "max_context_length": 131072, "loaded_instances": loaded}
    server.pages["/api/v1/models"] = {"models": [model]}
    assert models().open(use("lmstudio", server)).context == context


def test_a_context_is_set_or_published_or_said_to_be_assumed(server):
    lab = {"base_url": f"{server.url}/v1"}
    kept, notices = models(servers={"lab": lab, "big": lab | {"context": 99_000}}), []
    contexts = [kept.open(m, notices.append).context for m in ("big/a", "openai/gpt-4o", "lab/a")]

    assert contexts == [99_000, 128_000, 32_768]
    assert ["lab/a" in each.text and "assumed" in each.text for each in notices] == [True]


def test_llama_cpp_is_known_for_a_local_server_of_a_small_model(server):
    entry = {"id": "a.gguf", "owned_by": "llamacpp", "meta": {"n_params": 3_075_000_000}}
    server.pages["/v1/models"] = {"data": [entry]}
    server.pages["/props"] = {"default_generation_settings": {"n_ctx": 4096}}
    found = models().open("openai/any-name")
    assert (found.context, found.large, found.prefills, found.local) == (4096, False, True, True)


@pytest.mark.parametrize(("most", "status"), [(32, 413), (10, 400)])
def test_an_embedding_server_gets_as_many_texts_as_it_takes(server, most, status):
    sizes = []

    def script(texts):
        sizes.append(len(texts))
        return Refuse(status, "batch size is invalid") if len(texts) > most else None

    server.embedding_script = script
    library = disputa.Library(Path.cwd(), embedding_model="openai/embedder")
    texts = [f"Ferry number{n} sails." for n in range(100)]

    assert (library.embed(texts)[-1] == library.embedder.documents(texts[-1:], print)[0]).all()
    assert sum(size > most for size in sizes) == (1 if most == 32 else 3)


def test_an_embedding_server_is_waited_for_beyond_the_retries(server):
    waiting = [limited() for _ in range(8)]
    server.embedding_script = lambda texts: waiting.pop() if waiting else None
    settings = load_settings(overrides={"models.retry_wait": 0})
    library = disputa.Library(Path.cwd(), settings=settings, embedding_model="openai/embedder")
    assert (len(library.embed(["Ferries sail."])), waiting) == (1, [])


def test_a_silent_chroma_server_is_named(server, cli, monkeypatch):
    monkeypatch.setattr(chroma, "GREETING_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        os.environ["DISPUTA_CHROMA_URL"] = url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        result = cli("debate", MOTION, "--library", "law")
    assert (result.code, f"Chroma at {url} failed (timed out)" in result.err) == (1, True)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_prefix_needs_only_its_own_key(server, provider):
    for each in PROVIDERS:
        use(each, server)
    models().ask(request(f"{provider}/org/model"))
    [call] = server.calls
    assert (call.api, call.model) == ("openai", "org/model")
    assert f"Bearer key-of-{provider}" in call.headers.values()


def test_a_missing_key_is_named(server):
    with pytest.raises(UsageError, match="Set GROQ_API_KEY"):
        models().open("groq/llama")


def test_a_server_from_the_settings_keeps_its_name(server):
    with FakeServer() as provider:
        use("mistral", provider)
        models(servers={"mistral": {"base_url": f"{server.url}/v1"}}).ask(request("mistral/small"))
    assert (len(server.calls), provider.calls) == (1, [])
    assert "key-of" not in str(server.calls[0].headers)


@pytest.mark.parametrize("running", [True, False])
def test_an_installed_model_keeps_its_name(server, tmp_path, running):
    if running:
        server.listed = ["DeepSeek/coder:latest"]
    else:
        manifest = tmp_path / "manifests" / "registry" / "DeepSeek" / "coder" / "latest"
        manifest.parent.mkdir(parents=True)
        manifest.touch()
        os.environ["OLLAMA_MODELS"] = str(tmp_path)
    with FakeServer() as provider:
        use("deepseek", provider)
        disputa.debate(MOTION, model="deepseek/coder", format="quick")
    assert ({call.api for call in server.calls}, provider.calls) == ({"ollama"}, [])


def test_content_in_parts_raises_no_warning(server):
    server.queue(Say(SPEECH, in_parts=True))
    script = f"""
from tests.test_models import models, request
print(models().ask(request({use("mistral", server)!r})).text)"""
    root = Path(__file__).parent.parent
    ended = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True)
    assert (ended.stdout.strip(), ended.stderr) == (SPEECH, "")


@pytest.mark.parametrize(
    "reply",
    [
        "<|channel>thought\nI should sound firm.<channel|>{}",
        "analysisI should sound calm.assistantfinal{}",
        "<|channel|>commentary<|message|>I should be brief.<|end|><|start|>assistant"
        "<|channel|>final<|message|>{}",
        "<|START_THINKING|>I should mention jobs.<|END_THINKING|><|START_TEXT|>{}<|END_TEXT|>",
        "◁think▷I should mention noise.◁/think▷{}",
    ],
)
def test_reasoning_is_never_shown(server, reply):
    server.queue(reply.format(SPEECH))
    events = []
    said = models().ask(request("fake", speaker="Ada"), events.append, turn=1).text
    assert said == "".join(each.text for each in events) == SPEECH


@pytest.mark.parametrize("text", ["a", "analysis", "analysis shows a gain.", "an ◁ arrow"])
def test_words_that_only_begin_like_reasoning_stay(server, text):
    server.queue(text)
    assert models().ask(request("fake")).text == text


def test_the_doctor_says_what_a_model_can_do(server, cli):
    def script(call):
        if "logprobs" in call.body:
            return Refuse(400, "logprobs is not supported")
        return Say("Hm", "length", thinking="Hm") if call.limit < 500 else None

    server.script = script
    found = {e["subject"]: e for e in cli("doctor", "-m", "openai/gpt-4o", "--json").json}
    levels = [found[each]["level"] for each in ("token probabilities", "schemas", "reasoning")]

    assert (found["context"]["text"], levels) == ("128,000 tokens", ["note", "ok", "note"])
    assert " min and $0." in found["a classic judged debate"]["text"]
    assert len(server.calls) == 6


def test_the_doctor_reports_a_model_that_fails(server, cli):
    server.script = lambda call: Refuse(402, "pay up")
    result = cli("doctor", "-m", "openai/fake")
    assert (result.code, "no credit" in result.out) == (1, True)


def test_a_notice_of_a_refused_parameter_is_only_a_detail(server):
    server.script, events = refusing(400, lambda name: {"error": f"No {name}"}, "temperature"), []
    models().ask(request("openai/gpt-5"), events.append)
    assert [each.level for each in events if isinstance(each, Notice)] == ["detail"]
