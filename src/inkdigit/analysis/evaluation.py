"""Evaluate one classifier, or compare several on the same images."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from inkdigit.analysis.pairs import Pair
from inkdigit.analysis.scores import Scores
from inkdigit.datasets.load import MNIST, DataSource, load_part, name_of
from inkdigit.datasets.overlap import Sketch
from inkdigit.model.file import Metadata, Model, ModelSource, require_same_classes
from inkdigit.model.foreign import ForeignClassifier, load_any_classifier
from inkdigit.model.run_folder import Run
from inkdigit.runtime.errors import UsageError
from inkdigit.runtime.reportable import Reportable


@dataclass(frozen=True, repr=False)
class Evaluation(Scores, Reportable):
    """A classifier's answers on labelled images, with its scores and its report."""

    metrics: dict[str, Any] | None = None  # Those of the run that made the model, if it was given.

    def to_html(self) -> str:
        from inkdigit.analysis.report import model_report

        return model_report(self, self.metrics)


@dataclass(frozen=True, repr=False)
class Comparison(Reportable):
    """Several classifiers' evaluations on the same images."""

    evaluations: list[Evaluation]

    @property
    def pairs(self) -> list[Pair]:
        return list(itertools.starmap(Pair, itertools.combinations(self.evaluations, 2)))

    @cached_property
    def ensemble(self) -> Scores:
        """What the mean of the models' probabilities would score."""
        first = self.evaluations[0]
        seen = Sketch.union([each.metadata.seen for each in self.evaluations])
        metadata = Metadata(kind="classifier", classes=first.classes, seen=seen)
        mean = np.mean([each.probabilities for each in self.evaluations], 0)
        return Scores("ensemble", metadata, first.data, first.split, mean)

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


def evaluate(model: ModelSource, data: DataSource = MNIST) -> Evaluation:
    """Score a classifier on a source's test images, or on all of them if it has no test split.

    Args:
        model: A model file, a run folder or a classifier. It may be another tool's ONNX file.
        data: Anything that `load_data` takes.
    """
    return compare([model], data).evaluations[0]


def compare(models: Sequence[ModelSource], data: DataSource = MNIST) -> Comparison:
    """Score several classifiers on the same images.

    Args:
        models: Model files, run folders or classifiers, all with the same classes.
        data: Anything that `load_data` takes.
    """
    if isinstance(models, str) or not models:
        raise UsageError("A comparison needs a list of models.")
    classifiers = [load_any_classifier(model) for model in models]
    require_same_classes(classifiers)
    name, part, first = name_of(data), load_part(data), classifiers[0]
    split = part.labelled(name).renamed(part.classes, first.classes, first.name)
    evaluations = []
    for source, model in zip(models, classifiers, strict=True):
        probabilities = model.run(split.images)
        result = Evaluation(model.name, model.metadata, name, split, probabilities, part.notes)
        if isinstance(model, ForeignClassifier):
            remark = (
                f"{model.name} was given {model.scaling} pixels, the scaling that fits it best."
            )
            result = replace(result, remarks=(*result.remarks, remark))
        if not isinstance(source, Model) and (run := Run(Path(source))).finished:
            result = replace(result, metrics=run.metrics)
        evaluations.append(result)
    return Comparison(evaluations)
