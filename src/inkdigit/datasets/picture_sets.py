"""Pictures of single digits: in a folder for each class, or listed in a labels.csv."""

import itertools
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from inkdigit.datasets.arrays import Part, Parts, coded, in_mnist_form
from inkdigit.datasets.dataset import Images
from inkdigit.datasets.label_table import labels_file, listed
from inkdigit.datasets.names import SIDES, Side, class_folders, class_name, side_of
from inkdigit.datasets.tree import Content, Tree, without_wrapper
from inkdigit.pictures.decoding import is_picture_name, pages
from inkdigit.pictures.flatten import grey_of
from inkdigit.pictures.ink import FORMING_SECONDS, to_mnist_form
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.parallel import blocks, process_map

YOLO_FILES = re.compile(r"(^|/)(data\.ya?ml|obj\.names|labels/([^/]+/)?[^/]+\.txt)$")


class Entry(NamedTuple):
    name: str
    content: Content
    label: str | None


def tree_parts(tree: Tree, origin: str) -> Parts:
    tree = without_wrapper(tree)
    if table := labels_file(tree):
        return listed_parts(tree[table], tree, f"{origin}: {table}")
    if any(map(YOLO_FILES.search, tree)):
        raise InkdigitError(
            f"{origin} is a YOLO export, with boxes for object detection. "
            "Export the data for classification, with a folder for each class."
        )
    below: dict[str, Tree] = {}
    for name, content in tree.items():
        top, _, rest = name.partition("/")
        if rest and side_of(top):
            below.setdefault(top, {})[rest] = content
    if not below:
        return {"train": partial(_tree_part, {"": tree}, origin)}
    for name in filter(is_picture_name, tree):
        if name.partition("/")[0] not in below:
            raise InkdigitError(f"{origin}: {name} is in neither train nor test. Move it into one.")
    sides = {
        side: {top: each for top, each in below.items() if side_of(top) == side}
        for side in SIDES.values()
    }
    return {
        side: partial(_tree_part, trees, f"{origin} ({side})")
        for side, trees in sides.items()
        if trees
    }


def listed_parts(table: Content, tree: Tree | Path, name: str) -> Parts:
    """The pictures that a table lists. Those in a folder such as `test` are kept apart."""
    sides: dict[Side, list[Entry]] = {}
    entries = _listed_entries(table, tree, name)
    folders = [entry.name.split("/")[:-1] for entry in entries]
    shared = set(folders[0]).intersection(*folders)  # The folders above the data set say nothing.
    for entry, own in zip(entries, folders, strict=True):
        sides.setdefault(
            side_of(*(name for name in own if name not in shared)) or "train", []
        ).append(entry)
    notes = () if isinstance(tree, Path) else _left_out(len(tree) - 1 - len(entries), name)
    return {
        side: partial(picture_part, own, named=True, notes=notes) for side, own in sides.items()
    }


def _listed_entries(table: Content, tree: Tree | Path, name: str) -> list[Entry]:
    rows = listed(table, tree, name)
    for row, _ in rows:
        if not class_name(row.text):
            raise InkdigitError(f"{name}, row {row.row}: the label is missing.")
    return [Entry(row.file, content, row.text) for row, content in rows]


def _tree_part(trees: dict[str, Tree], origin: str) -> Part:
    """`trees` are the folders of one split, by their names."""
    entries: list[Entry] = []
    for top, tree in trees.items():
        if table := labels_file(tree):
            own = _listed_entries(tree[table], tree, f"{origin}: {table}")
        else:
            files = list(filter(is_picture_name, tree))
            own = [
                Entry(file, tree[file], label)
                for file, label in zip(files, class_folders(files, origin), strict=True)
            ]
        entries += (
            [entry._replace(name=f"{top}/{entry.name}") for entry in own] if len(trees) > 1 else own
        )
    if not entries:
        raise InkdigitError(f"{origin} holds no pictures, and no CSV, IDX or Parquet files.")
    unused = sum(len(tree) - bool(labels_file(tree)) for tree in trees.values()) - len(entries)
    return picture_part(entries, named=True, notes=_left_out(unused, origin))


def _left_out(count: int, origin: str) -> tuple[str, ...]:
    return (f"{origin}: left out {count:,} files that are not pictures or are not listed.",) * (
        count > 0
    )


def only_page(name: str, content: Content, grey: bool = False) -> Image.Image:
    first, *others = itertools.islice(pages(content, grey), 2)
    if isinstance(first, InkdigitError):
        raise InkdigitError(f"{name}: {first}")
    if others:
        raise InkdigitError(f"{name} has several pages. Give a file for each.")
    return first


def _loaded(entries: Sequence[Entry]) -> tuple[Images, NDArray[np.bool_]]:
    """The images, and which are as stored, because they may be in MNIST form already."""
    images, as_stored = np.empty((len(entries), 28, 28), np.uint8), np.zeros(len(entries), bool)
    for index, entry in enumerate(entries):
        picture = grey_of(only_page(entry.name, entry.content, grey=True))
        as_stored[index] = picture.shape == (28, 28)
        images[index] = picture if as_stored[index] else to_mnist_form(picture)
    return images, as_stored


def picture_part(entries: Sequence[Entry], named: bool, notes: tuple[str, ...] = ()) -> Part:
    """`named` says that the entries' names are files, fit to identify predictions."""
    if not entries:
        raise InkdigitError("The data set holds no images.")
    labels, classes = None, tuple[str, ...]()
    if any(entry.label is not None for entry in entries):
        if bare := next((entry for entry in entries if entry.label is None), None):
            raise InkdigitError(f"{bare.name} has no label, though other pictures have.")
        labels, classes = coded([entry.label for entry in entries], "The data set")
    parts = (entries[block] for block in blocks(len(entries), min(256, 1 + len(entries) // 64)))
    loaded = process_map(_loaded, parts, len(entries) * FORMING_SECONDS)
    images, as_stored = map(np.concatenate, zip(*loaded, strict=True))
    given = images.copy() if as_stored.all() else None
    if as_stored.any():
        images[as_stored] = in_mnist_form(images[as_stored])
    files = [entry.name for entry in entries] if named else ()
    return Part(images, labels, classes, files, notes, given=given)
