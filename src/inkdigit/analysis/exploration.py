"""Look at a data set before training on it."""

import importlib.util
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from inkdigit.analysis import galleries
from inkdigit.analysis.galleries import Gallery
from inkdigit.analysis.scores import Ids
from inkdigit.datasets.dataset import Dataset, Split
from inkdigit.datasets.load import MNIST, DataSource, load_data
from inkdigit.model.recipe import AnyRecipe, Recipe, load_recipe
from inkdigit.runtime.errors import UsageError, needs_extra
from inkdigit.runtime.files import StrPath
from inkdigit.runtime.reportable import Reportable

SAMPLES = 10  # Of each class.
MOST_SHOWN = 500


def _repeats(split: Split) -> Ids:
    """Images that are exact copies of earlier ones."""
    return np.setdiff1d(np.arange(len(split)), np.unique(split.hashes, return_index=True)[1])


@dataclass(frozen=True, repr=False)
class Exploration(Reportable):
    dataset: Dataset
    recipe: Recipe
    ids: Sequence[int]  # Training images to show in place of the first of each class.

    @property
    def splits(self) -> dict[str, Split]:
        return {"training": self.dataset.train, "test": self.dataset.test}

    @property
    def duplicates(self) -> dict[str, Ids]:
        return {name: _repeats(split) for name, split in self.splits.items()}

    @property
    def shared(self) -> Ids:
        """Test images that are also training images."""
        return np.flatnonzero(np.isin(self.dataset.test.hashes, self.dataset.train.hashes))

    def samples(self) -> Gallery:
        train = self.dataset.train
        each_class = galleries.some_of_each(train.labels, np.arange(len(train)), SAMPLES)
        ids = np.array(self.ids) if self.ids else each_class
        return galleries.labelled(train, self.dataset.classes, ids, MOST_SHOWN)

    @property
    def example(self) -> int:
        return self.ids[0] if self.ids else 0

    def augmented(self, count: int = 19) -> Gallery:
        """The example digit, then what the recipe's augmentation makes of it."""
        with needs_extra("train", "Showing augmentation"):
            from inkdigit.training.classifiers.augment import variations
        image = self.dataset.train.images[self.example]
        images = np.concatenate([image[None], variations(image, self.recipe.augmentation, count)])
        return Gallery(images, ["original", *[""] * count], len(images))

    def summary(self) -> list[dict[str, Any]]:
        duplicates = self.duplicates
        return [
            {
                "split": name,
                "shape": list(split.images.shape),
                "type": str(split.images.dtype),
                "range": [int(split.images.min()), int(split.images.max())],
                "class_counts": np.bincount(
                    split.labels, minlength=len(self.dataset.classes)
                ).tolist(),
                "duplicates": len(duplicates[name]),
            }
            for name, split in self.splits.items()
        ]

    def to_html(self) -> str:
        from inkdigit.analysis.report import render

        can_augment = importlib.util.find_spec("torch") is not None
        return render("exploration.html", it=self, dataset=self.dataset, can_augment=can_augment)


def explore(
    data: DataSource = MNIST,
    *,
    test: DataSource | None = None,
    recipe: StrPath | AnyRecipe = "standard",
    ids: Sequence[int] = (),
) -> Exploration:
    """Describe a data set. `ids` picks training images to show, counting from 0."""
    network, dataset = load_recipe(recipe).networks()[0], load_data(data, test)
    if wrong := [id for id in ids if not 0 <= id < len(dataset.train)]:
        raise UsageError(f"There is no id {wrong[0]}. Use 0 to {len(dataset.train) - 1}.")
    return Exploration(dataset, network, list(ids))
