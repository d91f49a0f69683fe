"""Keep readings as they arrive, so that a long task can carry on after an interruption."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import msgspec

from inkdigit.batch.ledger import Receipt
from inkdigit.batch.printer import Result
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.files import PARTIAL_SUFFIX, write_file, writing
from inkdigit.runtime.outputs import Kind, check_output, start_of

JOURNAL = Kind(
    "the journal of an unfinished reading", lambda path: start_of(path).startswith(b'{"models":')
)


class Finished(NamedTuple):
    receipt: Receipt
    start: int  # The byte at which its readings begin,
    count: int  # type: ignore[assignment]  # and how many there are.


class Journal:
    """JSON lines: one that identifies the models, then each input's readings and receipt."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.finished: list[Finished] = []
        self.start, self.count = file.tell(), 0
        for line in iter(file.readline, b""):
            if not line.endswith(b"\n"):
                break
            if line.startswith(b'{"input":'):
                self._note(msgspec.json.decode(line, type=Receipt))
            else:
                self.count += 1
        self.count = 0
        file.truncate(self.start)  # Whatever follows belongs to an input that was cut short.

    def add(self, result: msgspec.Struct) -> None:
        self.file.write(_line(result))
        self.count += 1

    def finish(self, receipt: Receipt) -> Finished:
        self.file.write(_line(receipt))
        self.file.flush()
        self._note(receipt)
        return self.finished[-1]

    def _note(self, receipt: Receipt) -> None:
        self.finished.append(Finished(receipt, self.start, self.count))
        self.start, self.count = self.file.tell(), 0

    def results(self, finished: Finished, kind: type[Result]) -> Iterator[Result]:
        self.file.seek(finished.start)
        lines = itertools.islice(iter(self.file.readline, b""), finished.count)
        return (msgspec.json.decode(line, type=kind) for line in lines)


@contextmanager
def journal_for(out: Path, models: str, resume: bool) -> Iterator[Journal]:
    """The journal beside `out`. It is removed once the block has ended well."""
    path, header = out.with_name(out.name + PARTIAL_SUFFIX), _line({"models": models})
    check_output(path, JOURNAL)
    if not (resume and path.exists()):
        write_file(path, header, like=out)
    worth_keeping = True
    try:
        with writing(out), path.open("ab+") as file:
            file.seek(0)
            if file.readline() != header:
                raise InkdigitError(
                    f"{path} was begun with another model, template or command. "
                    "Use that one, or delete the file."
                )
            journal = Journal(file)
            try:
                yield journal
            finally:
                worth_keeping = bool(journal.finished)
        worth_keeping = False
    except msgspec.MsgspecError as error:
        raise InkdigitError(
            f"{path} is damaged. Delete it, and its files are read again."
        ) from error
    finally:
        if not worth_keeping:
            path.unlink(missing_ok=True)


def _line(value: object) -> bytes:
    return msgspec.json.encode(value) + b"\n"
