"""Kaggle-style tables: a row an image, with 784 pixels, and perhaps a label and an index."""

import codecs
import csv
import functools
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pyarrow
import pyarrow.csv
from numpy.typing import NDArray

from inkdigit.data.arrays import Part, part_of
from inkdigit.errors import InkdigitError
from inkdigit.files import read_unpacked
from inkdigit.tables import DELIMITERS

PIXELS = 784
TITLE_CELLS = 20  # A row above the table with more cells than this is data, not a title.
INDEX_NAMES = ("", "id", "index", "imageid", "image_id", "unnamed: 0", "row", "#")
LABEL_NAMES = ("label", "labels", "class", "target", "digit", "y")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    start: int  # The byte at which the data begins.
    rows_above: int
    width: int  # Cells in a row, with any empty columns at its ends.
    columns: range  # Those that hold something.
    header: list[str] | None


def csv_part(path: Path) -> Part:
    content = read_unpacked(path)
    try:
        layout = _layout(content, path)
        try:
            pixels, labels = _parse(content, layout, path)
        except ValueError as error:
            raise InkdigitError(f"{path}, {_first_fault(content, layout) or error}") from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise InkdigitError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from error
    return part_of(pixels, labels, path.name)


def _lines(content: bytes, start: int) -> Iterator[re.Match[bytes]]:
    return re.compile(rb"([^\r\n]*)(?:\r\n|\r|\n|$)").finditer(content, start)


def _cells(line: re.Match[bytes], delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line[1].decode()], delimiter=delimiter), [])]


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def _layout(content: bytes, path: Path) -> Layout:
    top = list(itertools.islice(_lines(content, 3 * content.startswith(codecs.BOM_UTF8)), 60))
    longest = max((line[1] for line in top), key=len).decode()
    delimiter = next((d for d in DELIMITERS if longest.count(d) >= PIXELS // 2), ",")
    rows = [_cells(line, delimiter) for line in top]
    full = [index for index, row in enumerate(rows) if sum(map(bool, row)) > TITLE_CELLS]
    if not full:
        raise InkdigitError(f"{path} has no rows of pixels. Give 784 values a row, and a label.")
    first = rows[full[0]]
    # pandas names unnamed columns 0, 1, 2 and so on, which no row of pixels could be.
    is_header = _number(first[len(first) // 2]) is None or "783" in first
    below = [rows[index] for index in full[: 1 + 5]]
    used = [c for c in range(len(first)) if any(row[c : c + 1] not in ([], [""]) for row in below)]
    columns = range(used[0], used[-1] + 1)
    if not PIXELS <= len(columns) <= PIXELS + 2:
        raise InkdigitError(
            f"{path}, row {full[0] + 1}: {len(columns)} columns. "
            "Give 784 pixels, with at most a label and an index."
        )
    if not is_header:
        return Layout(delimiter, top[full[0]].start(), full[0], len(first), columns, None)
    if len(full) == 1:
        raise InkdigitError(f"{path} has a header and no images.")
    header = [first[column].lower() for column in columns]
    return Layout(delimiter, top[full[0]].end(), full[0] + 1, len(first), columns, header)


def _table(content: bytes, layout: Layout, pixel_type: Any) -> Any:
    """The columns at the ends stay text, because any of them may turn out to be the label."""
    names = [str(column) for column in layout.columns]
    types = dict.fromkeys(names, pixel_type) | dict.fromkeys(
        [*names[:2], names[-1]], pyarrow.string()
    )
    blank = f'{layout.delimiter} \t"\x1a'
    sample = content[layout.start : layout.start + 100_000]
    return pyarrow.csv.read_csv(
        pyarrow.BufferReader(pyarrow.py_buffer(content)[layout.start :]),
        pyarrow.csv.ReadOptions(
            column_names=list(map(str, range(layout.width))), block_size=4 << 20
        ),
        pyarrow.csv.ParseOptions(
            delimiter=layout.delimiter,
            invalid_row_handler=lambda row: "error" if row.text.strip(blank) else "skip",
        ),
        pyarrow.csv.ConvertOptions(
            column_types=types,
            include_columns=names,
            null_values=[""],
            decimal_point="," if layout.delimiter != "," and re.search(rb"\d,\d", sample) else ".",
        ),
    )


def _parse(content: bytes, layout: Layout, path: Path) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """Raises ValueError for any fault in the data, which `_first_fault` then locates."""
    try:
        table = _table(content, layout, pyarrow.uint8())
    except pyarrow.ArrowInvalid:
        table = _table(content, layout, pyarrow.float32())
    if table[2].null_count:  # Spreadsheets save an empty row as a row of empty cells.
        empty = table.filter(table[2].is_null())
        if any(value not in (None, "") for column in empty.columns for value in column.to_pylist()):
            raise ValueError("a pixel is missing")
        table = table.filter(table[2].is_valid())
    if any(column.null_count for column in table.columns):
        raise ValueError("a pixel is missing")
    last = table.num_columns - 1
    ends = {c: np.char.strip(np.array(table[c].to_pylist(), str)) for c in (0, 1, last)}
    start, label = _roles(table, ends, layout.header, path)
    by_pixel = np.empty((PIXELS, len(table)), table[2].to_numpy().dtype)
    for row, column in enumerate(range(start, start + PIXELS)):
        values = _numbers(ends[column]) if column in ends else table[column].to_numpy()
        if not 0 <= values.min() <= values.max() <= 255:
            raise ValueError("a pixel is out of range")
        by_pixel[row] = values
    if label is None:
        return cv2.transpose(by_pixel), None
    if (ends[label] == "").any():
        raise ValueError("a label is missing")
    distinct, codes = np.unique(ends[label], return_inverse=True)
    names = [re.sub(r"^(\d+)[.,]0+(e\+00)?$", r"\1", name) for name in distinct]  # 7.0 is 7.
    return cv2.transpose(by_pixel), np.array(names)[codes]


def _numbers(cells: NDArray[Any]) -> NDArray[np.float64]:
    """NaN stands for text."""
    distinct, codes = np.unique(cells, return_inverse=True)
    return np.array([_number(cell) for cell in distinct], float)[codes]


def _roles(
    table: Any, ends: dict[int, NDArray[Any]], header: list[str] | None, path: Path
) -> tuple[int, int | None]:
    """The first pixel's column, and the label's."""
    extra, last = table.num_columns - PIXELS, table.num_columns - 1
    named = [column for column in ends if header and header[column] in LABEL_NAMES]
    counts_up = len(table) > 10 and bool((np.diff(_numbers(ends[0])) == 1).all())
    has_index = 0 not in named and (counts_up or bool(header and header[0] in INDEX_NAMES))
    first = int(extra == 2 or (extra == 1 and has_index and not named))
    if extra == first:
        return first, None
    if first in named or last in named:
        return (first + 1, first) if first in named else (first, last)
    # A pixel is like the one beside it, and a label is not.
    second = _numbers(ends[1]) if first == 0 else table[2].to_numpy()
    at_start, at_end = (
        np.nan_to_num(np.abs(_numbers(ends[column]) - beside), nan=255).mean()
        for column, beside in ((first, second), (last, table[last - 1].to_numpy()))
    )
    if not named and max(at_start, at_end) > 3 * min(at_start, at_end):
        return (first + 1, first) if at_start > at_end else (first, last)
    raise InkdigitError(
        f"{path}: cannot tell which column holds the labels. "
        "Put it first or last, and name it `label` in a header row."
    )


@functools.lru_cache(1024)
def _is_pixel(cell: str) -> bool:
    value = _number(cell)
    return value is not None and 0 <= value <= 255


def _first_fault(content: bytes, layout: Layout) -> str | None:
    extra = len(layout.columns) - PIXELS
    for number, line in enumerate(_lines(content, layout.start), layout.rows_above + 1):
        cells = _cells(line, layout.delimiter)
        if not any(cells):
            continue
        if len(cells) != layout.width:
            return f"row {number}: {len(cells)} values, where the first row has {layout.width}."
        for place, column in enumerate(layout.columns):
            cell, may_be_label = (
                cells[column],
                extra and (place < extra or column == layout.columns[-1]),
            )
            if not cell:
                missing = "the label or a pixel" if may_be_label else "a pixel"
                return f"row {number}, column {column + 1}: {missing} is missing."
            if not may_be_label and not _is_pixel(cell):
                return f"row {number}, column {column + 1}: {cell[:20]!r} is not in 0..255."
    return None
