"""Read the numbers in pictures."""

import functools
import hashlib
import itertools
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing

import numpy as np
from msgspec.structs import replace
from PIL import Image

from inkdigit.batch.annotate import AnnotationFolder, annotated
from inkdigit.batch.jobs import Job, local_batches, remote_batches
from inkdigit.batch.sources import Source, expanded, is_document, name_of, without
from inkdigit.model.file import (
    SHIPPED_CLASSIFIER,
    SHIPPED_FINDER,
    Classifier,
    ModelSource,
    load_classifier,
    load_model,
)
from inkdigit.pictures.decoding import Page
from inkdigit.pictures.flatten import grey_of
from inkdigit.reading.crops import with_second_opinion
from inkdigit.reading.finder import Finder
from inkdigit.reading.results import Reading, Readings
from inkdigit.reading.search import search
from inkdigit.reading.transcribe import Transcriber
from inkdigit.runtime.cluster import cluster_at
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.escaping import as_file_name
from inkdigit.runtime.files import StrPath
from inkdigit.runtime.parallel import ordered_map


class Reader:
    """Holds the models. Make one and reuse it; threads may share it.

    `model` is a finder to use in place of the shipped one, or a classifier to name the digits
    that the shipped finder locates.
    """

    def __init__(self, model: ModelSource | None = None) -> None:
        given = load_model(SHIPPED_FINDER if model is None else model)
        self.classifier = given if isinstance(given, Classifier) else None
        self.finder = Finder(given if self.classifier is None else load_model(SHIPPED_FINDER))
        # A taught finder knows hands that the general classifier does not, so it goes alone.
        self.referee = load_classifier(SHIPPED_CLASSIFIER) if model is None else None

    def read(self, source: Source) -> Reading | Readings:
        """Read one picture, or raise. Several pages, or a folder, give a list of readings."""
        many = is_document(name := name_of(source)) or os.path.isdir(name)  # noqa: PTH112
        readings = Readings(self.read_all([source], parallel=many))
        if len(readings) > 1:
            return readings
        (reading,) = readings
        if reading.status == "error":
            raise InkdigitError(f"{reading.file}: {reading.message}".removeprefix(": "))
        return reading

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

        `cluster` is a Dask scheduler's address. Files that have readings in `done` are skipped.
        """
        alone = isinstance(sources, str | os.PathLike | bytes | Image.Image | np.ndarray)
        inputs: Iterable[Source] = expanded([sources] if alone else sources)  # type: ignore[list-item,arg-type]
        folder = None
        if annotate is not None:
            inputs = list(inputs)
            folder = AnnotationFolder(
                annotate, [s for s in inputs if isinstance(s, str | os.PathLike)]
            )
        finished: Counter[str] = Counter()
        for reading in done:
            finished[as_file_name(reading.file)] += reading.page == 1
            if folder is not None and reading.status != "error":
                folder.reserve(reading)
        draw = folder is not None
        work = functools.partial(self._read_batch, draw=draw)
        with ExitStack() as stack:
            workers = stack.enter_context(cluster_at(cluster))
            divide = local_batches if workers is None else remote_batches
            batches = divide(without(inputs, finished), draw)
            results: Iterator[list[tuple[Reading, bytes | None]]] = map(work, batches)
            if parallel or workers is not None:
                results = stack.enter_context(closing(ordered_map(work, batches, workers)))
            for reading, copy in itertools.chain.from_iterable(results):
                if folder is not None and copy is not None:
                    folder.save(copy, reading)
                yield reading

    def fingerprint(self) -> str:
        """The same for any two readers that have the same models."""
        models = (self.finder.model, self.classifier, self.referee)
        return hashlib.sha256(b"|".join(m.content if m else b"" for m in models)).hexdigest()

    def transcriber(self, picture: Image.Image) -> Transcriber:
        found = search(self.finder, grey_of(picture))
        if self.referee is not None:
            found = with_second_opinion(found, self.referee)
        return Transcriber(found, self.finder.model.metadata.calibration, self.classifier)

    def read_page(self, page: Page, file: str = "", number: int = 1) -> Reading:
        if isinstance(page, InkdigitError):
            return Reading(file=file, page=number, status="error", message=str(page))
        return replace(self.transcriber(page).reading(), file=file, page=number)

    def _read_batch(self, jobs: list[Job], draw: bool) -> list[tuple[Reading, bytes | None]]:
        results = []
        for job in jobs:
            for number, page in job.pages(draw):
                reading = self.read_page(page, job.file, number)
                copy = annotated(page, reading) if draw and isinstance(page, Image.Image) else None
                results.append((reading, copy))
        return results


@functools.cache
def _shipped_reader() -> Reader:
    return Reader()


def read(source: Source, model: ModelSource | None = None) -> Reading | Readings:
    """Read a file, a folder, a file's bytes, a Pillow image or an array."""
    return (_shipped_reader() if model is None else Reader(model)).read(source)
