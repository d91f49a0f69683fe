"""The command line: a thin layer over the Python functions of the same names.

Commands import what they need when they run, which keeps `--help` and small jobs quick.
"""

import io
import sys

import typer

from inkdigit.cli import classifiers, reading, training
from inkdigit.runtime.errors import InkdigitError, UsageError
from inkdigit.runtime.progress import say

app = typer.Typer(
    help="Train handwritten-digit recognisers, and read numbers from photos and scans.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    reading.read,
    reading.table,
    reading.form,
    training.train,
    training.recipes,
    classifiers.explore,
    classifiers.evaluate,
    training.ensemble,
    classifiers.predict,
    classifiers.export,
    training.audit,
    training.teach,
    reading.serve,
):
    app.command()(command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name in any script must not stop the output.
        encoding = None if sys.stdout.isatty() else "utf-8"  # Windows would choose a code page.
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        app(prog_name="inkdigit")
    except (InkdigitError, OSError) as error:
        say(f"error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
