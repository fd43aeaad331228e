"""The web app loses nothing that a person gave it, and says what went wrong where they look."""

import os
import re
import threading

from playwright.sync_api import expect

import disputa
from disputa.records.events import Progress
from disputa.research.cutting import Cutter
from tests.browsing import NOISE, assert_usable, begin, drop, speeches
from tests.fake_ollama_admin import closed_url
from tests.fake_server import Refuse, Say, prose
from tests.support import MOTION, serving, wait_until, write_settings


def press(page, name):
    page.get_by_role("button", name=name).click()


def start(page, site, **fields):
    run = page.request.post(f"{site}/api/runs", data=fields).json()["id"]
    page.goto(f"{site}/runs/{run}")
    return run


def test_a_speech_survives_a_reload_a_full_queue_and_a_stop(page, server, documents):
    write_settings(f"[web]\nruns = 1\n[knowledge]\npath = '{documents}'")
    with serving() as web:
        run = start(page, web.url, motion=MOTION, format="quick", you="affirmative")
        page.get_by_label("give your opening").fill("Clean air is worth it.")
        page.reload()
        expect(page.get_by_label("give your opening")).to_have_value("Clean air is worth it.")
        page.get_by_text("All of your side's cards").click()
        expect(page.locator("#floor .evidence").first).to_contain_text("A1")
        assert_usable(page)

        chat = {"kind": "chat", "pause": 3600}
        page.request.post(f"{web.url}/api/runs", data=chat)
        press(page, "Give the speech")
        expect(page.locator("#bar")).to_contain_text("queued")
        press(page, "Stop")
        expect(page.get_by_text("it was kept")).to_be_visible()
    [speech, *_] = disputa.resume(run).speeches
    assert (speech.text, speech.coaching is None) == ("Clean air is worth it.", False)


def test_a_message_to_a_chat_is_shown_at_once_and_answered_after_a_stop(page, site, server):
    server.queue(Say("Half", fault="stall"), when=lambda call: call.speaker)
    run = start(page, site, kind="chat", pause=3600)
    expect(page.locator("#draft")).to_contain_text("Half")
    page.get_by_label("Your message").fill("x" * 2001)
    press(page, "Send")
    expect(page.get_by_text("over the limit of 2,000 characters")).to_be_visible()
    page.get_by_label("Your message").fill("And you, Otto?")
    press(page, "Send")
    expect(page.locator("#unanswered")).to_contain_text("And you, Otto?")
    assert_usable(page)

    press(page, "Stop")
    press(page, "Resume")
    expect(speeches(page).locator("h3")).to_have_text(["Marta", "You", "Otto"])
    expect(page.locator("#unanswered")).to_be_empty()
    press(page, "Stop")
    press(page, "Resume")
    expect(page.locator("#bar")).to_contain_text("running")
    assert [turn.stage for turn in disputa.load(run).turns].count("person") == 1


def test_a_fork_is_kept_while_the_models_server_is_down(page, server):
    old, address = disputa.debate(MOTION, format="quick"), os.environ["OLLAMA_HOST"]
    os.environ["OLLAMA_HOST"] = closed_url()
    with serving() as web:
        page.goto(f"{web.url}/runs/{old.id}")
        press(page, f"Fork from turn {old.speeches[0].n}")
        page.get_by_label("Change the speech").fill("My own words.")
        assert_usable(page)
        press(page, "Start the fork")
        expect(page.locator("#bar")).to_contain_text("Start the model's server")
        assert not re.search(r"--|`|OLLAMA_HOST", page.locator("#bar [role=alert]").inner_text())
        expect(speeches(page)).to_contain_text(["My own words."])

        os.environ["OLLAMA_HOST"] = address
        press(page, "Resume")
        expect(page.locator("#verdict")).to_be_visible()
        expect(speeches(page)).to_have_count(4)


def test_a_run_that_is_stopped_while_it_indexes_resumes(page, server, documents, monkeypatch):
    indexing, update = threading.Event(), disputa.Library.update

    def slowly(library, emit, **options):
        if not indexing.is_set():
            indexing.set()
            wait_until(lambda: emit(Progress(task="Indexing")))
        return update(library, emit, **options)

    monkeypatch.setattr(disputa.Library, "update", slowly)
    write_settings(f"[knowledge]\npath = '{documents}'")
    with serving() as web:
        start(page, web.url, motion=MOTION, format="quick")
        expect(page.locator("#tasks")).to_contain_text("Indexing")
        press(page, "Stop")
        page.get_by_role("button", name="Resume").wait_for()
        page.get_by_role("link", name="History").click()
        page.get_by_role("link", name=MOTION).click()
        press(page, "Resume")
        expect(page.locator("#verdict")).to_be_visible()


def test_uploads_are_kept_apart_removable_and_there_after_back(page, site):
    page.set_viewport_size({"width": 800, "height": 420})
    begin(page, site, "x" * 2001)
    drop(page, "empty.txt", b" ")
    expect(page.locator("#indexing")).to_contain_text("No text was found")
    press(page, "Start the debate")
    expect(page.locator("#start > [role=alert]")).to_contain_text("No text was found")
    expect(page.get_by_text("Indexed")).to_have_count(0)

    for words in (NOISE, "Shops lost trade when cars were banned."):
        drop(page, "a.txt", words.encode())
    press(page, "Remove empty.txt")
    expect(page.locator("#files li")).to_have_text(
        [re.compile(r"a \(2\).txt"), re.compile("a.txt")]
    )
    press(page, "Start the debate")
    expect(page.locator("#start > [role=alert]")).to_contain_text("over 2000 characters")
    box, button = (
        page.locator(each).bounding_box() for each in ("[name=winner]", "#start > .primary")
    )
    assert box["y"] + box["height"] < button["y"]

    page.get_by_label("What should be debated?").fill(MOTION)
    press(page, "Start the debate")
    expect(page.locator("#verdict")).to_be_visible()
    source = site + page.locator("a[href*=sources]").first.get_attribute("href")
    page.go_back()
    expect(page.get_by_label("What should be debated?")).to_have_value(MOTION)
    expect(page.get_by_label("Quick")).to_be_checked()
    for name, left in (("a.txt", 1), ("a (2).txt", 0)):
        press(page, f"Remove {name}")
        expect(page.locator("#files li")).to_have_count(left)
    assert page.request.get(source).ok
    assert_usable(page)


def test_the_page_follows_a_chat_until_the_reader_scrolls_up_and_shows_a_failure(page, server):
    write_settings("[models]\nretries = 0\nretry_wait = 100")
    turns, failing = threading.Semaphore(8), threading.Event()

    def script(call):
        if failing.is_set():
            return Refuse(500, "out of coal")
        if call.speaker:
            turns.acquire(timeout=60)
            return prose(len(server.calls), 3)
        return None

    server.script = script
    with serving() as web:
        start(page, web.url, kind="chat", pause=0)
        expect(speeches(page)).to_have_count(8)
        expect(page.locator("#draft")).to_be_in_viewport()
        page.mouse.wheel(0, -5000)
        expect(page.locator("#newest")).to_be_visible()
        turns.release()
        expect(speeches(page)).to_have_count(9)
        expect(page.locator("h1")).to_be_in_viewport()
        press(page, "To the newest words")
        expect(page.locator("#draft")).to_be_in_viewport()

        page.mouse.wheel(0, -5000)
        failing.set()
        turns.release()
        expect(page.get_by_text("tries again in 300 s")).to_be_in_viewport()
        expect(page.locator("#notices")).to_contain_text("out of coal")


def test_a_fork_changes_the_model_that_is_chosen_and_the_comparison_follows(page, site, server):
    server.listed, may_go = ["fake:latest", "other:latest"], threading.Event()
    old = disputa.debate(MOTION, format="quick")
    server.script = lambda call: None if call.speaker is None or may_go.wait(60) else "late"
    page.goto(f"{site}/runs/{old.id}")
    press(page, f"Fork from turn {old.speeches[1].n}")
    page.locator("#fork [name=model]").select_option("other")
    press(page, "Start the fork")
    page.get_by_role("link", name="Beside the original").click()
    expect(page.locator(".beside")).to_contain_text("running")
    may_go.set()

    expect(page.locator(".beside .turn")).to_have_count(6)
    expect(page.locator(".beside")).not_to_contain_text("running")
    fork = disputa.load(page.url.rpartition("/")[2])
    assert [speech.model for speech in fork.speeches] == ["fake", "other", "fake", "other"]
    assert fork.verdict.judges == ["fake"]
    assert_usable(page)


def test_quotes_appear_as_research_finds_them(page, server, documents, monkeypatch):
    may_go, word = threading.Event(), Cutter.word
    monkeypatch.setattr(Cutter, "word", lambda *given: may_go.wait(60) and word(*given))
    write_settings(f"[knowledge]\npath = '{documents}'")
    with serving() as web:
        start(page, web.url, motion=MOTION, format="quick")
        expect(page.locator("#found")).to_contain_text("nitrogen dioxide")
        may_go.set()
        expect(page.locator("#outcome #cards")).to_contain_text("A1")
        expect(page.locator("#found")).to_be_hidden()


def test_research_is_seen_at_work_and_a_persons_verdict_is_theirs(page, server, documents):
    may_go = threading.Event()
    server.script = lambda call: "late" if call.speaker and not may_go.wait(60) else None
    write_settings(f"[knowledge]\npath = '{documents}'")
    with serving() as web:
        start(page, web.url, motion=MOTION, format="quick", you="judge")
        expect(page.locator("#outcome #cards")).to_contain_text("A1")
        may_go.set()
        page.get_by_label("Negative").check()
        press(page, "Give the verdict")
        expect(page.locator(".winner")).to_have_text(re.compile(r"negative wins\s+Your verdict"))
        expect(page.locator(".winner")).to_be_in_viewport()
