"""IDX files, as MNIST and EMNIST are published."""

import math
import re
import struct
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inkdigit.datasets.arrays import Part, Parts, part_of
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.files import read_unpacked

UNSIGNED_BYTES = b"\0\0\x08"
IMAGES = re.compile(r"images([-._])idx3(?=[-._]ubyte(\.gz)?$)", re.IGNORECASE)


def read_idx(path: Path) -> NDArray[np.uint8]:
    content = read_unpacked(path)
    if not content.startswith(UNSIGNED_BYTES):
        raise InkdigitError(f"{path} is not an IDX file of bytes. Check the path.")
    try:
        shape = struct.unpack_from(f">{content[3]}I", content, 4)
        start = 4 + 4 * len(shape)
        return np.frombuffer(content, np.uint8, math.prod(shape), start).reshape(shape)
    except (ValueError, IndexError, OverflowError, struct.error) as error:
        raise InkdigitError(f"{path} is truncated. Copy it again.") from error


def idx_parts(files: Iterable[Path]) -> Parts:
    """The parts that these image files make. torchvision keeps each both packed and unpacked."""
    parts: Parts = {}
    for path in {p.name.removesuffix(".gz"): p for p in sorted(files, reverse=True)}.values():
        is_test = re.search("t10k|test", path.name, re.IGNORECASE)
        if ("test" if is_test else "train") in parts:
            raise InkdigitError(f"{path.parent} holds several IDX data sets. Give one images file.")
        parts["test" if is_test else "train"] = partial(_part, path)
    return parts


def _part(path: Path) -> Part:
    images = read_idx(path)
    stem = IMAGES.sub(r"labels\1idx1", path.name).removesuffix(".gz")
    labels = [
        each for each in (path.with_name(stem), path.with_name(f"{stem}.gz")) if each.is_file()
    ]
    if path.name.lower().startswith("emnist"):
        images = np.ascontiguousarray(images.swapaxes(-1, -2))  # EMNIST is stored transposed.
    return part_of(images, read_idx(labels[0]) if labels else None, path.name)
