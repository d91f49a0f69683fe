"""Seeded inputs of any size, which no model learned from and no setting was chosen on."""

import functools
import io
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

import inkdigit

mnist = functools.cache(inkdigit.load_data)


def digits(count: int) -> inkdigit.Split:
    """MNIST's training set again and again, with its greys changed so that no two are alike."""
    train = mnist().train
    chosen = train.take(np.arange(count) % len(train))
    for copy, start in enumerate(range(0, count, len(train))):
        part = chosen.images[start : start + len(train)]
        part -= (part > 128) * np.uint8(copy)
    return chosen


def npz(path: Path, count: int) -> None:
    split = digits(count)
    with path.open("wb") as file:
        np.savez(file, images=split.images, labels=split.labels)


def table(path: Path, count: int) -> None:
    """As Kaggle's train.csv. Rows repeat after 6,000."""
    split, rows = digits(6000), io.BytesIO()
    np.savetxt(rows, np.c_[split.labels, split.images.reshape(-1, 784)], "%d", ",")
    header = ",".join(["label", *(f"pixel{index}" for index in range(784))])
    path.write_bytes(f"{header}\n".encode() + rows.getvalue() * (count // 6000))


def written(seed: int, lines: int, length: int, height: int) -> tuple[Image.Image, str]:
    """MNIST's test digits in dark ink on grainy, unevenly lit paper, and their text."""
    random = np.random.default_rng(seed)
    chosen = mnist().test.take(random.integers(10_000, size=lines * length))
    rows = chosen.images[:, :, 4:24].reshape(lines, length, 28, 20).swapaxes(1, 2)
    ink = np.pad(rows, ((0, 0), (5, 5), (0, 0), (0, 0))).reshape(38 * lines, -1)
    ink = Image.fromarray(np.pad(ink, ((0, 0), (8, 8))))
    ink = np.asarray(ink.resize([side * height // 20 for side in ink.size]))
    paper = np.linspace(235, 190, ink.shape[1]) + random.normal(0, 3, ink.shape)
    picture = Image.fromarray((paper * (1 - ink / 320)).astype(np.uint8))
    return picture, "".join(map(str, chosen.labels))


def pages(path: Path, count: int) -> None:
    path.mkdir()
    for index in range(count):
        written(index, 5, 8, 110)[0].save(path / f"{index}.jpg")


def crops(path: Path, count: int) -> None:
    path.mkdir()
    rows = ["file,text"]
    for index in range(count):
        picture, text = written(index, 1, 5, 36)
        picture.save(path / f"{index}.jpg")
        rows.append(f"{index}.jpg,{text}")
    (path / "labels.csv").write_text("\n".join(rows))


def pdf(path: Path, count: int) -> None:
    first, *others = (written(index, 5, 8, 110)[0] for index in range(count))
    first.save(path, save_all=True, append_images=others, resolution=200)


def archive(path: Path, count: int) -> None:
    """A folder of pictures for each class. Pictures repeat after 2,000."""
    contents = []
    for index in range(2000):
        (picture, text), buffer = written(index, 1, 1, 40), io.BytesIO()
        picture.save(buffer, "jpeg")
        contents.append((text, buffer.getvalue()))
    with zipfile.ZipFile(path, "w") as files:
        for index in range(count):
            text, content = contents[index % len(contents)]
            files.writestr(f"{text}/{index}.jpg", content)


def models(path: Path, count: int) -> None:
    path.mkdir()
    for index in range(count):
        inkdigit.load_model().save(path / f"{index}.onnx")
