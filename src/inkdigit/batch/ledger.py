"""Know an input by what it is, and remember which ones an output holds."""

import hashlib
import os
from pathlib import Path

import msgspec

from inkdigit.batch.sources import Source, name_of
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.escaping import as_file_name
from inkdigit.runtime.files import read_file, write_file


class Input(msgspec.Struct, frozen=True):
    name: str  # As its rows have it.
    path: bytes  # Absolute, and through every link. Empty if it is not a file.
    digest: str  # Of its content. Empty if that could not be read.

    @staticmethod
    def of(source: Source) -> "Input":
        name = as_file_name(name_of(source))
        if not isinstance(source, str | os.PathLike):
            return Input(name, b"", "")
        return Input(name, real_path(source), _digest(Path(source)))


class Receipt(msgspec.Struct, frozen=True):
    input: Input
    pages: list[int]  # Those that were read.
    failed: bool  # Some page was not.


def real_path(path: str | os.PathLike[str]) -> bytes:
    return os.fsencode(os.path.normcase(os.path.realpath(path)))


def _digest(path: Path) -> str:
    if not path.is_file():  # A pipe can be read only once.
        return ""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:  # Reading it gives the error row.
        return ""


def ledger_path(out: Path) -> Path:
    return out.with_name(f".{out.name}.inputs")


def load_ledger(out: Path) -> list[Receipt]:
    path = ledger_path(out)
    try:
        return msgspec.json.decode(read_file(path), type=list[Receipt]) if path.exists() else []
    except msgspec.MsgspecError as error:
        raise InkdigitError(
            f"{path} is damaged. Delete it, and files are known by their names."
        ) from error


def save_ledger(out: Path, receipts: list[Receipt]) -> None:
    write_file(ledger_path(out), msgspec.json.encode(receipts), like=out)
