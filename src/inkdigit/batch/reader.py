"""Read the numbers in pictures."""

import contextlib
import functools
import hashlib
import itertools
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace
from PIL import Image

from inkdigit.batch.annotate import AnnotationFolder, annotated
from inkdigit.batch.earlier import READINGS, Row
from inkdigit.batch.ledger import real_path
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
from inkdigit.batch.writers import choose_format, label, write_any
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
from inkdigit.reading.results import DigitView, Reading, Readings
from inkdigit.runtime.cluster import cluster_at
from inkdigit.runtime.errors import InkdigitError, UsageError
from inkdigit.runtime.files import StrPath, is_stream
from inkdigit.runtime.outputs import check_output, files_of
from inkdigit.runtime.parallel import ordered_map
from inkdigit.runtime.progress import progress_bar, say

UNNAMED = "-"  # The file of a picture that has none, in a written output.


class Summary(NamedTuple):
    """What `Reader.read_to` did."""

    read: int  # Pictures and pages.
    failed: int  # Those of them that have `error` rows.
    skipped: int  # Files that had been read before.


class Reader:
    """Holds the models. Make one and reuse it; threads may share it.

    Args:
        model: What `teach` wrote, in place of the shipped recogniser. Or a classifier, which then
            names the digits that the shipped recogniser locates.
    """

    def __init__(self, model: ModelSource | None = None) -> None:
        given = load_model(SHIPPED_RECOGNISER if model is None else model)
        if given.metadata.kind == "detector":
            raise UsageError(f"{given.name} only finds writing. Give a recogniser or a classifier.")
        classifier = given if isinstance(given, Classifier) else None
        names = given if classifier is None else load_model(SHIPPED_RECOGNISER)
        recogniser = Finder(names) if names.metadata.kind == "finder" else Recogniser(names)
        self.pipeline = Pipeline(load_model(SHIPPED_DETECTOR), recogniser, classifier)
        self._model_files = list(files_of([model]))

    def read(self, source: Source) -> Reading | Readings:
        """Read one picture, or raise `InkdigitError`. A folder, or several pages, give a list.

        Args:
            source: A file, a folder, a file's bytes, a Pillow image or an array.
        """
        readings = Readings(
            self.read_all([source], parallel=is_folder(source) or is_document(name_of(source)))
        )
        first = readings[0]
        if len(readings) > 1 or (is_folder(source) and not is_folder(first.file)):
            return readings
        if first.status == "error":
            raise InkdigitError(f"{first.file}: {first.message}".removeprefix(": "))
        return first

    def read_all(
        self,
        sources: Source | Iterable[Source],
        *,
        annotate: StrPath | None = None,
        parallel: bool = True,
        cluster: str | None = None,
        done: Iterable[Reading] = (),
    ) -> Iterator[Reading]:
        """Yield a reading for each picture or page, in order. A bad input gives an `error` one.

        Args:
            sources: Anything that `read` takes, or many such.
            annotate: A folder for copies of the pictures, with the readings drawn on them.
            parallel: Whether to use every core.
            cluster: The address of a Dask scheduler, whose workers then do the reading.
            done: Readings that you have. Their files are skipped, unless they could not be read.
        """
        rows = [Row(each.file, each.page, each.text, each.status) for each in done if each.file]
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
        """Read pictures into a file, as `inkdigit read` does.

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
        check_output(out, READINGS, [*filter(is_path, inputs), *self._model_files])
        many = len(inputs) > 1 or any(is_document(name_of(each)) for each in inputs)
        counts: Counter[str] = Counter()
        # Rows that scroll past on the terminal are progress enough, and would tear a bar.
        with progress_bar("Reading", progress and not (streamed and os.isatty(1))) as on_progress:

            def read(unread: Iterable[Source], rows: Sequence[Row]) -> Iterator[Reading]:
                folder = None if annotate is None else AnnotationFolder(annotate, inputs, rows)
                for reading in self._read_each(unread, folder, many, cluster):
                    reading = replace(reading, file=reading.file or UNNAMED)
                    if reading.status == "error":
                        tell(f"error: {label(reading)}: {reading.message}")
                    counts.update(read=1, failed=reading.status == "error", files=reading.page == 1)
                    on_progress(counts["files"] + counts["skipped"], len(inputs))
                    yield reading

            if out is None or streamed:
                write_any(read(inputs, ()), out, format)
            else:
                from inkdigit.batch.output import fill  # Locking is slow to import.

                fill(
                    Path(out),
                    format,
                    inputs,
                    read,
                    self._fingerprint(),
                    resume,
                    lambda: counts.update(skipped=1),
                )
        return Summary(counts["read"], counts["failed"], counts["skipped"])

    def read_page(self, page: Decoded, file: str = "", number: int = 1) -> Reading:
        """Read a page that is decoded already.

        Args:
            page: A Pillow image.
            file: The name for the reading to have.
            number: The page number for it to have.
        """
        if isinstance(page, InkdigitError):
            return Reading(file=file, page=number, status="error", message=str(page))
        return replace(self.pipeline.transcribe(page).reading(), file=file, page=number)

    def explain(self, picture: Image.Image) -> tuple[Reading, list[DigitView]]:
        """Read a picture, and show each digit in MNIST form with its probabilities.

        Args:
            picture: A Pillow image.
        """
        transcript = self.pipeline.transcribe(picture)
        reading = transcript.reading()
        pairs = zip(reading.digits, transcript.seen, strict=True)
        return reading, [
            DigitView(d.text, transcript.mnist_form(seen), seen.probabilities) for d, seen in pairs
        ]

    def _fingerprint(self) -> str:
        models = (self.pipeline.detector, self.pipeline.recogniser.model, self.pipeline.classifier)
        return hashlib.sha256(b"|".join(each.content for each in models if each)).hexdigest()

    def _read_each(
        self,
        inputs: Iterable[Source],
        folder: AnnotationFolder | None,
        parallel: bool,
        cluster: str | None,
    ) -> Iterator[Reading]:
        work = functools.partial(self._read_batch, draw=folder is not None)
        with contextlib.ExitStack() as stack:
            workers = stack.enter_context(cluster_at(cluster))
            batches = (local_batches if workers is None else remote_batches)(inputs)
            results: Iterator[list[tuple[Reading, bytes | None]]] = map(work, batches)
            if parallel or workers is not None:
                results = stack.enter_context(
                    contextlib.closing(ordered_map(work, batches, workers))
                )
            for reading, copy in itertools.chain.from_iterable(results):
                if folder is not None and copy is not None:
                    folder.save(copy, reading)
                yield reading

    def _read_batch(self, tasks: list[Task], draw: bool) -> list[tuple[Reading, bytes | None]]:
        results = []
        for task in tasks:
            for number, page in task.pages():
                reading = self.read_page(page, task.file, number)
                copy = annotated(page, reading) if draw and isinstance(page, Image.Image) else None
                results.append((reading, copy))
        return results


@functools.cache
def _shipped_reader() -> Reader:
    return Reader()


def read(source: Source, model: ModelSource | None = None) -> Reading | Readings:
    """Read one picture, or raise `InkdigitError`. A folder, or several pages, give a list.

    Args:
        source: A file, a folder, a file's bytes, a Pillow image or an array.
        model: What `teach` wrote, or a classifier to name the digits.
    """
    return (_shipped_reader() if model is None else Reader(model)).read(source)


def write_readings(
    readings: Iterable[Reading], out: StrPath | None = None, format: str | None = None
) -> None:
    """Save readings as `inkdigit read` does.

    Args:
        readings: What `read` or `read_all` gave.
        out: The file to write, or None for standard output.
        format: `text`, `csv`, `jsonl` or `xlsx`. By default it follows the ending of `out`.
    """
    format = choose_format(format, out)
    check_output(out, READINGS)
    write_any(readings, out, format)
