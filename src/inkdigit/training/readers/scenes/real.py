"""Real lines of writing with their transcriptions, measured so that they can join any scene."""

import csv
import io
import re
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from inkdigit.pictures.ink import Grey
from inkdigit.reading.alphabet import ALPHABET, SCRAWL
from inkdigit.training.readers.scenes.inscription import Inscription

PAPER = "paper.zip"
HELD_OUT = 9  # One writer in about this many is kept from training.
LARGEST_HELD_OUT = 900  # Crops. A writer with more is worth too much to training.
# The rows with the middle nine tenths of the ink span this much of the height: digits, and words.
INK_SPREADS = (0.96, 0.82)
WIDEST_GAP = 1.5  # In writing heights. A wider one divides a line into pieces.
TRANSCRIBERS_MARKS = str.maketrans(
    {"^": "", "|": " ", "’": "'", "œ": "oe", "—": "-", "–": "-", "~": ""}
)
UNREAD = re.compile(r"[<>#\[\]]|XXX")


class RealLine(NamedTuple):
    picture: Grey  # Level, with its own paper.
    inscription: Inscription  # The same ink, lifted off the paper.
    group: str  # Its writer or document.


class RealWriting(NamedTuple):
    lines: list[RealLine]
    papers: list[Grey]

    def part(self, held_out: bool) -> "RealWriting":
        sizes = Counter(line.group for line in self.lines)
        aside = {
            group
            for group, size in sizes.items()
            if size < LARGEST_HELD_OUT and zlib.crc32(group.encode()) % HELD_OUT == 0
        }
        return self._replace(lines=[x for x in self.lines if (x.group in aside) == held_out])


def load_writing(folder: Path) -> RealWriting:
    """Each zip has grey crops, and a labels.csv with `file`, `text` and `group`."""
    lines = [
        line for path in sorted(folder.glob("*.zip")) if path.name != PAPER for line in _lines(path)
    ]
    with zipfile.ZipFile(folder / PAPER) as archive:
        return RealWriting(lines, [_picture(archive, name) for name in archive.namelist()])


def _picture(archive: zipfile.ZipFile, name: str) -> Grey:
    return np.asarray(Image.open(io.BytesIO(archive.read(name))).convert("L"))


def _lines(path: Path) -> Iterator[RealLine]:
    with zipfile.ZipFile(path) as archive:
        for row in csv.DictReader(io.StringIO(archive.read("labels.csv").decode())):
            text = in_alphabet(row["text"])
            if text and (line := measured(_picture(archive, row["file"]), text, row["group"])):
                yield line


def in_alphabet(transcription: str) -> str:
    """The text as a recogniser should write it, or nothing if part of it is unknown."""
    text = re.sub("><|<>", SCRAWL, unicodedata.normalize("NFC", transcription))
    text = " ".join(text.translate(TRANSCRIBERS_MARKS).split())
    text = "".join(c if c in ALPHABET else unicodedata.normalize("NFD", c)[0] for c in text)
    return "" if UNREAD.search(text) or not set(text) <= set(ALPHABET) else text


def measured(picture: Grey, text: str, group: str) -> RealLine | None:
    """Level the line, and find its height and extent. None if they do not fit the text."""
    height, width = picture.shape
    ink = _lifted(picture)
    strokes = _without_rules(ink)
    if not strokes.any():
        return None
    rows = np.arange(height, dtype=np.float32)[:, None]
    if width > 3 * height:  # Long lines slope and sag.
        mass, moment = (
            cv2.GaussianBlur((strokes * weight).sum(0)[None], (0, 1), height)
            for weight in (1 + 0 * rows, rows)
        )
        usual = moment.sum() / mass.sum()
        sag = (moment + 0.05 * mass.max() * usual) / (mass + 0.05 * mass.max()) - usual
        xs = np.tile(np.arange(width, dtype=np.float32), (height, 1))
        picture, ink, strokes = (
            np.asarray(
                cv2.remap(each, xs, rows + sag, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE),
                np.uint8,
            )
            for each in (picture, ink, strokes)
        )
    top, bottom = np.searchsorted(np.cumsum(strokes.sum(1)), strokes.sum() * np.array([0.05, 0.95]))
    wordy = sum(map(str.islower, text)) / len(text)
    size = (bottom + 1 - top) / np.interp(wordy, (0, 1), INK_SPREADS)
    middle = (top + bottom + 1) / 2 - 0.07 * size * wordy  # Small letters sit low.
    columns = np.flatnonzero(strokes[max(0, top - 2) : bottom + 2].sum(0) > 1)
    if not len(columns) or size < 9:
        return None
    pieces = np.split(columns, np.flatnonzero(np.diff(columns) > WIDEST_GAP * size) + 1)
    spans = np.array([(piece[0], piece[-1] + 1) for piece in pieces], np.float32)
    pitch = np.ptp(spans, axis=1).sum() / len(text) / size
    if not (0.12 if len(text) < 3 else 0.3) < pitch < 1.6:
        return None
    return RealLine(picture, Inscription(ink, text, float(size), float(middle), spans), group)


def _lifted(picture: Grey) -> Grey:
    """The ink's coverage, with the paper's grain taken away."""
    paper = cv2.blur(
        cv2.morphologyEx(picture, cv2.MORPH_CLOSE, np.ones((13, 13), np.uint8)), (5, 5)
    )
    depth = cv2.subtract(paper, picture)
    strong = depth[depth > cv2.threshold(depth, 0, 255, cv2.THRESH_OTSU)[0]]
    full = float(np.quantile(strong, 0.9)) if strong.size else 255.0
    grain = min(0.4 * full, 1.5 * float(np.median(depth)) + 0.04 * full)
    return np.asarray(np.clip((depth - grain) * (255 / (full - grain)), 0, 255), np.uint8)


def _without_rules(ink: Grey) -> Grey:
    """A mask of the strokes, without rules, specks and the edges of neighbouring lines."""
    height, _ = ink.shape
    mask = (ink > 90).astype(np.uint8)
    for thicken, length in (((1, 3), (int(0.7 * height), 1)), ((3, 1), (1, int(0.9 * height)))):
        thick = cv2.dilate(mask, np.ones(thicken, np.uint8))
        rules = cv2.morphologyEx(thick, cv2.MORPH_OPEN, np.ones(length, np.uint8), borderValue=(0,))
        mask[rules > 0] = 0
    _, parts, statistics, centres = cv2.connectedComponentsWithStats(mask)
    _, _, wide, tall, area = statistics.T
    central = np.abs(centres[:, 1] / height - 0.5) < 0.38
    kept = central & (area > 5) & ((tall > 3) | (wide < 12))
    kept[0] = False
    return np.asarray(kept[parts], np.uint8)
