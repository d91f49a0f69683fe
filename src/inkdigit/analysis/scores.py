"""A classifier's answers on labelled images, and the scores that follow from them."""

import math
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkdigit.datasets.dataset import Labels, Split
from inkdigit.model.file import Classifier, Floats, Metadata

Ids = NDArray[np.intp]  # Positions in a split, from 0.
Shares = NDArray[np.float64]

CALIBRATION_BINS = 15
Z_95 = 1.959964


class CalibrationBins(NamedTuple):
    images: NDArray[np.intp]
    confidence: Shares
    accuracy: Shares


@dataclass(frozen=True, repr=False)
class Scores:
    model: str
    metadata: Metadata
    data: str
    split: Split
    probabilities: Floats  # [N, classes]
    remarks: tuple[str, ...] = ()
    _: KW_ONLY
    split_name: str = "test"  # Or "training" or "validation".
    classifier: Classifier | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        return self.metadata.classes

    @cached_property
    def predicted(self) -> Labels:
        return np.asarray(self.probabilities.argmax(1), np.int64)

    @cached_property
    def confidence(self) -> Floats:
        return np.asarray(self.probabilities.max(1))

    @cached_property
    def true_chance(self) -> Floats:
        """The probability that the model gives each image's label."""
        return np.asarray(self.probabilities[np.arange(len(self.split)), self.split.labels])

    @cached_property
    def right(self) -> NDArray[np.bool_]:
        return np.asarray(self.predicted == self.split.labels)

    @property
    def mistakes(self) -> Ids:
        """The wrongly named images, the most confident first."""
        wrong = np.flatnonzero(~self.right)
        return wrong[np.argsort(-self.confidence[wrong], kind="stable")]

    @property
    def doubtful_labels(self) -> Ids:
        """Images to which the model gives another class at 95% or more. Either may be wrong."""
        return self.mistakes[self.confidence[self.mistakes] >= 0.95]

    @property
    def errors(self) -> int:
        return int((~self.right).sum())

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy."""
        count, share = len(self.split), self.accuracy
        pull = Z_95**2 / count
        half = Z_95 * math.sqrt(share * (1 - share) / count + pull / (4 * count))
        low, high = ((share + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
        return max(0.0, low), min(1.0, high)

    @property
    def loss(self) -> float:
        return float(-np.log(np.maximum(self.true_chance, 1e-12)).mean())

    @cached_property
    def confusion(self) -> NDArray[np.intp]:
        """Counts, with a row for each true class and a column for each predicted one."""
        count = len(self.classes)
        pairs = self.split.labels * count + self.predicted
        return np.bincount(pairs, minlength=count**2).reshape(count, count)

    @property
    def precision(self) -> Shares:
        """By class, and 0 for one that is never predicted."""
        return np.asarray(self.confusion.diagonal() / np.maximum(self.confusion.sum(0), 1))

    @property
    def recall(self) -> Shares:
        return np.asarray(self.confusion.diagonal() / np.maximum(self.confusion.sum(1), 1))

    @property
    def calibration_bins(self) -> CalibrationBins:
        """Equal-width bins of confidence, without the empty ones."""
        bins = np.minimum(self.confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
        counts = np.bincount(bins)
        used = counts > 0
        means = (
            np.bincount(bins, values)[used] / counts[used]
            for values in (self.confidence, self.right)
        )
        return CalibrationBins(counts[used], *means)

    @property
    def calibration_error(self) -> float:
        """The mean gap between confidence and accuracy."""
        images, confidence, accuracy = self.calibration_bins
        return float(np.average(np.abs(confidence - accuracy), weights=images))

    @property
    def errors_left(self) -> NDArray[np.intp]:
        """Entry k: the errors that remain once the k least sure images are set aside."""
        wrong = ~self.right[np.argsort(self.confidence, kind="stable")]
        return np.asarray(self.errors - np.concatenate([[0], np.cumsum(wrong)]))

    @cached_property
    def seen_in_training(self) -> int:
        """How many of these the model learned from. Past 8,192 training images, an estimate."""
        return self.metadata.seen.count_among(self.split.hashes)

    @property
    def notes(self) -> tuple[str, ...]:
        if self.split_name != "test" or not self.seen_in_training:
            return self.remarks
        count = f"{'' if self.metadata.seen.exact else 'about '}{self.seen_in_training:,}"
        return (
            *self.remarks,
            f"{self.model} had {count} of these {len(self.split):,} images in its training data, "
            "so its score here is too high.",
        )

    def summary(self) -> dict[str, Any]:
        return {
            "images": len(self.split),
            "accuracy": self.accuracy,
            "interval": list(self.interval),
            "errors": self.errors,
            "loss": self.loss,
            "calibration_error": self.calibration_error,
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "split": self.split_name,
            **self.summary(),
            "seen_in_training": self.seen_in_training,
            "classes": list(self.classes),
            "precision": self.precision.tolist(),
            "recall": self.recall.tolist(),
            "confusion": self.confusion.tolist(),
        }

    def __repr__(self) -> str:
        count = f"{len(self.split):,} {self.split_name} images"
        return f"{self.model}: {self.accuracy:.2%}, {self.errors:,} errors in {count}"


def score(model: Classifier, split: Split, data: str, split_name: str) -> Scores:
    answers = model.run(split.images)
    return Scores(
        model.name, model.metadata, data, split, answers, split_name=split_name, classifier=model
    )
