"""The reader: accuracy on labelled pictures, speed beside RapidOCR, and memory."""

import csv
import re
from collections import Counter
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import typer
from common import INKDIGIT, measure, median_seconds, peer, show, versus
from PIL import Image

import inkdigit
from inkdigit.runtime.files import ASSETS

SETS = ("singles", "pages", "amounts", "cells")

app = typer.Typer()


def rows_of(folder: Path) -> list[dict[str, str]]:
    with (folder / "labels.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def edits(row: dict[str, str], text: str) -> int:
    """Digits to add, drop or change. Pages tagged `scattered` have no reading order."""
    truth, read = (re.sub(r"\D", "", each) for each in (row["text"], text))
    if "scattered" in row.get("kind", ""):
        return max((Counter(a) - Counter(b)).total() for a, b in ((truth, read), (read, truth)))
    steps = np.arange(len(read) + 1)
    costs = steps
    for count, digit in enumerate(truth, 1):
        changed = costs[:-1] + np.array([digit != other for other in read], int)
        costs = np.r_[count, np.minimum(changed, costs[1:] + 1)]
        costs = np.minimum.accumulate(costs - steps) + steps
    return int(costs[-1])


def wrong_digits(folder: Path, rows: list[dict[str, str]], model: Path | None = None):
    readings = list(inkdigit.Reader(model).read_all(folder / row["file"] for row in rows))
    return readings, np.array([edits(row, r.text) for row, r in zip(rows, readings, strict=True)])


@app.command()
def accuracy(data: Path, model: Path | None = None) -> None:
    """DATA has a folder for each set, each with a labels.csv."""
    for name in SETS:
        rows = rows_of(data / name)
        readings, wrong = wrong_digits(data / name, rows, model)
        ok = np.array([reading.status == "ok" for reading in readings])
        show(
            f"{name} ({len(rows)})",
            f"exact {np.mean(wrong == 0):.1%}",
            f"even rows {np.mean(wrong[::2] == 0):.1%}, odd rows {np.mean(wrong[1::2] == 0):.1%}",
            f"digit error {wrong.sum() / sum(edits(row, '') for row in rows):.1%}",
            f"ok {ok.mean():.1%}, of which wrong {np.count_nonzero(wrong[ok])} in {ok.sum()}",
            f"mean confidence {np.mean([reading.confidence for reading in readings]):.1%}",
        )


@app.command()
def speed(data: Path) -> None:
    """Both read from files, with their models loaded and every core allowed."""
    reader = inkdigit.Reader()
    for name, mode in (("pages", "pages"), ("amounts", "crops")):
        files = [data / name / row["file"] for row in rows_of(data / name)]
        theirs = 1000 * peer("peer_rapidocr.py", mode, *files).json["seconds"] / len(files)
        for manner, parallel in (("as a batch", True), ("one by one", False)):
            ours = median_seconds(lambda f=files, p=parallel: list(reader.read_all(f, parallel=p)))
            versus(f"{name}, {manner}", 1000 * ours / len(files), theirs, "ms")
    photo = data / "pages" / rows_of(data / "pages")[1]["file"]
    ours = median(measure(*INKDIGIT, "read", photo).seconds for _ in range(5))
    versus(
        "cold start",
        ours,
        median(peer("peer_rapidocr.py", "cold", photo).seconds for _ in range(3)),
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
            exact = [np.mean(wrong_digits(data / name, unseen, m)[1] == 0) for m in (None, model)]
            show(name, f"before {exact[0]:.1%}", f"after {exact[1]:.1%}")


if __name__ == "__main__":
    app()
