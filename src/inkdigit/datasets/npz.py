"""NumPy archives, and mappings with the same keys."""

import zipfile
import zlib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from inkdigit.datasets.arrays import Part, Parts, part_of
from inkdigit.runtime.errors import InkdigitError

KEYS = {
    "train": (
        ("x_train", "y_train"),
        ("train_images", "train_labels"),
        ("images", "labels"),
        ("x", "y"),
    ),
    "test": (("x_test", "y_test"), ("test_images", "test_labels")),
}


def npz_parts(path: Path) -> Parts:
    try:
        with path.open("rb") as file:
            loaded = np.load(file)  # Pickled objects are refused.
            arrays = {"images": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise InkdigitError(
            f"{path} is truncated, or holds Python objects. Save plain arrays of numbers or text."
        ) from error
    return mapping_parts(arrays, path.name)


def mapping_parts(given: Mapping[str, Any], name: str) -> Parts:
    arrays = {key.lower(): value for key, value in given.items()}
    class_names = np.asarray(arrays.get("class_names", ())).astype(str).tolist()
    parts: Parts = {}
    for split in ("train", "test"):
        for images, labels in KEYS[split]:
            if images in arrays:
                parts[split] = partial(
                    part_of, arrays[images], arrays.get(labels), name, class_names
                )
                break
    if not parts:
        raise InkdigitError(
            f"{name} has the keys {', '.join(given)}. Use images, labels or x_train, y_train."
        )
    if "split" in arrays and list(parts) == ["train"]:
        return _divided(parts["train"](), np.asarray(arrays["split"]), name)
    return parts


def _divided(whole: Part, split: np.ndarray, name: str) -> Parts:
    marks = np.char.lower(split.astype(str))
    is_test = np.isin(marks, ("1", "true", "test"))
    known = is_test | np.isin(marks, ("0", "false", "train"))
    if split.shape != whole.images.shape[:1] or not known.all():
        raise InkdigitError(f"{name}: `split` must mark each image as train or test, or as 0 or 1.")

    def side(chosen: np.ndarray) -> Part:
        labels = None if whole.labels is None else whole.labels[chosen]
        return Part(
            whole.images[chosen],
            labels,
            whole.classes,
            notes=whole.notes,
            rows=np.flatnonzero(chosen),
            given=None if whole.given is None else whole.given[chosen],
        )

    if is_test.all() or not is_test.any():
        return {"train": lambda: whole}
    return {"train": partial(side, ~is_test), "test": partial(side, is_test)}
