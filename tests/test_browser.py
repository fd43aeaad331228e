"""The main paths of the web app, and the report, in a real browser."""

import io
import re
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

import disputa
from tests.browsing import NOISE, assert_usable, begin, drop, noise_pdf, speeches
from tests.fake_server import Say
from tests.support import MOTION, serving

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


def test_from_a_dropped_pdf_to_a_checked_citation_and_a_verdict(page, site):
    begin(page, site)
    drop(page, "noise.pdf", noise_pdf())
    expect(page.get_by_text("Indexed: 1 passage")).to_be_visible()
    expect(page.locator("[name=model] option")).to_have_text(["fake"])
    page.get_by_label("name a winner").check()
    page.get_by_role("button", name="Start the debate").click()

    expect(page.locator("#verdict")).to_contain_text("The balance is")
    expect(speeches(page)).to_have_count(4)
    expect(page.locator("#flow path")).to_have_count(2)
    speeches(page).first.locator(".marker").click()
    expect(speeches(page).first.locator("mark")).to_contain_text("cut the noise by 12 percent")
    link = (
        speeches(page)
        .first.get_by_role("link", name="Open the source at page 2")
        .get_attribute("href")
    )
    assert link.endswith("#page=2")
    assert page.request.get(site + link).body().startswith(b"%PDF")

    picture = speeches(page).first.locator(".page img").first
    expect(picture).to_be_visible()
    image = Image.open(io.BytesIO(page.request.get(site + picture.get_attribute("src")).body()))
    marked = image.convert("RGB").getchannel("B").point(lambda blue: 255 * (60 < blue < 120))
    left, top, right, bottom = marked.getbbox()
    assert (right - left > 400, bottom - top < 40, marked.histogram()[255] > 5000) == (True,) * 3
    assert page.locator("#verdict").bounding_box()["y"] < speeches(page).first.bounding_box()["y"]
    report = page.request.get(f"{page.url.partition('#')[0]}/export.html").text()
    assert 'src="data:image/png;base64,' in report
    assert_usable(page)

    page.get_by_label("Ask a follow-up").fill("Did banning cars cut the noise?")
    page.keyboard.press("Enter")
    expect(page.locator("#questions")).to_contain_text("Asked: Did banning cars")


def test_a_reader_strikes_a_card_and_moves_a_weight(page, site, documents):
    run = disputa.debate(MOTION, format="quick", winner=True, knowledge=documents)
    clash = next(each for each in run.verdict.clashes if each.cards)
    page.goto(f"{site}/runs/{run.id}")
    balance = page.locator(".ends .affirmative")
    changes = {"strike": [card for card in clash.cards if card[0] == clash.cards[0][0]]}
    for card in changes["strike"]:
        page.locator(f"#keep-{clash.id}-{card}").uncheck()
        expect(page.locator(".struck").filter(has_text=card)).to_be_visible()
    points = disputa.judge(run.id, **changes).verdict.decision.points
    assert points != run.verdict.decision.points
    expect(balance).to_have_text(f"For {points}")

    exported = page.locator("#export a", has_text="JSON").get_attribute("href")
    assert page.request.get(site + exported).json()["verdict"]["struck"] == changes["strike"]

    page.get_by_label(f"Weight of {clash.id}").press("Home")
    expect(page.locator("#verdict")).to_contain_text(f"set the weight of {clash.id}")
    expect(page.get_by_label(f"Weight of {clash.id}")).to_be_focused()
    page.reload()
    page.get_by_role("button", name="Keep this verdict").click()
    page.get_by_role("link", name="Beside the original").wait_for()
    kept = disputa.load(page.url.rpartition("/")[2]).verdict
    assert (kept.struck, kept.reweighed) == (changes["strike"], [clash.id])
    assert disputa.load(run.id).verdict == run.verdict


def test_a_check_and_a_case(page, site):
    page.goto(f"{site}/?kind=check")
    drop(page, "memo.md", f"# Memo\n\n{NOISE.replace('12', '40')}".encode(), "#text-box")
    expect(page.get_by_label("What should be checked?")).to_have_value(re.compile("40 percent"))
    page.get_by_role("button", name="Start the check").click()
    expect(page.get_by_text("Add the documents to check")).to_be_visible()
    drop(page, "noise.pdf", noise_pdf())
    page.get_by_label("name the set").fill("Noise")
    page.get_by_role("button", name="Keep the set").click()
    expect(page.get_by_text("Kept as Noise")).to_be_visible()
    assert_usable(page)
    page.get_by_role("button", name="Start the check").click()
    expect(page.locator(".checked .failed")).to_contain_text("40 percent")
    page.get_by_text("See page 2").click()
    page.wait_for_function("() => document.querySelector('.page img').naturalWidth > 0")
    assert_usable(page)

    page.goto(f"{site}/?kind=case")
    page.get_by_label("Which motion").fill(MOTION)
    page.locator("[name=documents]").select_option(label="Noise")
    page.get_by_role("button", name="Start the case").click()
    expect(page.locator("#bar")).to_contain_text("done")
    expect(page.locator("#cards")).to_contain_text("cut the noise by 12 percent")


def test_a_draft_is_refined_by_two_models_and_shown_with_its_changes(page, site, server):
    links = "![a](http://127.0.0.1:9/a.png) [b](javascript:alert(1))"
    draft = f"# Plan\n\n{MARKUP} {links}\n\nIt are good."
    server.listed = ["fake:latest", "other:latest"]

    def script(call):
        if "<complete>" in call.prompt:
            return '<comments>"It are": grammar</comments><complete>5</complete>'
        if "A or B" in call.prompt:
            return "A" if call.prompt.index("It is") < call.prompt.index("It are") else "B"
        edit = '<edit note="1"><old>are</old><new>is</new></edit>'
        return edit if "<edit note" in call.prompt else None

    server.script = script
    page.goto(f"{site}/?kind=refine")
    drop(page, "plan.md", draft.encode(), "#text-box")
    expect(page.get_by_label("Your draft")).to_have_value(draft)
    page.get_by_label("Second model").select_option("other")
    page.get_by_label("Last round").fill("3")
    page.get_by_role("button", name="Start the refinement").click()

    expect(page.locator("#best ins")).to_have_text("is")
    expect(page.locator("#best .why-changed")).to_have_text(re.compile("are .*grammar"))
    expect(page.locator("#best h1")).to_have_text("Plan")
    assert page.locator("main img, main script, main a[href^=javascript]").count() == 0
    assert {call.model for call in server.calls} == {"fake", "other"}
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as Markdown").click()
    assert download.value.path().read_text() == f"{draft.replace('It are', 'It is')}\n"
    assert page.request.get(f"{page.url}/export.docx").body().startswith(b"PK")
    assert_usable(page)


def test_a_reload_a_stop_and_a_restart_lose_nothing(page, server):
    stalls = [Say("Half of a speech so far", fault="stall")] * 2
    server.queue(None, *stalls)
    with serving() as first:
        page.goto(first.url)
        page.keyboard.type(MOTION)
        page.keyboard.press("Enter")
        expect(page.locator("#draft")).to_contain_text("Half of a speech")
        page.reload()
        expect(page.locator("#draft .words")).to_have_text(re.compile("^Half of a speech so"))
        expect(page.locator("#bar")).to_contain_text("15 speeches left")

        page.get_by_role("button", name="Stop").click()
        expect(page.locator("#draft")).to_be_hidden()
        page.get_by_role("button", name="Resume").click()
        expect(page.locator("#draft")).to_be_visible()
    with serving(port=int(first.url.rsplit(":", 1)[1])):
        page.get_by_role("button", name="Resume").click()
        expect(page.locator("#verdict")).to_be_visible()
        expect(speeches(page)).to_have_count(16)
        expect(page.get_by_text("Half of a speech")).to_be_hidden()


def test_taking_a_seat_asking_a_question_and_forking(page, site):
    begin(page, site)
    page.get_by_text("Take part, and more").click()
    page.get_by_label("Your seat").select_option("negative")
    page.get_by_label("Wait for my questions").check()
    page.get_by_role("button", name="Start the debate").click()
    for prompt, words, button in (
        ("give your opening", "Shops would suffer badly.", "Give the speech"),
        ("Put a question", "Who pays?", "Go on"),
        ("give your rebuttal", "Ada ignores the shops.", "Give the speech"),
    ):
        page.get_by_label(prompt).fill(words)
        page.get_by_role("button", name=button).click()
        expect(page.locator("#transcript")).to_contain_text(words)
    expect(page.locator("#verdict")).to_be_visible()

    page.get_by_role("button", name="Fork from turn 8").click()
    page.get_by_label("Change the speech").fill("Ada is right after all.")
    page.get_by_role("button", name="Start the fork").click()
    page.get_by_role("link", name="Beside the original").click()
    expect(page.locator(".beside .turn .words")).to_have_text(
        ["Ada ignores the shops.", "Ada is right after all."]
    )


def test_each_built_in_persona_has_a_colour_of_its_own(page, site):
    page.goto(f"{site}/?kind=chat")
    page.get_by_label("Messages").fill("30")
    page.get_by_label("Seconds between them").fill("0")
    page.get_by_role("button", name="Start the chat").click()
    expect(speeches(page)).to_have_count(30)

    def colours():
        script = "all => all.map(name => [name.textContent, getComputedStyle(name).color])"
        return set(map(tuple, speeches(page).locator("h3").evaluate_all(script)))

    streamed = colours()
    assert len(streamed) == len(dict(streamed)) == len(set(dict(streamed).values())) == 10
    page.reload()
    assert colours() == streamed
    assert_usable(page)


def test_a_refinement_and_a_chat(page, site, server):
    server.listed = ["fake:latest", "other:latest"]
    page.goto(f"{site}/?kind=refine")
    page.get_by_label("What should be written?").fill("A plan.")
    page.get_by_label("Last round").fill("4")
    page.get_by_role("button", name="Start the refinement").click()
    expect(page.locator(".chart circle")).to_have_count(2)
    page.get_by_text("Round 3", exact=True).click()
    expect(page.get_by_text("The author's ledger")).to_be_visible()
    page.get_by_text("Changes from round 1").click()
    expect(page.locator(".diff .added").last).to_be_visible()

    page.goto(f"{site}/?kind=chat")
    expect(page.locator("[name=model] option").last).to_have_text("other")
    expect(page.locator("[name=model] option", has_text="fake")).to_have_count(1)
    page.get_by_label("Seconds between them").fill("3600")
    page.get_by_role("button", name="Start the chat").click()
    expect(speeches(page)).to_have_count(1)
    page.get_by_label("Your message").fill("And you, Otto?")
    page.keyboard.press("Enter")
    expect(speeches(page).locator("h3")).to_have_text(["Marta", "You", "Otto"])


def test_history_and_text_that_stays_text(page, site, server, tmp_path):
    (tmp_path / "<img src=x>.txt").write_text(
        f"Cars in cities should go, the evidence shows {MARKUP} today."
    )
    server.script = lambda call: (
        None if call.schema else f"See {MARKUP} ![a](a.png). The evidence shows this [1]."
    )
    run = disputa.debate(
        f"Ban cars {MARKUP}", format="quick", winner=True, knowledge=tmp_path / "<img src=x>.txt"
    )
    disputa.debate("Tea beats coffee", format="quick")
    run.export("report.html")
    assert "<script" not in run._repr_html_()

    asked = []
    page.on("request", lambda request: asked.append(request.url))
    for address in (Path("report.html").absolute().as_uri(), f"{site}/runs/{run.id}"):
        page.goto(address)
        expect(page.locator("h1")).to_have_text(run.topic)
        expect(page.locator(".turn .citation summary").first).to_contain_text("<img src=x>.txt")
        assert page.locator("main img, main script").count() == 0
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        if address.startswith("file:"):
            assert asked == [address]
            headings = page.locator("h2").all_inner_texts()
            assert headings[0] == "The answer"
            assert "Appendix: the transcript" in headings

    page.get_by_role("link", name="History").click()
    assert_usable(page)
    page.get_by_role("searchbox").fill("coffee tea")
    page.keyboard.press("Enter")
    expect(page.locator(".topic")).to_have_text(["Tea beats coffee"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert "Tea beats coffee" in download.value.path().read_text()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.locator(".topic")).to_have_count(0)
