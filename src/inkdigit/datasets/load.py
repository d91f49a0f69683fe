"""Turn whatever a user names as data into a data set. Each format's reader loads when needed."""

import os
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from numpy.typing import NDArray

from inkdigit.datasets import idx
from inkdigit.datasets.arrays import Part, Parts, part_of
from inkdigit.datasets.dataset import Dataset, Split
from inkdigit.datasets.names import Side, side_of
from inkdigit.datasets.npz import mapping_parts, npz_parts
from inkdigit.datasets.tree import Content, Tree, folder_tree, zip_tree
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.escaping import printable
from inkdigit.runtime.files import ASSETS, StrPath

# Arrays come as images, as (images, labels), as Keras's two such pairs, or under an npz's keys.
DataSource = StrPath | Dataset | NDArray[Any] | tuple[Any, Any] | Mapping[str, Any]

MNIST = "mnist"
ARRAYS = "arrays"
TEST_SHARE, MOST_SET_ASIDE = 0.2, 5000
LISTING_BYTES = 1 << 16
TABLES = re.compile(r"\.(csv|tsv|txt)(\.gz)?$", re.IGNORECASE)


def load_data(source: DataSource = MNIST, test: DataSource | None = None) -> Dataset:
    """Load labelled images in MNIST form. Without test images, some are set aside.

    Args:
        source: `mnist`, the path of a data set, or arrays.
        test: Test images in any of those forms, in place of the source's own.
    """
    if isinstance(source, Dataset) and test is None:
        return source
    name, parts = name_of(source), _parts(source)
    first = (parts.get("train") or parts["test"])()
    train, notes = first.labelled(name), list(first.notes)
    if len(first.classes) < 2:
        raise InkdigitError(f"{name} has only the class {first.classes[0]!r}. Give two or more.")
    second = load_part(test) if test is not None else parts["test"]() if len(parts) == 2 else None
    if second is not None and (second.labels is not None or test is not None):
        notes += second.notes
        held_out = second.labelled(name if test is None else name_of(test))
        held_out = held_out.renamed(second.classes, first.classes, "The training set")
    else:
        train, held_out = train.set_aside(min(TEST_SHARE, MOST_SET_ASIDE / len(train)))
        notes.append(
            f"{name} has no labelled test set, so {len(held_out):,} of its "
            f"{len(train) + len(held_out):,} images were set aside as one (seeded, stratified)."
        )
    return Dataset(name, train, held_out, first.classes, tuple(dict.fromkeys(notes)))


def load_part(source: DataSource, side: Side = "test") -> Part:
    """One of a source's two splits, or all of it if it has only one."""
    parts = _parts(source)
    return (parts.get(side) or next(iter(parts.values())))()


def location_of(source: DataSource) -> str:
    """What to store in order to load a source again. Arrays cannot be, and give their name."""
    if isinstance(source, str | os.PathLike):
        return (
            MNIST
            if isinstance(source, str) and source.lower() == MNIST
            else str(Path(source).resolve())
        )
    return MNIST if isinstance(source, Dataset) and source.name == MNIST else ARRAYS


def name_of(source: DataSource) -> str:
    """A short name, without the folders that a shared model or report should not reveal."""
    return source.name if isinstance(source, Dataset) else printable(Path(location_of(source)).name)


def _parts(source: DataSource) -> Parts:
    match source:
        case Dataset(_, train, test, classes):

            def part(split: Split) -> Part:
                images = split.images
                return Part(images, split.labels, classes, rows=split.origins, given=images)

            return {"train": partial(part, train), "test": partial(part, test)}
        case str() | os.PathLike():
            return _stored_parts(ASSETS / MNIST if location_of(source) == MNIST else Path(source))
        case Mapping():
            return mapping_parts(source, ARRAYS)
        case tuple((tuple((x_train, y_train)), tuple((x_test, y_test)))):
            arrays = {"x_train": x_train, "y_train": y_train, "x_test": x_test, "y_test": y_test}
            return mapping_parts(arrays, ARRAYS)
        case tuple((images, labels)):
            return {"train": lambda: part_of(images, labels, ARRAYS)}
    return {"train": lambda: part_of(source, None, ARRAYS)}


def _stored_parts(path: Path) -> Parts:
    if not path.exists():
        raise InkdigitError(f"There is no {path}. Give `mnist` or the path of a data set.")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".npz", ".npy"):
        return npz_parts(path)
    tree: Tree = (
        folder_tree(path)
        if path.is_dir()
        else zip_tree(path)
        if suffix == ".zip"
        else {path.name: path}
    )
    if images := [name for name in tree if idx.IMAGES.search(name)]:
        if path.is_file() and suffix != ".zip":
            tree |= {
                name: beside
                for name in idx.labels_beside(path.name)
                if (beside := path.with_name(name)).is_file()
            }
        return idx.idx_parts(tree, images, str(path))
    if tables := [name for name in tree if name.lower().endswith(".parquet")]:
        from inkdigit.datasets.parquet import parquet_part

        return {
            side: partial(parquet_part, tree, names) for side, names in _by_side(tables).items()
        }
    from inkdigit.pictures.decoding import is_picture_name

    tables = (
        [] if any(map(is_picture_name, tree)) else [name for name in tree if TABLES.search(name)]
    )
    if tables := [name for name in tables if _has_long_rows(name, tree[name])]:
        from inkdigit.datasets.pixel_csv import csv_part

        sides = _by_side(tables)
        if several := next((names for names in sides.values() if len(names) > 1), None):
            raise InkdigitError(f"{path} holds several tables: {', '.join(several[:3])}. Give one.")
        return {side: partial(csv_part, tree[name], name) for side, (name,) in sides.items()}
    from inkdigit.datasets.picture_sets import listed_parts, tree_parts

    if TABLES.search(path.name) and not path.is_dir():
        return listed_parts(path, path.parent, str(path))
    if not (path.is_dir() or suffix == ".zip" or is_picture_name(path.name)):
        raise InkdigitError(
            f"{path} is in no known format. Give CSV, npz, IDX images, Parquet, a zip or a folder."
        )
    return tree_parts(tree, path.resolve().name)


def _by_side(files: list[str]) -> dict[Side, list[str]]:
    """By their own names, or else by those of their folders."""
    sides: dict[Side, list[str]] = {}
    for name in files:
        sides.setdefault(side_of(*reversed(PurePosixPath(name).parts)) or "train", []).append(name)
    return sides


def _has_long_rows(name: str, content: Content) -> bool:
    """A table either holds pixels, in long rows, or lists pictures, in short ones."""
    if isinstance(content, Path):
        with content.open("rb") as file:
            content = file.read(LISTING_BYTES)
    return (
        name.lower().endswith(".gz")
        or max(map(len, content[:LISTING_BYTES].splitlines()), default=0) >= 2 * 783
    )
