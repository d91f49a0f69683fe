"""One network of a run: from its checkpoint, through training, to its model."""

import math
import time
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from torch import nn

from inkdigit.datasets.dataset import Dataset
from inkdigit.datasets.overlap import Sketch
from inkdigit.model.file import Classifier, Floats, Metadata, load_classifier, open_model
from inkdigit.model.recipe import Recipe
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.progress import OnProgress
from inkdigit.training.checkpoint import load_checkpoint, save_checkpoint
from inkdigit.training.classifiers.calibration import fit_temperature
from inkdigit.training.classifiers.loop import Trainer
from inkdigit.training.classifiers.schedule import Epoch, kept_epoch
from inkdigit.training.classifiers.width import with_width
from inkdigit.training.export import export_classifier, import_weights
from inkdigit.training.hardware import Hardware

ONE_ANSWER = 0.9  # Of the validation images.
FAIR_TRIAL = 10  # Steps. A shorter run has had no time to learn.


@dataclass(frozen=True)
class NetworkSetup:
    recipe: Recipe
    checkpoint: Path | None
    own: nn.Module | None = None

    def start(self) -> Classifier | None:
        return load_classifier(self.recipe.start_from) if self.recipe.start_from else None


@dataclass(frozen=True)
class Trained:
    model: Classifier
    history: list[Epoch]
    kept_epoch: int

    @property
    def seconds(self) -> float:
        return sum(epoch["seconds"] for epoch in self.history)


class NetworkRun:
    """`start` is the model that the recipe fine-tunes. The test images are never touched."""

    def __init__(
        self, setup: NetworkSetup, start: Classifier | None, dataset: Dataset, hardware: Hardware
    ) -> None:
        self.setup, self.dataset, recipe = setup, dataset, setup.recipe
        self.seen = [Sketch.of(dataset.train.hashes)]
        train, self.validation = dataset.train.set_aside(recipe.validation)
        widened = (with_width(split, recipe.digit_width) for split in (train, self.validation))
        self.trainer = Trainer(
            recipe, next(widened), next(widened), len(dataset.classes), hardware, setup.own
        )
        if start is not None:
            head = start.classes == dataset.classes
            import_weights(self.trainer.network, start, recipe.start_member, head)
            self.seen.append(start.metadata.seen)
        if setup.checkpoint and setup.checkpoint.exists():
            tensors, self.trainer.history = load_checkpoint(setup.checkpoint, list[Epoch])
            self.trainer.load_state_dict(tensors)

    def train(self, on_step: OnProgress, seconds: float = math.inf) -> None:
        """Train to the end, or to the end of the epoch in which the time runs out."""
        trainer, deadline = self.trainer, time.monotonic() + seconds
        while not trainer.finished:
            trainer.run_epoch(on_step)
            if self.setup.checkpoint:
                save_checkpoint(self.setup.checkpoint, trainer, trainer.history)
            if time.monotonic() >= deadline:
                return
        on_step(1, 1)

    def result(self) -> Trained:
        recipe, validation, history = self.setup.recipe, self.validation, self.trainer.history
        metadata = Metadata(
            kind="classifier",
            classes=self.dataset.classes,
            # A model that is passed on must not reveal its owner's folders.
            recipe=recipe.changed(start_from=Path(recipe.start_from).name).to_dict(),
            data=self.dataset.name,
            calibration={"temperature": 1.0},
            seen=Sketch.union(self.seen),
        )
        raw = self._exported(metadata).run(validation.images)
        self._require_learning(raw)
        metadata = msgspec.structs.replace(
            metadata,
            calibration={"temperature": fit_temperature(raw, validation.labels)},
            accuracy={"validation": float((raw.argmax(1) == validation.labels).mean())},
        )
        return Trained(self._exported(metadata), history, kept_epoch(recipe, history))

    def _require_learning(self, answers: Floats) -> None:
        """A rate that is far too high leaves a network that gives one answer to everything."""
        trainer = self.trainer
        said, true = (
            np.bincount(each).max() / len(each)
            for each in (answers.argmax(1), self.validation.labels)
        )
        no_better_than_chance = trainer.history[0]["loss"] > 0.98 * math.log(answers.shape[1])
        if (
            said > ONE_ANSWER > true
            and no_better_than_chance
            and sum(trainer.plan.batches) >= FAIR_TRIAL
        ):
            raise InkdigitError(
                "The training diverged: the network gives every image one answer. "
                "Lower the optimiser's rate."
            )

    def _exported(self, metadata: Metadata) -> Classifier:
        content = export_classifier(self.trainer.kept, metadata)
        return load_classifier(open_model(content, self.setup.recipe.name))
