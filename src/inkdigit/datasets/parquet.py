"""Parquet files with a column of encoded images, as Hugging Face publishes MNIST."""

import json
from collections.abc import Sequence

import pyarrow
import pyarrow.parquet

from inkdigit.datasets.arrays import Part
from inkdigit.datasets.arrow import arrow_file
from inkdigit.datasets.picture_sets import Entry, picture_part
from inkdigit.datasets.tree import Content, Tree, content_of
from inkdigit.runtime.errors import InkdigitError


def parquet_part(tree: Tree, names: Sequence[str]) -> Part:
    return picture_part(
        [entry for name in names for entry in _entries(tree[name], name)], named=False
    )


def _entries(stored: Content, path: str) -> list[Entry]:
    try:
        table = pyarrow.parquet.ParquetFile(arrow_file(content_of(stored))).read()
    except (OSError, pyarrow.ArrowException) as error:
        raise InkdigitError(f"{path} is truncated or is not Parquet. Copy it again.") from error
    columns = {name.lower(): name for name in table.column_names}
    image = columns.get("image", columns.get("img"))
    if image is None:
        raise InkdigitError(f"{path} has no `image` column, only {', '.join(list(columns)[:5])}.")
    label = columns.get("label")
    description = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    names = description.get("info", {}).get("features", {}).get(label, {}).get("names")
    labels = table[label].to_pylist() if label else [None] * len(table)
    entries = []
    for row, (cell, value) in enumerate(zip(table[image].to_pylist(), labels, strict=True), 1):
        where = f"{path}, row {row}"
        content = cell.get("bytes") if isinstance(cell, dict) else cell
        if not isinstance(content, bytes):
            raise InkdigitError(f"{where}: the image is missing.")
        if value == -1:  # Hugging Face's mark for no label.
            value = None
        if names and isinstance(value, int) and 0 <= value < len(names):
            value = names[value]
        entries.append(Entry(where, content, None if value is None else str(value)))
    return entries
