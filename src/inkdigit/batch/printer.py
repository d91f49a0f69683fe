"""What the writers need to know of a kind of result."""

import re
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import msgspec

from inkdigit.documents.results import CellStatus, FormRow, TablePage
from inkdigit.reading.results import Box, Reading
from inkdigit.runtime.escaping import as_text
from inkdigit.runtime.headed_csv import read_headed_csv
from inkdigit.runtime.outputs import Kind, start_of

Result = TypeVar("Result", bound=Reading | TablePage | FormRow)  # Of one picture or page.


class Label(NamedTuple):
    """What to draw on an annotated copy."""

    box: Box
    text: str
    status: CellStatus
    rotation: int
    inside: bool = False  # The box is a cell's, and has room for the text.


class Printer(ABC, Generic[Result]):
    result: type[Result]
    name: str  # Of a file of these.
    key: str  # A name that only these have in JSON.
    columns: Sequence[str]  # Of CSV.
    widens = False  # Rows may have further columns.

    @abstractmethod
    def lines(self, result: Result) -> Iterator[str]: ...

    @abstractmethod
    def rows(self, result: Result) -> Iterator[dict[str, str]]:
        """Rows of CSV, in the order of `columns`."""

    @abstractmethod
    def spreadsheet(self, results: Iterable[Result]) -> bytes: ...

    @abstractmethod
    def labels(self, result: Result) -> list[Label]: ...

    @abstractmethod
    def is_own_text(self, lines: Sequence[str]) -> bool:
        """Whether `lines` could have written these."""

    @abstractmethod
    def is_own_book(self, sheets: Sequence[str], properties: str) -> bool: ...

    def objects(self, result: Result) -> Sequence[msgspec.Struct]:
        """One for each line of JSON."""
        return [result]

    def is_header(self, titles: list[str]) -> bool:
        return {as_text(column).lower() for column in self.columns} <= set(titles)

    def is_own_header(self, titles: list[str]) -> bool:
        """Whether a CSV file is of this kind, even if these rows could not be added to it."""
        return self.is_header(titles)

    @property
    def kind(self) -> Kind:
        return Kind(self.name, self._wrote)

    def _wrote(self, path: Path) -> bool:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as book:
                listing, properties = (
                    book.read(name).decode(errors="replace") if name in book.namelist() else ""
                    for name in ("xl/workbook.xml", "docProps/core.xml")
                )
            return self.is_own_book(re.findall(r'<sheet [^>]*name="([^"]*)"', listing), properties)
        start = start_of(path).decode(errors="replace")
        if start.startswith('{"file":'):
            return re.findall(r'"(lines|rows|fields)":', start)[:1] in ([self.key], [])
        is_table = read_headed_csv(start.encode(), path, self.is_own_header) is not None
        return is_table or self.is_own_text(start.splitlines()[:100])


def label(result: Reading | TablePage | FormRow) -> str:
    return result.file + (f" page {result.page}" if result.page > 1 else "")
