"""Files whose pages or pixels are not what they seem."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, TiffImagePlugin
from support import cli, encoded, picture_of

IMAGE = Image.fromarray(picture_of("472 9.58"))


def test_a_fax_is_read_with_square_pixels_and_boxed_in_its_own(reader):
    squashed = IMAGE.resize((IMAGE.width, IMAGE.height * 98 // 204))
    reading, square = reader.read(encoded(squashed, "tiff", dpi=(204, 98))), reader.read(IMAGE)
    assert (reading.text, reading.height) == ("472 9.58", squashed.height)
    assert reading.lines[0].box == pytest.approx(
        np.array(square.lines[0].box) * (1, 0.48, 1, 0.48), abs=4
    )


def test_a_tiffs_thumbnail_is_not_a_page(reader):
    buffer = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(buffer) as file:
        for image, kind in ((IMAGE, 0), (IMAGE.reduce(3), 1)):
            image.save(file, "tiff", tiffinfo={254: kind})
            file.newFrame()
    assert reader.read(buffer.getvalue()).page == 1


@pytest.mark.parametrize("resolution", [200, 3000])
@pytest.mark.parametrize("start", [b"", b"Content-Type: application/pdf\r\n\r\n"])
def test_a_scan_keeps_its_pixels_whatever_size_its_pdf_states(reader, resolution, start):
    reading = reader.read(start + encoded(IMAGE, "pdf", resolution=resolution))
    assert (reading.text, reading.width) == ("472 9.58", pytest.approx(IMAGE.width, abs=1))


def test_a_drawing_in_large_user_units_is_legible(reader):
    page = b"""%PDF-1.6
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 6 8]/UserUnit 100/Contents 4 0 R>> endobj
4 0 obj <</Length 32>> stream
0.03 w 2 5 m 2.3 5 l 2.1 4.5 l S
endstream endobj
trailer <</Root 1 0 R>>"""
    assert reader.read(page).text == "7"


def test_a_folders_other_files_are_counted_and_a_link_to_itself_is_an_error():
    Path("in").mkdir()
    for name in ("a.avif", "b.jp2"):
        IMAGE.save(f"in/{name}")
    Path("in/notes.txt").write_text("x")
    Path("in/loop.png").symlink_to("loop.png")
    done = cli("read", "in", "--annotate", "copies", status=1)
    assert done.stdout.count("472 9.58") == 2
    assert "skipped 1 of its files" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_folder_of_one_picture_gives_a_list(reader):
    IMAGE.save("only.png")
    assert [reading.text for reading in reader.read(".")] == ["472 9.58"]
