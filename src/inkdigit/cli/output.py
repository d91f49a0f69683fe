"""Print results on standard output."""

import json
from collections.abc import Sequence

from inkdigit.runtime.escaping import printable


def print_json(value: object) -> None:
    print(json.dumps(value))


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], margin: str = "") -> None:
    table = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        print(margin + "  ".join(map(str.ljust, row, widths)).rstrip())
