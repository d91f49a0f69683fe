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
from inkdigit.runtime.arguments import checked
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
    """A data set's shapes, classes, samples and duplicates."""

    dataset: Dataset
    recipe: Recipe
    chosen: Split  # The images to show,
    example: Split  # and the one to show as numbers and augmented.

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
        return galleries.labelled(
            self.chosen, self.dataset.classes, np.arange(len(self.chosen)), MOST_SHOWN
        )

    def augmented(self, count: int = 19) -> Gallery:
        """The example digit, then what the recipe's augmentation makes of it.

        Args:
            count: How many distorted copies to make.
        """
        with needs_extra("train", "Showing augmentation"):
            from inkdigit.training.classifiers.augment import variations
        image = self.example.images[0]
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


@checked
def explore(
    data: DataSource = MNIST,
    *,
    test: DataSource | None = None,
    recipe: StrPath | AnyRecipe = "standard",
    ids: Sequence[int] = (),
) -> Exploration:
    """Describe a data set.

    Args:
        data: Anything that `load_data` takes.
        test: Test images, in place of the data's own.
        recipe: The recipe whose augmentation the report shows.
        ids: Images to show in place of the first of each class, by their rows from 0.
    """
    network, dataset = load_recipe(recipe).networks()[0], load_data(data, test)
    train = dataset.train
    if not ids:
        each_class = galleries.some_of_each(train.labels, np.arange(len(train)), SAMPLES)
        return Exploration(dataset, network, train.take(each_class), train.take(slice(1)))
    rows = _by_row(dataset)
    if wrong := [id for id in ids if not 0 <= id < len(rows)]:
        raise UsageError(f"There is no id {wrong[0]}. Use 0 to {len(rows) - 1}.")
    chosen = rows.take(np.array(ids))
    return Exploration(dataset, network, chosen, chosen.take(slice(1)))


def _by_row(dataset: Dataset) -> Split:
    """The training images, with those that were set aside from them back in their rows."""
    parts = dataset.train, dataset.test
    ids = np.concatenate([part.ids for part in parts])
    if ids.dtype.kind != "i" or len(np.unique(ids)) < len(ids):
        return dataset.train
    whole = Split(
        np.concatenate([p.images for p in parts]), np.concatenate([p.labels for p in parts]), ids
    )
    return whole.take(ids.argsort())
