"""Copies of a form, and its template."""

import json
from pathlib import Path

import httpx
import numpy as np
import openpyxl
import pytest
from PIL import Image
from sheets import CHECK, FIELDS, MARKS, form_of, photographed, table_of, template_of, typeset
from support import SAMPLE, ambiguous, blank, cli, encoded, refusal, rows_of, write

import inkdigit
from inkdigit.pictures.ink import resized

NOTHING = dict.fromkeys(("code", "weight", *MARKS, "total", "late", "signed"), "")
FIRST = NOTHING | {"code": "0427", "weight": "36.5", "total": "82", "late": "1"}
FIRST |= dict(zip(MARKS, ("20", "7", "", "35", "8", "12"), strict=True))
SECOND = NOTHING | {"code": "5830", "total": "60", "signed": "1"}
SECOND |= dict(zip(MARKS, ("", "26", "30", "", "4", ""), strict=True))


@pytest.fixture
def form():
    return inkdigit.FormReader(template_of(form_of({})))


@pytest.mark.parametrize("turns", range(4))
def test_a_bent_photo_reads_any_way_up(form, turns):
    (row,) = form.read(np.rot90(photographed(form_of(FIRST)), turns))
    assert (row.texts, row.rotation) == (FIRST, -90 * turns % 360)


def test_the_forms_own_print_is_not_read(form):
    (row,) = form.read(photographed(form_of({})))
    assert (row.texts, row.status) == (NOTHING, "empty")


def test_a_filled_and_sideways_picture_leaks_nothing():
    turned = {
        name: field | {"box": [top, 960 - right, bottom, 960 - left]}
        for name, field in FIELDS.items()
        for left, top, right, bottom in [field["box"]]
    }
    template = template_of(np.rot90(form_of(FIRST)), turned)
    copies = [form_of(SECOND, style=3), form_of(FIRST)]
    assert [row.texts for row in inkdigit.FormReader(template).read_all(copies)] == [SECOND, FIRST]


def test_a_register_of_many_small_cells_keeps_each_value_in_its_own():
    page = blank(2540, 3900)
    typeset(page, "Attendance register, second term", 150, 90, 1.5)
    typeset(page, "Write the minutes late in each box.", 150, 2480, 1.5)
    page[150:2391:56, 150:3751] = page[150:2391, 150:3751:120] = 0
    block = {"day": {"box": [150, 150, 3750, 2390], "rows": 40, "columns": 30}}
    form = inkdigit.FormReader(template_of(page, block, checks=()))
    written = {(1, 1): "25", (20, 14): "37", (40, 30): "48"}
    for (row, column), text in written.items():
        write(page, text, 60 + 120 * column, 104 + 56 * row, 34)
    (copy,) = form.read(Image.fromarray(page).rotate(1, Image.BICUBIC, fillcolor=int(page[0, 0])))
    found = {name: text for name, text in copy.texts.items() if text}
    assert found == {f"day_{row}_{column}": text for (row, column), text in written.items()}


def test_a_printed_serial_number_is_read_from_each_copy():
    pages = [form_of({}), form_of({})]
    for page, serial in zip(pages, ("40257", "40268"), strict=True):
        typeset(page, serial, 230, 178, 1.3)
    form = inkdigit.FormReader(template_of(pages[0]))
    assert [row.texts["code"] for row in form.read_all(pages)] == ["40257", "40268"]


def test_another_page_gets_an_error_and_no_values(form):
    others = [blank(720, 960), table_of([["25", "36", "7"]] * 5), form_of(FIRST)[:, ::-1], SAMPLE]
    assert [(row.status, row.fields) for row in form.read_all(others)] == [("error", {})] * 4


def test_a_field_that_the_photo_cuts_off_is_flagged(form):
    (row,) = form.read(form_of(FIRST)[:, :770])
    assert (row.fields["total"].status, row.fields["total"].text) == ("review", "")
    assert row.fields["mark_1_1"].text == "20"


def test_a_clear_field_is_read_as_written_and_flagged(form):
    (row,) = form.read(form_of(FIRST | {"total": "83", "code": "427"}))
    assert (row.status, row.fields["total"].text, row.fields["code"].text) == (
        "review",
        "83",
        "427",
    )
    assert "fails, with 82 and 83" in row.fields["total"].message
    assert "4 digits" in row.fields["code"].message


def test_a_check_settles_a_doubtful_field(form):
    doubtful, settled = resized(ambiguous(), 0.35), []
    for digit in (4, 9):
        page = form_of(SECOND | {"mark_2_2": "", "total": str(56 + digit)})
        page[385:455, 320:390] = doubtful
        cell = form.read(page)[0].fields["mark_2_2"]
        settled.append("Settled by the check" in cell.message)
        assert cell.text == str(digit)
    assert sorted(settled) == [False, True]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"type": "numbr"}, "no type numbr"),
        ({"maximum": 3}, "no setting maximum"),
        ({"box": [1, 2, 3]}, "length 4"),
        ({"box": [900, 380, 700, 460]}, "left, top, right, bottom"),
        ({"box": [700, 380, 1900, 460]}, "960 by 720"),
        ({"rows": 0}, "rows"),
        ({"max": "ten"}, "max"),
        ({"decimals": 2}, "needs the type decimal"),
        ({"min": 5, "max": 2}, "more than its max"),
    ],
)
def test_a_mistyped_template_names_the_field(settings, cause):
    template = template_of(form_of({}), FIELDS | {"total": FIELDS["total"] | settings})
    with pytest.raises(inkdigit.InkdigitError, match=f"field total: .*{cause}"):
        inkdigit.FormReader(template)


def test_other_faults_in_a_template_get_one_line():
    picture, box = form_of({}), {"box": [0, 0, 900, 700]}
    for fields, checks, cause in (
        (FIELDS, ["__import__('os').mkdir('ran') == total"], "__import__ is not a field"),
        (FIELDS, ["mark_1_1 + totl == 3"], "totl is not a field"),
        ({"Status": box}, [], "field Status"),
        ({"many": box | {"rows": 10**9}}, [], "limit of 10,000 fields"),
    ):
        assert cause in refusal("form", template_of(picture, fields, checks), "form.png")
    assert not Path("ran").exists()
    assert "too little print" in refusal("form", template_of(blank(720, 960)), "form.png")


def test_the_command_writes_a_row_for_each_copy_and_resumes():
    template = template_of(form_of({}), FIELDS | {"=1+1": {"box": [600, 500, 800, 560]}}, [CHECK])
    Path("scans").mkdir()
    Path("scans/1.png").write_bytes(encoded(form_of(FIRST)))
    cli("form", template, "scans", "--out", "rows.csv")
    Path("scans/2.png").write_bytes(encoded(form_of(SECOND)))
    Path("scans/3.png").write_bytes(encoded(blank(300, 300)))
    cli("form", template, "scans", "--out", "rows.csv", "--resume", status=1)
    rows = rows_of(Path("rows.csv").read_text())
    assert list(rows[0]) == ["file", "page", *NOTHING, "'=1+1", "status", "message"]
    assert [(row["code"], row["status"] == "error") for row in rows] == [
        ("0427", False),
        ("5830", False),
        ("", True),
    ]
    cli("form", template, "scans", "--out", "rows.xlsx", status=1)
    header, first, *_ = openpyxl.load_workbook("rows.xlsx").active.iter_rows()
    assert [cell.value for cell in first[2:5]] == ["0427", 36.5, 20]
    assert {cell.data_type for cell in header} == {"s"}
    assert "also an input" in refusal("form", template, "scans", "--out", template, status=2)


def test_the_service_reads_the_sample_form_and_opens_no_path(server):
    folder = SAMPLE.with_name("sample-form")
    names = {"template": "template.toml", "picture": "blank.png", "file": "copies/1.jpg"}
    files = {field: (folder / name).read_bytes() for field, name in names.items()}
    (row,) = httpx.post(f"{server}/api/form", files=files, timeout=60).json()
    done = cli("form", folder / "template.toml", folder / "copies/1.jpg", "--format", "jsonl")
    assert row["fields"] == json.loads(done.stdout)["fields"]
    assert (row["fields"]["total"]["text"], row["status"]) == ("28.5", "ok")
    template = files["template"].replace(b"blank.png", (folder / "blank.png").as_posix().encode())
    answer = httpx.post(f"{server}/api/form", files=files | {"template": template, "picture": b"x"})
    assert answer.status_code == 400
