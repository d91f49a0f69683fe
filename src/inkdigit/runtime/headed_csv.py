"""Read a CSV file with a header, as people and spreadsheets save one."""

import csv
import io
import itertools
from collections.abc import Callable
from typing import NamedTuple

from inkdigit.runtime.errors import InkdigitError

DELIMITERS = "\t;|,"  # The comma is last, because it is also a decimal mark.
TITLE_ROWS = 30  # The header may stand under this many.


class HeadedCsv(NamedTuple):
    delimiter: str
    titles: list[str]
    rows: list[tuple[int, list[str]]]  # Those that are not empty, with their numbers from 1.

    @property
    def header(self) -> list[str]:
        return [title.lower() for title in self.titles]


def read_headed_csv(
    content: bytes, name: object, is_header: Callable[[list[str]], bool]
) -> HeadedCsv | None:
    """None if no row near the top is the header."""
    try:
        text = content.decode("utf-8-sig")
        for delimiter in DELIMITERS:
            reader = csv.reader(
                io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
            )
            rows = enumerate(([cell.strip(" \t\r\n\xa0") for cell in row] for row in reader), 1)
            for _, row in itertools.islice(rows, TITLE_ROWS):
                if is_header([cell.lower() for cell in row]):
                    return HeadedCsv(delimiter, row, [each for each in rows if any(each[1])])
    except (UnicodeDecodeError, csv.Error) as error:
        raise InkdigitError(f"{name} is not UTF-8 text. Save it as CSV UTF-8.") from error
    return None
