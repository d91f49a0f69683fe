"""Read many files into one output: whole or not at all, resumably, and one command at a time."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import filelock

from inkdigit.batch.coverage import Coverage
from inkdigit.batch.earlier import EXTENDED_FORMATS, Output, Row
from inkdigit.batch.journal import Finished, Journal, journal_for
from inkdigit.batch.ledger import Input, Receipt, load_ledger, save_ledger
from inkdigit.batch.printer import Result
from inkdigit.batch.sources import Source
from inkdigit.batch.writers import write_any
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.files import writing

# From the sources that are still to be read, and the rows that there are already.
Read = Callable[[Iterable[Source], Sequence[Row]], Iterator[Result]]


def fill(
    output: Output[Result],
    sources: Sequence[Source],
    read: Read[Result],
    models: str,
    resume: bool,
    on_skip: Callable[[], None],
) -> None:
    """`models` identifies the reader. With `resume`, rows are only ever added to the output."""
    if output.path.is_symlink():
        output = replace(output, path=output.path.resolve())
    out, format, printer = output.path, output.format, output.printer
    with _held(out), journal_for(out, models, resume) as journal:
        extending = resume and out.exists() and out.stat().st_size > 0
        if extending and format not in EXTENDED_FORMATS:
            raise InkdigitError(
                f"{out} is finished, and rows can be added only to CSV and JSON Lines. "
                "Move it away, or choose another --out."
            )
        rows = output.rows() if extending else []
        coverage = Coverage(out, rows, load_ledger(out) if extending else [])
        results = _results(sources, coverage, journal, read, rows, on_skip)
        new = (
            each
            for result in results
            for each in coverage.lacking(
                result.receipt.input, journal.results(result, printer.result), output.records
            )
        )
        if extending and out.read_bytes().strip():
            output.extend(new)
        else:
            write_any(printer, new, out, format)
        save_ledger(out, [*coverage.receipts, *(result.receipt for result in results)])


def _results(
    sources: Sequence[Source],
    coverage: Coverage,
    journal: Journal,
    read: Read[Result],
    rows: list[Row],
    on_skip: Callable[[], None],
) -> list[Finished]:
    """Bring into the journal each input that the output lacks. Returns them in order."""
    journalled = {each.receipt.input.path: each for each in journal.finished}
    started = [
        Row(each.receipt.input.name, page, "ok")
        for each in journal.finished
        for page in each.receipt.pages
    ]
    results: dict[object, Finished | None] = {}  # By path, so that a file named twice is read once.
    waiting: deque[tuple[object, Input]] = deque()

    def unread() -> Iterator[Source]:
        for index, source in enumerate(sources):
            given = Input.of(source)
            key, before = given.path or index, journalled.pop(given.path, None)
            if key in results or coverage.covers(given):
                on_skip()
            elif (
                before and given.digest == before.receipt.input.digest and not before.receipt.failed
            ):
                results[key] = before
                on_skip()
            else:
                results[key] = None
                waiting.append((key, given))
                yield source

    for readings in _by_input(read(unread(), [*rows, *started])):
        (key, given), pages, failed = waiting.popleft(), [], False
        for reading in readings:
            journal.add(reading)
            failed |= reading.status == "error"
            pages += [reading.page] * (reading.status != "error")
        results[key] = journal.finish(Receipt(given, pages, failed))
    # An interrupted command may have read other files, or these before they were moved.
    digests = {result.receipt.input.digest for result in results.values() if result}
    others = (each for each in journalled.values() if each.receipt.input.digest not in digests)
    return [
        *(each for each in others if not coverage.covers(each.receipt.input)),
        *filter(None, results.values()),
    ]


def _by_input(readings: Iterable[Result]) -> Iterator[Iterator[Result]]:
    count = 0

    def number(reading: Result) -> int:
        nonlocal count
        count += reading.page == 1
        return count

    return (group for _, group in itertools.groupby(readings, number))


@contextmanager
def _held(out: Path) -> Iterator[None]:
    """The system frees this lock when its holder dies, so a killed command blocks no other."""
    lock = filelock.FileLock(out.with_name(f".{out.name}.lock"), blocking=False)
    try:
        with writing(out):
            out.parent.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except filelock.Timeout as error:
                raise InkdigitError(
                    f"Another command is writing {out}. Wait for it to end."
                ) from error
        yield
    finally:
        lock.release()
