from pathlib import Path

import numpy as np
import pytest
from support import cli, encoded, picture_of, refusal

import inkdigit


def foreign_hand(text, style):
    """A hand in which 3 is written backwards."""
    parts = [picture_of(digit, style=style)[:, 35:80] for digit in text]
    parts = [
        part[:, ::-1] if digit == "3" else part for part, digit in zip(parts, text, strict=True)
    ]
    return np.pad(np.hstack(parts), ((0, 0), (20, 20)), constant_values=255)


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
