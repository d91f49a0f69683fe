"""What `export --int8` saves, and what it costs on MNIST's test set."""

from pathlib import Path
from tempfile import TemporaryDirectory

import typer
from common import show

import inkdigit


def main(models: list[str]) -> None:
    """MODELS are model files or run folders."""
    with TemporaryDirectory() as scratch:
        for model in models:
            both = [inkdigit.export(model, Path(scratch, "x.onnx"), int8=i) for i in (False, True)]
            sizes = [len(each.content) for each in both]
            scores = (f"{inkdigit.evaluate(each).accuracy:.2%}" for each in both)
            show(model, f"{sizes[1]:,} bytes", f"{sizes[0] / sizes[1]:.1f}x smaller", *scores)


if __name__ == "__main__":
    typer.run(main)
