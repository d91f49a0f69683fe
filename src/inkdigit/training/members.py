"""Train a recipe's networks to the end, side by side where there are several."""

import dataclasses
import threading
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, wait
from dataclasses import dataclass
from pathlib import Path

import msgspec

from inkdigit.data.dataset import Dataset
from inkdigit.data.overlap import Sketch
from inkdigit.model import Classifier, Metadata, load_classifier, open_model
from inkdigit.progress import OnProgress
from inkdigit.recipe import Recipe
from inkdigit.training.calibration import fit_temperature
from inkdigit.training.checkpoint import load_checkpoint, save_checkpoint
from inkdigit.training.export import export_classifier, import_weights
from inkdigit.training.hardware import Hardware, training_threads
from inkdigit.training.loop import Trainer
from inkdigit.training.schedule import Epoch, kept_epoch
from inkdigit.training.width import with_width

MOST_AT_ONCE = 8  # Past this, the threads mostly wait for Python's interpreter lock.


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    checkpoint: Path | None


@dataclass(frozen=True)
class Trained:
    model: Classifier
    history: list[Epoch]
    kept_epoch: int

    @property
    def seconds(self) -> float:
        return sum(epoch["seconds"] for epoch in self.history)


def train_network(job: Job, dataset: Dataset, hardware: Hardware, on_step: OnProgress) -> Trained:
    """Train one network, carrying on from its checkpoint. The test images are never touched."""
    recipe, seen = job.recipe, [Sketch.of(dataset.train.hashes)]
    train, validation = dataset.train.set_aside(recipe.validation)
    widened = (with_width(split, recipe.digit_width) for split in (train, validation))
    trainer = Trainer(recipe, next(widened), next(widened), len(dataset.classes), hardware)
    if recipe.start_from:
        start = load_classifier(recipe.start_from)
        import_weights(
            trainer.network, start, recipe.start_member, start.classes == dataset.classes
        )
        seen.append(start.metadata.seen)
    if job.checkpoint and job.checkpoint.exists():
        tensors, trainer.history = load_checkpoint(job.checkpoint, list[Epoch])
        trainer.load_state_dict(tensors)
    while not trainer.finished:
        trainer.run_epoch(on_step)
        if job.checkpoint:
            save_checkpoint(job.checkpoint, trainer, trainer.history)
    on_step(1, 1)
    metadata = Metadata(
        kind="classifier",
        classes=dataset.classes,
        # A model that is passed on must not reveal its owner's folders.
        recipe=recipe.changed(start_from=Path(recipe.start_from).name).to_dict(),
        data=dataset.name,
        calibration={"temperature": 1.0},
        seen=Sketch.union(seen),
    )
    raw = _exported(trainer, metadata).run(validation.images)
    metadata = msgspec.structs.replace(
        metadata,
        calibration={"temperature": fit_temperature(raw, validation.labels)},
        accuracy={"validation": float((raw.argmax(1) == validation.labels).mean())},
    )
    history = trainer.history
    return Trained(_exported(trainer, metadata), history, kept_epoch(recipe, history))


def _exported(trainer: Trainer, metadata: Metadata) -> Classifier:
    content = export_classifier(trainer.kept, metadata)
    return load_classifier(open_model(content, trainer.recipe.name))


def train_networks(
    jobs: Sequence[Job], dataset: Dataset, hardware: Hardware, on_progress: OnProgress
) -> tuple[list[Trained], float]:
    """The networks in order, and the seconds of training on the clock."""
    if len(jobs) == 1:
        trained = train_network(jobs[0], dataset, hardware, on_progress)
        return [trained], trained.seconds
    shares, stop = [0.0] * len(jobs), threading.Event()

    def work(index: int, cores: int) -> Trained:
        def on_step(done: int, total: int) -> None:
            if stop.is_set():
                raise CancelledError
            shares[index] = done / total
            on_progress(round(1000 * sum(shares)), 1000 * len(jobs))

        own = dataclasses.replace(hardware, threads=cores)
        return train_network(jobs[index], dataset, own, on_step)

    results: list[Trained] = []
    seconds = 0.0
    # Waves are fixed in advance, because a network's thread count changes its rounding.
    for wave in _waves(jobs, hardware):
        cores = hardware.threads // len(wave)
        with training_threads(len(wave), cores) as threads:
            futures = [threads.submit(work, index, cores) for index in wave]
            try:
                for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                    future.result()
            except BaseException:
                stop.set()
                raise
        results += [future.result() for future in futures]
        seconds += max(trained.seconds for trained in results[-len(wave) :])
    return results, seconds


def _waves(jobs: Sequence[Job], hardware: Hardware) -> list[list[int]]:
    """Only networks with the same layers share a wave, or cores would idle once one is done."""
    most = min(hardware.threads, MOST_AT_ONCE) if hardware.device == "cpu" else 1
    waves: list[list[int]] = []
    for index, job in enumerate(jobs):
        if waves and len(waves[-1]) < most and jobs[index - 1].recipe.layers == job.recipe.layers:
            waves[-1].append(index)
        else:
            waves.append([index])
    return waves
