"""Seeded inputs of any size, which no model learned from and no setting was chosen on."""

import functools
import io
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import inkdigit

mnist = functools.cache(inkdigit.load_data)

BLANK = ".blank.png"  # It is hidden, so that it is not taken for a copy.
CELL, MARGIN = (120, 56), 150  # Pixels.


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


def sheet(seed: int | None, rows: int, columns: int) -> Image.Image:
    """A ruled table under a printed title. Each cell has a number, unless the seed is None."""
    page = Image.new("L", (columns * CELL[0] + 2 * MARGIN, rows * CELL[1] + 2 * MARGIN), 235)
    draw, random = ImageDraw.Draw(page), np.random.default_rng(seed)
    draw.text((MARGIN, 30), "Daily counts at the weighing station", 20, ImageFont.load_default(44))
    draw.text(
        (MARGIN, page.height - 90), "Write one value in each box.", 20, ImageFont.load_default(36)
    )
    for row, column in np.ndindex(rows, columns):
        left, top = MARGIN + column * CELL[0], MARGIN + row * CELL[1]
        draw.rectangle((left, top, left + CELL[0], top + CELL[1]), None, 60, 1)
        if seed is not None:
            images = mnist().test.images[random.integers(10_000, size=random.integers(1, 4))]
            ink = Image.fromarray(np.hstack(images[:, :, 5:23]))
            page.paste(40, (left + 16, top + 7), ink.resize((ink.width * 3 // 2, 42)))
    return page if seed is None else page.rotate(random.normal(0, 1), Image.BICUBIC, fillcolor=235)


def tables(path: Path, count: int, rows: int = 20, columns: int = 8) -> None:
    path.mkdir()
    for index in range(count):
        sheet(index, rows, columns).save(path / f"{index}.jpg")


def forms(path: Path, count: int, rows: int = 10, columns: int = 6) -> None:
    tables(path, count, rows, columns)
    sheet(None, rows, columns).save(path / BLANK)
    box = [MARGIN, MARGIN, MARGIN + columns * CELL[0], MARGIN + rows * CELL[1]]
    block = f"[fields.count]\nbox = {box}\nrows = {rows}\ncolumns = {columns}"
    (path / "template.toml").write_text(f'picture = "{BLANK}"\n{block}\n')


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
