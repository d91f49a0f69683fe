"""Pictures of single digits: in a folder for each class, or listed in a labels.csv."""

import itertools
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkdigit.datasets.arrays import Part, Parts, coded, in_mnist_form
from inkdigit.datasets.dataset import Images
from inkdigit.datasets.label_table import LabelRow, read_label_table
from inkdigit.datasets.tree import Content, Tree, without_wrapper
from inkdigit.pictures.decoding import is_picture_name, pages, plain_jpeg
from inkdigit.pictures.flatten import grey_of
from inkdigit.pictures.ink import FORMING_SECONDS, Grey, to_mnist_form
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.files import read_file
from inkdigit.runtime.parallel import blocks, chatty_map

LABELS_FILE = "labels.csv"
TRAIN_FOLDERS = ("train", "training", "val", "valid", "validation")
TEST_FOLDERS = ("test", "testing")


class Entry(NamedTuple):
    name: str
    content: Content
    label: str | None


def tree_parts(tree: Tree, origin: str) -> Parts:
    tree = without_wrapper(tree)
    sides = {"train": _below(tree, TRAIN_FOLDERS), "test": _below(tree, TEST_FOLDERS)}
    if not any(sides.values()) or labels_file(tree):
        return {"train": partial(_tree_part, [tree], origin)}
    for name in filter(is_picture_name, tree):
        if name.partition("/")[0].lower() not in TRAIN_FOLDERS + TEST_FOLDERS:
            raise InkdigitError(f"{origin}: {name} is in neither train nor test. Move it into one.")
    parts: Parts = {}
    for side in ("train", "test"):
        if sides[side]:
            parts[side] = partial(_tree_part, sides[side], f"{origin} ({side})")
    return parts


def labels_file(tree: Tree) -> str | None:
    return next((name for name in tree if name.lower() == LABELS_FILE), None)


def listed(table: Content, tree: Tree | Path, name: str) -> list[tuple[LabelRow, Content]]:
    """A labels.csv's rows with their pictures, which are in a tree or relative to a folder."""
    found = []
    for row in read_label_table(table if isinstance(table, bytes) else read_file(table), name):
        content = tree / row.file if isinstance(tree, Path) else tree.get(row.file)
        if content is None or (isinstance(content, Path) and not content.is_file()):
            raise InkdigitError(f"{name}, row {row.row}: there is no file {row.file}.")
        found.append((row, content))
    return found


def listed_entries(table: Content, tree: Tree | Path, name: str) -> list[Entry]:
    rows = listed(table, tree, name)
    for row, _ in rows:
        if not row.text:
            raise InkdigitError(f"{name}, row {row.row}: the label is missing.")
    return [Entry(row.file, content, row.text) for row, content in rows]


def _below(tree: Tree, folders: Sequence[str]) -> list[Tree]:
    below: dict[str, Tree] = {}
    for name, content in tree.items():
        top, _, rest = name.partition("/")
        if rest and top.lower() in folders:
            below.setdefault(top, {})[rest] = content
    return list(below.values())


def _tree_part(trees: Sequence[Tree], origin: str) -> Part:
    entries: list[Entry] = []
    for tree in trees:
        if table := labels_file(tree):
            entries += listed_entries(tree[table], tree, f"{origin}: {table}")
        else:
            entries += [
                Entry(name, tree[name], name.partition("/")[0] if "/" in name else None)
                for name in filter(is_picture_name, tree)
            ]
    if not entries:
        raise InkdigitError(f"{origin} holds no pictures, and no IDX or Parquet files.")
    unused = sum(len(tree) - bool(labels_file(tree)) for tree in trees) - len(entries)
    note = f"{origin}: left out {unused:,} files that are not pictures or are not listed."
    return picture_part(entries, named=True, notes=(note,) if unused > 0 else ())


def only_page(name: str, content: Content) -> Grey:
    if (plain := plain_jpeg(content)) is not None:
        return plain
    first, *others = itertools.islice(pages(content), 2)
    if isinstance(first, InkdigitError):
        raise InkdigitError(f"{name}: {first}")
    if others:
        raise InkdigitError(f"{name} has several pages. Give a file for each.")
    return grey_of(first)


def _loaded(entries: Sequence[Entry]) -> tuple[Images, NDArray[np.bool_]]:
    """The images, and which are as stored, because they may be in MNIST form already."""
    images, as_stored = np.empty((len(entries), 28, 28), np.uint8), np.zeros(len(entries), bool)
    for index, entry in enumerate(entries):
        picture = only_page(entry.name, entry.content)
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
    loaded = chatty_map(_loaded, parts, len(entries) * FORMING_SECONDS)
    images, as_stored = map(np.concatenate, zip(*loaded, strict=True))
    if as_stored.any():
        images[as_stored] = in_mnist_form(images[as_stored])
    return Part(images, labels, classes, [entry.name for entry in entries] if named else (), notes)
