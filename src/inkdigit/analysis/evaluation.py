"""Evaluate one classifier, or compare several on the same images."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from inkdigit.analysis.pairs import Pair
from inkdigit.analysis.scores import Scores
from inkdigit.analysis.splits import training_split, whole_part
from inkdigit.datasets.load import MNIST, DataSource, load_data
from inkdigit.datasets.overlap import Sketch
from inkdigit.model.file import Metadata, Model, ModelSource, require_same_classes
from inkdigit.model.foreign import load_any_classifier, notes_on
from inkdigit.model.run_folder import Run
from inkdigit.runtime.arguments import checked
from inkdigit.runtime.errors import UsageError
from inkdigit.runtime.progress import say
from inkdigit.runtime.reportable import Reportable


@dataclass(frozen=True, repr=False)
class Evaluation(Scores, Reportable):
    """A classifier's answers on labelled images, with its scores and its report."""

    metrics: dict[str, Any] | None = None  # Those of the run that made the model, if it was given.

    def to_html(self) -> str:
        from inkdigit.analysis.report import model_report

        return model_report([self], self.metrics)


@dataclass(frozen=True, repr=False)
class Comparison(Reportable):
    """Several classifiers' evaluations on the same images."""

    evaluations: list[Evaluation]

    @property
    def pairs(self) -> list[Pair]:
        return list(itertools.starmap(Pair, itertools.combinations(self.evaluations, 2)))

    @property
    def own_validation(self) -> list[float]:
        """Beside test scores, each model's validation accuracy from training, if all have one."""
        stored = [each.metadata.accuracy for each in self.evaluations]
        is_known = self.evaluations[0].split_name == "test" and all(
            "validation" in s for s in stored
        )
        return [each["validation"] for each in stored] if is_known else []

    @cached_property
    def ensemble(self) -> Scores:
        """What the mean of the models' probabilities would score."""
        first = self.evaluations[0]
        seen = Sketch.union([each.metadata.seen for each in self.evaluations])
        metadata = Metadata(kind="classifier", classes=first.classes, seen=seen)
        mean = np.mean([each.probabilities for each in self.evaluations], 0)
        return Scores(
            "ensemble", metadata, first.data, first.split, mean, split_name=first.split_name
        )

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for each in self.evaluations for note in each.notes))

    def to_html(self) -> str:
        from inkdigit.analysis.report import render

        if len(self.evaluations) == 1:
            return self.evaluations[0].to_html()
        anyone_wrong = np.flatnonzero(~np.all([each.right for each in self.evaluations], 0))
        named = {f"#{number}": each for number, each in enumerate(self.evaluations, 1)}
        return render("comparison.html", comparison=self, named=named, anyone_wrong=anyone_wrong)

    def __repr__(self) -> str:
        return "\n".join(map(repr, [*self.evaluations, self.ensemble]))


@checked
def evaluate(
    model: ModelSource,
    data: DataSource = MNIST,
    *,
    split: str | None = None,
    test: DataSource | None = None,
    as_given: bool = False,
) -> Evaluation:
    """Score a classifier on a source's test images, or on all of them if it has no test split.

    Args:
        model: A model file, a run folder or a classifier. It may be another tool's ONNX file.
        data: Anything that `load_data` takes.
        split: `train`, `validation` or `test`, as training divides the data.
        test: With `split`, the test images that training was given in place of the data's own.
        as_given: Leave 28x28 images exactly as they are, even if they are not in MNIST form.
    """
    return compare([model], data, split=split, test=test, as_given=as_given).evaluations[0]


@checked
def compare(
    models: Sequence[ModelSource],
    data: DataSource = MNIST,
    *,
    split: str | None = None,
    test: DataSource | None = None,
    as_given: bool = False,
) -> Comparison:
    """Score several classifiers on the same images.

    Args:
        models: Model files, run folders or classifiers, all with the same classes.
        data: Anything that `load_data` takes.
        split: `train`, `validation` or `test`, as training divides the data.
        test: With `split`, the test images that training was given in place of the data's own.
        as_given: Leave 28x28 images exactly as they are, even if they are not in MNIST form.
    """
    if isinstance(models, str) or not models:
        raise UsageError("A comparison needs a list of models.")
    classifiers = [load_any_classifier(model) for model in models]
    require_same_classes(classifiers)
    runs = [_run_of(source) for source in models]
    if split is None:
        chosen = whole_part(data if test is None else test, as_given)
    elif as_given:
        raise UsageError("Training's splits are in MNIST form, so --as-given goes without --split.")
    else:
        chosen = training_split(load_data(data, test), split, classifiers, runs)
    images = chosen.images.renamed(chosen.classes, classifiers[0].classes, classifiers[0].name)
    comparison = Comparison(
        [
            Evaluation(
                model.name,
                model.metadata,
                chosen.data,
                images,
                model.run(images.images),
                remarks=(*chosen.notes, *notes_on(model)),
                metrics=run.metrics if run else None,
                split_name=chosen.split_name,
                classifier=model,
            )
            for model, run in zip(classifiers, runs, strict=True)
        ]
    )
    say(*comparison.notes)
    return comparison


def _run_of(source: ModelSource) -> Run | None:
    return run if not isinstance(source, Model) and (run := Run(Path(source))).finished else None
