"""Rebuild the shipped classifier, `general`. An interrupted run carries on."""

from pathlib import Path

import numpy as np
import typer
from sources import load_library

import inkdigit
from inkdigit.model.file import SHIPPED_CLASSIFIER
from inkdigit.pictures.ink import resized, to_mnist_form
from inkdigit.training.readers.scenes.camera import Layers, photograph
from inkdigit.training.readers.scenes.library import Library, collection
from inkdigit.training.readers.scenes.rng import Rng
from inkdigit.training.readers.scenes.style import handwritten_style
from inkdigit.training.readers.scenes.texts import Word
from inkdigit.training.readers.scenes.writer import Writer

DRAWN = 30_000
RECIPE = Path(__file__).with_name("general.toml")


def drawn(library: Library, rng: Rng, digit: str) -> np.ndarray:
    """A digit from the glyph library, with any pen, on clean paper or through a camera."""
    style = handwritten_style(library, rng)
    style = style._replace(unevenness=style.unevenness / 2, slant=style.slant / 2)
    ink = np.pad(Writer(library, rng, style).write([Word(digit)], 32).ink, 2)
    picture = 255 - ink
    if rng.chance(0.3):
        picture = photograph(Layers(ink / np.float32(255)), rng, 32)
    elif rng.chance(0.4):  # As coarse as a tiny scan.
        picture = resized(picture, rng.uniform(0.35, 0.7))
    return to_mnist_form(picture, light_ink=False)


def build(data: Path, library: Library, run: Path, out: Path) -> None:
    mnist, rng = inkdigit.load_data(), Rng(0)
    images, labels = list(mnist.train.images), mnist.train.labels.tolist()
    for name in ("swiss", "bhmsds", "hwd1000"):
        for label, picture in collection(data, name):
            images.append(to_mnist_form(picture, light_ink=True))
            labels.append(int(label))
    for index in range(DRAWN):
        images.append(drawn(library, rng, str(index % 10)))
        labels.append(index % 10)
    train = inkdigit.Split(np.stack(images), np.array(labels))
    dataset = inkdigit.Dataset("general", train, mnist.test, mnist.classes)
    inkdigit.train(RECIPE, data=dataset, out=run, resume=True).model.save(out)


def main(
    data: Path,
    run: Path = Path("build/general"),
    out: Path = SHIPPED_CLASSIFIER,
) -> None:
    """DATA is a folder with the collections that docs/models.md lists."""
    build(data, load_library(data), run, out)


if __name__ == "__main__":
    typer.run(main)
