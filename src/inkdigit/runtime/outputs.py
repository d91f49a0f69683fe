"""What a command's output may replace: its own kind of result, and nothing else."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from inkdigit.runtime.errors import InkdigitError, UsageError
from inkdigit.runtime.files import StrPath, is_stream

RUN_RECORD = "run.json"  # It marks a run folder.
RUN_FILES = (
    "run.json",
    "model.onnx",
    "metrics.json",
    "recipe.toml",
    "report.html",
    "checkpoint.safetensors",
)
RUN_MEMBERS = "members"


class Kind(NamedTuple):
    """A kind of result."""

    name: str
    recognises: Callable[[Path], bool]


def start_of(path: Path) -> bytes:
    """Enough of a file to tell its kind."""
    with path.open("rb") as file:
        return file.read(1 << 16).removeprefix(b"\xef\xbb\xbf")


def files_of(sources: Iterable[object]) -> Iterator[Path]:
    """The files behind the models and data sets that are given by their paths."""
    for path in (Path(source) for source in sources if isinstance(source, str | os.PathLike)):
        yield path
        yield from path.glob("model.onnx")


def check_output(out: StrPath | None, kind: Kind, inputs: Iterable[StrPath] = ()) -> None:
    """Refuse, before any work is done, a file that must not or cannot be written."""
    if out is None:
        return
    path = Path(os.path.realpath(out))
    if path.is_dir():
        raise UsageError(f"{out} is a folder. Give a file's name.")
    if is_stream(Path(out)):
        return
    if path.is_file() and any(Path(each).exists() and path.samefile(each) for each in inputs):
        raise UsageError(f"{out} is also an input. Write the results to another file.")
    run = path.parent.parent if path.parent.name == RUN_MEMBERS else path.parent
    if (run / RUN_RECORD).is_file() and (path.name in RUN_FILES or run != path.parent):
        raise UsageError(f"{out} is part of a run. Write the results to another file.")
    if path.is_file() and path.stat().st_size and not kind.recognises(path):
        raise UsageError(f"{out} exists, and is not {kind.name}. Move it, or give another name.")
    nearest = next(folder for folder in path.parents if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InkdigitError(f"Cannot write {out}. Use another place.")
