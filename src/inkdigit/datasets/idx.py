"""IDX files, as MNIST and EMNIST are published."""

import math
import re
import struct
from functools import partial
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from inkdigit.datasets.arrays import Part, Parts, part_of
from inkdigit.datasets.names import side_of
from inkdigit.datasets.tree import Tree, unpacked
from inkdigit.runtime.errors import InkdigitError

UNSIGNED_BYTES = b"\0\0\x08"
IMAGES = re.compile(r"images([-._])idx3(?=[-._]ubyte(\.gz)?$)", re.IGNORECASE)


def idx_parts(tree: Tree, files: list[str], origin: str) -> Parts:
    """The parts that these images files make. Downloads often hold each of them twice."""
    parts: Parts = {}
    distinct = {re.sub(r"\W|_|gz$", "", PurePosixPath(name).name): name for name in reversed(files)}
    for name in distinct.values():
        side = side_of(PurePosixPath(name).name) or "train"
        if side in parts:
            raise InkdigitError(f"{origin} holds several IDX data sets. Give one images file.")
        parts[side] = partial(_part, tree, name)
    return parts


def labels_beside(images: str) -> list[str]:
    """The names that the labels of an images file may have."""
    stem = re.sub(
        IMAGES.pattern.replace("$", "(/|$)"), r"labels\1idx1", images, flags=re.I
    ).removesuffix(".gz")
    return [stem, f"{stem}.gz"]


def _part(tree: Tree, name: str) -> Part:
    labels = [_array(tree, each) for each in labels_beside(name) if each in tree]
    return part_of(_array(tree, name), labels[0] if labels else None, PurePosixPath(name).name)


def _array(tree: Tree, name: str) -> NDArray[np.uint8]:
    content = unpacked(tree[name], name)
    if not content.startswith(UNSIGNED_BYTES):
        raise InkdigitError(f"{name} is not an IDX file of bytes. Check the path.")
    try:
        shape = struct.unpack_from(f">{content[3]}I", content, 4)
        start = 4 + 4 * len(shape)
        array = np.frombuffer(content, np.uint8, math.prod(shape), start).reshape(shape)
    except (ValueError, IndexError, OverflowError, struct.error) as error:
        raise InkdigitError(f"{name} is truncated. Copy it again.") from error
    return emnist_upright(array, name) if array.ndim == 3 else array


def emnist_upright(images: NDArray[np.uint8], name: str) -> NDArray[np.uint8]:
    """EMNIST is stored transposed, and only its files' names say so."""
    is_emnist = PurePosixPath(name).name.lower().startswith("emnist")
    return np.ascontiguousarray(images.swapaxes(1, 2)) if is_emnist else images
