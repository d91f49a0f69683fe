"""Rebuild the shipped finder. Run it again after an interruption, and it carries on."""

import gc
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import msgspec
import numpy as np
import torch
import typer
from sklearn.linear_model import LogisticRegression
from sources import load_library

from inkdigit.model.file import SHIPPED_FINDER, Metadata, open_model
from inkdigit.model.graph import with_metadata
from inkdigit.model.recipe import Optimiser
from inkdigit.reading.finder import Finder
from inkdigit.reading.maps import MARKS, SYMBOLS
from inkdigit.runtime.files import write_file
from inkdigit.training.checkpoint import load_checkpoint, save_checkpoint
from inkdigit.training.export import export_finder
from inkdigit.training.hardware import choose_hardware
from inkdigit.training.readers.finder_loop import FinderTrainer
from inkdigit.training.readers.finder_network import build_finder
from inkdigit.training.readers.scenes.canvas import Dice
from inkdigit.training.readers.scenes.library import Library
from inkdigit.training.readers.scenes.scene import make_scene

OPTIMISER = Optimiser("muon", rate=0.004, muon_rate=0.03, square_decay=0.99, weight_decay=0.02)
PIXELS = 300_000  # A step.
SAVE_EVERY = 250
CALIBRATION_SCENES = 2500


def train(library: Library, steps: int, checkpoint: Path) -> FinderTrainer:
    gc.freeze()  # The collector would otherwise keep walking through 100,000 glyphs.
    cv2.setNumThreads(0)
    hardware = choose_hardware()
    with hardware.claimed():
        torch.manual_seed(0)
        trainer, done = FinderTrainer(build_finder(), OPTIMISER, hardware, PIXELS), 0
        if checkpoint.exists():
            tensors, done = load_checkpoint(checkpoint, int)
            trainer.load_state_dict(tensors)
        scenes, losses = partial(make_scene, library.part(held_out=False)), []
        for step, loss in enumerate(trainer.run(scenes, range(done, steps), steps), done + 1):
            losses.append(loss)
            if step % SAVE_EVERY == 0 or step == steps:
                save_checkpoint(checkpoint, trainer, step)
                print(
                    f"step {step} of {steps}: loss {np.mean(losses[-SAVE_EVERY:]):.4f}", flush=True
                )
    return trainer


def outcomes(finder: Finder, library: Library) -> Iterator[tuple[bool, float, bool]]:
    """For each candidate in scenes of held-out glyphs: is it a mark, its score, and is it right."""
    dice = Dice(10**9)
    for _ in range(CALIBRATION_SCENES):
        scene = make_scene(library, dice, 96, 256)
        sizes = [each.size for each in scene.written if each.symbol]
        if scene.turns or not all(18 < size < 38 for size in sizes):
            continue
        finds, (height, width) = finder.look(scene.picture).finds, scene.picture.shape
        for (x, y), score, names in zip(finds.centres, finds.scores, finds.names, strict=True):
            if 14 < x < width - 14 and 14 < y < height - 14:  # Cut digits have no right answer.
                name = SYMBOLS[names.argmax()]
                boxes = [each.box for each in scene.written if each.symbol == name]
                right = any(b[0] - 3 < x < b[2] + 3 and b[1] - 3 < y < b[3] + 3 for b in boxes)
                yield name in MARKS, float(score), right


def fit_calibration(finder: Finder, library: Library) -> dict[str, float]:
    is_mark, scores, right = map(np.array, zip(*outcomes(finder, library), strict=True))
    logits, calibration = torch.tensor(scores).logit(1e-6).numpy()[:, None], {}
    for kind, chosen in (("", ~is_mark), ("mark_", is_mark)):
        fit = LogisticRegression(C=1e4).fit(logits[chosen], right[chosen])
        calibration[f"{kind}slope"] = float(fit.coef_[0, 0])
        calibration[f"{kind}offset"] = float(fit.intercept_[0])
    return calibration


def publish(network: torch.nn.Sequential, library: Library, steps: int, out: Path) -> None:
    recipe = {"steps": steps, "pixels": PIXELS, "optimiser": msgspec.to_builtins(OPTIMISER)}
    metadata = Metadata(kind="finder", classes=tuple(SYMBOLS), recipe=recipe, data="scenes")
    model = open_model(export_finder(network, metadata), "finder")
    calibration = fit_calibration(Finder(model), library.part(held_out=True))
    write_file(out, with_metadata(model, calibration=calibration))


def main(
    data: Path,
    fonts: Path = Path("/usr/share/fonts"),
    steps: int = 15_500,
    checkpoint: Path = Path("build/finder.safetensors"),
    out: Path = SHIPPED_FINDER,
) -> None:
    """DATA is a folder with the collections that docs/models.md lists."""
    library = load_library(data, fonts)
    publish(train(library, steps, checkpoint).network, library, steps, out)


if __name__ == "__main__":
    typer.run(main)
