"""The reader: accuracy on labelled pictures, speed beside RapidOCR, and memory."""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from common import INKDIGIT, measure, peer, show, versus
from PIL import Image, ImageOps
from scoring import Row, rows_of, score

import inkdigit
from inkdigit.reading.spelling import numbers_in
from inkdigit.runtime.files import ASSETS

# Each set, with the mode in which RapidOCR reads it best.
SETS = {
    "singles": "crops",
    "pages": "pages",
    "amounts": "crops",
    "cells": "pages",
    "dockets": "crops",
    "prose": "pages",
    "signs": "crops",
}

app = typer.Typer()


def turned(path: Path, index: int) -> Image.Image:
    """By one, two and three right angles in turn."""
    with Image.open(path) as image:
        return ImageOps.exif_transpose(image).rotate(90 * (1 + index % 3), expand=True)


def texts_in(folder: Path, rows: list[Row], model: Path | None) -> list[str]:
    return [
        each.text for each in inkdigit.Reader(model).read_all(folder / row["file"] for row in rows)
    ]


@app.command()
def accuracy(data: Path, model: Path | None = None, turn: bool = False) -> None:
    """DATA has a folder for each set, each with a labels.csv. `--turn` turns the pictures first."""
    reader = inkdigit.Reader(model)
    for name in SETS:
        rows = rows_of(data / name)
        paths = [data / name / row["file"] for row in rows]
        readings = list(reader.read_all(map(turned, paths, range(len(paths))) if turn else paths))
        texts = [reading.text for reading in readings]
        whole = score(rows, texts)
        unflagged = [
            right
            for right, each in zip(whole.right, readings, strict=True)
            if each.status != "review"
        ]
        sure = score(
            rows, [" ".join(n.text for n in each.numbers if n.status == "ok") for each in readings]
        )
        show(
            f"{name} ({len(rows)})",
            whole,
            f"odd rows: {score(rows[1::2], texts[1::2])}",
            f"unflagged {len(unflagged) / len(rows):.1%}",
            f"wrong {unflagged.count(False)} in {len(unflagged)}",
            *([f"ok numbers: found {sure.found:.1%}, true {sure.true:.1%}"] * (name == "prose")),
        )


@app.command()
def rapidocr(data: Path, sets: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Whole processes, side by side. The peer's numbers are picked out of its text as ours are."""
    for name in sets or SETS:
        rows = rows_of(data / name)
        paths = [data / name / row["file"] for row in rows]
        theirs = peer("peer_rapidocr.py", SETS[name], *paths)
        numbers = [
            " ".join(n.text for line in lines for n in numbers_in(line))
            for lines in theirs.json["texts"]
        ]
        versus(name, measure(*INKDIGIT, "read", *paths).seconds, theirs.seconds)
        show("  RapidOCR", score(rows, numbers))
    photo = data / "pages" / rows_of(data / "pages")[1]["file"]
    ours = median(measure(*INKDIGIT, "read", photo).seconds for _ in range(5))
    versus(
        "cold start",
        ours,
        median(peer("peer_rapidocr.py", "pages", photo).seconds for _ in range(3)),
    )


@app.command()
def memory() -> None:
    """Peak memory and time of `inkdigit read`, on a small job and a large one of each kind."""
    sample = Image.open(ASSETS / "sample.jpg")
    crop = sample.crop((30, 40, 250, 130))
    with TemporaryDirectory() as scratch:
        jobs = [Path(scratch, name) for name in ("1000", "10000", "50.pdf", "500.pdf")]
        for job in jobs:
            if job.suffix:
                sample.save(
                    job, save_all=True, append_images=[sample] * (int(job.stem) - 1), resolution=200
                )
                continue
            job.mkdir()
            for index in range(int(job.name)):
                crop.save(job / f"{index}.jpg")
        photo = Image.new("RGB", (8660, 5774), (225, 220, 210))
        photo.paste(sample.resize((8660, 2694)), (0, 1500))
        for name in ("50-megapixels.jpg", "50-megapixels.png"):
            jobs.append(Path(scratch, name))
            photo.save(jobs[-1], compress_level=1)
        for job in jobs:
            done = measure(*INKDIGIT, "read", job, "--format", "csv")
            show(job.name, f"{done.seconds:.1f} s", f"{done.megabytes:.0f} MB", done.output[-45:])


@app.command()
def teaching(data: Path) -> None:
    """Teach on 300 amounts, then read the other 100, and the singles."""
    rows = rows_of(data / "amounts")
    with TemporaryDirectory() as scratch:
        labels, model = Path(scratch, "labels.csv"), Path(scratch, "taught.onnx")
        lines = [
            f"{(data / 'amounts' / row['file']).resolve()},{row['text']}" for row in rows[:300]
        ]
        labels.write_text("\n".join(["file,text", *lines]))
        done = measure(*INKDIGIT, "teach", labels, "--out", model)
        show("teach", f"{done.seconds:.0f} s", f"{done.megabytes:.0f} MB", done.output)
        for name, unseen in (("amounts", rows[300:]), ("singles", rows_of(data / "singles"))):
            exact = [score(unseen, texts_in(data / name, unseen, m)).exact for m in (None, model)]
            show(name, f"before {exact[0]:.1%}", f"after {exact[1]:.1%}")


if __name__ == "__main__":
    app()
