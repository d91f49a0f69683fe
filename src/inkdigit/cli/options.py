"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

DATA_HELP = "mnist, or a CSV, npz, IDX or Parquet file, a folder or a zip."
MODELS_HELP = "Model files or run folders; `general` is the shipped classifier."

AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Cluster = Annotated[str | None, Option(help="A Dask scheduler, such as tcp://HOST:8786.")]
Report = Annotated[Path | None, Option(help="Also write an HTML report to this file.")]
Test = Annotated[str | None, Option(help="Test images, in place of the data's own.")]
