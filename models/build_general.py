"""Rebuild the shipped classifier, `general`. An interrupted run carries on."""

from pathlib import Path

import numpy as np
import typer
from sources import load_library

import inkdigit
from inkdigit.model.file import SHIPPED_CLASSIFIER
from inkdigit.pictures.ink import resized, to_mnist_form
from inkdigit.training.readers.scenes.camera import photograph
from inkdigit.training.readers.scenes.canvas import Canvas, Dice
from inkdigit.training.readers.scenes.library import Library, collection
from inkdigit.training.readers.scenes.writer import Writer

DRAWN = 30_000
RECIPE = Path(__file__).with_name("general.toml")


def drawn(library: Library, dice: Dice, digit: str) -> np.ndarray:
    """A digit from the glyph library, with any pen, on clean paper or through a camera."""
    canvas = Canvas(64, 80)
    writer = Writer(canvas, library, dice, 32)
    writer.unevenness, writer.slant = writer.unevenness / 2, writer.slant / 2
    writer.move_to(18, 48)
    writer.digit(digit)
    picture = (255 - 255 * canvas.ink()).astype(np.uint8)
    if dice.chance(0.3):
        left, top, right, bottom = (max(0, round(edge)) for edge in canvas.written[0].box)
        picture = photograph(canvas.ink(), dice, 32, None)
        picture = picture[max(0, top - 3) : bottom + 3, max(0, left - 3) : right + 3]
    elif dice.chance(0.4):  # As coarse as a tiny scan.
        picture = resized(picture, dice.uniform(0.35, 0.7))
    return to_mnist_form(picture, light_ink=False)


def build(data: Path, library: Library, run: Path, out: Path) -> None:
    mnist, dice = inkdigit.load_data(), Dice(0)
    images, labels = list(mnist.train.images), mnist.train.labels.tolist()
    for name in ("swiss", "bhmsds", "hwd1000"):
        for label, picture in collection(data, name):
            images.append(to_mnist_form(picture, light_ink=True))
            labels.append(int(label))
    for index in range(DRAWN):
        images.append(drawn(library, dice, str(index % 10)))
        labels.append(index % 10)
    train = inkdigit.Split(np.stack(images), np.array(labels))
    dataset = inkdigit.Dataset("general", train, mnist.test, mnist.classes)
    inkdigit.train(RECIPE, data=dataset, out=run, resume=True).model.save(out)


def main(
    data: Path,
    fonts: Path = Path("/usr/share/fonts"),
    run: Path = Path("build/general"),
    out: Path = SHIPPED_CLASSIFIER,
) -> None:
    """DATA is a folder with the collections that docs/models.md lists."""
    build(data, load_library(data, fonts), run, out)


if __name__ == "__main__":
    typer.run(main)
