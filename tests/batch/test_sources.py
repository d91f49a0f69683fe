"""Formats in and out of `read`, and what happens to bad files."""

import json
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from PIL import Image
from support import FIXTURES, cli, encoded, huge_png, picture_of, refusal, rows_of

import inkdigit

PICTURE = picture_of("472")
IMAGE = Image.fromarray(PICTURE)


def on_transparency(colour):
    return np.dstack([np.full((*PICTURE.shape, 3), colour, np.uint8), 255 - PICTURE])


SOURCES = {
    **{
        name: encoded(IMAGE, name)
        for name in ("png", "jpeg", "webp", "bmp", "gif", "tiff", "pdf", "avif", "jpeg2000")
    },
    "palette": encoded(IMAGE.convert("RGB").quantize(8)),
    "1-bit": encoded(IMAGE.point(lambda level: 255 * (level > 127)).convert("1")),
    "16-bit": encoded(PICTURE.astype(np.uint16) * 257),
    "12 bits in 16": encoded(PICTURE.astype(np.uint16) * 16, "tiff"),
    "cmyk": encoded(IMAGE.convert("CMYK"), "jpeg"),
    "ink only in alpha": encoded(on_transparency(0)),
    "white on transparency": encoded(on_transparency(255)),
    "sheet with a clear border": np.pad(np.array(IMAGE.convert("RGBA")), ((9, 9), (9, 9), (0, 0))),
    "pillow": IMAGE,
    "booleans": PICTURE > 127,
}


@pytest.mark.parametrize("name", SOURCES)
def test_every_format_reads(reader, name):
    assert reader.read(SOURCES[name]).text == "472"


def test_uint8_floats_and_a_file_give_the_same_reading(reader):
    others = [PICTURE / 255, PICTURE.astype(np.float32), np.dstack([PICTURE] * 3), encoded(PICTURE)]
    assert [reader.read(other) for other in others] == [reader.read(PICTURE)] * 4


def test_heic_under_a_jpg_name(reader):
    Path("photo.jpg").write_bytes((FIXTURES / "472.heic").read_bytes())
    assert reader.read("photo.jpg").text == "472"


@pytest.mark.parametrize("format", ["jpeg", "tiff"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientations(reader, orientation, format):
    stored = [PICTURE, PICTURE[:, ::-1], PICTURE[::-1, ::-1], PICTURE[::-1]]
    stored += [PICTURE.T, np.rot90(PICTURE), PICTURE[::-1, ::-1].T, np.rot90(PICTURE, 3)]
    exif = Image.Exif()
    exif[0x0112] = orientation
    reading = reader.read(encoded(stored[orientation - 1], format, exif=exif))
    assert (reading.text, reading.rotation, reading.width) == ("472", 0, PICTURE.shape[1])


@pytest.mark.parametrize("format", ["pdf", "tiff"])
def test_documents_give_a_reading_a_page(format):
    first, *rest = (Image.fromarray(picture_of(text)) for text in ("20", "35", "48"))
    first.save(f"scan.{format}", save_all=True, append_images=rest)
    readings = inkdigit.read(f"scan.{format}")
    assert [(each.page, each.text) for each in readings] == [(1, "20"), (2, "35"), (3, "48")]


def test_bad_files_get_error_rows_and_the_batch_goes_on():
    files = {
        "1.png": (b"", "empty"),
        "2.jpg": (encoded(PICTURE, "jpeg")[:900], "truncated"),
        "3.png": (b"just some text", "not a PNG"),
        "4.pdf": ((FIXTURES / "locked.pdf").read_bytes(), "password"),
        "5.png": (huge_png(), "limit"),
        "6.pdf": (encoded(IMAGE, "pdf")[:300], "damaged"),
        "10.png": (encoded(PICTURE), ""),
    }
    Path("in").mkdir()
    for name, (content, _) in files.items():
        Path("in", name).write_bytes(content)
    done = cli("read", "in", "missing.png", "--format", "csv", status=1)
    *rows, missing = rows_of(done.stdout)
    assert [row["file"] for row in rows] == [f"in/{name}" for name in files]
    assert [row["status"] for row in rows] == ["error"] * 6 + ["ok"]
    assert all(
        cause in row["message"] for row, (_, cause) in zip(rows, files.values(), strict=True)
    )
    assert "No such file" in missing["message"]
    assert len(done.stderr.splitlines()) == 7
    with pytest.raises(inkdigit.InkdigitError, match="empty"):
        inkdigit.read(b"")


def test_standard_input_to_json_lines():
    reading = json.loads(cli("read", "-", "--format", "jsonl", input=encoded(PICTURE)).stdout)
    digit = reading["lines"][0]["numbers"][0]["digits"][0]
    assert (reading["file"], reading["text"], digit["text"]) == ("-", "472", "4")
    assert digit["confidence"] > digit["runners_up"][0]["confidence"]


def test_no_file_name_becomes_a_formula_and_zeros_survive():
    Path("=1+1.png").write_bytes(encoded(picture_of("007")))
    assert rows_of(cli("read", "=1+1.png", "--format", "csv").stdout)[0]["file"] == "./=1+1.png"
    cli("read", "=1+1.png", "--out", "out.xlsx")
    file, _, text, *_ = openpyxl.load_workbook("out.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in (file, text)] == [
        ("=1+1.png", "s"),
        ("007", "s"),
    ]


def test_annotation_never_overwrites_an_input_or_another_copy():
    inputs = {name: encoded(PICTURE) for name in ("a.png", "a.jpg", "a.annotated.png")}
    for name, content in inputs.items():
        Path(name).write_bytes(content)
    cli("read", ".", "--annotate", ".")
    assert all(Path(name).read_bytes() == content for name, content in inputs.items())
    copies = [path for path in Path().iterdir() if path.name not in inputs]
    assert len(copies) == 3
    with Image.open(copies[0]) as copy:
        assert np.ptp(np.array(copy), axis=2).max() > 80  # Colour, on a grey picture.
    assert "picture's name" in refusal("read", "a.png", "--out", "a.png", status=2)


def test_sources_are_consumed_only_as_fast_as_they_are_read(reader):
    taken = []
    endless = (taken.append(index) or PICTURE for index in range(10**9))
    readings = reader.read_all(endless)
    assert next(readings).text == "472"
    readings.close()
    assert len(taken) < 1000
