"""MNIST for the peers, read without inkdigit so that they pay for none of its imports."""

import gzip
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent.parent / "src/inkdigit/assets/mnist"


def load(prefix: str) -> tuple[np.ndarray, np.ndarray]:
    images, labels = (
        np.frombuffer(
            gzip.decompress((FOLDER / f"{prefix}-{name}-ubyte.gz").read_bytes()), np.uint8
        )
        for name in ("images-idx3", "labels-idx1")
    )
    return images[16:].reshape(-1, 28, 28), labels[8:].astype(np.int64)
