"""Commands that read pictures."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import inkdigit
from inkdigit.cli.options import files_of
from inkdigit.errors import UsageError, needs_extra
from inkdigit.files import check_output
from inkdigit.progress import progress_bar, say

STANDARD_INPUT = "-"


def read(
    paths: Annotated[list[str], Argument(help="Pictures, PDFs or folders; - is standard input.")],
    model: Annotated[str | None, Option(help="Your own finder or classifier.")] = None,
    format: Annotated[
        str | None, Option(help="text, csv, jsonl or xlsx.", show_default="from --out, or text")
    ] = None,
    out: Annotated[Path | None, Option(help="A file in place of standard output.")] = None,
    annotate: Annotated[
        Path | None, Option(help="A folder for copies with the readings drawn on.")
    ] = None,
) -> None:
    """Read the handwritten numbers in pictures."""
    from msgspec.structs import replace

    from inkdigit.data.pictures import is_picture_name
    from inkdigit.reading.formats import choose_format, label, write_readings
    from inkdigit.reading.sources import expanded

    format = choose_format(format, out)
    if out is not None and is_picture_name(out.name):
        raise UsageError(f"{out} is a picture's name. --out takes a table; --annotate draws.")
    files = [str(path) for path in expanded(paths)]
    check_output(out, [*files, *files_of([model])])
    sources = [sys.stdin.buffer.read() if file == STANDARD_INPUT else file for file in files]
    readings = inkdigit.Reader(model).read_all(sources, annotate=annotate)
    failures = 0

    def watched() -> Iterator[inkdigit.Reading]:
        nonlocal failures
        done = 0
        # Rows that scroll past on the terminal are progress enough, and would tear a bar.
        with progress_bar("Reading", show=out is not None or not sys.stdout.isatty()) as report:
            for reading in readings:
                reading = replace(reading, file=reading.file or STANDARD_INPUT)
                if reading.status == "error":
                    failures += 1
                    say(f"error: {label(reading)}: {reading.message}")
                done += reading.page == 1
                report(done, len(files))
                yield reading

    write_readings(watched(), out, format)
    if failures:
        raise Exit(1)


def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    host: Annotated[
        str, Option(help="Any other address has no login: see the docs.")
    ] = "127.0.0.1",
    model: Annotated[str | None, Option(help="Your own finder or classifier.")] = None,
) -> None:
    """Serve a page to draw, read, review and export, and an HTTP API."""
    with needs_extra("web", "Serving"):
        from inkdigit.web.server import serve as run
    run(host, port, model)
