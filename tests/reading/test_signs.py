"""What stands around a number, and what must not be taken for one."""

import pytest
import signs
from signs import sheet, struck

WRITTEN = {  # As written: the text of each number, with what is before and after the first.
    "$14": ("14", "$", ""),
    "€56": ("56", "€", ""),
    "90€": ("90", "", "€"),
    "£73": ("73", "£", ""),
    "₹931": ("931", "₹", ""),
    "Rs_545": ("545", "Rs", ""),
    "587/-": ("587", "", "/-"),
    "39%": ("39", "", "%"),
    "92°C": ("92", "", "°C"),
    "#32": ("32", "#", ""),
    "55g": ("55", "", "g"),
    "95kg": ("95", "", "kg"),
    "90ml": ("90", "", "ml"),
    "58cm": ("58", "", "cm"),
    "+74": ("74", "+", ""),
    "73+7": ("73 7", "", "+"),
    "5×15": ("5 15", "", "×"),
    "7=5": ("7 5", "", "="),
    "9h30": ("9 30", "", "h"),
    "(98)": ("98", "(", ")"),
    "(397) 373": ("397 373", "(", ")"),
    "5) 96": ("5 96", "", ")"),
    "95 ✓": ("95", "", ""),
    "1·23": ("1.23", "", ""),
    ".75": (".75", "", ""),
    "-$96": ("-96", "$", ""),
    "-_42": ("-42", "", ""),
    "3/9/32": ("3/9/32", "", ""),
    "9_/_7_/_26": ("9/7/26", "", ""),
    "420\\506": ("420/506", "", ""),
    "||3": ("113", "", ""),
}
PICTURES = {
    "struck once": (struck([(-0.1, 0.55), (1.1, 0.45)]), "37"),
    "struck twice": (struck([(-0.1, 0.35), (1.1, 0.3)], [(-0.1, 0.65), (1.1, 0.6)]), "37"),
    "struck diagonally": (struck([(-0.1, 1), (1.1, 0)]), "37"),
    "crossed out": (struck([(-0.1, 1), (1.1, 0)], [(-0.1, 0), (1.1, 1)]), "37"),
    "scribbled out": (struck([(1.2 * (step % 2) - 0.1, step / 8) for step in range(9)]), "37"),
    "struck in red": (signs.struck_in_red(), "37"),
    "overwritten": (signs.overwritten(), "53"),
    "a circled digit": (signs.circled("7"), "7"),
    "a circled number": (signs.circled("53"), "53"),
    "a stacked fraction": (signs.stacked(), "5/32"),
    "a half": (signs.with_half(), "6½"),
    "raised cents": (signs.with_raised_cents(), "12.75"),
    "a ditto mark": (signs.with_ditto(), "46"),
    "a comb": (signs.in_boxes("575 ", signs.TOP + 32, 0), "575"),
    "separate boxes": (signs.in_boxes("39  ", signs.TOP - 10, 4), "39"),
    "neighbouring cells": (signs.in_cells(), "57 78"),
    "a dotted line": (signs.on_leader(0, 10), "588"),
    "a dashed line": (signs.on_leader(10, 18), "588"),
    "a sum": (signs.column_sum(), "37 / 25 / 62"),
    "a stamp": (signs.stamped(), "590"),
    "red over print": (signs.red_over_print(), "94"),
    "a punched hole": (signs.beside_hole(), "72"),
    "a voided cell": (signs.voided(), ""),
    "a scribble": (signs.scribble(), ""),
}


HARD = ("a circled digit", "a stacked fraction", "a stamp", "red over print")
# The shipped recogniser takes these letters for digits, and is sure of them.
MISREAD = pytest.mark.xfail(reason="A letter that is shaped like a digit.")


@pytest.mark.parametrize(
    "written", [pytest.param(each, marks=[MISREAD] * (each == "55g")) for each in WRITTEN]
)
def test_signs_are_kept_apart_from_their_numbers(reader, written):
    reading = reader.read(sheet(written)[0])
    assert (reading.text, reading.numbers[0].before, reading.numbers[0].after) == WRITTEN[written]


@pytest.mark.parametrize("name", PICTURES)
def test_numbers_among_marks_and_clutter(reader, name):
    picture, text = PICTURES[name]
    reading = reader.read(picture)
    assert reading.text == text or (name in HARD and reading.status == "review")


@pytest.mark.parametrize(("written", "text"), [("<9", "9"), (">98", "98"), ("40-", "40")])
def test_a_sign_that_changes_the_value_is_sent_for_review(reader, written, text):
    reading = reader.read(sheet(written)[0])
    assert (reading.text, reading.status, reading.numbers[0].status) == (text, "review", "review")


@MISREAD
def test_a_litre_that_looks_like_a_1_is_not_passed_as_one(reader):
    reading = reader.read(sheet("9_l")[0])
    assert reading.text == "9" or reading.status == "review"
