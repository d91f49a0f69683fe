"""The page, in a real browser: batches of tables and of forms, and the template editor."""

import openpyxl
from clerk import choose, click, enter, export, exported_rows, new_batch
from playwright.sync_api import expect
from support import SAMPLE

import inkdigit

FORM = SAMPLE.with_name("sample-form")


def files(*names):
    return {name.replace("/", "-"): (FORM / name).read_bytes() for name in names}


def test_a_table_is_corrected_in_its_grid_and_exported(page):
    new_batch(page, "Plots", "tables")
    choose(page, {"plots.jpg": SAMPLE.with_name("sample-table.jpg").read_bytes()})
    expect(page.locator("#values td")).to_have_count(30)
    page.locator("#values").get_by_text("18.2").click()
    expect(page.locator("#label")).to_have_text("plots.jpg: Table 1, row 3, column 3")
    enter(page, "18.7")
    expect(page.locator("#values .corrected")).to_have_text("18.7")
    width = page.locator("#picture svg").bounding_box()["width"]
    page.get_by_label("Zoom").fill("3")
    assert page.locator("#picture svg").bounding_box()["width"] > 2.9 * width
    sheet = openpyxl.load_workbook(export(page, "Export xlsx")[0]).active
    assert (sheet["C3"].value, "read 18.2" in sheet["C3"].comment.text) == (18.7, True)
    assert sheet._images
    row = exported_rows(page)[2]
    assert (row["column3"], row["message"]) == ("18.7", "A person corrected column3 from 18.2.")


def test_checks_follow_what_is_typed(page):
    new_batch(page, "Marks", "form")
    choose(page, files("template.toml", "blank.png"), "Choose the form")
    expect(page.locator("#verdict")).to_contain_text("total = nothing")
    choose(page, files("copies/1.jpg", "copies/2.jpg") | {"other.jpg": SAMPLE.read_bytes()})
    expect(page.locator("#file-list .bad")).to_contain_text("does not match")
    expect(page.locator("#busy")).to_be_hidden()
    click(page, "copies-2.jpg")
    expect(page.locator("#page-message")).to_contain_text("fails, with 20 and 21")
    page.locator("#values").get_by_text("21", exact=True).click()
    expect(page.locator("#label")).to_contain_text("total")
    page.keyboard.type("20")
    expect(page.locator("#page-message")).not_to_contain_text("fails")
    page.keyboard.press("Enter")
    expect(page.locator("#values .corrected")).to_have_text("20")
    rows = exported_rows(page)
    assert "corrected total from 21" in rows[1]["message"]
    assert [(row["total"], "fails" in row["message"]) for row in rows] == [
        ("28.5", False),
        ("20", False),
        ("", False),
    ]


def test_the_editor_makes_a_template_that_the_command_reads(page, tmp_path):
    new_batch(page, "Marks", "form")
    choose(page, files("blank.png"), "Choose the form")
    for name, (left, top, right, bottom) in {
        "task": (60, 310, 636, 400),
        "total": (640, 310, 780, 400),
    }.items():
        page.locator("#canvas").scroll_into_view_if_needed()
        box = page.locator("#canvas svg").bounding_box()
        scale = box["width"] / 840
        page.mouse.move(box["x"] + left * scale, box["y"] + top * scale)
        page.mouse.down()
        page.mouse.move(box["x"] + right * scale, box["y"] + bottom * scale, steps=4)
        page.mouse.up()
        page.keyboard.type(name)
    page.get_by_label("columns").first.fill("4")
    page.get_by_label("Checks").fill("task_1_1 + task_1_9 == total")
    expect(page.locator("#verdict")).to_contain_text("task_1_9 is not a field")
    page.get_by_label("Checks").fill("task_1_1 < total")
    expect(page.locator("#verdict")).to_contain_text("task_1_4 = nothing")
    page.reload()
    template, _ = export(page, "Save the template")
    (tmp_path / "blank.png").write_bytes((FORM / "blank.png").read_bytes())
    (row,) = inkdigit.read_form(template, FORM / "copies/1.jpg")
    assert list(row.texts.values()) == ["7", "8.5", "4", "9", "28.5"]
