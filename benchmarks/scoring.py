"""Score readings by whole numbers: one is right only with all its digits, sign and marks."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

Row = dict[str, str]


def rows_of(folder: Path) -> list[Row]:
    with (folder / "labels.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def comparable(text: str, kind: str) -> list[str]:
    """A text's numbers, less what the label's `kind` says that it does not record."""
    numbers = [word.replace(",", ".") for word in text.split() if word != "/"]
    unordered = "scattered" in kind
    if "digits-only" in kind:
        numbers = [digits] if (digits := re.sub("[^0-9]", "", text)) else []
    if "grouping-unclear" in kind and numbers:
        numbers = [*"".join(numbers)] if unordered else ["".join(numbers)]
    return sorted(numbers) if unordered else numbers


class Score(NamedTuple):
    right: list[bool]  # For each picture: is it wholly right?
    found: float  # The share of the written numbers that were read.
    true: float  # The share of the numbers read that were written.

    @property
    def exact(self) -> float:
        return sum(self.right) / len(self.right)

    def __str__(self) -> str:
        return f"exact {self.exact:.1%}, found {self.found:.1%}, true {self.true:.1%}"


def score(rows: Sequence[Row], texts: Sequence[str]) -> Score:
    pairs = [
        (comparable(row["text"], row.get("kind", "")), comparable(text, row.get("kind", "")))
        for row, text in zip(rows, texts, strict=True)
    ]
    shared = sum((Counter(written) & Counter(read)).total() for written, read in pairs)
    totals = (max(1, sum(map(len, side))) for side in zip(*pairs, strict=True))
    return Score(
        [written == read for written, read in pairs], *(shared / total for total in totals)
    )
