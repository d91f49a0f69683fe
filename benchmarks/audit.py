"""Plant wrong labels, and count how many `audit` and cleanlab put at the top of their lists."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer
from common import peer, show

import inkdigit


def main(data: Path, images: int = 4000, errors: int = 200, seeds: int = 3) -> None:
    """DATA is a data set whose own labels are nearly all right."""
    dataset = inkdigit.load_data(data)
    classes = len(dataset.classes)
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        chosen = dataset.train.take(random.permutation(len(dataset.train))[:images])
        planted, labels = random.choice(images, errors, replace=False), chosen.labels.copy()
        labels[planted] = (labels[planted] + random.integers(1, classes, errors)) % classes
        started = time.perf_counter()
        audit = inkdigit.audit((chosen.images, labels), seed=seed)
        seconds = time.perf_counter() - started
        with TemporaryDirectory() as scratch:
            answers = Path(scratch, "answers.npz")
            np.savez(answers, labels=labels, probabilities=audit.probabilities)
            lists = {"audit": audit.suspects, **peer("peer_cleanlab.py", answers).json}
        hits = (f"{name} {np.isin(top[:errors], planted).sum()}" for name, top in lists.items())
        show(f"seed {seed}", *hits, f"{audit.errors} suspects", f"{seconds:.1f} s")


if __name__ == "__main__":
    typer.run(main)
