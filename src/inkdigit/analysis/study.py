"""Recipes compared over several seeds each."""

import itertools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from inkdigit.model.run_folder import REPORT_FILE, Run
from inkdigit.runtime.reportable import Reportable

SIGNIFICANT = 0.05


class Difference(NamedTuple):
    """How two recipes' mean validation accuracies differ. `better` has the higher."""

    better: str
    worse: str
    points: float
    p_value: float
    outlasts_seeds: bool


@dataclass(frozen=True, repr=False)
class Study(Reportable):
    """Each recipe's runs, with their accuracies on the validation images that all of them share."""

    folder: Path
    runs: dict[str, list[Run]]
    validation: dict[str, list[float]]
    validation_images: int

    @property
    def report(self) -> Path:
        return self.folder / REPORT_FILE

    @property
    def differences(self) -> list[Difference]:
        """For each two recipes, Welch's t-test over the seeds, with Bonferroni's correction."""
        means = {name: statistics.mean(each) for name, each in self.validation.items()}
        pairs = list(itertools.combinations(sorted(means, key=lambda name: -means[name]), 2))
        chances = (len(pairs) * self._p_value(*pair) for pair in pairs)
        return [
            Difference(a, b, 100 * (means[a] - means[b]), min(1, chance), chance < SIGNIFICANT)
            for (a, b), chance in zip(pairs, chances, strict=True)
        ]

    def _p_value(self, *names: str) -> float:
        from scipy.stats import ttest_ind_from_stats

        # Seeds that happen to agree still differ by about half an image.
        least = 0.5 / self.validation_images
        samples = [self.validation[name] for name in names]
        moments = [(statistics.mean(s), max(statistics.stdev(s), least), len(s)) for s in samples]
        return float(ttest_ind_from_stats(*moments[0], *moments[1], equal_var=False).pvalue)

    def summary(self) -> list[tuple[str, ...]]:
        """A header, and a row for each recipe with its means and standard deviations."""
        rows = [("recipe", "seeds", "validation accuracy", "test accuracy", "training")]
        for name, runs in self.runs.items():
            metrics = [run.metrics for run in runs]
            test = _spread([each["test_accuracy"] for each in metrics])
            seconds = f"{statistics.mean(each['train_seconds'] for each in metrics):.1f} s"
            rows.append((name, str(len(runs)), _spread(self.validation[name]), test, seconds))
        return list(rows)

    def verdicts(self) -> list[str]:
        """A sentence for each of `differences`."""
        return [
            f"{each.better} leads {each.worse} by {each.points:.2f} points on validation, which "
            + ("outlasts the seeds" if each.outlasts_seeds else "the seeds alone could explain")
            + f" (p = {each.p_value:.2g})."
            for each in self.differences
        ]

    def to_html(self) -> str:
        from inkdigit.analysis.report import render

        return render("study.html", study=self)

    def __repr__(self) -> str:
        return "\n".join([*(", ".join(row) for row in self.summary()), *self.verdicts()])


def _spread(accuracies: Sequence[float]) -> str:
    return f"{100 * statistics.mean(accuracies):.2f} ± {statistics.stdev(accuracies):.2%}"
