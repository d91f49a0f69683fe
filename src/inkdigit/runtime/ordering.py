"""Order names as people do."""

import re
from collections.abc import Iterable


def natural_key(name: str) -> list[str | int]:
    """Sorts 2 before 10, and ignores letter case. Stored models' classes are in this order."""
    pieces = re.split("([0-9]{1,100})", name)
    return [int(piece) if index % 2 else piece.casefold() for index, piece in enumerate(pieces)]


def in_natural_order(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(sorted(names), key=natural_key))
