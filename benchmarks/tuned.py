"""Accuracy and speed of the tuned recipes, beside their peers."""

from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import typer
from common import median_seconds, peer, show, spread, train, versus

import inkdigit

SEEDS = {"quick": 5, "standard": 5, "best": 3}


def prediction(run: Path) -> None:
    model, images = inkdigit.load_model(run), inkdigit.load_data().train.images
    ours = median_seconds(lambda: model.probabilities(images))
    versus("predict 60,000", ours, peer("peer_keras.py", "predict").json["seconds"])
    for name, method in (("run", model.run), ("probabilities", model.probabilities)):
        seconds = median_seconds(lambda method=method: method(images[:1]), 2000)
        show(f"one image, {name}", f"{1e3 * seconds:.3f} ms")


def main(recipes: list[str], precision: str = "auto", keep: Path | None = None) -> None:
    """RECIPES are any of quick, standard and best. --keep names an empty folder for the runs."""
    with TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        for recipe in recipes:
            runs, peers = [], []
            for seed in range(SEEDS.get(recipe, 1)):
                options = ("--seed", seed, "--precision", precision)
                runs.append(train(folder / f"{recipe}-{seed}", recipe, *options))
                peers += [peer("peer_one_epoch.py", seed)] if recipe == "quick" else []
            seconds = [metrics["train_seconds"] for _, metrics in runs]
            show(
                f"{recipe} ({runs[0][1]['precision']})",
                spread([100 * metrics["test_accuracy"] for _, metrics in runs], 3) + "%",
                f"errors {[metrics['test_errors'] for _, metrics in runs]}",
                f"training {spread(seconds)} s",
                f"command {spread([command.seconds for command, _ in runs])} s",
                f"calibration at worst {max(m['test_calibration_error'] for _, m in runs):.2%}",
                f"peak {max(command.megabytes for command, _ in runs):.0f} MB",
            )
            if peers:
                show(
                    "one-epoch recipe", spread([100 * p.json["test_accuracy"] for p in peers]) + "%"
                )
                versus("training", mean(seconds), mean(p.json["seconds"] for p in peers))
                versus("command", mean(c.seconds for c, _ in runs), mean(p.seconds for p in peers))
            if recipe == "standard":
                pair = peer("peer_keras.py", "pair").json["train_seconds"]
                versus("training, against cnn-pair (scaled)", mean(seconds), pair)
                prediction(folder / "standard-0")


if __name__ == "__main__":
    typer.run(main)
