"""Parse a table that holds nothing but whole numbers up to 255, as Kaggle's files do.

Whole-array arithmetic on the text is several times as fast as a general parser, in less memory.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from inkdigit.datasets.csv_layout import Layout
from inkdigit.runtime.parallel import ordered_map

PIECE = 1 << 19  # Bytes: few enough that a piece's arrays stay in cache.


def byte_table(content: bytes, layout: Layout) -> NDArray[np.uint8] | None:
    """[rows, layout.width], or None if any cell or row is otherwise."""
    tables = []
    for table in ordered_map(partial(_parsed, layout), _pieces(content, layout.start)):
        if table is None:
            return None
        tables.append(table)
    return np.concatenate(tables) if tables else None


def _pieces(content: bytes, start: int) -> Iterator[bytes]:
    while start < len(content):
        end = content.find(b"\n", start + PIECE) + 1 or len(content)
        yield content[start:end]
        start = end


def _parsed(layout: Layout, lines: bytes) -> NDArray[np.uint8] | None:
    lines = lines.replace(b"\r\n", b"\n") if b"\r" in lines else lines
    text = np.frombuffer(b"".join((b"\n\n\n", lines.rstrip(b"\n"), b"\n")), np.uint8)
    digits = text - np.uint8(ord("0"))
    is_digit = digits < 10
    digits *= is_digit
    # Place i of these tells of the three characters before place i of `text[3:]`.
    hundreds, tens, units = (digits[start : start - 3] for start in range(3))
    has_hundreds, has_tens, has_units = (is_digit[start : start - 3] for start in range(3))
    values = (hundreds * has_tens) * np.uint16(100) + (tens * np.uint8(10) + units)
    ends, continues = np.flatnonzero(~is_digit[3:]), is_digit[3:] & has_units
    rows, extra = divmod(len(ends), layout.width)
    sound = (
        not extra
        and (text[3:][ends[layout.width - 1 :: layout.width]] == ord("\n")).all()
        and np.count_nonzero(text == ord(layout.delimiter)) == len(ends) - rows
        and (is_digit[3:] | has_units).all()  # No cell is empty.
        and not (continues & has_tens & has_hundreds).any()
        and not (continues & (values == 0)).any()  # 07 may be a class's name.
    )
    if not sound or (cells := values.take(ends)).max() > 255:
        return None
    return np.asarray(cells, np.uint8).reshape(rows, layout.width)
