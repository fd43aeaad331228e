import os
import re
import sqlite3
import threading
from collections import Counter
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import pytest

import disputa
from disputa.controls import Controls
from disputa.discord.wording import turn_parts
from disputa.errors import AccountError
from disputa.options.loading import load_settings
from disputa.records.events import Notice, TurnEnded
from disputa.runs.starting import start_chat
from tests.fake_server import Refuse, Say
from tests.support import spawn, wait_until, write_settings


@pytest.fixture(autouse=True)
def no_waiting(isolated):
    write_settings("[models]\nretries = 0\nretry_wait = 0\n[chat]\npause = 0")


def cast(count, models=None):
    return [
        {"name": f"P{n}", "model": models and models[n], "system_prompt": f"Voice number {n}."}
        | {"facts": [f"You have {n} cats.", "You hum."]}
        for n in range(count)
    ]


def messages(run):
    return [turn for turn in run.turns if turn.stage == "chat"]


def speakers(run):
    return [turn.speaker for turn in messages(run)]


def notices(run):
    return [turn.text for turn in run.turns if turn.stage == "notice"]


def test_ten_personas_take_turns_on_one_model(server, cli):
    run = disputa.load(cli("chat", "Is tea better?", "--turns", 30, "--json").json["id"])

    assert (run.kind, run.status, len(messages(run))) == ("chat", "done", 30)
    assert len(set(speakers(run))) == 10
    assert "Is tea better?" in notices(run)[0]
    assert notices(run)[1] == "Marta goes to sleep, and Dex joins."
    assert {call.model for call in server.calls} == {"fake"}


@pytest.mark.parametrize(("count", "seats"), [(5, 3), (4, 2), (3, 1), (3, 3), (2, 3)])
def test_everyone_speaks_and_nobody_twice_running(server, count, seats):
    run = disputa.chat(personas=cast(count), seats=seats, turns=30)
    turns = Counter(speakers(run))

    assert all(one != other for one, other in pairwise(speakers(run)))
    assert len(turns) == count
    assert max(turns.values()) - min(turns.values()) <= 2
    assert any("sleep" in text for text in notices(run)) == (count > seats)


def test_one_persona_alone(server):
    assert speakers(disputa.chat(personas=cast(1), turns=3)) == ["P0"] * 3


def test_a_speaker_sees_the_window_a_summary_and_its_own_old_stand(server):
    said = messages(disputa.chat("Tea", personas=cast(6), window=4, turns=15))
    last = server.speeches[-1]

    assert said[-1].speaker == said[0].speaker
    assert [turn.text in last.prompt for turn in said[:-1]] == [False] * 10 + [True] * 4
    assert said[0].text.split(". ")[0] in last.prompt
    assert "Earlier: " in last.prompt
    assert f"Answer {said[-2].speaker}'s last message" in last.prompt
    assert [message["role"] for message in last.body["messages"]] == ["system", "user"]
    assert "Voice number 0." in last.body["messages"][0]["content"]


def watch_memory(server):
    held = []
    server.script = lambda call: held.append({*server.loaded, f"{call.model}:latest"})
    return held


def test_only_the_models_of_those_awake_stay_loaded_and_a_strangers_is_left(server):
    server.load("a:latest")
    held = watch_memory(server)
    disputa.chat(personas=cast(6, ["a", "b", "c", "c", "d", "e"]), seats=2, turns=20)

    assert all("a:latest" in models and len(models - {"a:latest"}) <= 2 for models in held)
    assert server.loads[:6] == [f"{model}:latest" for model in "abcdeb"]


def test_fewer_models_stay_loaded_if_they_would_not_fit(server):
    server.size, server.listed = 10**15, ["a:latest", "b:latest", "c:latest"]
    held = watch_memory(server)
    disputa.chat(personas=cast(3, "abc"), turns=6)
    assert {len(models) for models in held} == {1}


def test_topics_are_drawn_with_no_early_repeat(server):
    run = disputa.chat(topics=list("ABCD"), topic_turns=1, personas=cast(2), turns=16)
    drawn = [text[-1] for text in notices(run)]
    assert sorted(drawn[:4]) == list("ABCD")
    assert all(len(set(drawn[n : n + 3])) == 3 for n in range(len(drawn) - 2))


def test_endless_thanks_are_asked_again_flagged_and_change_the_topic(server):
    server.script = lambda call: call.speaker and "Great point, thanks!"
    run = disputa.chat("Tea", personas=cast(2), turns=5)

    assert all(turn.flags == ["makes no argument"] for turn in messages(run))
    assert "first try" in server.speeches[1].prompt
    assert "circles" in notices(run)[1]
    assert "topic: Tea" not in server.calls[-1].prompt


@pytest.mark.parametrize(
    "fault",
    [Refuse(500, "model requires more system memory"), Say(""), Say("Half", fault="cut")],
    ids=repr,
)
def test_a_failing_persona_sits_out_and_comes_back(server, fault):
    server.queue(fault, when=lambda call: call.model == "b")
    events = []
    run = disputa.chat(personas=cast(3, "aba"), turns=16, on_event=events.append)

    assert "P1" not in speakers(run)[:11]
    assert "P1" in speakers(run)[11:]
    assert all(len(turn.text) > 50 for turn in messages(run))
    assert any(isinstance(event, Notice) and "P1 sits out" in event.text for event in events)


def test_a_failed_pull_stops_only_its_persona(server):
    server.missing.add("gone")
    assert set(speakers(disputa.chat(personas=cast(3, ["a", "gone", "a"]), turns=4))) == {
        "P0",
        "P2",
    }


def test_a_server_restart_is_waited_out(server):
    server.script = lambda call: Refuse(503) if 2 < len(server.calls) < 9 else None
    assert len(messages(disputa.chat(personas=cast(3), turns=5))) == 5


@pytest.mark.parametrize(("status", "error"), [(503, disputa.ModelError), (402, AccountError)])
def test_a_chat_that_cannot_go_on_stops_resumably(server, status, error):
    server.script = lambda call: Refuse(status) if len(server.calls) > 2 else None
    with pytest.raises(error) as raised:
        disputa.chat(personas=cast(2), model="openai/x", turns=5)
    server.script = lambda call: None
    assert len(messages(disputa.resume(raised.value.run_id))) == 5


def test_a_person_is_answered_next_by_the_persona_named(server):
    driver = start_chat(load_settings(None, {"chat.personas": cast(6), "chat.turns": 4}))

    def script(call):
        if not call.speaker:
            return
        if len(server.speeches) == 1:
            driver.controls.say("Sam", "What do you think, p5?")
        elif len(server.speeches) == 3:
            driver.controls.change_topic("Coffee")

    server.script = script
    run = driver.run()
    assert speakers(run)[1] == "P5"
    assert [turn.speaker for turn in run.turns if turn.stage == "person"] == ["Sam"]
    assert "Answer Sam directly" in server.speeches[1].prompt
    assert "topic: Coffee" in server.speeches[3].prompt


def test_one_person_cannot_flood_the_queue():
    controls = Controls()
    assert [controls.say("Sam", "Hi") for _ in range(3)] == [True, True, False]
    assert controls.say("Kim", "Hi")


def test_knowledge_grounds_it(server, documents):
    run = disputa.chat("Should cars be banned?", knowledge=documents, turns=2)
    assert [turn.citations[0].status for turn in messages(run)] == ["verified"] * 2


def test_after_a_kill_it_goes_on_where_it_was(server, cli):
    flags = ["chat", "Tea", "--turns", 9, "--seed", 1, "--json"]
    undisturbed = cli(*flags).json["turns"]
    server.calls.clear()
    stuck = threading.Event()
    server.script = lambda call: (
        stuck.set() or Say(fault="stall") if len(server.calls) == 6 else None
    )
    process = spawn(*flags)
    wait_until(stuck.is_set)
    process.kill()
    process.communicate()
    assert cli("resume", cli("runs", "--json").json[0]["id"], "--json").json["turns"] == undisturbed


def test_a_stored_chat_goes_on_under_new_settings(server):
    def talk(count):
        settings = load_settings(
            None, {"chat.personas": cast(count), "chat.turns": 4, "chat.topic": "Tea"}
        )
        return start_chat(settings, run_id="channel").run()

    before, after = talk(2), talk(3)
    assert after.turns[: len(before.turns)] == before.turns
    assert (len(messages(after)), len(notices(after))) == (8, 1)
    assert "P2" in speakers(after)


def test_old_checkpoints_are_pruned(server):
    ended = []
    run = disputa.chat(
        turns=100, on_event=lambda event: isinstance(event, TurnEnded) and ended.append(event.turn)
    )
    path = Path(os.environ["DISPUTA_HOME"], "checkpoints", f"{run.id}.sqlite")
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT count(*) FROM checkpoints").fetchone()[0] < 60
    assert run.turns == ended


@pytest.mark.parametrize("label", ["P0:", "\n**P0:**", "P1: P0:"])
def test_a_reply_that_opens_with_its_addressees_name_is_not_empty(server, label):
    server.queue("Tea wins.", f"{label} never!\nP0: Yes it does.", when=lambda call: call.speaker)
    run = disputa.chat("Tea", personas=cast(2), turns=2)
    assert [turn.text for turn in messages(run)] == ["Tea wins.", "P0, never!"]
    assert len(server.speeches) == 2


def test_personas_hold_opposed_stands_and_are_dealt_moves_and_lengths(server):
    disputa.chat("Is tea better?", personas=cast(2), turns=40, seed=1)
    prompts = [call.prompt for call in server.speeches]
    held = {(c.speaker, *re.findall("Your stand: (.*)", c.prompt)) for c in server.speeches}

    assert sorted(stand for _, stand in held) == ["No, it is not so.", "Yes, it is so."]
    assert len({re.search("last message. (.*) Write", each)[1] for each in prompts[1:]}) >= 5
    assert {re.search(r"under (\d+) words", each)[1] for each in prompts} == {"15", "25", "50"}


def test_a_persona_that_is_persuaded_changes_sides_but_never_the_last_on_its_side(server):
    server.script = lambda call: "yes" if "would change sides" in call.prompt else None
    disputa.chat("Is tea better?", personas=cast(3), turns=90, seed=1)
    held = {}
    for call in server.speeches:
        [stand] = re.findall("Your stand: (.*)", call.prompt)
        assert (held.get(call.speaker, stand) != stand) == ("won you over" in call.prompt)
        held[call.speaker] = stand
        assert len(set(held.values())) == min(len(held), 2)
    assert any("won you over" in call.prompt for call in server.speeches)


def test_a_life_and_a_memory_of_a_person_last_through_a_restart(server):
    def talk(words):
        personas = [{"name": name, "system_prompt": "You bake."} for name in ("Ada", "Bo")]
        options = {"chat.personas": personas, "chat.turns": 8, "chat.window": 3}
        driver = start_chat(load_settings(None, options), run_id="channel")
        driver.controls.say("Sam", words)
        driver.run()

    talk("Ada, my dog is called Rex.")
    talk("Ada, what is my dog called?")
    [asked] = [call.prompt for call in server.speeches if 'wrote: "Ada, what' in call.prompt]
    assert 'Sam once told you: "Ada, my dog is called Rex."' in asked
    assert "You keep bees." in asked
    assert sum(call.prompt.startswith("A character") for call in server.calls) == 2


def test_a_claim_that_fails_its_check_is_never_posted(server):
    Path("sources").mkdir()
    Path("sources/air.txt").write_text(true := "Closing the centre cut nitrogen dioxide by 12%.")
    false, events = true.replace("12", "30"), []
    server.queue(*[f"{false} {true}"] * 2, false, false, when=lambda call: call.speaker)
    run = disputa.chat("Cars", knowledge="sources", turns=2, on_event=events.append)

    [post] = messages(run)
    assert (post.text, turn_parts(post)) == (true, [f"{true}\n-# ✓ Source: air.txt"])
    assert "thinks better of it" in notices(run)[-1]
    assert not any(event.type == "token" for event in events)


def test_a_message_during_the_last_turn_is_answered(server):
    driver = start_chat(load_settings(None, {"chat.personas": cast(2), "chat.turns": 1}))

    def script(call):
        if len(server.calls) == 1:
            driver.controls.say("Sam", "Hi")

    server.script = script
    assert [turn.speaker for turn in driver.run().turns[1:]] == ["P0", "Sam", "P1"]


def test_a_chat_that_is_driven_in_stretches_says_the_same(server, monkeypatch):
    whole = disputa.chat("Tea", turns=12, seed=1)
    monkeypatch.setattr("disputa.runs.driver.STEPS_AT_A_STRETCH", 7)
    in_stretches = disputa.chat("Tea", turns=12, seed=1)
    assert (in_stretches.turns, in_stretches.usage.calls) == (whole.turns, whole.usage.calls)
