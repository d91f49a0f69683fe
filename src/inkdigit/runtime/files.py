"""Where the package's own files are, and how results reach the disk."""

import gzip
import os
import secrets
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from inkdigit.runtime.errors import InkdigitError, UsageError

ASSETS = Path(__file__).parents[1] / "assets"
PARTIAL_SUFFIX = ".partial"

StrPath = str | os.PathLike[str]


@contextmanager
def writing(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InkdigitError(
            f"Cannot write {path}: {error.strerror or error}. Free some space or use another place."
        ) from error


def is_device(path: Path) -> bool:
    """A pipe or /dev/null can be written, but not replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only once the block has filled it."""
    given = Path(path)
    target = given.resolve()  # Write through a link rather than replace it.
    scratch = target.with_name(f".{secrets.token_hex(6)}{PARTIAL_SUFFIX}")
    with writing(path):
        if is_device(given):
            yield given
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


def write_file(path: StrPath, content: bytes | str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def read_file(path: StrPath) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InkdigitError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def read_unpacked(path: Path) -> bytes:
    """A file's content, unpacked if it is gzipped."""
    content = read_file(path)
    try:
        return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
    except (OSError, EOFError, zlib.error) as error:
        raise InkdigitError(f"{path} is truncated or damaged. Copy it again.") from error


@contextmanager
def text_output(path: StrPath | None) -> Iterator[TextIO]:
    """A file that appears whole or not at all, or standard output if there is no path."""
    if path is None:
        yield sys.stdout
        return
    with (
        atomic_path(path) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield file


def check_output(out: StrPath | None, inputs: Iterable[StrPath]) -> None:
    """Refuse, before any work is done, a file that is an input or that cannot be written."""
    if out is None:
        return
    path = Path(out)
    if path.is_dir():
        raise UsageError(f"{out} is a folder. Give a file's name.")
    if path.is_file() and any(Path(each).exists() and path.samefile(each) for each in inputs):
        raise UsageError(f"{out} is also an input. Write the results to another file.")
    nearest = next(folder for folder in path.resolve().parents if folder.exists())
    if not path.exists() and not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InkdigitError(f"Cannot write {out}. Use another place.")
