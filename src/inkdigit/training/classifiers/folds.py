"""Audit a data set's labels, with networks that each leave a part of it out."""

import numpy as np
from numpy.typing import NDArray

from inkdigit.analysis.suspects import Audit
from inkdigit.datasets.dataset import Dataset, Labels
from inkdigit.datasets.load import MNIST, DataSource, load_part, name_of
from inkdigit.model.file import Floats, Metadata
from inkdigit.model.recipe import AnyRecipe, load_recipe
from inkdigit.runtime.arguments import checked
from inkdigit.runtime.errors import InkdigitError, UsageError, needs_extra
from inkdigit.runtime.files import StrPath
from inkdigit.runtime.progress import progress_bar, say

FOLDS = 5
ROUNDS = 2  # The second learns without the first's suspects, which sharpens its answers.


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
        recipe: What to train, twice for each fifth of the images.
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
    hardware, random = choose_hardware(device), np.random.default_rng(seed)
    probabilities = np.zeros((len(images), len(classes)), np.float32)
    trusted = np.ones(len(images), bool)
    say(*part.notes * progress)
    with progress_bar(f"Auditing {name}", progress) as on_progress:
        for done in range(ROUNDS):
            folds = _folds(images.labels, random)
            for fold in range(FOLDS):
                on_progress(done * FOLDS + fold, ROUNDS * FOLDS)
                train, unseen = images.take(trusted & (folds != fold)), images.take(folds == fold)
                model = train_in_memory(settings, Dataset(name, train, unseen, classes), hardware)
                probabilities[folds == fold] += model.run(unseen.images) / ROUNDS
            trusted = _trusted(probabilities, images.labels)
    metadata = Metadata(kind="classifier", classes=classes)
    split_name = "training" if split == "train" else split
    return Audit(
        settings.name, metadata, name, images, probabilities, part.notes, split_name=split_name
    )


def _trusted(probabilities: Floats, labels: Labels) -> NDArray[np.bool_]:
    """All but the images that are taken for another class, unless they are most of their own."""
    right = probabilities.argmax(1) == labels
    is_learned = np.bincount(labels, right) > np.bincount(labels) / 2
    return np.asarray(right | ~is_learned[labels])


def _folds(labels: Labels, random: np.random.Generator) -> Labels:
    """Each image's fold. Every class is dealt out evenly."""
    shuffled = random.permutation(len(labels))
    by_class = shuffled[labels[shuffled].argsort(kind="stable")]
    return np.asarray(by_class.argsort() % FOLDS, np.int64)
