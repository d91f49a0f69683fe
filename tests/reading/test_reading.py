"""What the shipped reader reads. The handwriting is MNIST's test digits, or drawn strokes."""

import random
from pathlib import Path

import cv2
import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from signs import coloured
from support import SAMPLE, SAMPLE_TEXT, ambiguous, blank, picture_of, strokes, write

import inkdigit
from inkdigit.model.file import open_model
from inkdigit.model.graph import with_metadata

SEVEN = [[(0.3, 0.25), (0.7, 0.25), (0.45, 0.8)]]


def test_the_sample():
    assert inkdigit.read(SAMPLE).text == SAMPLE_TEXT


@pytest.mark.parametrize(
    "text", ["1.6", "3,75", "-42", "3/4", "007", "0.05", "12 345 / 678 90", "2026-10-31"]
)
def test_marks_spaces_and_lines_are_kept(reader, text):
    assert reader.read(picture_of(text)).text == text


@pytest.mark.parametrize("digit", "0123456789")
def test_a_digit_and_its_negative(reader, digit):
    picture = picture_of(digit)
    positive, negative = reader.read(picture), reader.read(255 - picture)
    assert (positive.text, positive.status) == (negative.text, negative.status) == (digit, "ok")


@pytest.mark.parametrize(("left", "top"), [(0, 0), (755, 0), (0, 550), (755, 550)])
def test_a_digit_in_a_corner(reader, left, top):
    page = blank(600, 800)
    write(page, "3", left, top, 50)
    assert reader.read(page).text == "3"


@pytest.mark.parametrize(
    ("text", "picture"),
    [
        pytest.param("7", strokes(SEVEN, side=2000, pen=3), id="3 px on 2000"),
        pytest.param("7", strokes(np.array(SEVEN) / 12 + 0.6, side=2000, pen=3), id="3 px, small"),
        pytest.param("7", strokes(SEVEN, pen=26), id="thick"),
        pytest.param(
            "1", strokes([[(0.5, 0.03), (0.48, 0.97)]], 900, 30), id="1 from edge to edge"
        ),
        pytest.param("1", strokes([[(0.5, 0.2), (0.49, 0.8)]]), id="lone 1"),
        pytest.param("1", strokes([[(0.33, 0.48), (0.56, 0.2), (0.56, 0.8)]]), id="hooked 1"),
        pytest.param("7", strokes([*SEVEN, [(0.4, 0.53), (0.72, 0.52)]]), id="crossed 7"),
        pytest.param(
            "5",
            strokes(
                [
                    [
                        (0.38, 0.28),
                        (0.36, 0.5),
                        (0.5, 0.47),
                        (0.61, 0.55),
                        (0.61, 0.7),
                        (0.5, 0.79),
                        (0.33, 0.75),
                    ],
                    [(0.47, 0.25), (0.74, 0.21)],
                ]
            ),
            id="5 with a detached top",
        ),
    ],
)
def test_hard_single_digits(reader, text, picture):
    assert reader.read(picture).text == text


@pytest.mark.parametrize("text", ["00", "45"])
def test_overlapping_digits(reader, text):
    assert reader.read(picture_of(text, gap=-0.15)).text == text


def test_digits_across_a_tilted_rule(reader):
    page = picture_of("5283")
    cv2.line(page, (0, 75), (page.shape[1], 45), 60, 2, cv2.LINE_AA)
    assert reader.read(page).text == "5283"


def test_six_boxes_with_one_empty(reader):
    page = blank(110, 420)
    for box, digit in enumerate("48 205"):
        cv2.rectangle(page, (30 + 60 * box, 20), (90 + 60 * box, 90), 0, 2)
        write(page, digit, 43 + 60 * box, 35)
    assert reader.read(page).text == "48 205"


def test_squared_paper_in_shadow_and_askew(reader):
    page = np.pad(picture_of("9041 26 / 7358 60"), 60, constant_values=255)
    page[::20] = np.minimum(page[::20], 190)
    page[:, ::20] = np.minimum(page[:, ::20], 190)
    turn = cv2.getRotationMatrix2D((page.shape[1] / 2, page.shape[0] / 2), 10, 1)
    page = cv2.warpAffine(page, turn, page.shape[::-1], borderValue=255)
    shaded = (page * np.linspace(0.9, 0.3, page.shape[1])).astype(np.uint8)
    assert reader.read(shaded).text == "9041 26 / 7358 60"


@pytest.mark.parametrize("turns", range(4))
def test_boxes_are_in_the_pictures_own_pixels_however_it_is_turned(reader, turns):
    page, numbering = blank(200, 400), np.zeros((200, 400), np.uint8)
    boxes = write(page, "2573", 40, 30) + write(page, "4736", 40, 110)
    for number, (left, top, right, bottom) in enumerate(boxes, 1):
        numbering[top:bottom, left:right] = number
    reading = reader.read(np.rot90(page, turns))
    assert (reading.text, reading.rotation) == ("2573 / 4736", -90 * turns % 360)
    assert (reading.height, reading.width) == np.rot90(page, turns).shape
    for number, digit in enumerate(reading.digits, 1):
        x, y, width, height = cv2.boundingRect(
            (np.rot90(numbering, turns) == number).astype(np.uint8)
        )
        assert digit.box == pytest.approx((x, y, x + width, y + height), abs=8)


def printed(text):
    page = Image.new("L", (420, 100), 255)
    ImageDraw.Draw(page).text((20, 25), text, 0, ImageFont.load_default(40))
    return np.array(page)


@pytest.mark.parametrize(
    "picture",
    [
        pytest.param(np.random.default_rng(0).normal(200, 5, (300, 400)), id="grain"),
        pytest.param(printed("Hello there"), id="words"),
        pytest.param(printed("Name and address"), id="more words"),
        pytest.param(strokes([[(0.3, 0.5), (0.7, 0.5)]]), id="a dash"),
        pytest.param(strokes([[(0.1, 0.5), (0.9, 0.5)]], pen=14), id="a long dash"),
        pytest.param(cv2.rectangle(blank(100, 100), (5, 5), (94, 94), 0, 2), id="an empty box"),
        pytest.param(
            strokes([np.random.default_rng(0).uniform(0.2, 0.8, (25, 2))], pen=3), id="a scribble"
        ),
    ],
)
def test_what_is_not_a_digit_is_not_read(reader, picture):
    assert reader.read(picture).text == ""


@pytest.mark.parametrize("shape", [(300, 400), (1, 1), (2, 20_000)])
def test_bare_paper_is_empty(reader, shape):
    grain = np.random.default_rng(0).normal(200, 3, shape)
    assert [reader.read(paper).status for paper in (blank(*shape), grain)] == ["empty"] * 2


def test_show_through_is_not_read(reader):
    page = np.pad(picture_of("582"), ((0, 200), (0, 200)), constant_values=255)
    page[120:] = (
        255
        - (255 - cv2.resize(picture_of("8008 1180 / 8010 0881"), (page.shape[1], 200))[:, ::-1])
        // 10
    )
    assert reader.read(page).text == "582"


@pytest.mark.parametrize("size", [25, 40, 70, 120])
def test_a_bold_sign_is_not_taken_for_show_through(reader, size):
    assert reader.read(picture_of("-38.2", size)).text == "-38.2"


def test_a_number_beside_a_word(reader):
    page = printed("Amount")
    write(page, "582", 240, 30, 36)
    assert reader.read(page).text == "582"


def test_large_and_small_writing_on_one_page(reader):
    page = blank(700, 900)
    write(page, "28", 60, 40, 220)
    write(page, "7305", 80, 500, 36)
    assert reader.read(page).text == "28 / 7305"


def test_an_ambiguous_digit_is_sent_for_review(reader):
    reading = reader.read(ambiguous())
    (digit,) = reading.digits
    assert (reading.status, {digit.text, digit.runners_up[0].text}) == ("review", {"4", "9"})


def test_an_a4_scan_with_2000_small_digits(reader):
    page, rng, lines = blank(3508, 2480), random.Random(0), []
    for row in range(50):
        lines.append(" ".join(f"{rng.randrange(100_000):05}" for _ in range(8)))
        for column, number in enumerate(lines[-1].split()):
            write(page, number, 100 + 290 * column, 100 + 66 * row, 32, style=row + column)
    pairs = zip(reader.read(page).numbers, " ".join(lines).split(), strict=True)
    assert sum(number.text == text for number, text in pairs) >= 399


def test_a_users_classifier_names_the_digits(run):
    letters = open_model(with_metadata(run.model, classes=tuple("abcdefghij")), "letters")
    assert inkdigit.read(picture_of("20.7"), letters).text == "ca.h"


def test_pencil_beside_black_print(reader):
    page = printed("Amount")
    pencil = blank(*page.shape)
    write(pencil, "582", 240, 30, 36)
    assert reader.read(np.minimum(page, 255 - (255 - pencil) // 3)).text == "582"


def test_a_small_number_beside_huge_ones(reader):
    page = blank(1500, 2000)
    write(page, "28", 100, 100, 600)
    write(page, "7305", 1500, 1300, 28)
    assert reader.read(page).text == "28 / 7305"


@pytest.mark.parametrize("with_print", [False, True])
def test_red_ink_on_green_of_the_same_brightness(reader, with_print):
    label, ink = printed("Amount" * with_print), blank(100, 420)
    write(ink, "582", 240, 30, 36)
    assert (
        reader.read(coloured((label, (0, 0, 0)), (ink, (240, 60, 60)), paper=(40, 165, 50))).text
        == "582"
    )


@pytest.mark.parametrize("turns", range(4))
def test_a_phone_photo_of_a_sheet_on_a_desk(reader, turns):
    paper = blank(1400, 1000)
    for row, text in enumerate(("2573 48.6", "3047 -72", "654 3/4")):
        write(paper, text, 150, 300 + 130 * row, 45, style=row)
    grain = np.random.default_rng(0).normal(70, 22, (300, 12))
    desk = (
        cv2.resize(grain, (2400, 1800), interpolation=cv2.INTER_CUBIC).clip(0, 255).astype(np.uint8)
    )
    corners = np.float32(
        [
            [(0, 0), (1000, 0), (1000, 1400), (0, 1400)],
            [(930, 190), (1800, 400), (1650, 1700), (450, 1450)],
        ]
    )
    tilt = cv2.getPerspectiveTransform(*corners)
    photo = cv2.warpPerspective(
        paper // 10 * 8 + 20, tilt, (2400, 1800), desk, borderMode=cv2.BORDER_TRANSPARENT
    )
    reading = reader.read(np.rot90(photo, turns))
    assert (reading.text, reading.rotation) == ("2573 48.6 / 3047 -72 / 654 3/4", -90 * turns % 360)


def test_prose_gives_its_numbers_and_nothing_else(reader):
    page, font = blank(300, 1100), Path(matplotlib.get_data_path(), "fonts/ttf/cmmi10.ttf")
    image = Image.fromarray(page)
    for row, words in enumerate(("Bills sold so long ago", "Ill logs go to Oslo in")):
        for index, word in enumerate(words.split()):
            ImageDraw.Draw(image).text(
                (30 + 125 * index, 50 + 110 * row), word, 0, ImageFont.truetype(font, 48)
            )
    page = np.array(image)
    write(page, "1958", 760, 165, 36)
    numbers = reader.read(page).numbers
    assert [number.text for number in numbers if number.status == "ok"] == ["1958"]
    assert len(numbers) < 3  # In this type, "go" is nearly 90.


def test_writing_without_numbers_is_not_empty(reader):
    reading = reader.read(printed("Name and address"))
    assert (reading.text, reading.status) == ("", "review")


def test_each_number_has_its_own_status(reader):
    page = np.pad(picture_of("2573 4736"), ((0, 200), (0, 0)), constant_values=255)
    page[160:260, 40:140] = cv2.resize(ambiguous(), (100, 100), interpolation=cv2.INTER_AREA)
    reading = reader.read(page)
    assert [number.status for number in reading.numbers] == ["ok", "ok", "review"]
    assert reading.status == "review"


def test_a_pattern_chooses_among_the_candidates(reader):
    layout = reader.pipeline.upright(Image.fromarray(ambiguous()))[0].layout
    frames = reader.pipeline.recogniser.frames(layout.page, layout.lines[0], layout.skew)
    assert [frames.candidates(pattern)[0].text for pattern in ("[0-5]", "[6-9]")] == ["4", "9"]
