"""Turn what a user gives `read` into an ordered series of files and pictures."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from inkdigit.datasets.tree import folder_tree
from inkdigit.pictures import decoding
from inkdigit.pictures.decoding import Page
from inkdigit.pictures.flatten import image_of
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.escaping import as_file_name
from inkdigit.runtime.files import StrPath

Source = StrPath | bytes | Image.Image | NDArray[Any]

DOCUMENTS = (".pdf", ".tif", ".tiff")


def expanded(sources: Iterable[Source]) -> Iterator[Source]:
    """Replace each folder with the pictures in and below it. One with none stays, as an error."""
    for source in sources:
        if isinstance(source, str | os.PathLike) and os.path.isdir(source):  # noqa: PTH112
            yield from pictures_in(Path(source)) or [Path(source)]
        else:
            yield source


def without(sources: Iterable[Source], files: Counter[str]) -> Iterator[Source]:
    """Leave out each of these files, named as in a table, as often as it is counted."""
    for source in sources:
        if files and (name := name_in_table(source)) and files[name]:
            files[name] -= 1
        else:
            yield source


def pictures_in(folder: Path) -> list[Path]:
    paths = (folder / name for name in folder_tree(folder))
    return [path for path in paths if decoding.is_picture_name(path.name) or path.is_dir()]


def name_of(source: Source) -> str:
    if not isinstance(source, str | os.PathLike):
        return ""
    return os.fsencode(source).decode(errors="backslashreplace")


def name_in_table(source: Source) -> str:
    return as_file_name(name_of(source))


def is_document(name: str) -> bool:
    return name.lower().endswith(DOCUMENTS)


def pages_of(source: Source, colour: bool) -> Iterator[Page]:
    if isinstance(source, Image.Image | np.ndarray):
        try:
            if isinstance(source, np.ndarray):
                source = image_of(source)
            decoding.require_size(source)
            yield ImageOps.exif_transpose(source)
        except (InkdigitError, OSError) as error:
            yield InkdigitError(str(error))
    elif isinstance(source, bytes | bytearray):
        yield from decoding.pages(bytes(source), colour)
    elif os.path.isdir(source) and os.access(source, os.R_OK):  # noqa: PTH112
        yield InkdigitError("The folder holds no pictures.")
    else:
        yield from decoding.pages(Path(source), colour)
