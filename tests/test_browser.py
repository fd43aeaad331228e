"""The main paths of the web app, and the report, in a real browser."""

import re
import shutil
from pathlib import Path

import pytest
from fpdf import FPDF
from playwright.sync_api import expect, sync_playwright

import disputa
from tests.fake_server import Say
from tests.support import MOTION, require, serving

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    require(path, "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        page, errors = context.new_page(), []
        page.on("pageerror", errors.append)
        yield page
        assert errors == []


@pytest.fixture
def site(server):
    with serving() as served:
        yield served.url


def begin(page, site, motion=MOTION):
    page.goto(site)
    page.get_by_label("What should be debated?").fill(motion)
    page.get_by_label("Quick").check()


def speeches(page):
    return page.locator("#transcript .turn")


def test_from_a_dropped_pdf_to_a_checked_citation_and_a_verdict(page, site):
    pdf = FPDF()
    pdf.set_font("helvetica")
    pdf.add_page()
    pdf.add_page()
    pdf.cell(text="Banning cars from the centres of cities cut the noise by 12 percent.")
    begin(page, site)
    page.locator("input[type=file]").set_input_files(
        {"name": "noise.pdf", "mimeType": "application/pdf", "buffer": bytes(pdf.output())}
    )
    expect(page.get_by_text("Indexed: 1 passages")).to_be_visible()
    expect(page.locator("[name=model] option")).to_have_count(2)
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


def test_a_refinement_and_a_chat(page, site):
    page.goto(f"{site}/?kind=refine")
    page.get_by_label("What should be written?").fill("A plan.")
    page.get_by_label("Last round").fill("4")
    page.get_by_role("button", name="Start the refinement").click()
    expect(page.locator(".chart circle")).to_have_count(2)
    expect(page.get_by_text("The author's ledger")).to_be_visible()
    page.get_by_text("Changes from round 1").click()
    expect(page.locator(".diff .added")).to_be_visible()

    page.goto(f"{site}/?kind=chat")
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
        expect(page.locator(".citation summary").first).to_contain_text("<img src=x>.txt")
        assert page.locator("main img, main script").count() == 0
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        if address.startswith("file:"):
            assert asked == [address]
            headings = page.locator("h2").all_inner_texts()
            assert headings[0] == "The answer"
            assert "Appendix: the transcript" in headings

    page.get_by_role("link", name="History").click()
    page.get_by_role("searchbox").fill("coffee")
    page.keyboard.press("Enter")
    expect(page.locator(".topic")).to_have_text(["Tea beats coffee"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert "Tea beats coffee" in download.value.path().read_text()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.locator(".topic")).to_have_count(0)
