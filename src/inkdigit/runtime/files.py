"""Where the package's own files are, and how results reach the disk."""

import codecs
import io
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from inkdigit.runtime.errors import InkdigitError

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


def is_stream(path: Path) -> bool:
    """A pipe, a device or a file that the shell opened. It can be added to, but not replaced."""
    opened = re.fullmatch(r"/dev/std(out|err)|/(dev|proc/\w+)/fd/\d+", path.absolute().as_posix())
    return bool(opened) or (path.exists() and not path.is_file())


@contextmanager
def binary_output(path: StrPath, like: Path | None = None) -> Iterator[BinaryIO]:
    """A file that replaces `path` once the block has filled it.

    It has the permissions of the file that it replaces, or of `like`.
    """
    target = Path(os.path.realpath(path))  # Write through a link rather than replace it.
    scratch = target.with_name(f".{secrets.token_hex(6)}{PARTIAL_SUFFIX}")
    with writing(path):
        if is_stream(Path(path)):
            with Path(path).open("ab") as stream:
                yield stream
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with scratch.open("wb") as file:
                if (like or target).exists():
                    shutil.copymode(like or target, scratch)
                yield file
                file.flush()
                os.fsync(file.fileno())
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


def write_file(path: StrPath, content: bytes | str, like: Path | None = None) -> None:
    with binary_output(path, like) as file:
        file.write(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )


def read_file(path: StrPath) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InkdigitError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


@contextmanager
def text_output(path: StrPath | None, for_spreadsheets: bool = False) -> Iterator[TextIO]:
    """A UTF-8 file that appears whole or not at all, or standard output if there is no path.

    Excel misreads all but ASCII unless the file starts with a byte order mark. `for_spreadsheets`
    adds one where it is needed.
    """
    if path is None:
        yield sys.stdout
        return
    with binary_output(path) as file:
        held = for_spreadsheets and not is_stream(Path(path))
        buffer = io.BytesIO()
        text = io.TextIOWrapper(buffer if held else file, "utf-8", "backslashreplace", newline="")
        try:
            yield text
        finally:
            text.detach()
        content = buffer.getvalue()
        if not (content.isascii() or content.startswith(codecs.BOM_UTF8)):
            file.write(codecs.BOM_UTF8)
        file.write(content)
