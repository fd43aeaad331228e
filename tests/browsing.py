"""What the tests in a real browser share."""

import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from fpdf import FPDF
from playwright.sync_api import expect, sync_playwright

from tests.support import MOTION, require, serving

NOISE = "Banning cars from the centres of cities cut the noise by 12 percent."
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


def noise_pdf():
    pdf = FPDF()
    pdf.set_font("helvetica")
    pdf.add_page()
    pdf.add_page()
    pdf.cell(text=NOISE)
    return bytes(pdf.output())


def drop(page, name, data, where="#drop"):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    page.locator(f"{where} input[type=file]").set_input_files(file)


def assert_usable(page):
    """On a phone in the dark, and on a desk in the light."""
    for width, scheme in ((360, "dark"), (1280, "light")):
        page.set_viewport_size({"width": width, "height": 720})
        page.emulate_media(color_scheme=scheme)
        found = Axe().run(page).response["violations"]
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
