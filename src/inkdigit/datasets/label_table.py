"""A table that says which picture shows what, such as a labels.csv."""

import re
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from inkdigit.datasets.tree import Content, Tree, content_of
from inkdigit.pictures.decoding import is_picture_name
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.headed_csv import HeadedCsv, read_headed_csv

LABELS_FILE = "labels.csv"
ONE_HOT_FILE = "_classes.csv"  # Roboflow's, with a column of 0s and 1s for each class.
FILE_NAMES = ("file", "filename", "file_name", "file name", "path", "image", "picture", "ocr")
TEXT_NAMES = ("text", "label", "class", "digit", "words", "choice", "transcription")
UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")  # Label Studio puts it before a file's name.


class LabelRow(NamedTuple):
    row: int  # From 1, as a spreadsheet shows it.
    file: str
    text: str


def labels_file(tree: Tree) -> str | None:
    """A tree's table. Other tools give theirs any name, which counts if no folders name classes."""
    tables = [name for name in tree if "/" not in name and name.lower().endswith(".csv")]
    if usual := [name for name in tables if name.lower() in (LABELS_FILE, ONE_HOT_FILE)]:
        return usual[0]
    folders = {PurePosixPath(name).parent for name in tree if is_picture_name(name)}
    for name in tables if len(folders) == 1 else ():
        table = read_headed_csv(content_of(tree[name]), name, _is_header)
        if table is not None and "confidence" not in table.header:  # Readings are not labels.
            return name
    return None


def listed(table: Content, tree: Tree | Path, name: str) -> list[tuple[LabelRow, Content]]:
    """A table's rows with their pictures, which are in a tree or relative to a folder."""
    by_name = defaultdict(list)
    for file in () if isinstance(tree, Path) else tree:
        by_name[PurePosixPath(file).name].append(file)
    found = []
    for row in read_label_table(content_of(table), name):
        files = [row.file]
        if row.file.startswith(
            "/data/"
        ):  # A path on Label Studio's server, which ends in the name.
            last = PurePosixPath(row.file).name
            for own in (last, UPLOAD_PREFIX.sub("", last)):
                files += by_name[own] if len(by_name[own]) == 1 else [own]
        there = [
            f for f in files if ((tree / f).is_file() if isinstance(tree, Path) else f in tree)
        ]
        if not there:
            raise InkdigitError(f"{name}, row {row.row}: there is no file {row.file}.")
        found.append(
            (
                row._replace(file=there[0]),
                tree / there[0] if isinstance(tree, Path) else tree[there[0]],
            )
        )
    return found


def read_label_table(content: bytes, name: str) -> list[LabelRow]:
    one_hot = name.lower().endswith(ONE_HOT_FILE)
    table = read_headed_csv(
        content, name, (lambda row: "filename" in row) if one_hot else _is_header
    )
    if table is None:
        raise InkdigitError(f"{name} has neither a `file,text` header nor rows of 784 pixels.")
    if "xmin" in table.header:
        raise InkdigitError(
            f"{name} has boxes for object detection. Export the data for classification."
        )
    found: dict[str, LabelRow] = {}
    for number, cells in table.rows:
        row = _row(table, number, cells, name, one_hot)
        if (first := found.setdefault(row.file, row)).text != row.text:
            raise InkdigitError(f"{name}, rows {first.row} and {number}: two texts for {row.file}.")
    if not found:
        raise InkdigitError(f"{name} has a header and no rows.")
    return list(found.values())


def _is_header(row: list[str]) -> bool:
    return bool(set(row) & set(FILE_NAMES) and set(row) & set(TEXT_NAMES))


def _column(header: list[str], names: tuple[str, ...]) -> int:
    return next(header.index(name) for name in names if name in header)


def _row(table: HeadedCsv, number: int, cells: list[str], name: str, one_hot: bool) -> LabelRow:
    width, file = len(table.header), _column(table.header, FILE_NAMES)
    text = width - 1 if one_hot else _column(table.header, TEXT_NAMES)
    if len(cells) <= max(file, text) or any(cells[width:]):
        raise InkdigitError(
            f"{name}, row {number}: {len(cells)} values, where the header has {width}. "
            "Put a text with a comma in quotes."
        )
    if not cells[file]:
        raise InkdigitError(f"{name}, row {number}: the file's name is missing.")
    chosen = (
        [table.titles[at] for at in range(width) if cells[at] == "1"] if one_hot else [cells[text]]
    )
    if len(chosen) != 1:
        raise InkdigitError(f"{name}, row {number}: {len(chosen)} classes are marked. Mark one.")
    return LabelRow(number, cells[file].replace("\\", "/").removeprefix("./"), chosen[0])
