"""Commands that read pictures."""

import sys
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import inkdigit
from inkdigit.cli.options import Cluster, files_of
from inkdigit.runtime.errors import UsageError, needs_extra
from inkdigit.runtime.files import check_output, is_device
from inkdigit.runtime.progress import progress_bar, say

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
    resume: Annotated[bool, Option("--resume", help="Skip the files that --out has.")] = False,
    cluster: Cluster = None,
) -> None:
    """Read the handwritten numbers in pictures."""
    from msgspec.structs import replace

    from inkdigit.batch.journal import journal_for
    from inkdigit.batch.sources import expanded
    from inkdigit.batch.writers import choose_format, label, write_readings
    from inkdigit.pictures.decoding import is_picture_name

    format = choose_format(format, out)
    if out is not None and is_picture_name(out.name):
        raise UsageError(f"{out} is a picture's name. --out takes a table; --annotate draws.")
    if resume and (out is None or STANDARD_INPUT in paths):
        raise UsageError("--resume needs --out, and files rather than standard input.")
    files = [str(path) for path in expanded(paths)]
    check_output(out, [*files, *files_of([model])])
    sources = [sys.stdin.buffer.read() if file == STANDARD_INPUT else file for file in files]
    reader = inkdigit.Reader(model)
    read_all = partial(reader.read_all, sources, annotate=annotate, cluster=cluster)
    failures = count = 0

    def watched(readings: Iterable[inkdigit.Reading]) -> Iterator[inkdigit.Reading]:
        nonlocal failures, count
        for reading in readings:
            reading = replace(reading, file=reading.file or STANDARD_INPUT)
            if reading.status == "error":
                failures += 1
                say(f"error: {label(reading)}: {reading.message}")
            count += reading.page == 1
            on_progress(count, len(files))
            yield reading

    # Rows that scroll past on the terminal are progress enough, and would tear a bar.
    with progress_bar("Reading", show=out is not None or not sys.stdout.isatty()) as on_progress:
        if out is None or is_device(out):
            write_readings(watched(read_all()), out, format)
        else:
            with journal_for(out, format, reader.fingerprint(), files, resume) as journal:
                for reading in watched(read_all(done=watched(journal))):
                    journal.add(reading)
                write_readings(journal, out, format)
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
