"""Turn whatever a user names as data into a data set. Each format's reader loads when needed."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from inkdigit.datasets import idx
from inkdigit.datasets.arrays import Part, Parts, part_of
from inkdigit.datasets.dataset import Dataset
from inkdigit.datasets.npz import mapping_parts, npz_parts
from inkdigit.datasets.tree import Tree, folder_tree, zip_tree
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.files import ASSETS, StrPath

# Arrays come as images, as (images, labels), as Keras's two such pairs, or under an npz's keys.
DataSource = StrPath | Dataset | NDArray[Any] | tuple[Any, Any] | Mapping[str, Any]

MNIST = "mnist"
ARRAYS = "arrays"
TEST_SHARE, MOST_SET_ASIDE = 0.2, 5000
LISTING_BYTES = 1 << 16


def load_data(source: DataSource = MNIST, test: DataSource | None = None) -> Dataset:
    """Load labelled images in MNIST form. Without test images, some are set aside."""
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


def load_part(source: DataSource) -> Part:
    """The images to evaluate or predict: a source's test split, or all of it if it has none."""
    parts = _parts(source)
    return (parts.get("test") or parts["train"])()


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
    return source.name if isinstance(source, Dataset) else Path(location_of(source)).name


def _parts(source: DataSource) -> Parts:
    match source:
        case Dataset(_, train, test, classes):
            return {
                "train": lambda: Part(train.images, train.labels, classes),
                "test": lambda: Part(test.images, test.labels, classes),
            }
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
    if suffix in (".csv", ".tsv", ".txt") and not path.is_dir():
        return {"train": lambda: _table_part(path)}
    tree: Tree = {path.name: path}
    if path.is_dir():
        tree = folder_tree(path)
    elif suffix == ".zip":
        tree = zip_tree(path)
    files = [content for content in tree.values() if isinstance(content, Path)]
    if images := [file for file in files if idx.IMAGES.search(file.name)]:
        return idx.idx_parts(images)
    if tables := [file for file in files if file.suffix.lower() == ".parquet"]:
        from inkdigit.datasets.parquet import parquet_parts

        return parquet_parts(tables)
    from inkdigit.datasets.picture_sets import tree_parts
    from inkdigit.pictures.decoding import is_picture_name

    if not (path.is_dir() or suffix == ".zip" or is_picture_name(path.name)):
        raise InkdigitError(
            f"{path} is in no known format. Give CSV, npz, IDX images, Parquet, a zip or a folder."
        )
    return tree_parts(tree, path.resolve().name)


def _table_part(path: Path) -> Part:
    """A table either lists pictures, in short rows, or holds their pixels, in long ones."""
    with path.open("rb") as file:
        longest = max(map(len, file.read(LISTING_BYTES).splitlines()), default=0)
    if longest < 2 * 783 and path.suffix.lower() != ".gz":
        from inkdigit.datasets.picture_sets import listed_entries, picture_part

        return picture_part(listed_entries(path, path.parent, str(path)), named=True)
    from inkdigit.datasets.pixel_csv import csv_part

    return csv_part(path)
