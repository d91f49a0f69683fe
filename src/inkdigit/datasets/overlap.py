"""Remember, in a few kilobytes, which images a model learned from."""

from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

KEPT = 8192
HIGHEST = 2**64 - 1


class Sketch(msgspec.Struct, frozen=True):
    """All the images' hashes up to `ceiling`. Hashes are random, so that is a fair sample."""

    hashes: bytes = b""  # Little-endian, 8 bytes each.
    ceiling: int = HIGHEST

    @staticmethod
    def of(hashes: NDArray[np.uint64], ceiling: int = HIGHEST) -> "Sketch":
        lowest = np.unique(hashes[hashes <= ceiling])
        if len(lowest) > KEPT:
            lowest, ceiling = lowest[:KEPT], int(lowest[KEPT - 1])
        return Sketch(lowest.astype("<u8").tobytes(), ceiling)

    @staticmethod
    def union(sketches: Sequence["Sketch"]) -> "Sketch":
        everything = np.frombuffer(b"".join(sketch.hashes for sketch in sketches), "<u8")
        return Sketch.of(everything, min(sketch.ceiling for sketch in sketches))

    @property
    def exact(self) -> bool:
        return self.ceiling == HIGHEST

    def count_among(self, hashes: NDArray[np.uint64]) -> int:
        """How many of these images it has seen: exactly, or else scaled up from the sample."""
        sampled = hashes[hashes <= self.ceiling]
        hits = int(np.isin(sampled, np.frombuffer(self.hashes, "<u8")).sum())
        return round(hits * len(hashes) / max(1, len(sampled)))
