"""Labelled digits in MNIST form."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inkdigit.runtime.errors import InkdigitError

Images = NDArray[np.uint8]  # [N, 28, 28], light ink on black
Labels = NDArray[np.int64]  # [N], positions in a tuple of class names


def natural_key(name: str) -> list[str | int]:
    """Sorts 2 before 10, and ignores letter case."""
    pieces = re.split("([0-9]{1,100})", name)
    return [int(piece) if index % 2 else piece.casefold() for index, piece in enumerate(pieces)]


def in_natural_order(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(sorted(names), key=natural_key))


@dataclass(frozen=True, repr=False)
class Split:
    images: Images
    labels: Labels

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Split of {len(self):,} images>"

    def take(self, chosen: NDArray[Any] | slice) -> "Split":
        return Split(self.images[chosen], self.labels[chosen])

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        """One for each image. Model files store these, so the function must never change."""
        rows = np.ascontiguousarray(self.images).reshape(len(self), -1)
        digests = [hashlib.blake2b(row.data, digest_size=8).digest() for row in rows]
        return np.frombuffer(b"".join(digests), "<u8")

    def fingerprint(self) -> str:
        return hashlib.sha256(self.hashes.tobytes() + self.labels.tobytes()).hexdigest()

    def set_aside(self, share: float) -> tuple["Split", "Split"]:
        """Return (the rest, a stratified share). A smaller share is part of every larger one."""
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
        """The same images, with labels that are positions in `into`, the classes of `owner`."""
        positions = {name: index for index, name in enumerate(into)}
        for label in np.unique(self.labels):
            if classes[label] not in positions:
                raise InkdigitError(
                    f"{owner} has no class {classes[label]!r}. Give test images of its classes."
                )
        table = np.array([positions.get(name, -1) for name in classes], np.int64)
        return Split(self.images, table[self.labels])


@dataclass(frozen=True)
class Dataset:
    name: str
    train: Split
    test: Split
    classes: tuple[str, ...]
    notes: tuple[str, ...] = ()  # What was done to the data as it loaded.
