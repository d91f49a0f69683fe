"""Kaggle-style tables: a row an image, with 784 pixels, and perhaps a label and an index."""

import csv
import functools
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.datasets.arrays import Part, part_of
from inkdigit.datasets.arrow import arrow_file
from inkdigit.datasets.csv_layout import (
    PIXELS,
    CsvLayout,
    Roles,
    cells,
    layout_of,
    lines,
    number,
    unclear_label,
)
from inkdigit.datasets.idx import emnist_upright
from inkdigit.datasets.names import class_name
from inkdigit.datasets.tree import Content, unpacked
from inkdigit.runtime.errors import InkdigitError

Parsed = tuple[NDArray[Any], NDArray[Any] | None, list[str]]  # The pixels, the labels and the ids.


def csv_part(stored: Content, path: str) -> Part:
    content = unpacked(stored, path)
    try:
        layout = layout_of(content, path)
        try:
            pixels, labels, keys = _parse(content, layout, path)
        except ValueError as error:
            raise InkdigitError(f"{path}, {_first_fault(content, layout) or error}") from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise InkdigitError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from error
    return replace(
        part_of(emnist_upright(pixels.reshape(-1, 28, 28), path), labels, path), keys=keys
    )


def _table(content: bytes, layout: CsvLayout, pixel_type: str) -> Any:
    """Columns are named by their positions."""
    import pyarrow.csv

    types = dict.fromkeys(map(str, layout.columns), pixel_type)
    types |= dict.fromkeys(map(str, layout.text_columns), "string")
    sample = content[layout.start : layout.start + 100_000]
    decimal_comma = layout.delimiter != "," and re.search(rb"\d,\d", sample)
    return pyarrow.csv.read_csv(
        arrow_file(memoryview(content)[layout.start :]),
        pyarrow.csv.ReadOptions(
            column_names=list(map(str, range(layout.width))), block_size=4 << 20
        ),
        pyarrow.csv.ParseOptions(delimiter=layout.delimiter),
        pyarrow.csv.ConvertOptions(
            column_types=types,
            include_columns=list(types),
            null_values=[],
            decimal_point="," if decimal_comma else ".",
        ),
    )


def _without_empty_rows(content: bytes, layout: CsvLayout) -> bytes:
    """Spreadsheets save an empty row as a row of empty cells."""
    empty_row = re.compile(rf'(?<![^\r\n])[{layout.delimiter} \t"\x1a]++(?![^\r\n])'.encode())
    return content[: layout.start] + empty_row.sub(b"", content[layout.start :])


def _parse(content: bytes, layout: CsvLayout, path: str) -> Parsed:
    """Raises ValueError for any fault in the data, which `_first_fault` then locates."""
    try:
        table = _table(content, layout, dtype := "uint8")
    except ValueError:
        table = _table(_without_empty_rows(content, layout), layout, dtype := "float32")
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
    labels = None if label is None else _each_distinct(class_name, texts[label])
    if labels is not None and (labels == "").any():
        raise ValueError("a label is missing")
    others = [column for column in texts if column != label and column not in pixels]
    keys = texts[others[0]].tolist() if others else []
    # pandas numbers the rows from 0 unasked, and Kaggle wants them from 1.
    if not layout.names_ids and keys == list(map(str, range(len(keys)))):
        keys = []
    return cv2.transpose(by_pixel), labels, keys


def _each_distinct(function: Callable[[str], object], texts: NDArray[Any]) -> NDArray[Any]:
    distinct, codes = np.unique(texts, return_inverse=True)
    return np.array([function(text) for text in distinct.tolist()])[codes]


def _roles_from_values(
    columns: list[int], numbers: Callable[[int], NDArray[Any]], path: str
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


def _first_fault(content: bytes, layout: CsvLayout) -> str | None:
    texts = layout.text_columns
    for at, line in enumerate(lines(content, layout.start), layout.rows_above + 1):
        row = cells(line, layout.delimiter)
        if not any(row):
            continue
        if len(row) != layout.width:
            return f"row {at}: {len(row)} values, where the first row has {layout.width}."
        for column in layout.columns:
            if not (class_name(row[column]) if column in texts else row[column]):
                missing = "the label" if column in texts else "a pixel"
                return f"row {at}, column {column + 1}: {missing} is missing."
            if column not in texts and not _is_pixel(row[column]):
                return f"row {at}, column {column + 1}: {row[column][:20]!r} is not in 0..255."
    return None
