"""Keep readings as they arrive, so that a long job can carry on after an interruption."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import msgspec

from inkdigit.batch.sources import name_in_table, pages_of
from inkdigit.batch.writers import stored_readings
from inkdigit.reading.results import Reading
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.escaping import as_file_name
from inkdigit.runtime.files import PARTIAL_SUFFIX, atomic_path, check_output, writing

DECODER = msgspec.json.Decoder(Reading)


class Journal:
    """A line that identifies the models, and then a JSON line for each reading."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file

    def add(self, reading: Reading) -> None:
        self.file.write(_line(reading))
        self.file.flush()

    def __iter__(self) -> Iterator[Reading]:
        self.file.seek(0)
        return map(DECODER.decode, itertools.islice(self.file, 1, None))

    def drop_unfinished(self, inputs: Sequence[str]) -> None:
        """Cut off a line that was being written, and a document whose later pages are missing."""
        self.file.seek(0)
        start = end = len(self.file.readline())
        last = None
        for line in self.file:
            try:
                last = DECODER.decode(line[: line.rfind(b"\n") + 1])
            except msgspec.MsgspecError:
                break
            start, end = end if last.page == 1 else start, end + len(line)
        if last is not None:
            name = as_file_name(last.file)
            source = next((each for each in inputs if name_in_table(each) == name), None)
            if source is not None and sum(1 for _ in pages_of(source, False)) > last.page:
                end = start
        self.file.truncate(end)


@contextmanager
def journal_for(
    out: Path, format: str, models: str, inputs: Sequence[str], resume: bool
) -> Iterator[Journal]:
    """The journal beside `out`. It is removed once the block has ended well."""
    path, header = out.with_name(out.name + PARTIAL_SUFFIX), _line({"models": models})
    check_output(path, inputs)
    if not (resume and path.exists()):
        earlier: Iterable[Reading] = stored_readings(out, format) if resume and out.exists() else ()
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            file.writelines(itertools.chain([header], map(_line, earlier)))
    with writing(out), path.open("ab+") as file:
        file.seek(0)
        if file.readline() != header:
            raise InkdigitError(
                f"{path} was read with another model. Give that one, or leave out --resume."
            )
        journal = Journal(file)
        journal.drop_unfinished(inputs)
        try:
            yield journal
        finally:
            if file.seek(0, os.SEEK_END) == len(header):  # There is nothing to carry on from.
                path.unlink(missing_ok=True)
    path.unlink(missing_ok=True)


def _line(value: object) -> bytes:
    return msgspec.json.encode(value) + b"\n"
