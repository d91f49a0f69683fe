"""Read many pictures: in parallel, into a file, and resumably, whatever is read in each."""

import contextlib
import functools
import hashlib
import itertools
import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Generic, NamedTuple

from msgspec.structs import replace
from PIL import Image

from inkdigit.batch.annotate import AnnotationFolder, annotated
from inkdigit.batch.earlier import Output, Row
from inkdigit.batch.ledger import real_path
from inkdigit.batch.printer import Printer, Result, label
from inkdigit.batch.sources import (
    Source,
    expanded,
    is_document,
    is_folder,
    is_path,
    listed,
    name_of,
)
from inkdigit.batch.tasks import Task, local_batches, remote_batches
from inkdigit.batch.writers import choose_format, write_any
from inkdigit.model.file import (
    SHIPPED_DETECTOR,
    SHIPPED_RECOGNISER,
    Classifier,
    ModelSource,
    load_model,
)
from inkdigit.pictures.decoding import Decoded
from inkdigit.reading.finder import Finder
from inkdigit.reading.pipeline import Pipeline
from inkdigit.reading.recogniser import Recogniser
from inkdigit.runtime.cluster import cluster_at
from inkdigit.runtime.errors import InkdigitError, UsageError
from inkdigit.runtime.files import StrPath, is_stream
from inkdigit.runtime.outputs import check_output, files_of
from inkdigit.runtime.parallel import ordered_map
from inkdigit.runtime.progress import progress_bar, say

UNNAMED = "-"  # The file of a picture that has none, in a written output.


class Summary(NamedTuple):
    """What `read_to` did."""

    read: int  # Pictures and pages.
    failed: int  # Those of them that have `error` rows.
    skipped: int  # Files that had been read before.


class BatchReader(ABC, Generic[Result]):
    """What the readers of numbers, tables and forms share."""

    printer: Printer[Result]

    def __init__(self, model: ModelSource | None = None) -> None:
        self.model = given = load_model(SHIPPED_RECOGNISER if model is None else model)
        if given.metadata.kind == "detector":
            raise UsageError(f"{given.name} only finds writing. Give a recogniser or a classifier.")
        classifier = given if isinstance(given, Classifier) else None
        names = given if classifier is None else load_model(SHIPPED_RECOGNISER)
        recogniser = Finder(names) if names.metadata.kind == "finder" else Recogniser(names)
        self.pipeline = Pipeline(load_model(SHIPPED_DETECTOR), recogniser, classifier)
        self._own_files = list(files_of([model]))

    @abstractmethod
    def _read_picture(self, picture: Image.Image, clippings: bool) -> Result:
        """With `clippings`, the result keeps the pictures that a spreadsheet shows."""

    def read_all(
        self,
        sources: Source | Iterable[Source],
        *,
        annotate: StrPath | None = None,
        parallel: bool = True,
        cluster: str | None = None,
        done: Iterable[Result] = (),
    ) -> Iterator[Result]:
        """Yield a result for each picture or page, in order. A bad input gives an `error` one.

        Args:
            sources: Anything that `read` takes, or many such.
            annotate: A folder for copies of the pictures, with the readings drawn on them.
            parallel: Whether to use every core.
            cluster: The address of a Dask scheduler, whose workers then do the reading.
            done: Results that you have. Their files are skipped, unless they could not be read.
        """
        rows = [Row(each.file, each.page, each.status) for each in done if each.file]
        finished = Counter(
            real_path(row.file) for row in rows if row.page == 1 and row.status != "error"
        )
        inputs: Iterable[Source] = expanded(listed(sources))
        folder = None
        if annotate is not None:
            inputs = list(inputs)
            folder = AnnotationFolder(annotate, inputs, rows)

        def is_new(source: Source) -> bool:
            if not (finished and is_path(source) and finished[real_path(source)]):
                return True
            finished[real_path(source)] -= 1
            return False

        yield from self._read_each(filter(is_new, inputs), folder, parallel, cluster)

    def read_to(
        self,
        sources: Source | Iterable[Source],
        out: StrPath | None = None,
        *,
        format: str | None = None,
        resume: bool = False,
        annotate: StrPath | None = None,
        cluster: str | None = None,
        progress: bool = True,
    ) -> Summary:
        """Read pictures into a file, as the command line does.

        Args:
            sources: Anything that `read` takes, or many such.
            out: The file to write, or None for standard output.
            format: `text`, `csv`, `jsonl` or `xlsx`. By default it follows the ending of `out`.
            resume: Keep the rows that `out` has, and read only the files that it lacks.
            annotate: A folder for copies of the pictures, with the readings drawn on them.
            cluster: The address of a Dask scheduler, whose workers then do the reading.
            progress: Whether to report progress and failures on standard error.
        """
        format, tell = choose_format(format, out), say if progress else lambda *messages: None
        inputs = list(expanded(listed(sources), tell))
        streamed = out is None or is_stream(Path(out))
        if resume and (streamed or not all(map(is_path, inputs))):
            raise UsageError(
                "--resume needs --out with a file, and files rather than standard input."
            )
        check_output(out, self.printer.kind, [*filter(is_path, inputs), *self._own_files])
        many = len(inputs) > 1 or any(is_document(name_of(each)) for each in inputs)
        counts: Counter[str] = Counter()
        # Rows that scroll past on the terminal are progress enough, and would tear a bar.
        with progress_bar("Reading", progress and not (streamed and os.isatty(1))) as on_progress:

            def read(unread: Iterable[Source], rows: Sequence[Row]) -> Iterator[Result]:
                folder = None if annotate is None else AnnotationFolder(annotate, inputs, rows)
                for reading in self._read_each(unread, folder, many, cluster, format == "xlsx"):
                    reading = replace(reading, file=reading.file or UNNAMED)
                    if reading.status == "error":
                        tell(f"error: {label(reading)}: {reading.message}")
                    counts.update(read=1, failed=reading.status == "error", files=reading.page == 1)
                    on_progress(counts["files"] + counts["skipped"], len(inputs))
                    yield reading

            if out is None or streamed:
                write_any(self.printer, read(inputs, ()), out, format)
            else:
                from inkdigit.batch.output import fill  # Locking is slow to import.

                fill(
                    Output(Path(out), format, self.printer),
                    inputs,
                    read,
                    self._fingerprint(),
                    resume,
                    lambda: counts.update(skipped=1),
                )
        return Summary(counts["read"], counts["failed"], counts["skipped"])

    def read_page(
        self, page: Decoded, file: str = "", number: int = 1, clippings: bool = False
    ) -> Result:
        """Read a page that is decoded already.

        Args:
            page: A Pillow image.
            file: The name for the reading to have.
            number: The page number for it to have.
            clippings: Whether doubtful cells and words keep a `picture` of their writing.
        """
        try:
            if isinstance(page, InkdigitError):
                raise page
            return replace(self._read_picture(page, clippings), file=file, page=number)
        except InkdigitError as error:
            return self.printer.result(file=file, page=number, status="error", message=str(error))

    def _read_one(self, source: Source) -> list[Result]:
        return list(
            self.read_all([source], parallel=is_folder(source) or is_document(name_of(source)))
        )

    def _fingerprint(self) -> str:
        models = (self.pipeline.detector, self.pipeline.recogniser.model, self.pipeline.classifier)
        parts = [self.printer.key.encode(), *(each.content for each in models if each)]
        return hashlib.sha256(b"|".join(parts)).hexdigest()

    def _read_each(
        self,
        inputs: Iterable[Source],
        folder: AnnotationFolder | None,
        parallel: bool,
        cluster: str | None,
        clippings: bool = False,
    ) -> Iterator[Result]:
        work = functools.partial(self._read_batch, draw=folder is not None, clippings=clippings)
        with contextlib.ExitStack() as stack:
            workers = stack.enter_context(cluster_at(cluster))
            batches = (local_batches if workers is None else remote_batches)(inputs)
            results: Iterator[list[tuple[Result, bytes | None]]] = map(work, batches)
            if parallel or workers is not None:
                results = stack.enter_context(
                    contextlib.closing(ordered_map(work, batches, workers))
                )
            for reading, copy in itertools.chain.from_iterable(results):
                if folder is not None and copy is not None:
                    folder.save(copy, reading.file, reading.page)
                yield reading

    def _read_batch(
        self, tasks: list[Task], draw: bool, clippings: bool
    ) -> list[tuple[Result, bytes | None]]:
        results = []
        for task in tasks:
            for number, page in task.pages():
                result, copy = self.read_page(page, task.file, number, clippings), None
                if draw and isinstance(page, Image.Image) and result.status != "error":
                    copy = annotated(page, self.printer.labels(result))
                results.append((result, copy))
        return results


def failure_of(result: Result) -> InkdigitError:
    return InkdigitError(f"{result.file}: {result.message}".removeprefix(": "))
