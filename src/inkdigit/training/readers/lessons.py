"""What `teach` takes and gives: pictures with their texts, and an adapted finder."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from inkdigit.datasets.tree import Content, without_wrapper, zip_tree
from inkdigit.model.file import Model
from inkdigit.runtime.errors import InkdigitError

FEWEST = 5
TEXT = re.compile(r"[-0-9.,:/\s]*")


class Lesson(NamedTuple):
    file: str
    content: Content
    symbols: str  # The text without its spaces and line breaks.


@dataclass(frozen=True)
class Taught:
    model: Model
    before: float  # The shares of the set-aside pictures that were read exactly.
    after: float
    set_aside: int
    unused: list[str]  # Pictures whose texts could not be matched to their ink.


def symbols_of(text: str) -> str:
    return "".join(word for word in text.split() if word != "/")


def load_lessons(path: Path) -> list[Lesson]:
    from inkdigit.datasets.picture_sets import LABELS_FILE, labels_file, listed

    if path.suffix.lower() == ".zip":
        tree = without_wrapper(zip_tree(path))
        if (table := labels_file(tree)) is None:
            raise InkdigitError(f"{path} holds no {LABELS_FILE}. Add one with `file,text` rows.")
        rows = listed(tree[table], tree, str(path))
    else:
        path = path / LABELS_FILE if path.is_dir() else path
        rows = listed(path, path.parent, str(path))
    for row, _ in rows:
        if not TEXT.fullmatch(row.text):
            raise InkdigitError(
                f"{path}, row {row.row}: {row.text[:30]!r} is not a number. "
                "Use only digits, spaces and . , - : /"
            )
    if len(rows) < FEWEST:
        raise InkdigitError(
            f"{path} lists {len(rows)} pictures. Give {FEWEST} or more; 100 is better."
        )
    return [Lesson(row.file, content, symbols_of(row.text)) for row, content in rows]
