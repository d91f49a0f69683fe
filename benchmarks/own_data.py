"""Users' own data: accuracy on other collections, and the speed of loading."""

import io
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer
from common import INKDIGIT, PEERS, measure, median_seconds, show, spread, train, versus
from PIL import Image

import inkdigit

SEEDS = range(3)
TIMED = """
import sys, time, {library}
times = []
for _ in range(3):
    started = time.perf_counter()
    {call}(sys.argv[1])
    times.append(time.perf_counter() - started)
print(sorted(times)[1])
"""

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


def pillow_loop(archive: Path) -> np.ndarray:
    with zipfile.ZipFile(archive) as files:
        pictures = (Image.open(io.BytesIO(files.read(name))) for name in files.namelist())
        return np.stack([np.asarray(picture.convert("L").resize((28, 28))) for picture in pictures])


@app.command()
def speed(archive: Path) -> None:
    """ARCHIVE is a zip with a folder of pictures for each class."""
    mnist = inkdigit.load_data().train
    versus(
        archive.name,
        median_seconds(lambda: inkdigit.load_data(archive)),
        median_seconds(lambda: pillow_loop(archive)),
    )
    with TemporaryDirectory() as scratch:
        table = Path(scratch, "train.csv")
        header = ",".join(["label", *(f"pixel{index}" for index in range(784))])
        np.savetxt(
            table,
            np.c_[mnist.labels, mnist.images.reshape(-1, 784)][:42_000],
            "%d",
            ",",
            header=header,
            comments="",
        )
        ours = measure(
            sys.executable, "-c", TIMED.format(library="inkdigit", call="inkdigit.load_data"), table
        )
        theirs = measure(PEERS, "-c", TIMED.format(library="pandas", call="pandas.read_csv"), table)
        versus("42,000 rows of CSV", ours.json, theirs.json)
        for copies in (1, 10):
            path = Path(scratch, f"{copies}.npz")
            np.savez(
                path,
                images=np.tile(mnist.images, (copies, 1, 1)),
                labels=np.tile(mnist.labels, copies),
            )
            trained, _ = train(Path(scratch, f"run{copies}"), "quick", "--data", path)
            predicted = measure(*INKDIGIT, "predict", path, "--out", Path(scratch, "out.csv"))
            for name, done in (("train quick", trained), ("predict", predicted)):
                show(
                    f"{name}, {60_000 * copies:,} images",
                    f"{done.seconds:.1f} s",
                    f"{done.megabytes:.0f} MB",
                )


if __name__ == "__main__":
    app()
