from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import FIXTURES, cli, encoded, foreign_hand, picture_of, refusal

import inkdigit
from inkdigit.training.readers.examples import examples_in


def test_teaching_learns_a_new_hand_from_texts_alone(reader):
    random, rows = np.random.default_rng(0), ["file,text"]
    for index in range(40):
        text = "".join(random.permutation(list("33" + "".join(random.choice(list("024679"), 2)))))
        Path(f"{index}.png").write_bytes(encoded(foreign_hand(text, index)))
        rows.append(f"{index}.png,{text}")
    Path("labels.csv").write_text("\n".join(rows))
    unseen = [foreign_hand("2370", style) for style in range(60, 70)]
    assert sum(reader.read(picture).text == "2370" for picture in unseen) < 5
    assert "before" in cli("teach", "labels.csv", "--out", "mine.onnx", "--steps", "60").stdout
    taught = inkdigit.Reader("mine.onnx")
    shipped = reader.pipeline.recogniser.model
    assert inkdigit.load_model("mine.onnx").metadata.calibration != shipped.metadata.calibration
    assert sum(taught.read(picture).text == "2370" for picture in unseen) >= 8
    texts = [f"{index % 10}.58" for index in range(20)]
    readings = taught.read_all(picture_of(text, style=style) for style, text in enumerate(texts))
    forgotten = [each for each, text in zip(readings, texts, strict=True) if each.text != text]
    assert len(forgotten) <= 4
    assert all("." in each.text or each.status == "review" for each in forgotten)


@pytest.mark.parametrize(
    ("row", "cause"),
    [("a.png,12a", "row 2: '12a' is not a number"), ("b.png,1", "row 2: there is no file")],
)
def test_bad_lessons_are_refused(row, cause):
    Path("a.png").write_bytes(encoded(picture_of("12")))
    Path("labels.csv").write_text(f"file,text\n{row}\n")
    assert cause in refusal("teach", "labels.csv", "--out", "mine.onnx")


@pytest.mark.usefixtures("_commands_on_two_cores")
def test_many_blank_texts_need_a_flag_and_are_counted():
    texts = ["20", "35", "", "", "48", "", "57", "63"]
    for index, text in enumerate(texts):
        Path(f"{index}.png").write_bytes(encoded(picture_of(text or " ")))
    Path("labels.csv").write_text(
        "file,text\n" + "".join(f"{n}.png,{text}\n" for n, text in enumerate(texts))
    )
    assert "3 of 8 texts are blank" in refusal("teach", ".", "--out", "mine.onnx")
    assert inkdigit.teach(".", "mine.onnx", steps=2, allow_blanks=True).blank == 3
    assert "without --start-from" in refusal(
        "teach",
        ".",
        "--out",
        "mine.onnx",
        "--allow-blanks",
        "--start-from",
        FIXTURES / "format-1-finder.onnx",
        status=2,
    )


def test_a_pages_numbers_are_shared_out_among_its_lines(reader):
    page = Image.fromarray(picture_of("2573 48 / 6060 / 3.7 254"))
    examples = examples_in(reader.pipeline, page, ["2573", "48", "3.7", "254"], with_marks=True)
    assert " ".join(each.line.text for each in examples).split() == ["2573", "48", "3.7", "254"]
    assert [each.line.text for each in examples].count("") == 1  # What the text leaves out.


def test_a_format_1_finder_still_reads_the_hand_that_it_was_taught():
    """Release 0.1.0 taught it, and read 19 of these 20 with it."""
    taught = inkdigit.Reader(FIXTURES / "format-1-finder.onnx")
    readings = taught.read_all(foreign_hand("2370", style) for style in range(60, 80))
    assert sum(reading.text == "2370" for reading in readings) >= 19
