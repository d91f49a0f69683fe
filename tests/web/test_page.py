"""The page, in a real browser: drawing, and batches of numbers."""

import base64
import signal
import sys
from pathlib import Path

import httpx
import openpyxl
import pytest
from clerk import choose, click, enter, export, exported_rows, new_batch, scans, tally
from PIL import Image
from playwright.sync_api import expect
from support import encoded, picture_of, serving

import inkdigit
from inkdigit.training.readers.lessons import load_lessons

HOSTILE_NAME = "<img src=x onerror=alert(1)>.png"


def texts(page):
    return [row["text"] for row in exported_rows(page)]


def test_a_drawing_has_points_and_can_be_undone(page):
    pad = page.locator("#pad")

    def draw(*points):
        box = pad.bounding_box()
        for index, (x, y) in enumerate(points):
            page.mouse.move(box["x"] + x, box["y"] + y, steps=6 if index else 1)
            if not index:
                page.mouse.down()
                pad.dispatch_event("lostpointercapture", {"pointerId": 99})  # Another finger lifts.
        page.mouse.up()

    draw((120, 40), (200, 40), (150, 160))
    expect(page.locator("#drawn")).to_have_text("7")
    expect(page.get_by_alt_text("The digit 7 at 28 by 28 pixels")).to_be_visible()
    expect(page.locator(".bars span")).to_have_count(10)
    draw((222, 155))
    draw((250, 40), (330, 40), (280, 160))
    expect(page.locator("#drawn")).to_contain_text("7.7")
    click(page, "Undo stroke")
    expect(page.locator("#digits li")).to_have_count(1)
    click(page, "Clear drawing")
    expect(page.locator("#digits li")).to_have_count(0)


def test_upload_correct_reload_and_export(page):
    new_batch(page, "March", "numbers")
    choose(
        page,
        scans("20", "?", "48") | {HOSTILE_NAME: encoded(picture_of("007 / 52")), "bad.png": b"no"},
    )
    tally(page, "4 pages, 1 to check, 1 not read")
    expect(page.locator("#file-list")).to_contain_text(HOSTILE_NAME)
    expect(page.locator("#label")).to_have_text("1.png: Line 1")
    first = page.locator("#text").input_value()
    enter(page, "04.6")
    tally(page, "4 pages, nothing to check, 1 not read")

    page.reload()
    rows = exported_rows(page)
    assert [row["text"] for row in rows] == ["20", "04.6", "48", "007 / 52", ""]
    assert [row["status"] for row in rows] == ["ok"] * 4 + ["error"]
    assert rows[1]["message"] == f"A person corrected it. The machine read {first}."
    book, warning = export(page, "Export xlsx")
    assert (book.name, openpyxl.load_workbook(book).active["C3"].value) == ("March.xlsx", "04.6")
    assert "1 page not read" in warning
    values = exported_rows(page, "who settled")
    assert [
        (each["text"], each["first_reading"]) for each in values if each["settled_by"] == "person"
    ] == [("04.6", first)]


def test_only_checked_lines_become_lessons(page):
    choose(page, scans("20 / 35 / 48 / 57 / 63 / 79"))
    click(page, "0.png")
    for line in range(1, 6):
        expect(page.locator("#label")).to_contain_text(f"Line {line}")
        page.keyboard.press("Enter")
        expect(page.locator("#values .confirmed")).to_have_count(line)
        page.keyboard.press("PageDown")
    lessons = load_lessons(export(page, "for teaching")[0], allow_blanks=False)
    assert [lesson.numbers for lesson in lessons] == [["20"], ["35"], ["48"], ["57"], ["63"]]
    assert inkdigit.read(lessons[1].content).text == "35"


def test_a_held_enter_confirms_once_and_edits_can_be_undone(page):
    choose(page, scans("?", "?", "?"))
    tally(page, "3 pages, 3 to check")
    page.locator("#text").focus()
    for _ in range(5):
        page.keyboard.down("Enter")
        page.wait_for_timeout(50)
    page.keyboard.up("Enter")
    tally(page, "3 pages, 2 to check")
    enter(page, "12")
    tally(page, "3 pages, 1 to check")
    for left in (2, 3):
        page.keyboard.press("Control+z")
        tally(page, f"3 pages, {left} to check")
    assert "12" not in texts(page)


def test_new_files_never_move_the_desk(page):
    choose(page, scans("?", "20", "?"))
    tally(page, "3 pages, 2 to check")
    click(page, "0.png")
    page.keyboard.type("5")
    choose(page, {"new.png": scans(*"????")["3.png"]})
    tally(page, "4 pages, 3 to check")
    expect(page.locator("#text")).to_have_value("5")
    page.locator("#text").press("Enter")
    expect(page.locator("#label")).to_have_text("2.png: Line 1")


@pytest.mark.parametrize("typed", ["21O00€", "...-/"])
def test_what_is_not_a_number_is_not_confirmed_and_warns_before_export(page, typed):
    choose(page, scans("20"))
    click(page, "0.png")
    expect(page.locator("#text")).to_be_focused()
    page.keyboard.type(typed)
    page.keyboard.press("Enter")
    expect(page.locator("#message")).to_contain_text("not a number")
    assert "1 typed value not valid" in export(page)[1]
    assert exported_rows(page)[0]["status"] == "review"


def test_a_pages_own_doubt_is_asked(server, reader):
    doubtful = reader.read(picture_of("20")).to_dict()
    doubtful |= {"status": "review", "message": "Something that was left out may be a number."}
    confirmed = {"result": doubtful, "edits": {"0": {"text": "20", "checked": True}}}
    answer = httpx.post(f"{server}/page/review", json={"kind": "numbers", "pages": [confirmed]})
    assert [value["state"] for value in answer.json()[0]["values"]] == ["confirmed", "doubtful"]


def test_repeats_and_namesakes_get_a_notice_that_can_be_dismissed(page):
    choose(page, scans("20", "35"))
    tally(page, "2 pages, nothing to check")
    choose(page, scans("20", "48"))
    expect(page.locator("#notices")).to_contain_text("already had 1 file")
    expect(page.locator("#notices")).to_contain_text("another file named 1.png")
    tally(page, "3 pages, nothing to check")
    assert texts(page) == ["20", "35", "48"]
    page.get_by_role("button", name="Dismiss").first.click()
    expect(page.locator("#notices li")).to_have_count(1)


def test_a_second_tab_shares_corrections_and_is_counted(page, context):
    choose(page, scans("?"))
    tally(page, "1 page, 1 to check")
    second = context.new_page()
    second.goto(page.url)
    enter(second, "61")
    choose(second, {"more.png": encoded(picture_of("35"))})
    expect(page.locator("#text")).to_have_value("61")
    page.locator("#text").press("Enter")
    tally(page, "2 pages, nothing to check")
    assert texts(page) == ["61", "35"]
    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda dialog: dialog.accept())
        click(page, "Remove batch")
    assert "2 files" in asked.value.message
    expect(second.locator("#review")).to_be_hidden()


def test_work_survives_a_server_that_stops_and_starts(context):
    page, files = context.new_page(), scans("?", *map(str, range(20, 28)))
    with serving() as (address, _):
        page.goto(address)
        choose(page, dict(list(files.items())[:3]))
        tally(page, "3 pages, 1 to check")
    enter(page, "61")
    choose(page, dict(list(files.items())[3:]))
    expect(page.locator("#file-list .bad")).to_have_count(6)
    expect(page.locator("#notices")).to_contain_text("did not answer")
    with serving(address.rpartition(":")[2]):
        choose(page, dict(list(files.items())[6:]))
        expect(page.locator("#file-list .bad")).to_have_count(3)
        click(page, "Retry the unread files")
        expect(page.locator("#file-list .done")).to_have_count(9)
        assert texts(page) == ["61", *map(str, range(20, 28))]
        expect(page.locator("#notices li")).to_have_count(0)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot pause a process.")
def test_a_long_document_shows_progress_and_stops_when_its_batch_is_removed(context):
    page, first = context.new_page(), Image.fromarray(picture_of("2345 6789 / 80 92", 90))
    with serving() as (address, process):
        page.goto(address)
        choose(
            page, {"long.pdf": encoded(first, "pdf", save_all=True, append_images=[first] * 149)}
        )
        expect(page.locator("#file-list")).to_contain_text("of 150")
        process.send_signal(signal.SIGSTOP)
        expect(page.locator("#notices")).to_contain_text("slow to answer")
        page.once("dialog", lambda dialog: dialog.accept())
        click(page, "Remove batch")
        expect(page.locator("#review")).to_be_hidden()
        process.send_signal(signal.SIGCONT)
        expect(page.locator("#notices li")).to_have_count(0)
        page.reload()
        expect(page.locator("#file-list li")).to_have_count(0)


def test_folders_are_read_and_a_pasted_cell_is_only_text(page, context):
    for name, content in (scans("20", "35") | {"notes.txt": b"text"}).items():
        Path("scans/deep").mkdir(parents=True, exist_ok=True)
        Path("scans/deep", name).write_bytes(content)
    data = {"items": [], "files": [str(Path("scans").absolute())], "dragOperationsMask": 1}
    session = context.new_cdp_session(page)
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 200, "y": 300, "data": data})
    tally(page, "2 pages, nothing to check")
    expect(page.locator("#notices")).to_contain_text("notes.txt")
    paste = """(input) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", "12");
        clipboardData.items.add(new File(["x"], "image.png"));
        input.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    }"""
    page.locator("#text").evaluate(paste)
    assert [row["file"] for row in exported_rows(page)] == ["scans/deep/0.png", "scans/deep/1.png"]


def test_a_sideways_photo_is_shown_upright_and_fits_a_dark_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    sideways = Image.fromarray(picture_of("234567 892345", 150)).rotate(90, expand=True)
    choose(page, {"a" * 90 + ".png": encoded(sideways)})
    expect(page.locator("#label")).to_contain_text("Line 1")
    box = page.locator("#context rect").bounding_box()
    assert box["width"] > 5 * box["height"]
    assert page.locator("#context image").get_attribute("height") == str(sideways.height)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(16, 20, 28)"


STORE_AS_FIRST_RELEASE = """async ([reading, picture]) => {
    const request = indexedDB.open("inkdigit", 1);
    request.onupgradeneeded = () => {
        const [pages, edits] = ["pages", "edits"]
            .map((name) => request.result.createObjectStore(name, { keyPath: "id" }));
        const bytes = Uint8Array.from(atob(picture), (byte) => byte.charCodeAt(0));
        for (const [id, page] of [["1-000000-0.5", 1], ["1-000001-0.25", 2]]) {
            pages.put({ id, reading: { ...reading, page }, picture: new Blob([bytes]) });
        }
        edits.put({ id: "1-000000-0.5/0", text: "21", checked: true });
        edits.put({ id: "1-000001-0.25/1", text: "36", checked: false });
    };
    await new Promise((done) => (request.onsuccess = done));
    request.result.close();
}"""


def test_work_that_the_first_release_stored_opens_whole(context, server):
    def line(text, top):
        part = {"text": text, "confidence": 0.99, "box": [40, top, 110, top + 40]}
        return part | {"numbers": [part | {"digits": []}]}

    reading = {
        "file": "old.pdf",
        "text": "20 / 35",
        "confidence": 0.98,
        "status": "ok",
        "message": "",
    }
    reading |= {
        "width": 184,
        "height": 200,
        "rotation": 0,
        "lines": [line("20", 40), line("35", 120)],
    }
    page, picture = context.new_page(), encoded(picture_of("20 / 35"), "jpeg")
    page.goto(f"{server}/api/health")
    page.evaluate(STORE_AS_FIRST_RELEASE, [reading, base64.b64encode(picture).decode()])
    page.goto(server)
    tally(page, "2 pages, 1 to check")
    expect(page.locator("#label")).to_have_text("old.pdf page 2: Line 2")
    expect(page.locator("#text")).to_have_value("36")
    rows = exported_rows(page)
    assert [(row["text"], row["status"]) for row in rows] == [
        ("21 / 35", "ok"),
        ("20 / 36", "review"),
    ]
