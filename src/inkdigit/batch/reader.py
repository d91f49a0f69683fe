"""Read the numbers in pictures."""

import functools
from collections.abc import Iterable

from PIL import Image

from inkdigit.batch.base import BatchReader, failure_of
from inkdigit.batch.printers.readings import ReadingPrinter
from inkdigit.batch.sources import Source, is_folder
from inkdigit.batch.writers import choose_format, write_any
from inkdigit.model.file import ModelSource
from inkdigit.reading.results import DigitView, Reading, Readings
from inkdigit.runtime.files import StrPath
from inkdigit.runtime.outputs import check_output


class Reader(BatchReader[Reading]):
    """Holds the models. Make one and reuse it; threads may share it.

    Args:
        model: What `teach` wrote, in place of the shipped recogniser. Or a classifier, which then
            names the digits that the shipped recogniser locates.
    """

    printer = ReadingPrinter()

    def read(self, source: Source) -> Reading | Readings:
        """Read one picture, or raise `InkdigitError`. A folder, or several pages, give a list.

        Args:
            source: A file, a folder, a file's bytes, a Pillow image or an array.
        """
        readings = Readings(self._read_one(source))
        first = readings[0]
        if len(readings) > 1 or (is_folder(source) and not is_folder(first.file)):
            return readings
        if first.status == "error":
            raise failure_of(first)
        return first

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

    def _read_picture(self, picture: Image.Image, clippings: bool) -> Reading:
        return self.pipeline.transcribe(picture).reading()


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
    check_output(out, Reader.printer.kind)
    write_any(Reader.printer, readings, out, format)
