"""The real discord.py against a local fake of Discord."""

import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from disputa.discord.access import read_access
from disputa.discord.bot import talk
from disputa.discord.wording import turn_parts
from disputa.errors import Stopped
from disputa.options.loading import load_settings
from disputa.records.events import Notice
from disputa.runs.store import RunStore
from tests.fake_discord import CHANNEL, TOKEN, FakeDiscord, RefusalError, aim_at, rate_limit
from tests.fake_server import Refuse, Say, prose
from tests.support import MOTION, ROOT, free_port, wait_until, write_settings

RUN = f"discord-{CHANNEL}"
AVATAR = "https://example.com/ada.png"


def cast(*names, avatar=AVATAR):
    personas = "".join(f'[[chat.personas]]\nname = "{n}"\navatar = "{avatar}"\n' for n in names)
    write_settings(f'[models]\nretries = 0\n[debate]\nformat = "quick"\n{personas}')


@pytest.fixture
def guild(server, monkeypatch):
    with FakeDiscord() as fake:
        aim_at(fake.url, monkeypatch.setattr)
        os.environ.update(DISCORD_TOKEN=TOKEN, DISCORD_CHANNEL_ID=str(CHANNEL))
        cast("Ada", "Bo", "Cy")
        yield fake
    assert fake.faults == fake.pings == []


@pytest.fixture
def chat(cli, guild):
    def run(turns, *more):
        result = cli("chat", MOTION, "--discord", "--turns", turns, "--pause", 0, *more)
        assert TOKEN not in result.out + result.err
        assert "webhook-secret" not in result.out + result.err
        return result

    return run


@contextmanager
def talking(guild, pause=3600):
    """With a long pause, the chat moves only when someone prods it. Yields its log."""
    settings = load_settings(None, {"chat.topic": MOTION, "chat.pause": pause})
    stop, log = threading.Event(), []

    def report(event):
        if isinstance(event, Notice):
            log.append(event.text)

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(talk, settings, read_access(), report, stop)
        try:
            wait_until(lambda: answers(guild) or running.done())
            yield log
        finally:
            stop.set()
            with pytest.raises(Stopped):
                running.result()


def texts(guild, place=CHANNEL):
    return [post.content for post in guild.posts(place)]


def answers(guild):
    return [post for post in guild.posts() if post.webhook and "thinking…" not in post.content]


def use(guild, command, **details):
    number = guild.command(command, **details)
    return wait_until(lambda: guild.answers.get(number))


def stored_parts(run=RUN):
    with RunStore(Path(os.environ["DISPUTA_HOME"])) as store:
        return [part for turn in store.load(run).turns for part in turn_parts(turn)]


def once(matches, act):
    """A hook for the fake that acts on the first request that matches."""
    waiting = [act]

    def hook(method, path, body):
        if waiting and matches(method, path, body):
            waiting.pop()()

    return hook


def refuse(refusal):
    def act():
        raise refusal

    return act


def is_placeholder(method, path, body):
    return method == "POST" and "thinking…" in body.get("content", "")


def is_edit(method, path, body):
    return method == "PATCH"


def test_personas_think_then_answer_under_their_own_names_and_go_on_next_time(chat, guild):
    result = chat(3, "--json")

    assert (result.code, result.json["status"]) == (0, "done")
    notice, *posts = guild.posts()
    assert MOTION in notice.content
    assert [(post.name, post.avatar, post.versions) for post in posts] == [
        (turn["speaker"], AVATAR, [f"*{turn['speaker']}* is thinking…", turn["text"]])
        for turn in result.json["turns"][1:]
    ]

    assert chat(1).code == 0
    assert texts(guild) == stored_parts()
    assert (len(guild.posts()), len(guild.webhooks)) == (5, 1)


@pytest.mark.parametrize("why", ["no permission", "refused name", "refused avatar"])
def test_without_a_webhook_the_bot_signs_long_posts_and_pings_nobody(chat, guild, server, why):
    name = "Clyde" if why == "refused name" else "Ada"
    cast(name, avatar=AVATAR + "x" * 3000 * (why == "refused avatar"))
    if why == "no permission":
        guild.granted.remove("manage_webhooks")
    server.queue(f"@everyone {prose(1, 60)} <@44> is wrong.")

    said = chat(1, "--json").json["turns"][-1]["text"]

    parts = texts(guild)[1:]
    assert len(said) > 2000
    assert all(part.startswith(f"**{name}**: ") for part in parts)
    assert " ".join(part.removeprefix(f"**{name}**: ") for part in parts) == said


def test_a_post_shows_its_sources_and_pings_nobody(chat, guild, server, documents):
    server.queue(
        '@everyone, "Closing the centre to cars cut nitrogen dioxide by 12%" [1]. Rents rose [9].'
    )

    [turn] = chat(1, "--knowledge", documents, "--json").json["turns"][1:]

    assert turn["citations"]
    for citation in turn["citations"]:
        assert f" [{citation['marker']}] {citation['source'] or 'no such'}" in texts(guild)[1]


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        ("no token", "Set DISCORD_TOKEN"),
        ("swapped", "Set DISCORD_CHANNEL_ID"),
        ("bad token", "Reset Token"),
        ("unknown channel", "Copy Channel ID"),
        ("permission", "lacks Send Messages in #debates"),
        ("no network", "Cannot reach Discord"),
    ],
)
def test_a_wrong_set_up_gets_one_line_that_says_how_to_mend_it(
    chat, guild, monkeypatch, fault, advice
):
    os.environ.update(
        {
            "no token": {"DISCORD_TOKEN": ""},
            "swapped": {"DISCORD_CHANNEL_ID": TOKEN},
            "bad token": {"DISCORD_TOKEN": TOKEN + "x"},
            "unknown channel": {"DISCORD_CHANNEL_ID": "999"},
        }.get(fault, {})
    )
    if fault == "permission":
        guild.granted.remove("send_messages")
    if fault == "no network":
        aim_at(f"http://127.0.0.1:{free_port()}", monkeypatch.setattr)

    result = chat(1)

    [line] = result.err.splitlines()
    assert advice in line
    assert result.code == (2 if fault in ("no token", "swapped") else 1)


def test_without_the_content_intent_the_personas_still_talk(chat, guild):
    guild.content_intent = False

    result = chat(1)

    assert "Message Content" in result.err
    assert (result.code, len(answers(guild)), len(guild.identifies)) == (0, 1, 2)


@pytest.mark.parametrize(
    "fault", ["rate limit", "placeholder deleted", "webhook deleted", "error after posting"]
)
def test_no_post_is_lost_or_doubled(chat, guild, fault):
    if fault == "rate limit":
        guild.webhook_limit = (1, 0.15)
        guild.before = once(lambda _, __, body: "content" in body, refuse(rate_limit()))
    elif fault == "placeholder deleted":
        guild.before = once(is_edit, guild.messages.popitem)
    elif fault == "webhook deleted":
        guild.before = once(is_edit, guild.webhooks.clear)
    else:
        guild.after = once(is_placeholder, refuse(RefusalError(502)))

    assert chat(2).code == 0
    assert texts(guild) == stored_parts()
    assert len(answers(guild)) == 2


def test_failures_are_logged_and_never_posted(chat, guild, server):
    guild.blocked_word = "turnips"
    server.queue(Refuse(500, "out of memory"), "Only turnips can feed a crowded city.")

    result = chat(2)

    assert "out of memory" in result.err
    assert "automatic moderation" in result.err
    assert texts(guild) == [part for part in stored_parts() if "turnips" not in part]
    assert len(answers(guild)) == 1


def test_people_join_in_across_a_dropped_gateway_and_a_second_ready(guild, server):
    with talking(guild):
        guild.drop_gateway()
        wait_until(lambda: guild.resumes)
        guild.ready_again()
        guild.say("Pat", "This is for another channel.", place=99)
        guild.say("Pat", "What about ferries, Cy?")
        wait_until(lambda: len(answers(guild)) == 2)

    assert "What about ferries, Cy?" in server.speeches[-1].prompt
    assert "another channel" not in server.speeches[-1].prompt
    assert answers(guild)[-1].name == "Cy"
    assert texts(guild) == stored_parts()


def test_the_heartbeat_holds_while_a_model_thinks(chat, guild, server):
    guild.heartbeat_interval = 1000

    def answer_after_two_beats(call):
        before = guild.heartbeats
        wait_until(lambda: guild.heartbeats >= before + 2)

    server.script = answer_after_two_beats

    assert chat(1).code == 0
    assert len(answers(guild)) == 1


def test_managers_steer_and_nobody_floods(guild, server):
    with talking(guild):
        assert "manage this channel" in use(guild, "pause", manager=False, who=5)
        assert "Use this in" in use(guild, "pause", place=99)
        assert "paused" in use(guild, "pause")
        use(guild, "topic", topic="@everyone should keep bees")
        state = use(guild, "awake", manager=False, who=5)
        assert all(word in state for word in ("paused", "Ada", "Bo", "Cy", MOTION))
        assert len(server.speeches) == 1

        use(guild, "resume")
        wait_until(lambda: len(answers(guild)) == 2)
        assert "keep bees" in texts(guild)[-2]
        assert "too many" in [use(guild, "awake", who=6) for _ in range(7)][-1]
        assert "Awake" in use(guild, "awake")

    open_to_all = [c["name"] for c in guild.commands if not c["default_member_permissions"]]
    assert (len(guild.commands), open_to_all) == (5, ["awake"])


def test_a_debate_is_held_in_a_thread_while_the_chat_waits(guild, server):
    os.environ["DISPUTA_DISCORD_STEERING"] = "anyone"
    may_go_on = threading.Event()
    with talking(guild):
        server.script = lambda call: may_go_on.wait(60) and None
        assert "empty" in use(guild, "debate", motion="?")
        assert "begins" in use(guild, "debate", motion="Zoos should close", manager=False)
        assert "under way" in use(guild, "debate", motion="Tea beats coffee")
        guild.say("Pat", "Is anyone there?")
        may_go_on.set()
        wait_until(lambda: len(answers(guild)) == 2)

    [(thread, name)] = guild.threads.items()
    with RunStore(Path(os.environ["DISPUTA_HOME"])) as store:
        [debate] = [run.id for run in store.headings() if run.kind == "debate"]
    speeches = stored_parts(debate)
    assert name == "Zoos should close"
    assert texts(guild, thread)[: len(speeches)] == speeches
    assert texts(guild, thread)[len(speeches)].startswith("**The answer**")
    assert guild.posts(thread)[-1].id < answers(guild)[-1].id


def test_a_debate_cut_short_is_tidied_and_says_so(chat, guild, server):
    with talking(guild):
        server.script = lambda call: Say(delay=600)
        use(guild, "debate", motion="Zoos should close")
        [thread] = wait_until(lambda: list(guild.threads))
        wait_until(lambda: any("thinking…" in text for text in texts(guild, thread)))
    server.queue()

    assert chat(1).code == 0
    assert not any("thinking…" in text for text in texts(guild, thread))
    assert texts(guild, thread)[-1].startswith("This debate")


def test_a_second_process_is_refused_before_it_touches_the_channel(chat, guild):
    with talking(guild):
        result = chat(1)

    assert (result.code, len(guild.identifies)) == (1, 1)
    assert "another process" in result.err


def test_a_deleted_run_begins_afresh_and_a_lost_ledger_reposts_nothing(chat, cli, guild):
    chat(1)
    for file in Path(os.environ["DISPUTA_HOME"], "discord").iterdir():
        file.unlink()
    chat(1)
    assert texts(guild) == stored_parts()

    before = texts(guild)
    assert cli("delete", RUN).code == 0
    chat(1)
    assert texts(guild) == before + stored_parts()


def test_kills_at_the_worst_moments_and_a_sigterm_leave_each_post_once(guild, server, cli):
    arguments = ["chat", MOTION, "--discord", "--turns", "3", "--pause", "0", "--json"]
    two_posts, stall = f"{prose(1, 45)} Lastly, {prose(2, 1)}", Say(delay=600)

    def is_last_part(method, path, body):
        return method == "POST" and "Lastly" in body.get("content", "")

    def run_until(moment, number, reply):
        server.script = lambda call: reply
        command = [sys.executable, ROOT / "tests" / "fake_discord.py", guild.url, *arguments]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            # Discord has taken the request, and the process has yet to hear so.
            guild.after = once(moment, lambda: process.send_signal(number))
            try:
                out, err = process.communicate(timeout=240)
            finally:
                process.kill()
        assert b"Traceback" not in err
        return process.returncode, out

    for moment, reply in (is_placeholder, stall), (is_edit, two_posts), (is_last_part, two_posts):
        assert run_until(moment, signal.SIGKILL, reply)[0] == -signal.SIGKILL
    code, out = run_until(is_placeholder, signal.SIGTERM, stall)
    assert (code, json.loads(out)["status"]) == (130, "stopped")
    assert not any("thinking…" in text for text in texts(guild))

    server.queue()
    assert cli(*arguments).code == 0
    assert texts(guild) == stored_parts()
    assert len(answers(guild)) == 4
