"""The page, in a real browser."""

import os
import shutil
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect, sync_playwright
from support import ambiguous, encoded, picture_of, rows_of

from inkdigit.training.readers.lessons import load_lessons

HOSTILE_NAME = "<img src=x onerror=alert(1)>.png"


@pytest.fixture(scope="module")
def browser():
    program = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, server):
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request", lambda r: server in r.url or r.url.startswith("data:") or faults.append(r)
        )
        page.goto(server)
        yield page
        assert not faults


def choose(page, files):
    page.get_by_label("Choose files").set_input_files(
        [{"name": name, "mimeType": "image/png", "buffer": data} for name, data in files.items()]
    )


def export(page, button):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    started.value.save_as(started.value.suggested_filename)
    return Path(started.value.suggested_filename)


def test_a_drawn_digit_is_read(page):
    box = page.locator("#pad").bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + 40)
    page.mouse.down()
    for x, y in ((280, 40), (230, 160)):
        page.mouse.move(box["x"] + x, box["y"] + y, steps=8)
    page.mouse.up()
    expect(page.locator("#drawn")).to_have_text("7")
    expect(page.get_by_alt_text("The digit 7 at 28 by 28 pixels")).to_be_visible()
    expect(page.locator(".bars span")).to_have_count(10)
    page.get_by_role("button", name="Clear drawing").click()
    expect(page.locator("#digits li")).to_have_count(0)


def test_upload_correct_reload_and_export(page):
    pictures = {f"{number}.png": encoded(picture_of(str(number))) for number in (20, 35, 48)}
    choose(
        page,
        pictures
        | {
            HOSTILE_NAME: encoded(picture_of("007 / 52")),
            "bad.png": b"no",
            "muddle.png": encoded(ambiguous()),
        },
    )
    expect(page.locator("#tally")).to_contain_text("5 pictures")
    expect(page.locator("#failures")).to_contain_text("bad.png: The file is damaged")
    expect(page.locator("#lines li").first).to_contain_text("muddle.png")
    expect(page.locator("#lines")).to_contain_text(HOSTILE_NAME)
    page.locator("#lines input").first.focus()
    page.keyboard.type("04.6")
    for _ in range(6):
        page.keyboard.press("Enter")
    expect(page.locator("#lines .checked")).to_have_count(6)
    page.wait_for_timeout(300)

    page.reload()
    expect(page.locator("#tally")).to_have_text("5 pictures, nothing to check")
    rows = rows_of(export(page, "Export CSV").read_text("utf-8-sig"))
    assert [row["text"] for row in rows] == ["20", "35", "48", "007 / 52", "04.6"]
    assert (rows[-1]["status"], rows[-1]["message"]) == ("ok", "Corrected.")
    assert openpyxl.load_workbook(export(page, "Export xlsx")).active["C6"].value == "04.6"
    lessons = load_lessons(export(page, "for teaching"), allow_blanks=False)
    assert ["".join(lesson.numbers) for lesson in lessons] == ["20", "35", "48", "00752", "04.6"]


def test_removing_asks_first_and_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 360, "height": 740})
    choose(page, {"a" * 90 + ".png": encoded(picture_of("123456 789012"))})
    expect(page.locator("#lines li")).to_have_count(1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("button", name="Remove all").click()  # The question is dismissed.
    expect(page.locator("#lines li")).to_have_count(1)
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Remove all").click()
    expect(page.get_by_text("Readings will appear here")).to_be_visible()
