"""What `teach` takes and gives: pictures with their texts, and an adapted recogniser."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from inkdigit.datasets.tree import Content, without_wrapper, zip_tree
from inkdigit.model.file import Model
from inkdigit.runtime.errors import InkdigitError

FEWEST = 5
MANY_BLANKS = 0.2  # More are likelier to be rows that nobody has filled in than empty pictures.
TEXT = re.compile(r"[-0-9.,:/½¼¾\s]*")


class Lesson(NamedTuple):
    file: str
    content: Content
    numbers: list[str]


@dataclass(frozen=True)
class Taught:
    """What `teach` made.

    `before` and `after` are the shares of the `set_aside` pictures that were read exactly. `unused`
    lists pictures with no writing that could hold their texts, and `blank` counts blank texts."""

    model: Model
    before: float
    after: float
    set_aside: int
    unused: list[str]
    blank: int


def load_lessons(path: Path, allow_blanks: bool) -> list[Lesson]:
    from inkdigit.datasets.label_table import LABELS_FILE, labels_file, listed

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
                "Use only digits, spaces and . , - : / ½ ¼ ¾"
            )
    if len(rows) < FEWEST:
        raise InkdigitError(
            f"{path} lists {len(rows)} pictures. Give {FEWEST} or more; 100 is better."
        )
    blanks = [row for row, _ in rows if not row.text]
    if len(blanks) > MANY_BLANKS * len(rows) and not allow_blanks:
        raise InkdigitError(
            f"{path}: {len(blanks):,} of {len(rows):,} texts are blank, "
            f"from row {blanks[0].row} on. They would teach the reader to see nothing. "
            "Fill them in, delete their rows, or add --allow-blanks."
        )
    return [
        Lesson(row.file, content, [n for n in row.text.split() if n != "/"])
        for row, content in rows
    ]
