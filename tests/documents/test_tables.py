"""Tables of each kind, and the files that they become."""

import json
import subprocess
from pathlib import Path

import cv2
import httpx
import numpy as np
import openpyxl
import pytest
from sheets import HEIGHT, box_of, photographed, table_of, typeset
from support import SAMPLE, blank, cli, encoded, refusal, rows_of, write

import inkdigit

ROWS = [
    ["Name", "Count", "Mass", "Code"],
    ["North", "24", "3.25", "086"],
    ["East", "7", "", "402"],
    ["South", "", "8.60", "057"],
    ["West", "350", "2.47", "639"],
    ["Park", "68", "5.03", "720"],
]


def only(picture):
    (table,) = inkdigit.read_tables(picture)
    return table


def numbers(rows):
    return [row[1:] for row in rows[1:]]


@pytest.mark.parametrize("ruling", ["printed", "by hand", "lined", "squared", "bare"])
def test_rows_columns_and_empty_cells_are_kept(ruling):
    table = only(table_of(ROWS, ruling))
    assert numbers(table.texts) == numbers(ROWS)
    assert {cell.status for cell in (*table.rows[0], *(row[0] for row in table.rows))} == {"words"}
    assert (table.rows[2][2].status, table.rows[3][1].status) == ("empty", "empty")


@pytest.mark.parametrize("turns", range(4))
def test_a_bent_photo_reads_any_way_up(turns):
    table = only(np.rot90(photographed(table_of(ROWS)), turns))
    assert (numbers(table.texts), table.rotation) == (numbers(ROWS), -90 * turns % 360)


def test_boxes_are_in_the_pictures_pixels_and_headings_are_transcribed():
    table = only(table_of(ROWS))
    assert table.texts[0] == ROWS[0]
    assert np.abs(np.subtract(table.rows[4][2].box, box_of(4, 2))).max() < 8


def test_neighbours_that_crowd_a_rule_stay_apart():
    page = table_of([["25", "36"], ["", ""], ["48", "90"]])
    _, top, right, _ = box_of(1, 0)
    write(page, "57", right - 62, top + 20, 34)
    write(page, "78", right + 6, top + 20, 34)
    assert only(page).texts[1] == ["57", "78"]


def test_two_tables_on_a_page_are_two():
    page = np.vstack([table_of(ROWS), table_of([["5", "6", "7", "8"], ["20", "30", "40", "50"]])])
    assert [len(table.rows) for table in inkdigit.read_tables(page)] == [6, 2]


def test_a_merged_heading_stands_at_its_top_left():
    page = table_of([["", "", ""], ["23", "45", "67"], ["80", "92", "36"], ["5", "6", "7"]])
    left, top, right, _ = box_of(0, 1)
    page[top + 3 : top + HEIGHT - 2, right - 3 : right + 4] = 255
    typeset(page, "Second half", left + 80, top + 50)
    first = only(page).rows[0]
    assert [cell.status for cell in first] == ["empty", "words", "empty"]
    assert first[1].box[2] > right + 100


def test_a_cell_that_breaks_its_columns_habit_is_read_as_written_and_flagged():
    column = ["3.25", "4.60", "2.87", "536", "7.04", "6.29", "8.50"]
    rows = only(table_of([[str(20 + index), text] for index, text in enumerate(column)])).rows
    assert [row[1].text for row in rows] == column
    assert (rows[3][1].status, "0.00" in rows[3][1].message) == ("review", True)


def test_a_scribble_is_not_passed_as_empty():
    page = table_of(ROWS)
    left, top, _, _ = box_of(2, 2)
    points = np.random.default_rng(0).integers((30, 20), (120, 58), (25, 2)) + np.array([left, top])
    cv2.polylines(page, [points.astype(np.int32)], False, 0, 3, cv2.LINE_AA)
    assert only(page).rows[2][2].status == "review"


def test_pages_without_a_table_and_files_that_do_not_open_are_reported():
    Path("blank.png").write_bytes(encoded(blank(400, 400)))
    Path("bad.png").write_bytes(b"no picture")
    assert inkdigit.read_tables("blank.png") == []
    with pytest.raises(inkdigit.InkdigitError, match=r"bad\.png"):
        inkdigit.read_tables("bad.png")
    done = cli("table", "blank.png", "bad.png", "--format", "jsonl", status=1)
    objects = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(each["status"], each["rows"]) for each in objects] == [("empty", []), ("error", [])]


def test_libreoffice_sums_the_spreadsheets_numbers():
    rows = [*ROWS[:2], ["East", "7", "1,5", "3/4"], *ROWS[3:]]
    Path("scans").mkdir()
    for name in ("a[1].png", "b.png"):
        Path("scans", name).write_bytes(encoded(table_of(rows)))
    cli("table", "scans", "--out", "t.xlsx", "--annotate", "drawn")
    assert cv2.imread("drawn/b.annotated.png").shape[:2] == table_of(rows).shape
    book = openpyxl.load_workbook("t.xlsx")
    assert book.sheetnames == ["a_1_", "b", "contents"]
    sheet = book.worksheets[0]
    assert [cell.value for cell in sheet["D"][1:3]] == ["086", "3/4"]
    assert (0, 1) in {(each.anchor._from.col, each.anchor._from.row) for each in sheet._images}
    sheet["B7"], sheet["C7"] = "=SUM(B2:B6)", "=SUM(C2:C6)"
    book.save("sums.xlsx")
    profile = f"-env:UserInstallation={Path('profile').absolute().as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "csv", "t.xlsx", "sums.xlsx"]
    subprocess.run(command, check=True, capture_output=True)
    assert Path("t.csv").read_text().splitlines()[1] == "North,24,3.25,086"
    _, count, mass, _ = Path("sums.csv").read_text().splitlines()[6].split(",")
    assert (float(count), float(mass)) == (449, 20.85)


def test_resuming_adds_a_wider_table_and_leaves_other_kinds_alone():
    Path("a.png").write_bytes(encoded(table_of([["25", "36"], ["48", "90"]])))
    Path("b.png").write_bytes(encoded(table_of(ROWS)))
    reader = inkdigit.TableReader()
    reader.read_to("a.png", "t.csv")
    before = Path("t.csv").read_text()
    assert [row["column2"] for row in rows_of(before)] == ["36", "90"]
    assert reader.read_to(["a.png", "b.png"], "t.csv", resume=True).skipped == 1
    assert Path("t.csv").read_text().startswith(before)
    assert Path("t.csv").read_text().endswith("Park,68,5.03,720\n")
    assert "is not a file of readings" in refusal("read", "a.png", "--out", "t.csv", status=2)
    for name in ("t.txt", "t.jsonl", "t.xlsx"):
        reader.read_to("a.png", name)
        reader.read_to("b.png", name)
        with pytest.raises(inkdigit.InkdigitError, match="is not a file of readings"):
            inkdigit.Reader().read_to("a.png", name)


def test_the_service_and_a_classifier_read_the_sample_table(server):
    sample = SAMPLE.with_name("sample-table.jpg")
    answer = httpx.post(f"{server}/api/table", files={"file": sample.read_bytes()}, timeout=60)
    (table,) = answer.json()
    assert [cell["text"] for cell in table["rows"][3]] == ["South", "8", "9.6", "", "4"]
    assert table["rows"][0][0].keys() == {"text", "confidence", "status", "box", "message"}
    assert inkdigit.read_tables(sample, "general")[0].texts[3] == ["South", "8", "9.6", "", "4"]
    assert httpx.post(f"{server}/api/table", files={"file": b"no picture"}).status_code == 400
