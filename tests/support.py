"""Running the command line, and making pictures of handwriting."""

import contextlib
import csv
import functools
import io
import re
import struct
import subprocess
import sys
import time
import zlib
from pathlib import Path

import cv2
import httpx
import numpy as np
from PIL import Image

import inkdigit
from inkdigit.model.graph import weights_of

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests/fixtures"
SAMPLE = ROOT / "src/inkdigit/assets/sample.jpg"
SAMPLE_TEXT = "2027 3.14 -40 / 0086 62.5 3/4"
COMMAND = [sys.executable, "-m", "inkdigit"]


def cli(*arguments, status=0, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, done.stderr
    return done


def refusal(*arguments, status=1, **options):
    """The one line that a failing command prints."""
    (line,) = cli(*arguments, status=status, **options).stderr.splitlines()
    return line


@contextlib.contextmanager
def running(command, stderr=subprocess.DEVNULL, **options):
    """A process that is killed at the end of the block."""
    with subprocess.Popen(command, stderr=stderr, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def serving(port=0, *options):
    """A real `inkdigit serve`: its address and its process."""
    command = [*COMMAND, "serve", "--port", str(port), *options]
    with running(command, subprocess.PIPE, text=True) as process:
        address = re.search(r"http://\S+", process.stderr.readline())[0]
        httpx.get(f"{address}/api/health", timeout=30).raise_for_status()
        yield address, process


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def weights(model, member=""):
    found = weights_of(inkdigit.load_model(model), member)
    assert found
    return {name: values.tobytes() for name, values in found.items()}


def encoded(picture, format="png", **options):
    buffer = io.BytesIO()
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    image.save(buffer, format, **options)
    return buffer.getvalue()


def huge_png():
    """A sound header for 40,000 x 40,000 pixels."""
    content = bytearray(encoded(blank(9, 9)))
    content[16:24] = struct.pack(">II", 40_000, 40_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return bytes(content)


@functools.cache
def _typical(digit):
    """Test images, which no shipped model learned from, nearest to their class's mean first."""
    test = inkdigit.load_data().test
    images = test.images[test.labels == int(digit)].astype(np.float32)
    return images[np.argsort(((images - images.mean(0)) ** 2).sum((1, 2)))].astype(np.uint8)


def blank(height, width):
    return np.full((height, width), 255, np.uint8)


def write(page, text, left, top, size=40, gap=0.2, style=0):
    """Write on a white page. Returns each digit's box."""
    boxes, pen = [], max(2, size // 10)
    for index, symbol in enumerate(text):
        if symbol.isdigit():
            image = _typical(symbol)[(style + index) % 100]
            x, y, width, height = cv2.boundingRect(image)
            width_on_page = round(width * size / height)
            ink = cv2.resize(image[y : y + height, x : x + width], (width_on_page, size))
            area = page[top : top + size, left : left + width_on_page]
            np.minimum(area, 255 - ink, out=area)
            boxes.append((left, top, left + width_on_page, top + size))
            left += width_on_page + round(gap * size)
            continue
        start, end, advance = {
            ".": ((0.08, 0.95), (0.1, 0.95), 0.35),
            ",": ((0.15, 0.9), (0.03, 1.2), 0.35),
            "-": ((0, 0.5), (0.5, 0.5), 0.7),
            "/": ((0, 1.2), (0.6, -0.2), 0.8),
            " ": (None, None, 1.4),
        }[symbol]
        if start:
            ends = [(round(left + x * size), round(top + y * size)) for x, y in (start, end)]
            cv2.line(page, *ends, 0, pen + (symbol == "."), cv2.LINE_AA)
        left += round(advance * size)
    return boxes


def picture_of(text, size=40, **options):
    lines = text.split(" / ")
    page = blank(size * (2 * len(lines) + 1), round(size * (1.3 * max(map(len, lines)) + 2)))
    for row, line in enumerate(lines):
        write(page, line, size, size + 2 * size * row, size, **options)
    return page


def foreign_hand(text, style):
    """A hand in which 3 is written backwards."""
    parts = [picture_of(digit, style=style)[:, 35:80] for digit in text]
    parts = [
        part[:, ::-1] if digit == "3" else part for part, digit in zip(parts, text, strict=True)
    ]
    return np.pad(np.hstack(parts), ((0, 0), (20, 20)), constant_values=255)


@functools.cache
def ambiguous():
    """Close a 4's loop little by little until it is a 9, and take the most doubtful stage."""
    four = [[(0.42, 0.25), (0.35, 0.4), (0.42, 0.5), (0.6, 0.47)], [(0.61, 0.25), (0.59, 0.8)]]
    tops = ([(0.42, 0.25), (0.42 + reach, 0.25 - reach / 3)] for reach in np.linspace(0, 0.15, 31))
    return min((strokes([*four, top]) for top in tops), key=lambda p: inkdigit.read(p).confidence)


def strokes(paths, side=200, pen=6):
    """A drawing from paths whose points are shares of the side."""
    page = blank(side, side)
    lines = [np.rint(np.array(path) * side).astype(np.int32) for path in paths]
    return cv2.polylines(page, lines, False, 0, pen, cv2.LINE_AA)
