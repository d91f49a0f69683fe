"""Commands that read pictures."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import inkdigit
from inkdigit.cli.options import Cluster
from inkdigit.runtime.errors import needs_extra
from inkdigit.runtime.progress import say

if TYPE_CHECKING:
    from inkdigit.batch.base import BatchReader

STANDARD_INPUT = "-"

Paths = Annotated[list[str], Argument(help="Pictures, PDFs or folders; - is standard input.")]
Model = Annotated[str | None, Option(help="What `teach` wrote, or a classifier.")]
Format = Annotated[
    str | None, Option(help="text, csv, jsonl or xlsx.", show_default="from --out, or text")
]
Out = Annotated[Path | None, Option(help="A file in place of standard output.")]
Annotate = Annotated[Path | None, Option(help="A folder for copies with the readings drawn on.")]
Resume = Annotated[bool, Option("--resume", help="Keep what --out has, and add the rest.")]


def read(
    paths: Paths,
    model: Model = None,
    format: Format = None,
    out: Out = None,
    annotate: Annotate = None,
    resume: Resume = False,
    cluster: Cluster = None,
) -> None:
    """Read the handwritten numbers in pictures."""
    _run(inkdigit.Reader(model), paths, format, out, annotate, resume, cluster)


def table(
    paths: Paths,
    model: Model = None,
    format: Format = None,
    out: Out = None,
    annotate: Annotate = None,
    resume: Resume = False,
    cluster: Cluster = None,
) -> None:
    """Turn the tables in pictures into rows and columns."""
    _run(inkdigit.TableReader(model), paths, format, out, annotate, resume, cluster)


def form(
    template: Annotated[Path, Argument(help="The TOML file that names the form's fields.")],
    paths: Paths,
    model: Model = None,
    format: Format = None,
    out: Out = None,
    annotate: Annotate = None,
    resume: Resume = False,
    cluster: Cluster = None,
) -> None:
    """Turn each copy of one form into a row."""
    _run(inkdigit.FormReader(template, model), paths, format, out, annotate, resume, cluster)


def _run(
    reader: "BatchReader[Any]",
    paths: Paths,
    format: Format,
    out: Out,
    annotate: Annotate,
    resume: Resume,
    cluster: Cluster,
) -> None:
    sources = [sys.stdin.buffer.read() if path == STANDARD_INPUT else path for path in paths]
    summary = reader.read_to(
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
    model: Model = None,
) -> None:
    """Serve a page to draw, read, review and export, and an HTTP API."""
    with needs_extra("web", "Serving"):
        from inkdigit.web.server import serve as run
    run(host, port, model)
