import asyncio
import os
from pathlib import Path

import pytest

import disputa
from disputa.records.events import Notice, Token, TurnEnded, TurnRestarted
from disputa.text.tokens import estimate_tokens
from tests.fake_server import Say, prose
from tests.support import MOTION, write_settings


def short(**options):
    return disputa.debate(MOTION, **{"rounds": 0, "team_size": 1, "judge": False} | options)


def test_the_default_debate_has_openings_two_rounds_and_closings(server):
    run = disputa.debate(MOTION)

    stages = [("opening", 0), ("rebuttal", 1), ("rebuttal", 2), ("closing", 0)]
    teams = [
        ("Ada", "affirmative"),
        ("Ben", "affirmative"),
        ("Nora", "negative"),
        ("Omar", "negative"),
    ]
    assert [(s.stage, s.round, s.speaker, s.side) for s in run.speeches] == [
        (*stage, *seat) for stage in stages for seat in teams
    ]
    assert [turn.n for turn in run.turns] == list(range(1, len(run.turns) + 1))
    assert MOTION in run.turns[0].text
    assert run.turns[-1].speaker == "Moderator"
    assert run.status == "done"
    assert run.verdict.summary
    assert run.verdict.winner is None
    assert run.usage.calls == len(server.calls)
    assert run == disputa.load(run.id[:4])


def test_the_moderator_needs_no_model(server):
    run = short()
    assert len(server.writing) == len(run.speeches) == 4


@pytest.mark.parametrize("way", ["flag", "file", "python"])
def test_three_rounds_are_three_rounds(server, cli, way):
    if way == "file":
        write_settings("[debate]\nrounds = 3")
    if way == "python":
        turns = disputa.debate(MOTION, rounds=3).model_dump()["turns"]
    else:
        turns = cli("debate", MOTION, "--json", *["--rounds", 3] * (way == "flag")).json["turns"]
    assert {turn["round"] for turn in turns if turn["stage"] == "rebuttal"} == {1, 2, 3}


def test_a_flag_beats_the_environment_which_beats_the_file(server, cli):
    write_settings('model = "from-file"')
    del os.environ["DISPUTA_MODEL"]

    def model(*flags):
        return cli("debate", MOTION, "--format", "quick", "--json", *flags).json["settings"][
            "model"
        ]

    assert model() == "from-file"
    Path(".env").write_text("DISPUTA_MODEL=from-dotenv\n")
    assert model() == "from-dotenv"
    os.environ["DISPUTA_MODEL"] = "from-environment"
    assert model() == "from-environment"
    assert model("-m", "from-flag") == "from-flag"


def test_uneven_teams_mix_providers(server):
    os.environ["OPENROUTER_API_KEY"] = "router-key"
    speakers = [
        {"name": "Ann", "side": "affirmative", "model": "openai/small"},
        {"name": "Bo", "side": "negative", "model": "openrouter/meta/llama:free"},
        {"name": "Cy", "side": "negative"},
    ]
    disputa.debate(MOTION, speakers=speakers, rounds=0, summarizer_model="tiny", summarize_every=2)

    assert [(call.speaker, call.api, call.model) for call in server.speeches[:3]] == [
        ("Ann", "openai", "small"),
        ("Bo", "openai", "meta/llama:free"),
        ("Cy", "ollama", "fake"),
    ]
    assert {call.limit for call in server.calls if call.model == "tiny"} == {100}


@pytest.mark.parametrize(("model", "judge"), [(None, "first"), ("other", "other")])
def test_beside_named_speakers_the_first_judges_unless_a_model_is_given(server, model, judge):
    speakers = [
        {"name": "Ann", "side": "affirmative", "model": "first"},
        {"name": "Bo", "side": "negative", "model": "second"},
    ]
    run = disputa.debate(MOTION, speakers=speakers, rounds=0, model=model)

    assert run.settings["judge_model"] == judge
    assert {call.model for call in server.calls} == {"first", "second", judge}


def test_with_only_a_compatible_server_every_role_goes_there(server):
    os.environ.update(DISPUTA_MODEL="openai/local", OLLAMA_HOST="")
    disputa.debate(MOTION, rounds=1)
    assert {(call.api, call.model) for call in server.calls} == {("openai", "local")}


def test_an_opening_has_no_word_of_rebutting(server):
    short(team_size=2)
    for call in server.speeches[:4]:
        assert not any(
            word in call.prompt.lower() for word in ("rebut", "opponent", "answer point")
        )


def test_prompts_stay_bounded_and_hold_the_last_opposing_speech(server):
    run = disputa.debate(MOTION, rounds=40, judge=False, summarize_every=3)

    assert len(run.speeches) == len(server.speeches) == 168
    last = {}
    for speech, call in zip(run.speeches, server.speeches, strict=True):
        assert all(text in call.prompt for side, text in last.items() if side != speech.side)
        assert len(call.prompt) < 3000
        last[speech.side] = speech.text
    assert "Summary of the debate so far" in server.speeches[-1].prompt


def test_what_does_not_fit_is_left_out_in_the_open(server):
    write_settings("[models]\ncontext = 1024")
    server.script = lambda call: prose(call.prompt, 120) if call.speaker else None
    events = []
    short(team_size=2, on_event=events.append)

    assert all(estimate_tokens(call.prompt) + call.limit <= 1024 for call in server.calls)
    assert {call.body["options"]["num_ctx"] for call in server.calls} == {1024}
    assert any(isinstance(event, Notice) and "not shown" in event.text for event in events)


@pytest.mark.parametrize(("setting", "threads"), [("", None), ("models.threads = 3", 3)])
def test_ollama_chooses_the_threads_unless_the_settings_do(server, setting, threads):
    write_settings(setting)
    short()

    assert {call.body["options"].get("num_thread") for call in server.calls} == {threads}


def test_a_speech_that_hits_its_limit_ends_at_a_whole_sentence(server):
    server.queue(
        Say("Cars foul the air. They also take up the", "length"), Say("No stop at", "length")
    )
    first, second, *_ = short(tokens={"opening": 33}).speeches

    assert first.text == "Cars foul the air."
    assert (second.text, second.flags) == ("No stop at…", ["cut off by the token limit"])
    assert [call.limit for call in server.speeches] == [33, 33, 160, 160]


def test_a_speaker_cannot_write_the_lines_of_others_or_publish_its_reasoning(server):
    server.queue("<think>secret plan</think>Ada: I agree.\nNora: So do I.")
    events = []
    run = short(on_event=events.append)

    assert run.speeches[0].text == "I agree."
    assert "secret" not in "".join(event.text for event in events if isinstance(event, Token))


def test_empty_thanks_are_asked_again_and_then_flagged(server):
    server.script = lambda call: "Great point, thanks!"
    run = short()

    assert all(speech.flags == ["makes no argument"] for speech in run.speeches)
    assert len(server.speeches) == 8
    assert server.calls[0].prompt != server.calls[1].prompt


def test_a_repeat_gets_one_more_try(server):
    speech = prose("twice")
    server.queue(speech, speech)
    events = []
    run = short(on_event=events.append)

    assert run.speeches[1].text != speech
    assert not run.speeches[1].flags
    assert [event.n for event in events if isinstance(event, TurnRestarted)] == [run.speeches[1].n]


def test_tokens_add_up_to_the_turn(server):
    events = []
    run = short(on_event=events.append)

    assert [event.turn for event in events if isinstance(event, TurnEnded)] == run.turns
    for speech in run.speeches:
        tokens = [
            event.text for event in events if isinstance(event, Token) and event.n == speech.n
        ]
        assert len(tokens) > 5
        assert "".join(tokens) == speech.text


def test_a_seed_reaches_the_server_and_differs_for_each_speech(server):
    short(seed=5)
    seeds = [call.body["options"]["seed"] for call in server.speeches]
    short(seed=5)
    assert [call.body["options"]["seed"] for call in server.speeches] == seeds * 2
    assert len(set(seeds)) == 4


def test_the_pause_comes_between_speeches(server, monkeypatch):
    pauses = []
    monkeypatch.setattr("disputa.step.Step.pause", lambda self, seconds: pauses.append(seconds))
    short(pause=7)
    assert pauses.count(7) == 3


def test_a_prompt_can_be_replaced(server):
    Path("mine/debate").mkdir(parents=True)
    Path("mine/debate/closing.md").write_text("Close in verse on {{ motion }}, {{ name }}.")
    short(prompts="mine")
    assert server.writing[-1].prompt.endswith(f"Close in verse on {MOTION}, Nora.")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("closng.md", "x", "closing.md"),
        ("closing.md", "{{ moton }}", "'motion'"),
        ("closing.md", "{% if", "not a valid"),
    ],
)
def test_a_faulty_prompt_is_found_before_any_call(server, name, text, message):
    Path("mine/debate").mkdir(parents=True)
    Path("mine/debate", name).write_text(text)
    with pytest.raises(disputa.UsageError, match=message):
        short(prompts="mine")
    assert not server.calls


def test_template_marks_in_a_motion_stay_text(server):
    motion = "We should print {{ 7 * 7 }} and {% raw %}"
    disputa.debate(motion, format="quick", judge=False)
    assert motion in server.calls[0].prompt


def test_it_works_inside_a_running_loop(server):
    async def both():
        return short(), await disputa.adebate(MOTION, format="quick")

    assert [run.status for run in asyncio.run(both())] == ["done", "done"]


def test_speeches_cite_the_documents(server, documents):
    run = short(knowledge=documents)
    citations = [citation for speech in run.speeches for citation in speech.citations]

    assert len(citations) == 4
    for citation in citations:
        assert citation.status == "verified"
        assert citation.quote in (documents / citation.source).read_text()


def test_retrieval_can_be_switched_off(server, documents, cli):
    documents.rename("knowledge")
    assert cli("debate", MOTION, "--format", "quick", "--no-rag").code == 0
    assert not any("nitrogen" in call.prompt or "Shops" in call.prompt for call in server.calls)
    assert "✓ supported" in cli("debate", MOTION, "--format", "quick").out


def test_the_example_never_mixes_with_the_users_documents(server, documents, cli):
    def sources(*flags):
        turns = cli("debate", "--example", "--json", *flags).json["turns"]
        return {citation["source"] for turn in turns for citation in turn["citations"]}

    own = {"air.md", "shops.txt"}
    assert sources("--knowledge", documents) == own
    documents.rename("knowledge")
    assert sources() - own == sources() != set()
