"""Rebuild the shipped finder. Run it again after an interruption, and it carries on."""

import gc
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch

from inkdigit.recipe import Optimiser
from inkdigit.scenes.library import Library
from inkdigit.scenes.scene import make_scene
from inkdigit.training.checkpoint import load_checkpoint, save_checkpoint
from inkdigit.training.finder_loop import FinderTrainer
from inkdigit.training.finder_network import build_finder
from inkdigit.training.hardware import choose_hardware

OPTIMISER = Optimiser("muon", rate=0.004, muon_rate=0.03, square_decay=0.99, weight_decay=0.02)
PIXELS = 300_000  # A step.
SAVE_EVERY = 250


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
