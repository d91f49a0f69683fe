"""The classic recipes: their accuracy at full length, and their speed beside Keras."""

from pathlib import Path
from tempfile import TemporaryDirectory

import typer
from common import peer, show, spread, train, versus

import inkdigit

PUBLISHED = {
    "mlp": 98.26,
    "mlp-dropout": 98.36,
    "mlp-deep": 97.78,
    "cnn": 99.36,
    "cnn-augmented": 99.28,
    "cnn-dropout": 99.41,
    "cnn-deep": 99.41,
    "cnn-pair": 99.61,
    "cnn-srelu": 99.26,
    "cnn-sgd": 99.0,
    "column": 99.44,
    "multi-column": 99.53,
}
TIMED_IMAGES = {
    "mlp": 270_000,
    "cnn": 54_000,
    "cnn-dropout": 27_000,
    "cnn-deep": 4_000,
    "column": 54_000,
}

app = typer.Typer()


@app.command()
def accuracy(
    recipes: list[str],
    seeds: int = 1,
    epochs: int = 0,
    members: int = 0,
    runs: Path = Path("build/classics"),
) -> None:
    """Train each at full length. Runs are kept and resumed, so this can be done in sittings."""
    options = ("--epochs", epochs) * bool(epochs) + ("--members", members) * bool(members)
    for recipe in recipes:
        results = [
            train(runs / f"{recipe}-{s}", recipe, "--seed", s, *options)[1] for s in range(seeds)
        ]
        show(
            recipe,
            f"{len(results[0]['history'])} epochs",
            f"published {PUBLISHED.get(recipe)}",
            spread([100 * metrics["test_accuracy"] for metrics in results]) + "%",
            spread([metrics["train_seconds"] for metrics in results], 0) + " s",
        )
        files = sorted((runs / f"{recipe}-0" / "members").glob("*.onnx"))
        for path, member in zip(files, results[0]["members"], strict=True):
            seconds = sum(epoch["seconds"] for epoch in member["history"])
            show(
                f"  member {path.stem}",
                f"{inkdigit.evaluate(path).accuracy:.2%}",
                f"{seconds:.0f} s",
            )


@app.command()
def speed(only: str = "", bfloat16: bool = False) -> None:
    """Seconds for 1,000 images, on the same network and batch size. Keras warms up first."""
    for name in [only] if only else TIMED_IMAGES:
        images = TIMED_IMAGES[name]
        with TemporaryDirectory() as folder:
            run = inkdigit.train(name, epochs=images / 54_000, out=folder, progress=False)
            ours = 1000 * run.metrics["train_seconds"] / images
        # Where bfloat16 is emulated it is very slow, so it gets fewer images.
        policies = {"float32": images} | ({"mixed_bfloat16": images // 16} if bfloat16 else {})
        for policy, count in policies.items():
            theirs = peer("peer_keras.py", "train", name, count, policy).json["seconds_an_image"]
            versus(f"{name}, Keras {policy}", ours, 1000 * theirs)


if __name__ == "__main__":
    app()
