"""The folder that a training run writes."""

import itertools
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inkdigit.model.file import MODEL_FILE, Classifier, load_classifier
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.files import read_file
from inkdigit.runtime.outputs import RUN_MEMBERS, RUN_RECORD
from inkdigit.runtime.reportable import Reportable

RUNS = Path("runs")
RECORD_FILE = RUN_RECORD  # Written first, so it marks a started run.
RECIPE_FILE = "recipe.toml"
CHECKPOINT_FILE = "checkpoint.safetensors"
MEMBERS = RUN_MEMBERS
REPORT_FILE = "report.html"
METRICS_FILE = "metrics.json"  # Written last, so it marks a finished run.


@dataclass(frozen=True)
class Run(Reportable):
    """A run folder. It works wherever a model's path does."""

    folder: Path

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def finished(self) -> bool:
        return (self.folder / METRICS_FILE).exists()

    @property
    def metrics(self) -> dict[str, Any]:
        return dict(json.loads(read_file(self.folder / METRICS_FILE)))

    @property
    def model(self) -> Classifier:
        return load_classifier(self.folder)

    @property
    def record(self) -> Path:
        return self.folder / RECORD_FILE

    @property
    def report(self) -> Path:
        return self.folder / REPORT_FILE

    def member(self, number: int) -> Path:
        return self.folder / MEMBERS / f"{number:02}.onnx"

    def to_html(self) -> str:
        return read_file(self.report).decode()

    def require_unused(self) -> None:
        if self.finished:
            raise InkdigitError(f"{self.folder} holds a finished run. Choose another --out.")
        if self.record.exists():
            raise InkdigitError(
                f"{self.folder} holds an unfinished run. Add --resume, or choose another --out."
            )
        for name in (MODEL_FILE, RECIPE_FILE, REPORT_FILE, CHECKPOINT_FILE, MEMBERS):
            if (self.folder / name).exists():
                raise InkdigitError(f"{self.folder} already holds {name}. Choose another --out.")


def _folder_name(recipe_name: str) -> str:
    return re.sub(r"[^\w-]+", "-", recipe_name) or "run"


def new_run(recipe_name: str) -> Run:
    """The first free folder of runs/NAME, runs/NAME-2 and so on."""
    stem = _folder_name(recipe_name)
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return Run(next(RUNS / name for name in names if not (RUNS / name).exists()))


def latest_run(recipe_name: str | None) -> Run | None:
    """The run that `--resume` means without `--out`: the latest, preferring unfinished ones."""
    pattern = ".*" if recipe_name is None else rf"{_folder_name(recipe_name)}(-\d+)?"
    runs = [Run(path.parent) for path in RUNS.glob(f"*/{RECORD_FILE}")]
    return max(
        (run for run in runs if re.fullmatch(pattern, run.folder.name)),
        key=lambda run: (not run.finished, run.record.stat().st_mtime),
        default=None,
    )
