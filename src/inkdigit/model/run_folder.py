"""The folder that a training run writes."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from inkdigit.model.file import MODEL_FILE, Classifier, load_classifier
from inkdigit.runtime.errors import InkdigitError, needs_extra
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
    _like: Any = field(default=None, repr=False, compare=False)  # The module that `train` took.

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

    def network(self, like: Any = None, member: int = 1) -> Any:
        """The trained `torch.nn.Module`, from pixels in 0..1, [N, 1, 28, 28], to logits.

        It leaves out the model file's calibration, `digit_width` and `shifted_views`.

        Args:
            like: For an earlier run of your own network, a module of the same layers.
            member: Which of an ensemble's networks, from 1.
        """
        with needs_extra("train", "A PyTorch network"):
            from inkdigit.training.classifiers.restore import network_of
        return network_of(self, self._like if like is None else like, member)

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


def folder_name(recipe_name: str) -> str:
    return re.sub(r"[^\w-]+", "-", recipe_name) or "run"


def folders_up_to_a_free_one(stem: str) -> list[Path]:
    """runs/STEM, runs/STEM-2 and so on."""
    folders = [RUNS / stem]
    while folders[-1].exists():
        folders.append(RUNS / f"{stem}-{len(folders) + 1}")
    return folders


def new_run(recipe_name: str) -> Run:
    return Run(folders_up_to_a_free_one(folder_name(recipe_name))[-1])


def latest_run(recipe_name: str | None) -> Run | None:
    """The run that `--resume` means without `--out`: the latest, preferring unfinished ones."""
    pattern = ".*" if recipe_name is None else rf"{folder_name(recipe_name)}(-\d+)?"
    runs = [Run(path.parent) for path in RUNS.glob(f"*/{RECORD_FILE}")]
    return max(
        (run for run in runs if re.fullmatch(pattern, run.folder.name)),
        key=lambda run: (not run.finished, run.record.stat().st_mtime),
        default=None,
    )
