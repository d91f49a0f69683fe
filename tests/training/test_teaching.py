from pathlib import Path

import numpy as np
import pytest
from support import FIXTURES, cli, encoded, foreign_hand, picture_of, refusal

import inkdigit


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


def test_a_format_1_finder_still_reads_the_hand_that_it_was_taught():
    """Release 0.1.0 taught it, and read 19 of these 20 with it."""
    taught = inkdigit.Reader(FIXTURES / "format-1-finder.onnx")
    readings = taught.read_all(foreign_hand("2370", style) for style in range(60, 80))
    assert sum(reading.text == "2370" for reading in readings) >= 19
