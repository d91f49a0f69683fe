"""Tables and forms: accuracy and speed on real pages beside the peers, and how their cost grows."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import NamedTuple

import inputs
import typer
from common import INKDIGIT, measure, peer, show, versus

UNKNOWN = "?"  # In the truth: the cell is not scored.
MISSING = {"text": "", "status": "missing"}

app = typer.Typer()


class Outcome(NamedTuple):
    written: str
    read: str
    status: str


def number(text: str) -> str:
    """A comma counts as a point, and a whole number's leading zeros do not count."""
    text = text.strip().replace(",", ".").lstrip("+").rstrip("%")
    is_number = re.fullmatch(r"[-\d.:/½¼¾ ]+", text) and re.search(r"[\d½¼¾]", text)
    return (text.lstrip("0") or "0") if text.isdecimal() else text if is_number else ""


def outcome(truth: str, cell: dict[str, str]) -> Outcome:
    return Outcome(
        number(truth), number(cell["text"]) * (cell["status"] != "words"), cell["status"]
    )


def report(name: str, pages: Sequence[Sequence[Outcome]]) -> None:
    """A number that was passed as `empty` counts as unflagged, since nobody would check it."""
    every = [each for page in pages for each in page]
    numbers = [own for page in pages if (own := [each for each in page if each.written])]
    unflagged = [e for e in every if e.status == "ok" or (e.written and e.status == "empty")]
    others = [each for each in every if not each.written]
    show(
        f"{name} ({len(pages)})",
        f"right {mean(mean(e.read == e.written for e in page) for page in numbers):.1%}",
        f"ok {mean(each.status == 'ok' for page in numbers for each in page):.1%}",
        f"wrong {sum(each.read != each.written for each in unflagged)} in {len(unflagged)}",
        f"invented {sum(bool(each.read) for each in others)} in {len(others)}",
    )


def laid_over(truth: Path, tables: Sequence[Sequence[Sequence[dict]]]) -> list[Outcome]:
    """The truth is a block of one table. It is put where most of its numbers vote for it to be."""
    rows = csv.reader(truth.read_text("utf-8").splitlines())
    known = [(r, c, t) for r, row in enumerate(rows) for c, t in enumerate(row) if t != UNKNOWN]
    cells = {
        (index, r, c): cell
        for index, table in enumerate(tables)
        for r, row in enumerate(table)
        for c, cell in enumerate(row)
    }
    places: dict[str, list[tuple[int, int, int]]] = {}
    for place, cell in cells.items():
        places.setdefault(number(cell["text"]), []).append(place)
    votes = Counter(
        (index, row - r, column - c)
        for r, c, text in known
        if number(text)
        for index, row, column in places.get(number(text), ())
    )
    index, down, across = max(votes, key=votes.__getitem__, default=(-1, 0, 0))
    return [
        outcome(text, cells.get((index, r + down, c + across), MISSING)) for r, c, text in known
    ]


def objects(output: str, path: Path) -> Iterator[dict]:
    return (each for each in map(json.loads, output.splitlines()) if each["file"] == str(path))


@app.command()
def tables(data: Path, peers: bool = True) -> None:
    """DATA has pictures, each with a NAME.truth.csv that holds a block of its table's cells."""
    paths = sorted(path for path in data.iterdir() if path.suffix != ".csv")
    truths = [path.with_suffix(".truth.csv") for path in paths]
    ours = measure(*INKDIGIT, "table", *paths, "--format", "jsonl")
    found = ([each["rows"] for each in objects(ours.output, path)] for path in paths)
    pages = list(map(laid_over, truths, found))
    report("tables", pages)
    report("  odd ones", pages[1::2])
    if peers:
        theirs = peer("peer_img2table.py", *paths)
        found = (
            [[[{"text": text, "status": "ok"} for text in row] for row in table] for table in page]
            for page in theirs.json["tables"]
        )
        report("  img2table", list(map(laid_over, truths, found)))
        versus("  time", ours.seconds, theirs.seconds)


@app.command()
def forms(data: Path, peers: bool = True) -> None:
    """DATA has a folder for each form: its copies, a template.toml and their truth.csv."""
    every, odd, times = [], [], [0.0, 0.0]
    for folder in sorted(data.iterdir()):
        rows = list(csv.DictReader((folder / "truth.csv").read_text("utf-8").splitlines()))
        paths = [folder / row.pop("file") for row in rows]
        ours = measure(*INKDIGIT, "form", folder / "template.toml", *paths, "--format", "jsonl")
        pages = [
            [
                outcome(text, fields.get(name, MISSING))
                for name, text in row.items()
                if text != UNKNOWN
            ]
            for row, path in zip(rows, paths, strict=True)
            for fields in [next(objects(ours.output, path))["fields"]]
        ]
        report(folder.name, pages)
        every, odd = every + pages, odd + pages[1::2]
        if peers:
            theirs = peer("peer_rapidocr.py", "pages", *paths).seconds
            versus("  time", ours.seconds, theirs)
            times = [times[0] + ours.seconds, times[1] + theirs]
    report("forms", every)
    report("  odd ones", odd)
    if peers:
        versus("  time", *times)


@app.command()
def growth() -> None:
    """Time and peak memory by the cells on a page, and by the number of pages."""
    with TemporaryDirectory() as scratch:
        for count, rows, columns in ((1, 30, 10), (1, 100, 30), (100, 3, 3), (1000, 3, 3)):
            folder = Path(scratch, f"{count}-{rows}")
            inputs.forms(folder, count, rows, columns)
            for command in (["table"], ["form", folder / "template.toml"]):
                done = measure(*INKDIGIT, *command, folder, "--out", f"{folder}.{command[0]}.csv")
                size = f"{count:,} of {rows * columns:,} cells"
                show(command[0], size, f"{done.seconds:.1f} s", f"{done.megabytes:.0f} MB")


if __name__ == "__main__":
    app()
