"""Choose the images that an evaluation scores."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from inkdigit.datasets.dataset import Dataset, Split
from inkdigit.datasets.load import DataSource, load_part, name_of
from inkdigit.model.combine import networks_in
from inkdigit.model.file import Classifier
from inkdigit.model.run_folder import Run
from inkdigit.runtime.errors import InkdigitError, UsageError
from inkdigit.runtime.files import read_file

SPLITS = {"train": "training", "validation": "validation", "test": "test"}


class Chosen(NamedTuple):
    data: str
    split_name: str
    images: Split
    classes: tuple[str, ...]
    notes: tuple[str, ...]


def whole_part(data: DataSource, as_given: bool) -> Chosen:
    name, part = name_of(data), load_part(data)
    if as_given:
        part = part.as_given(name)
    return Chosen(name, "test", part.labelled(name), part.classes, part.notes)


def training_split(
    dataset: Dataset, split: str, models: Sequence[Classifier], runs: Sequence[Run | None]
) -> Chosen:
    """Images that played this part for every one of the models."""
    if split not in SPLITS:
        raise UsageError(f"No split {split}. Use one of: {', '.join(SPLITS)}.")
    images = dataset.test
    if split != "test":
        for run in filter(None, runs):
            if json.loads(read_file(run.record))["fingerprint"] != dataset.train.fingerprint():
                raise InkdigitError(
                    f"{run.folder} was trained on other images. Give its own --data and --test."
                )
        shares = [share for model in models for share in _validation_shares(model)]
        # The images of a smaller share are in every larger one.
        training, validation = dataset.train.set_aside((max if split == "train" else min)(shares))
        images = training if split == "train" else validation
    return Chosen(dataset.name, SPLITS[split], images, dataset.classes, dataset.notes)


def _validation_shares(model: Classifier) -> list[float]:
    recipes = [network.recipe for _, network in networks_in(model.metadata)]
    if not all("validation" in recipe for recipe in recipes):
        raise InkdigitError(f"{model.name} does not record its validation split. Use `test`.")
    return [recipe["validation"] for recipe in recipes]
