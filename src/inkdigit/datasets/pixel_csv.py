"""Kaggle-style tables: a row an image, with 784 pixels, and perhaps a label and an index."""

import csv
import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.datasets.arrays import Part, part_of
from inkdigit.datasets.byte_table import byte_table
from inkdigit.datasets.csv_layout import (
    PIXELS,
    Layout,
    Roles,
    cells,
    layout_of,
    lines,
    number,
    unclear_label,
)
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.files import read_unpacked

DECIMAL = re.compile(r"[0-9]+(?=[.,eE])([.,][0-9]*)?([eE]\+?[0-9]{1,2})?")

Parsed = tuple[NDArray[Any], NDArray[Any] | None]  # The pixels, and the labels.


def csv_part(path: Path) -> Part:
    content = read_unpacked(path)
    try:
        layout = layout_of(content, path)
        try:
            pixels, labels = _parse_bytes(content, layout, path) or _parse(content, layout, path)
        except ValueError as error:
            raise InkdigitError(f"{path}, {_first_fault(content, layout) or error}") from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise InkdigitError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from error
    return part_of(pixels, labels, path.name)


def _parse_bytes(content: bytes, layout: Layout, path: Path) -> Parsed | None:
    if (table := byte_table(content, layout)) is None:
        return None
    pixels, label = layout.roles or _roles_from_values(
        layout.columns, lambda c: table[:, c].astype(float), path
    )
    in_order = pixels == list(range(pixels[0], pixels[0] + PIXELS))
    chosen = table[:, pixels[0] : pixels[0] + PIXELS] if in_order else table[:, pixels]
    return chosen, None if label is None else table[:, label]


def _table(content: bytes, layout: Layout, pixel_type: str) -> Any:
    """Columns are named by their positions."""
    import pyarrow.csv

    types = dict.fromkeys(map(str, layout.columns), pixel_type)
    types |= dict.fromkeys(map(str, layout.text_columns), "string")
    blank = f'{layout.delimiter} \t"\x1a'
    sample = content[layout.start : layout.start + 100_000]
    decimal_comma = layout.delimiter != "," and re.search(rb"\d,\d", sample)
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
            include_columns=list(types),
            null_values=[""],
            decimal_point="," if decimal_comma else ".",
        ),
    )


def _without_empty_rows(table: Any) -> Any:
    """Spreadsheets save an empty row as a row of empty cells."""
    middle = table[PIXELS // 2]
    if not middle.null_count:
        return table
    for column in table.filter(middle.is_null()).columns:
        if any(value not in (None, "") for value in column.to_pylist()):
            raise ValueError("a pixel is missing")
    return table.filter(middle.is_valid())


def _parse(content: bytes, layout: Layout, path: Path) -> Parsed:
    """Raises ValueError for any fault in the data, which `_first_fault` then locates."""
    try:
        table = _table(content, layout, dtype := "uint8")
    except ValueError:
        table = _table(content, layout, dtype := "float32")
    table = _without_empty_rows(table)
    texts = {
        c: np.char.strip(np.array(table[str(c)].to_pylist(), str)) for c in layout.text_columns
    }

    def numbers(column: int) -> NDArray[Any]:
        """NaN stands for text and for empty cells."""
        if column not in texts:
            return np.asarray(table[str(column)].to_numpy())
        return _each_distinct(number, texts[column]).astype(float)

    pixels, label = layout.roles or _roles_from_values(layout.columns, numbers, path)
    by_pixel = np.empty((PIXELS, len(table)), dtype)
    for row, column in enumerate(pixels):
        values = numbers(column)
        if not 0 <= values.min() <= values.max() <= 255:
            raise ValueError("a pixel is missing or out of range")
        by_pixel[row] = values
    if label is not None and (texts[label] == "").any():
        raise ValueError("a label is missing")
    return cv2.transpose(by_pixel), None if label is None else _each_distinct(_label, texts[label])


def _each_distinct(function: Callable[[str], object], texts: NDArray[Any]) -> NDArray[Any]:
    distinct, codes = np.unique(texts, return_inverse=True)
    return np.array([function(text) for text in distinct.tolist()])[codes]


def _label(cell: str) -> str:
    """7.0 and 7e0 are the class 7."""
    value = number(cell) if DECIMAL.fullmatch(cell) else None
    return str(int(value)) if value is not None and value.is_integer() else cell


def _roles_from_values(
    columns: list[int], numbers: Callable[[int], NDArray[Any]], path: Path
) -> Roles:
    steps = np.diff(numbers(columns[0]))
    if len(columns) == PIXELS + 2 or (len(steps) >= 10 and (steps == 1).all()):
        columns = columns[1:]  # An index.
    if len(columns) == PIXELS:
        return columns, None
    # A pixel is like the one beside it, and a label is not.
    at_start, at_end = (
        np.nan_to_num(np.abs(numbers(end) - numbers(beside)), nan=255).mean()
        for end, beside in (columns[:2], columns[:-3:-1])
    )
    if max(at_start, at_end) <= 3 * min(at_start, at_end):
        raise unclear_label(path)
    return (columns[1:], columns[0]) if at_start > at_end else (columns[:-1], columns[-1])


@functools.lru_cache(1024)
def _is_pixel(cell: str) -> bool:
    value = number(cell)
    return value is not None and 0 <= value <= 255


def _first_fault(content: bytes, layout: Layout) -> str | None:
    texts = layout.text_columns
    for at, line in enumerate(lines(content, layout.start), layout.rows_above + 1):
        row = cells(line, layout.delimiter)
        if not any(row):
            continue
        if len(row) != layout.width:
            return f"row {at}: {len(row)} values, where the first row has {layout.width}."
        for column in layout.columns:
            if not row[column]:
                missing = "the label" if column in texts else "a pixel"
                return f"row {at}, column {column + 1}: {missing} is missing."
            if column not in texts and not _is_pixel(row[column]):
                return f"row {at}, column {column + 1}: {row[column][:20]!r} is not in 0..255."
    return None
