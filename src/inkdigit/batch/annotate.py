"""Draw readings on copies of their pictures."""

import io
import itertools
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from inkdigit.batch.earlier import Row
from inkdigit.batch.printer import Label
from inkdigit.batch.sources import Source, is_path
from inkdigit.pictures.flatten import flattened
from inkdigit.runtime.files import StrPath, write_file

COLOURS = {"ok": "#0b7a3e", "review": "#c2410c", "words": "#1d4ed8", "empty": "#9ca3af"}
SPELLED_FRACTIONS = str.maketrans({"½": " 1/2", "¼": " 1/4", "¾": " 3/4"})  # The font has none.
SHORTEST_SIDE, LONGEST_SIDE = 200, 3600  # Copies are scaled into this range, for legible labels.


def annotated(picture: Image.Image, labels: Sequence[Label]) -> bytes:
    """A PNG copy with each box drawn and labelled, in the colour of its status."""
    scale = min(max(1, SHORTEST_SIDE / min(picture.size)), LONGEST_SIDE / max(picture.size))
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    copy = flattened(picture, "RGB").resize(size)
    draw = ImageDraw.Draw(copy)
    for label in sorted(labels, key=lambda each: each.status == "review"):
        left, top, right, bottom = (edge * scale for edge in label.box)
        height = right - left if label.rotation % 180 else bottom - top
        font_size = round(min(48, max(12, (0.3 if label.inside else 0.4) * height)))
        font, pad, colour = ImageFont.load_default(font_size), font_size // 4, COLOURS[label.status]
        margin = 0 if label.inside else pad
        outline = left - margin, top - margin, right + margin, bottom + margin
        draw.rectangle(outline, None, colour, pad // 2)
        if text := label.text.translate(SPELLED_FRACTIONS):
            x, y = max(0, outline[0]), max(0, top - (font_size + 2 * pad) / (1 + 2 * label.inside))
            draw.rectangle((x, y, x + font.getlength(text) + 2 * pad, y + font_size + pad), colour)
            draw.text((x + pad, y + (font_size + pad) / 2), text, "white", font, "lm")
    buffer = io.BytesIO()
    copy.save(buffer, "png", compress_level=1)
    return buffer.getvalue()


class AnnotationFolder:
    """Gives each copy a name of its own: never an input's, or that of an earlier row's copy."""

    def __init__(self, folder: StrPath, inputs: Iterable[Source], rows: Iterable[Row]) -> None:
        self.folder = Path(folder)
        self.taken = {_identity(path) for path in inputs if is_path(path)}
        self.counts: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(1))
        for row in rows:
            if row.status != "error":
                self._reserve(row.file, row.page)

    def save(self, copy: bytes, file: str, page: int) -> None:
        write_file(self._reserve(file, page), copy)

    def _reserve(self, file: str, page: int) -> Path:
        stem = (Path(file).stem[:50] or "picture") + (f"-page-{page}" if page > 1 else "")
        endings = (f"-{count}" if count > 1 else "" for count in self.counts[stem])
        paths = (self.folder / f"{stem}{ending}.annotated.png" for ending in endings)
        path = next(path for path in paths if _identity(path) not in self.taken)
        self.taken.add(_identity(path))
        return path


def _identity(path: StrPath) -> str:
    return os.path.realpath(path).casefold()  # Many disks ignore letter case.
