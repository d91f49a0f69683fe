"""What the names of classes, folders and files mean."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal

from inkdigit.runtime.errors import InkdigitError

Side = Literal["train", "test"]

SIDES: dict[str, Side] = {
    **dict.fromkeys(("train", "training", "val", "valid", "validation"), "train"),
    **dict.fromkeys(("test", "testing", "t10k", "eval", "evaluation"), "test"),
}
# What spreadsheets, R and pandas write for no value. In small letters, "na" is a syllable.
NO_LABEL = re.compile(r"|#(N/A|NUM!|REF!|VALUE!|NAME\?|NULL!|DIV/0!)|<?NA>?|(?i:nan|n/a|null)")
WHOLE_NUMBER = re.compile(r"[-+]?[0-9]{1,15}([.,][0-9]*)?([eE]\+?[0-9]{1,2})?")


def class_name(label: str) -> str:
    """1, 1.0, 01 and a full-width 1 are all the class 1. A missing label gives an empty name."""
    label = label.strip()
    narrow = "".join(
        unicodedata.normalize("NFKC", c) if "\uff00" < c < "\uff5f" else c for c in label
    )
    if WHOLE_NUMBER.fullmatch(narrow) and (value := float(narrow.replace(",", "."))).is_integer():
        return str(int(value))
    return "" if NO_LABEL.fullmatch(label) else label


def side_of(*names: str) -> Side | None:
    """The split that the first telling word stands for, as in `training_set` or `partial-test`."""
    for name in names:
        for word in re.findall(r"t10k|[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name):
            if side := SIDES.get(re.sub("(set|data)$", "", word.lower())):
                return side
    return None


def class_folders(files: Sequence[str], origin: str) -> list[str | None]:
    """Each picture's class: the name of one of the folders that it lies in."""
    folders = [file.split("/")[:-1] for file in files]
    depths = {len(each) for each in folders} - {0}
    # Levels count from the outside, and -1 is each picture's own folder.
    levels = [*range(max(1, min(depths, default=1) - 1)), *([-1] if depths - {1} else [])]
    names = {level: {class_name(each[level]) for each in folders if each} for level in levels}
    telling = [level for level in levels if len(names[level]) > 1] or levels[:1]
    for looks_like_classes in (_single_characters, _numbers):
        telling = [level for level in telling if looks_like_classes(names[level])] or telling
    # Folders that each lie in one outer folder only divide its class, as batches or writers do.
    pairs = {(each[telling[0]], class_name(each[telling[-1]])) for each in folders if each}
    if len(telling) > 1 and len(pairs) > len(names[telling[-1]]):
        example = next(file for file in files if file.count("/") == max(depths))
        raise InkdigitError(
            f"{origin}: cannot tell which folder of {example} names the class. Add a labels.csv."
        )
    return [each[telling[0]] if each else None for each in folders]


def _single_characters(names: Iterable[str]) -> bool:
    return all(len(name) == 1 for name in names)


def _numbers(names: Iterable[str]) -> bool:
    return all(name.isdecimal() for name in names)
