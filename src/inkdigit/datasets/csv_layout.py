"""Work out where a table of pixels starts, and what its columns are."""

import codecs
import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.headed_csv import DELIMITERS
from inkdigit.runtime.ordering import natural_key

PIXELS = 784
TITLE_CELLS = 20  # A row above the table with more cells than this is data, not a title.
INDEX_NAMES = ("", "id", "index", "imageid", "image_id", "unnamed: 0", "row", "#")
LABEL_NAMES = ("label", "labels", "class", "target", "digit", "y")

Roles = tuple[list[int], int | None]  # The pixels' columns in order, and the label's.


@dataclass(frozen=True)
class CsvLayout:
    delimiter: str
    start: int  # The byte at which the data begins.
    rows_above: int
    width: int  # Cells in a row, with any empty columns.
    columns: list[int]  # Those that are used.
    roles: Roles | None  # None if no header settles them.
    ids: int | None = None  # The column that the header names as an id or an index.
    names_ids: bool = False  # It calls that column an id.

    @property
    def text_columns(self) -> list[int]:
        """Those that may hold the label or an index."""
        if self.roles is not None:
            return [column for column in (self.roles[1], self.ids) if column is not None]
        return [*self.columns[: len(self.columns) - PIXELS], self.columns[-1]]


def lines(content: bytes, start: int) -> Iterator[re.Match[bytes]]:
    return re.compile(rb"([^\r\n]*)(?:\r\n|\r|\n|$)").finditer(content, start)


def cells(line: re.Match[bytes], delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line[1].decode()], delimiter=delimiter), [])]


def number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def layout_of(content: bytes, path: str) -> CsvLayout:
    top = list(itertools.islice(lines(content, 3 * content.startswith(codecs.BOM_UTF8)), 60))
    longest = max((line[1] for line in top), key=len).decode()
    delimiter = next((d for d in DELIMITERS if longest.count(d) >= PIXELS // 2), ",")
    rows = [cells(line, delimiter) for line in top]
    full = [index for index, row in enumerate(rows) if sum(map(bool, row)) > TITLE_CELLS]
    if not full:
        raise InkdigitError(f"{path} has no rows of pixels. Give 784 values a row, and a label.")
    at, first = full[0], rows[full[0]]
    # pandas names unnamed columns 0, 1, 2 and so on, which no row of pixels could be.
    has_header = number(first[len(first) // 2]) is None or "783" in first
    if has_header and len(full) == 1:
        raise InkdigitError(f"{path} has a header and no images.")
    columns = [c for c in range(len(first)) if any(any(rows[r][c : c + 1]) for r in full)]
    roles = _named_roles({c: first[c].lower() for c in columns}, path) if has_header else None
    ids = next((c for c in columns if first[c].lower() in INDEX_NAMES), None) if roles else None
    if roles is None and len(columns) == PIXELS:
        roles = columns, None
    if roles is not None:
        columns = sorted([*roles[0], *([] if roles[1] is None else [roles[1]])])
    if not PIXELS <= len(columns) <= PIXELS + 2 or (roles and len(roles[0]) != PIXELS):
        raise InkdigitError(
            f"{path}, row {at + 1}: {len(roles[0]) if roles else len(columns)} columns of pixels. "
            "Give 784, with at most a label and an index."
        )
    start = top[at].end() if has_header else top[at].start()
    return CsvLayout(
        delimiter,
        start,
        at + has_header,
        len(first),
        columns,
        roles,
        ids,
        ids is not None and first[ids].lower().endswith("id"),
    )


def _named_roles(header: dict[int, str], path: str) -> Roles | None:
    """Pixels have names that differ only in their numbers, such as pixel7 or 3x12."""
    shapes = {column: re.sub("[0-9]+", "0", name) for column, name in header.items()}
    shape, count = Counter(shapes.values()).most_common(1)[0]
    pixels = [column for column in header if shapes[column] == shape]
    others = [c for c in header if shapes[c] != shape and header[c] not in INDEX_NAMES]
    named = [column for column in others if header[column] in LABEL_NAMES]
    if count < PIXELS // 2 or (count > PIXELS and not named):  # The names do not tell.
        return None
    if len(named or others) > 1:
        raise unclear_label(path)
    if len({header[column] for column in pixels}) == count:
        pixels.sort(key=lambda column: natural_key(header[column]))
    return pixels, next(iter(named or others), None)


def unclear_label(path: str) -> InkdigitError:
    return InkdigitError(
        f"{path}: cannot tell which column holds the labels. Name it `label` in a header row."
    )
