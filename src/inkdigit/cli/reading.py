"""Commands that read pictures."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import inkdigit
from inkdigit.cli.options import Cluster
from inkdigit.runtime.errors import needs_extra
from inkdigit.runtime.progress import say

STANDARD_INPUT = "-"


def read(
    paths: Annotated[list[str], Argument(help="Pictures, PDFs or folders; - is standard input.")],
    model: Annotated[str | None, Option(help="What `teach` wrote, or a classifier.")] = None,
    format: Annotated[
        str | None, Option(help="text, csv, jsonl or xlsx.", show_default="from --out, or text")
    ] = None,
    out: Annotated[Path | None, Option(help="A file in place of standard output.")] = None,
    annotate: Annotated[
        Path | None, Option(help="A folder for copies with the readings drawn on.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Keep what --out has, and add the rest.")
    ] = False,
    cluster: Cluster = None,
) -> None:
    """Read the handwritten numbers in pictures."""
    sources = [sys.stdin.buffer.read() if path == STANDARD_INPUT else path for path in paths]
    summary = inkdigit.Reader(model).read_to(
        sources, out, format=format, resume=resume, annotate=annotate, cluster=cluster
    )
    if summary.skipped:
        say(f"Skipped {summary.skipped:,} files that had been read already.")
    if summary.failed:
        raise Exit(1)


def serve(
    port: Annotated[
        int, Option(min=0, max=65535, help="The port to listen on. 0 picks a free one.")
    ] = 8000,
    host: Annotated[
        str,
        Option(help="The address to listen on. There is no login, so take care with any other."),
    ] = "127.0.0.1",
    model: Annotated[str | None, Option(help="What `teach` wrote, or a classifier.")] = None,
) -> None:
    """Serve a page to draw, read, review and export, and an HTTP API."""
    with needs_extra("web", "Serving"):
        from inkdigit.web.server import serve as run
    run(host, port, model)
