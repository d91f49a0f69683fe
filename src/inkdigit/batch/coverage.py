"""Work out which inputs an earlier output covers, and which of their readings it lacks."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePath

from msgspec.structs import replace

from inkdigit.batch.earlier import CHANGED, Record, Row
from inkdigit.batch.ledger import Input, Receipt, real_path
from inkdigit.batch.printer import Result
from inkdigit.runtime.errors import InkdigitError


class Coverage:
    def __init__(self, out: Path, rows: list[Row], ledger: list[Receipt]) -> None:
        self.out, self.rows = out, defaultdict(list)
        for row in rows:
            self.rows[row.file].append(row)
        # An input whose rows the user has deleted is read again.
        self.receipts = [receipt for receipt in ledger if receipt.input.name in self.rows]
        self.unplaced: dict[
            str, str
        ] = {}  # Names that lead to no file from here, by their last part.
        for name in sorted(self.rows.keys() - {receipt.input.name for receipt in self.receipts}):
            self._guess_receipt(name)
        self.by_path, self.moved = defaultdict(list), defaultdict(list)
        for receipt in self.receipts:
            self.by_path[receipt.input.path].append(receipt)
            if receipt.input.digest and not os.path.exists(receipt.input.path):  # noqa: PTH110
                self.moved[receipt.input.digest].append(receipt)

    def _guess_receipt(self, name: str) -> None:
        """Rows that the ledger does not list are known by their file's name and age."""
        pages = sorted({row.page for row in self.rows[name] if row.status != "error"})
        if not os.path.isfile(name):  # noqa: PTH113
            if pages:
                self.unplaced[PurePath(name).name] = name
            return
        is_newer = Path(name).stat().st_mtime > self.out.stat().st_mtime
        then = Input(name, real_path(name), "") if is_newer else replace(Input.of(name), name=name)
        self.receipts.append(
            Receipt(then, pages, any(row.page not in pages for row in self.rows[name]))
        )

    def _same(self, given: Input) -> Receipt | None:
        """The latest receipt for the same content: in the same place, or else since moved."""
        for receipt in reversed(self.by_path[given.path]):
            if receipt.input.digest == given.digest and given.digest:
                return receipt
        if not self.moved[given.digest]:
            return None
        receipt = self.moved[given.digest].pop()
        receipt = replace(receipt, input=replace(receipt.input, path=given.path))
        self.by_path[given.path].append(receipt)
        self.receipts.append(receipt)
        return receipt

    def covers(self, given: Input) -> bool:
        if (receipt := self._same(given)) is not None:
            return not receipt.failed
        if not given.digest:  # It is gone or unreadable now, which takes nothing from its rows.
            return any(not receipt.failed for receipt in self.by_path[given.path])
        if not self.by_path[given.path] and (other := self.unplaced.get(PurePath(given.name).name)):
            raise InkdigitError(
                f"{self.out} has a row for {other}, which may or may not be {given.name}. "
                "Run the command from the folder that it was first run in, or choose another --out."
            )
        return False

    def lacking(
        self, given: Input, readings: Iterable[Result], records: Callable[[Result], list[Record]]
    ) -> Iterator[Result]:
        """`records` gives a result's rows as the output would hold them."""
        same, earlier = self._same(given), self.by_path[given.path]
        rows = [
            row
            for name in {each.input.name for each in earlier} | {given.name}
            for row in self.rows.get(name, ())
        ]
        failures = {row.page for row in rows if row.status == "error"}
        changed = same is None and any(receipt.pages for receipt in earlier)
        for reading in readings:
            if reading.page in (
                failures if reading.status == "error" else same.pages if same else ()
            ):
                continue
            if changed and reading.status != "error":
                reading = replace(
                    reading, status="review", message=f"{CHANGED} {reading.message}".strip()
                )
                # An interruption can leave the output written and the ledger not.
                own = [row for row in rows if row.page == reading.page and row.rescan]
                if all(any(row.repeats(each) for row in own) for each in records(reading)):
                    continue
            yield reading
