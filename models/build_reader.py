"""Train the reader's networks. Run a command again after an interruption, and it carries on."""

import gc
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import msgspec
import numpy as np
import torch
import typer
from sources import load_sources
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from inkdigit.model.file import SHIPPED_DETECTOR, SHIPPED_RECOGNISER, Metadata, load_model
from inkdigit.model.recipe import Optimiser
from inkdigit.reading.alphabet import ALPHABET
from inkdigit.runtime.files import write_file
from inkdigit.training.checkpoint import load_checkpoint, save_checkpoint
from inkdigit.training.export import export_reader, import_weights
from inkdigit.training.hardware import choose_hardware
from inkdigit.training.readers.jitter import jittered
from inkdigit.training.readers.loop import Batch, Batches, ReaderTrainer, replayed
from inkdigit.training.readers.networks import build_detector, build_recogniser
from inkdigit.training.readers.page_batches import page_batches
from inkdigit.training.readers.pool import pooled
from inkdigit.training.readers.scenes.rng import Rng
from inkdigit.training.readers.scenes.strips import make_strip
from inkdigit.training.readers.scenes.supply import Supply
from inkdigit.training.readers.strip_batches import packed

OPTIMISER = Optimiser("muon", rate=0.002, muon_rate=0.012, square_decay=0.99, weight_decay=0.03)
ROWS, PIXELS = 16, 600_000  # In a step of the recogniser, and of the detector.
SAVE_EVERY = 500
GPU_SHARE = 8  # A GPU takes this many times the scenes in a step,
GPU_POOL = 0.35  # from a pool that fills this share of its memory.
DROPOUT = 0.1

app = typer.Typer(pretty_exceptions_enable=False)


def train(
    network: torch.nn.Sequential,
    batches: Batches,
    steps: int,
    metadata: Metadata,
    start_from: Path | None,
    out: Path,
    vary: Callable[[Batch], Batch] = lambda batch: batch,
) -> None:
    """`vary` changes each batch that a GPU is shown."""
    gc.freeze()  # The collector would otherwise keep walking through 100,000 glyphs.
    sys.setswitchinterval(1e-4)  # A thread that draws scenes must not hold up one that learns.
    cv2.setNumThreads(0)
    hardware, checkpoint = choose_hardware(), Path("build", f"{metadata.kind}.safetensors")
    recipe = {"steps": steps, "optimiser": msgspec.to_builtins(OPTIMISER)}

    def repeated(rng: Rng, share: float) -> Iterator[Batch]:
        if hardware.device == "cpu":
            return replayed(batches(rng, share), rng)
        room = GPU_POOL * torch.cuda.mem_get_info()[1]
        return map(vary, pooled(batches, rng, GPU_SHARE * share, hardware.device, room))

    with hardware.claimed():
        if start_from is not None:
            import_weights(network, load_model(start_from))
        trainer, done = ReaderTrainer(network, OPTIMISER, hardware), 0
        if checkpoint.exists():
            tensors, done = load_checkpoint(checkpoint, int)
            trainer.load_state_dict(tensors)
        losses = []
        # An average of the recent weights reads better than the last, most of all in mid-run.
        average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.98), use_buffers=True)
        for step, loss in enumerate(trainer.run(repeated, range(done, steps)), done + 1):
            losses.append(loss)
            if step % 4 == 0 or step == steps:
                average.update_parameters(network)
            if step % SAVE_EVERY == 0 or step == steps:
                save_checkpoint(checkpoint, trainer, step)
                write_file(
                    out,
                    export_reader(average.module, msgspec.structs.replace(metadata, recipe=recipe)),
                )
                print(
                    time.strftime("%X"),
                    f"step {step}: loss {np.mean(losses[-SAVE_EVERY:]):.4f}",
                    flush=True,
                )


@app.command()
def recogniser(
    data: Path, steps: int = 30_000, start_from: Path | None = None, out: Path = SHIPPED_RECOGNISER
) -> None:
    """DATA is a folder with the collections that docs/models.md lists."""
    sources = load_sources(data)

    def batches(rng: Rng, share: float) -> Iterator[Batch]:
        supply = Supply(*sources, rng)
        return packed(iter(lambda: make_strip(supply), None), round(ROWS * share))

    torch.manual_seed(0)
    train(
        build_recogniser(len(ALPHABET), DROPOUT),
        batches,
        steps,
        Metadata(format_version=2, kind="recogniser", classes=ALPHABET),
        start_from,
        out,
        lambda batch: batch._replace(inputs=jittered(batch.inputs)),
    )


@app.command()
def detector(
    data: Path, steps: int = 43_000, start_from: Path | None = None, out: Path = SHIPPED_DETECTOR
) -> None:
    """DATA is a folder with the collections that docs/models.md lists."""
    sources = load_sources(data)

    def batches(rng: Rng, share: float) -> Iterator[Batch]:
        return page_batches(Supply(*sources, rng), PIXELS * share)

    torch.manual_seed(0)
    train(
        build_detector(),
        batches,
        steps,
        Metadata(format_version=2, kind="detector", classes=()),
        start_from,
        out,
    )


if __name__ == "__main__":
    app()
