"""A classifier with scikit-learn's interface."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from inkdigit.datasets.arrays import as_pixels, part_of
from inkdigit.datasets.dataset import Dataset
from inkdigit.datasets.load import ARRAYS
from inkdigit.model.file import Classifier, Floats
from inkdigit.model.recipe import AnyRecipe, load_recipe
from inkdigit.runtime.errors import InkdigitError, needs_extra
from inkdigit.runtime.files import StrPath
from inkdigit.training.classifiers.request import Choices, Request

with needs_extra("train", "DigitClassifier"):
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.validation import check_is_fitted

    from inkdigit.training.classifiers.local import train_in_memory
    from inkdigit.training.hardware import choose_hardware


class DigitClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier that trains a recipe in memory.

    `X` holds square images, flat or not, in 0..255 or 0..1. `model_` is the fitted classifier.

    Args:
        recipe: A recipe's name or TOML file, or a recipe. The default is `standard`.
        epochs: In place of the recipe's length.
        members: Train an ensemble of this many networks.
        start_from: A classifier to fine-tune, or `general`.
        seed: Decides the first weights and the order of the images.
        device: `auto`, `cpu`, `cuda` or `mps`.
    """

    def __init__(
        self,
        recipe: StrPath | AnyRecipe | None = None,
        *,
        epochs: float | None = None,
        members: int | None = None,
        start_from: StrPath | None = None,
        seed: int = 0,
        device: str = "auto",
    ) -> None:
        self.recipe, self.epochs, self.members = recipe, epochs, members
        self.start_from, self.seed, self.device = start_from, seed, device

    def fit(self, X: Any, y: Any) -> Self:
        named = None if self.recipe is None else load_recipe(self.recipe)
        request = Request(named, None, None, self.seed, self.epochs, self.members, self.start_from)
        recipe = request.over(Choices()).resolved()
        part = part_of(X, y, ARRAYS)
        train, labels = part.labelled(ARRAYS), np.asarray(y)
        if len(part.classes) < 2 or labels.size != len(train):
            raise InkdigitError("y must have one label an image, and two or more classes.")
        self.classes_, firsts = np.unique(labels, return_index=True)
        self.columns_ = train.labels[firsts]  # The model sorts 2 before 10, and NumPy may not.
        self.n_features_in_ = int(np.prod(np.shape(X)[1:]))
        dataset = Dataset(ARRAYS, train, train.take(slice(0)), part.classes)
        self.model_: Classifier = train_in_memory(recipe, dataset, choose_hardware(self.device))
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        images = np.asarray(X)
        if (features := math.prod(images.shape[1:])) != self.n_features_in_:
            raise ValueError(
                f"X has {features} features, but the fit was on {self.n_features_in_}."
            )
        return self.model_.probabilities(as_pixels(images, ARRAYS, may_be_one=False))[
            :, self.columns_
        ]

    def predict(self, X: Any) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(1)
        return np.asarray(self.classes_[best])
