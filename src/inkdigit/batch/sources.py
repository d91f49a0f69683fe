"""Turn what a user gives `read` into an ordered series of files and pictures."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeGuard, cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from inkdigit.datasets.tree import folder_tree
from inkdigit.pictures import decoding
from inkdigit.pictures.decoding import Decoded
from inkdigit.pictures.flatten import image_of
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.files import StrPath

Source = StrPath | bytes | Image.Image | NDArray[Any]

DOCUMENTS = (".pdf", ".tif", ".tiff")


def is_path(source: object) -> TypeGuard[StrPath]:
    return isinstance(source, str | os.PathLike)


def is_folder(source: Source) -> TypeGuard[StrPath]:
    return is_path(source) and os.path.isdir(source)  # noqa: PTH112 - Path("") is a folder.


def listed(sources: Source | Iterable[Source]) -> Iterable[Source]:
    alone = is_path(sources) or isinstance(sources, bytes | Image.Image | np.ndarray)
    return cast("Iterable[Source]", [sources] if alone else sources)


def expanded(
    sources: Iterable[Source], tell: Callable[[str], None] = lambda message: None
) -> Iterator[Source]:
    """Replace each folder with the pictures in and below it. One with none stays, as an error."""
    for source in sources:
        if not is_folder(source):
            yield source
            continue
        paths = [Path(source, name) for name in folder_tree(Path(source))]
        pictures = [path for path in paths if decoding.is_picture_name(path.name) or path.is_dir()]
        if others := sorted(set(paths) - set(pictures)):
            tell(
                f"{source}: skipped {len(others):,} of its files, which are not pictures, "
                f"such as {others[0].name}."
            )
        yield from pictures or [Path(source)]


def name_of(source: Source) -> str:
    return os.fsencode(source).decode(errors="backslashreplace") if is_path(source) else ""


def is_document(name: str) -> bool:
    return name.lower().endswith(DOCUMENTS)


def pages_of(source: Source) -> Iterator[Decoded]:
    if isinstance(source, Image.Image | np.ndarray):
        try:
            yield decoding.upright(
                image_of(source) if isinstance(source, np.ndarray) else source.copy()
            )
        except (InkdigitError, OSError) as error:
            yield InkdigitError(str(error))
    elif isinstance(source, bytes | bytearray):
        yield from decoding.pages(bytes(source))
    elif is_folder(source) and os.access(source, os.R_OK):
        yield InkdigitError("The folder holds no pictures.")
    else:
        yield from decoding.pages(Path(source))
