"""Audit a data set's labels, with networks that each leave a part of it out."""

import numpy as np

from inkdigit.analysis.suspects import Audit
from inkdigit.datasets.dataset import Dataset, Labels
from inkdigit.datasets.load import MNIST, DataSource, load_part, name_of
from inkdigit.model.file import Metadata
from inkdigit.model.recipe import AnyRecipe, load_recipe
from inkdigit.runtime.arguments import checked
from inkdigit.runtime.errors import InkdigitError, UsageError, needs_extra
from inkdigit.runtime.files import StrPath
from inkdigit.runtime.progress import progress_bar, say

FOLDS = 5


@checked
def audit(
    data: DataSource = MNIST,
    *,
    split: str = "train",
    recipe: StrPath | AnyRecipe = "quick",
    seed: int = 0,
    device: str = "auto",
    progress: bool = True,
) -> Audit:
    """Rank the labels that are likely to be wrong, from out-of-sample predictions.

    Args:
        data: Anything that `load_data` takes.
        split: `train` or `test`, if the data has both.
        recipe: What to train, once for each fifth of the images.
        seed: Decides the fifths, and the networks' seeds.
        device: `auto`, `cpu`, `cuda` or `mps`.
        progress: Whether to report progress on standard error.
    """
    if split not in ("train", "test"):
        raise UsageError(f"No split {split}. Use train or test.")
    settings, name = load_recipe(recipe).changed(seed=seed), name_of(data)
    part = load_part(data, "train" if split == "train" else "test")
    images, classes = part.labelled(name), part.classes
    if len(classes) < 2 or len(images) < FOLDS * len(classes):
        raise InkdigitError(
            f"An audit needs two or more classes, and about {FOLDS} images of each."
        )
    with needs_extra("train", "An audit"):
        from inkdigit.training.classifiers.local import train_in_memory
        from inkdigit.training.hardware import choose_hardware
    hardware, folds = choose_hardware(device), _folds(images.labels, seed)
    probabilities = np.empty((len(images), len(classes)), np.float32)
    say(*part.notes * progress)
    with progress_bar(f"Auditing {name}", progress) as on_progress:
        for fold in range(FOLDS):
            on_progress(fold, FOLDS)
            dataset = Dataset(name, images.take(folds != fold), images.take(folds == fold), classes)
            model = train_in_memory(settings, dataset, hardware)
            probabilities[folds == fold] = model.run(dataset.test.images)
    metadata = Metadata(kind="classifier", classes=classes)
    split_name = "training" if split == "train" else split
    return Audit(
        settings.name, metadata, name, images, probabilities, part.notes, split_name=split_name
    )


def _folds(labels: Labels, seed: int) -> Labels:
    """Each image's fold. Every class is dealt out evenly."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    by_class = shuffled[labels[shuffled].argsort(kind="stable")]
    return np.asarray(by_class.argsort() % FOLDS, np.int64)
