"""Users' own data: accuracy on other collections, and the speed of loading."""

import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import typer
from common import measure, peer, show, spread, train, versus
from everything import CALLER

import inkdigit

SEEDS = range(3)

app = typer.Typer()


def percent(values: list[float]) -> str:
    return spread([100 * value for value in values]) + "%"


@app.command()
def accuracy(data: Path) -> None:
    """DATA holds usps.npz, kannada.npz and kannada-dig.npz."""
    show("general on USPS", inkdigit.evaluate("general", data / "usps.npz"))
    with TemporaryDirectory() as scratch, np.load(data / "kannada.npz") as kannada:
        folder, images, labels = Path(scratch), kannada["images"], kannada["labels"]
        runs = [train(folder / f"{s}", "--data", data / "kannada.npz", "--seed", s) for s in SEEDS]
        harder = [
            inkdigit.evaluate(folder / f"{s}", data / "kannada-dig.npz").accuracy for s in SEEDS
        ]
        show(
            "Kannada",
            percent([m["test_accuracy"] for _, m in runs]),
            f"Dig {percent(harder)}",
            spread([c.seconds for c, _ in runs]) + " s",
        )
        runs = []
        for seed in SEEDS:
            order = np.random.default_rng(seed).permutation(len(labels))
            few = np.concatenate([order[labels[order] == label][:20] for label in range(10)])
            rest = np.setdiff1d(order, few)
            path = folder / "few.npz"
            np.savez(
                path,
                x_train=images[few],
                y_train=labels[few],
                x_test=images[rest],
                y_test=labels[rest],
            )
            runs.append(
                train(
                    folder / f"few{seed}", "--data", path, "--start-from", "general", "--seed", seed
                )
            )
        show(
            "20 a class",
            percent([m["test_accuracy"] for _, m in runs]),
            spread([c.seconds for c, _ in runs]) + " s",
        )


@app.command()
def speed(archive: Path) -> None:
    """ARCHIVE is a zip with a folder of pictures for each class. Each load has a fresh process."""
    load = (sys.executable, "-c", CALLER.format("load_data(source)"), archive, "")
    pairs = [
        (measure(*load).json, peer("peer_loading.py", "archive", archive).json["seconds"])
        for _ in range(3)
    ]
    versus(archive.name, *map(median, zip(*pairs, strict=True)))


if __name__ == "__main__":
    app()
