"""Read the numbers in pictures."""

import functools
import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from PIL import Image

from inkdigit.data.pictures import Page, grey_of
from inkdigit.errors import InkdigitError
from inkdigit.files import StrPath
from inkdigit.model import (
    SHIPPED_CLASSIFIER,
    SHIPPED_FINDER,
    Classifier,
    ModelSource,
    load_classifier,
    load_model,
)
from inkdigit.parallel import ordered_map
from inkdigit.reading.annotate import AnnotationFolder, annotated
from inkdigit.reading.crops import with_second_opinion
from inkdigit.reading.finder import Finder
from inkdigit.reading.results import Reading, Readings
from inkdigit.reading.search import search
from inkdigit.reading.sources import Source, expanded, name_of, pages_of
from inkdigit.reading.transcribe import Transcriber

DOCUMENTS = (".pdf", ".tif", ".tiff")


class Job(NamedTuple):
    file: str
    pages: Iterable[tuple[int, Page]]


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
        readings = Readings(self.read_all([source], parallel=_has_many(source)))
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
    ) -> Iterator[Reading]:
        """Yield a reading for each picture or page, in order. A bad input gives an `error` one."""
        alone = isinstance(sources, str | os.PathLike | bytes | Image.Image | np.ndarray)
        inputs: Iterable[Source] = expanded([sources] if alone else sources)  # type: ignore[list-item,arg-type]
        folder = None
        if annotate is not None:
            inputs = list(inputs)
            folder = AnnotationFolder(
                annotate, [s for s in inputs if isinstance(s, str | os.PathLike)]
            )
        work = functools.partial(self._read_job, draw=folder is not None)
        for results in (ordered_map if parallel else map)(work, _jobs(inputs, folder is not None)):
            for reading, copy in results:
                if folder is not None and copy is not None:
                    folder.save(copy, reading)
                yield reading

    def transcriber(self, picture: Image.Image) -> Transcriber:
        found = search(self.finder, grey_of(picture))
        if self.referee is not None:
            found = with_second_opinion(found, self.referee)
        return Transcriber(found, self.finder.model.metadata.calibration, self.classifier)

    def read_page(self, page: Page, file: str = "", number: int = 1) -> Reading:
        if isinstance(page, InkdigitError):
            return Reading(file=file, page=number, status="error", message=str(page))
        return replace(self.transcriber(page).reading(), file=file, page=number)

    def _read_job(self, job: Job, draw: bool) -> list[tuple[Reading, Image.Image | None]]:
        results = []
        for number, page in job.pages:
            reading = self.read_page(page, job.file, number)
            copy = annotated(page, reading) if draw and isinstance(page, Image.Image) else None
            results.append((reading, copy))
        return results


def _has_many(source: Source) -> bool:
    name = name_of(source)
    return name.lower().endswith(DOCUMENTS) or os.path.isdir(name)  # noqa: PTH112


def _jobs(sources: Iterable[Source], colour: bool) -> Iterator[Job]:
    """A picture is decoded by its worker. A document is decoded here, to share its pages out."""
    for source in sources:
        file, pages = name_of(source), enumerate(pages_of(source, colour), 1)
        if _has_many(source):
            yield from (Job(file, [page]) for page in pages)
        else:
            yield Job(file, pages)


@functools.cache
def _shipped_reader() -> Reader:
    return Reader()


def read(source: Source, model: ModelSource | None = None) -> Reading | Readings:
    """Read a file, a folder, a file's bytes, a Pillow image or an array."""
    return (_shipped_reader() if model is None else Reader(model)).read(source)
