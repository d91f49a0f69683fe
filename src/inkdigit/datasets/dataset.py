"""Labelled digits in MNIST form."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inkdigit.datasets.names import class_name
from inkdigit.runtime.errors import InkdigitError

Images = NDArray[np.uint8]  # [N, 28, 28], light ink on black
Labels = NDArray[np.int64]  # [N], positions in a tuple of class names


@dataclass(frozen=True, repr=False)
class Split:
    """Images in MNIST form, with their labels as positions in a tuple of classes."""

    images: Images
    labels: Labels
    origins: NDArray[Any] | None = None  # None stands for 0, 1, 2 and so on.

    @property
    def ids(self) -> NDArray[Any]:
        """What each image is to its owner: a file's name, or a row's position from 0."""
        return np.arange(len(self)) if self.origins is None else self.origins

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Split of {len(self):,} images>"

    def take(self, chosen: NDArray[Any] | slice) -> "Split":
        return Split(self.images[chosen], self.labels[chosen], self.ids[chosen])

    def sample(self, most: int) -> "Split":
        """Images at even steps through the split.

        Args:
            most: How many there may be.
        """
        return self.take(slice(None, None, (len(self) - 1) // most + 1))

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        """One for each image. Model files store these, so the function must never change."""
        rows = np.ascontiguousarray(self.images).reshape(len(self), -1)
        digests = [hashlib.blake2b(row.data, digest_size=8).digest() for row in rows]
        return np.frombuffer(b"".join(digests), "<u8")

    def fingerprint(self) -> str:
        return hashlib.sha256(self.hashes.tobytes() + self.labels.tobytes()).hexdigest()

    def set_aside(self, share: float) -> tuple["Split", "Split"]:
        """Divide the images into the rest and a share that has each class in proportion.

        Args:
            share: From 0 to 1. The images of a smaller share are in every larger one too.
        """
        random = np.random.default_rng(0)
        aside = np.zeros(len(self), bool)
        for label in np.unique(self.labels):
            members = np.flatnonzero(self.labels == label)
            count = min(max(1, round(share * len(members))), len(members) - 1)
            aside[random.permutation(members)[:count]] = True
        if not aside.any():
            raise InkdigitError(
                "There are too few images to set any aside. Give 3 or more a class."
            )
        return self.take(~aside), self.take(aside)

    def renamed(self, classes: Sequence[str], into: Sequence[str], owner: str) -> "Split":
        """The same images, with their labels as positions in another tuple of classes.

        Args:
            classes: The classes that the labels are positions in now.
            into: The other classes.
            owner: Whose those are, for the error if one is missing.
        """
        positions = {class_name(name): index for index, name in enumerate(into)}
        positions |= {name: index for index, name in enumerate(into)}
        for label in np.unique(self.labels):
            if classes[label] not in positions:
                raise InkdigitError(
                    f"{owner} has no class {classes[label]!r}. Give test images of its classes."
                )
        table = np.array([positions.get(name, -1) for name in classes], np.int64)
        return Split(self.images, table[self.labels], self.origins)


@dataclass(frozen=True)
class Dataset:
    """Training and test images with the same classes."""

    name: str
    train: Split
    test: Split
    classes: tuple[str, ...]
    notes: tuple[str, ...] = ()  # What was done to the data as it loaded.
