"""Take a run folder from empty or interrupted to finished."""

import dataclasses
import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import filelock
import msgspec

from inkdigit.analysis.report import model_report
from inkdigit.analysis.scores import score
from inkdigit.datasets.dataset import Dataset
from inkdigit.datasets.load import ARRAYS, MNIST, load_data, location_of
from inkdigit.model.combine import ensemble, require_room
from inkdigit.model.file import MODEL_FILE
from inkdigit.model.graph import with_metadata
from inkdigit.model.recipe import AnyRecipe, Recipe, recipe_of
from inkdigit.model.run_folder import CHECKPOINT_FILE, MEMBERS, METRICS_FILE, RECIPE_FILE, Run
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.files import PARTIAL_SUFFIX, read_file, write_file
from inkdigit.runtime.parallel import Workers, ordered_map
from inkdigit.runtime.progress import progress_bar, say
from inkdigit.runtime.versions import require_readable
from inkdigit.training.classifiers.local import train_locally
from inkdigit.training.classifiers.member import NetworkSetup, Trained
from inkdigit.training.classifiers.own import Own
from inkdigit.training.classifiers.remote import train_remotely, worker_hardware
from inkdigit.training.classifiers.request import Choices, Request
from inkdigit.training.classifiers.watching import OnEpoch, Watcher
from inkdigit.training.hardware import Hardware, choose_hardware

FORMAT_VERSION = 1
NAMED_CLASSES = 40
TRAINING_SAMPLE = 10_000  # Images on which the report scores the training set.


class Record(msgspec.Struct, frozen=True):
    """How a run was started: all that `--resume` needs beside the checkpoints."""

    format_version: int
    choices: Choices
    recipe: dict[str, Any]
    data: str
    test: str | None
    fingerprint: str
    hardware: Hardware


def complete(
    run: Run,
    request: Request,
    cluster: Workers | None,
    *,
    resume: bool,
    progress: bool,
    on_epoch: OnEpoch | None,
) -> None:
    stored = _stored(run) if resume and run.record.exists() else None
    if cluster is None:
        hardware = choose_hardware(request.device, request.precision)
    else:
        (hardware,) = ordered_map(
            partial(worker_hardware, request.precision), [request.device], cluster
        )
    record, dataset = (
        _started(request, hardware) if stored is None else _resumed(run, request, stored, hardware)
    )
    recipe, hardware = recipe_of(record.recipe), record.hardware
    require_room(4 * recipe.parameters(len(dataset.classes)))
    if request.network is not None:
        Own(request.network).require_usable(len(dataset.classes))
    with _locked(run.folder), hardware.claimed():
        if stored is None:
            run.require_unused()
            write_file(run.record, json.dumps(msgspec.to_builtins(record), indent=2))
        elif run.finished:
            return
        write_file(run.folder / RECIPE_FILE, recipe.to_toml())
        if progress:
            say(*dataset.notes, *([] if dataset.name == MNIST else [_classes_found(dataset)]))
        label = f"Training {recipe.name} ({hardware.device}, {hardware.precision})"
        with progress_bar(label, progress) as on_progress:
            train = train_locally if cluster is None else partial(train_remotely, cluster)
            watcher = Watcher(recipe.networks(), progress, on_epoch, on_progress)
            setups = _setups(run, recipe, request.network)
            trained, seconds = train(setups, dataset, hardware, watcher)
        _publish(run, recipe, dataset, trained, {"train_seconds": seconds, **vars(hardware)})


def _classes_found(dataset: Dataset) -> str:
    names = ", ".join(dataset.classes[:NAMED_CLASSES]) + ", ..." * (
        len(dataset.classes) > NAMED_CLASSES
    )
    return f"{dataset.name} has {len(dataset.classes):,} classes: {names}"


def _setups(run: Run, recipe: AnyRecipe, own: Any) -> list[NetworkSetup]:
    if isinstance(recipe, Recipe):
        return [NetworkSetup(recipe, run.folder / CHECKPOINT_FILE, own)]
    networks = enumerate(recipe.networks(), 1)
    return [
        NetworkSetup(network, run.member(n).with_suffix(".safetensors")) for n, network in networks
    ]


def _started(request: Request, hardware: Hardware) -> tuple[Record, Dataset]:
    data = MNIST if request.data is None else request.data
    dataset, choices = load_data(data, request.test), request.over(Choices())
    test = None if request.test is None else location_of(request.test)
    recipe, fingerprint = choices.resolved().to_dict(), dataset.train.fingerprint()
    record = Record(FORMAT_VERSION, choices, recipe, location_of(data), test, fingerprint, hardware)
    return record, dataset


def _stored(run: Run) -> Record:
    try:
        fields = json.loads(read_file(run.record))
        require_readable(fields["format_version"], FORMAT_VERSION, run.folder)
        return msgspec.convert(fields, Record)
    except (ValueError, KeyError, TypeError, msgspec.MsgspecError) as error:
        raise InkdigitError(f"{run.record} is damaged. Start again in a new folder.") from error


def _resumed(
    run: Run, request: Request, stored: Record, hardware: Hardware
) -> tuple[Record, Dataset]:
    data = stored.data if request.data is None else request.data
    test = stored.test if request.test is None else request.test
    if any(isinstance(source, str) and source == ARRAYS for source in (data, test)):
        raise InkdigitError(f"{run.folder} was started on arrays. Pass them again to resume it.")
    dataset = load_data(data, test)
    asked, before = request.over(stored.choices).resolved(), stored.choices.resolved()
    changes = [
        name for name, value in asked.to_dict().items() if before.to_dict().get(name) != value
    ]
    if dataset.train.fingerprint() != stored.fingerprint:
        changes.append("data")
    if changes:
        raise InkdigitError(
            f"{run.folder} was started with other settings ({', '.join(changes)}). "
            "Resume it as it was started, or choose another --out."
        )
    if hardware.device == stored.hardware.device:
        # Precision and thread count change the rounding, so a resumed run keeps its own.
        precision = (stored.hardware if request.precision == "auto" else hardware).precision
        hardware = dataclasses.replace(stored.hardware, precision=precision)
    return msgspec.structs.replace(stored, hardware=hardware), dataset


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system frees this lock when its holder dies, so a killed run never blocks its resume."""
    lock = filelock.FileLock(folder / ".lock", blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout as error:
        raise InkdigitError(f"Another training is using {folder}. Choose another --out.") from error
    except OSError as error:
        raise InkdigitError(
            f"Cannot write {folder}: {error.strerror}. Choose another --out."
        ) from error
    try:
        for parent in (folder, folder / MEMBERS):
            for leftover in parent.glob(f".*{PARTIAL_SUFFIX}"):
                leftover.unlink()
        yield
    finally:
        lock.release()


def _publish(
    run: Run, recipe: AnyRecipe, dataset: Dataset, trained: list[Trained], facts: dict[str, Any]
) -> None:
    """Test, report and save. The weights and their calibration are final before the test."""
    model = trained[0].model
    if not isinstance(recipe, Recipe):
        for number, member in enumerate(trained, 1):
            member.model.save(run.member(number))
        model = dataclasses.replace(ensemble([each.model for each in trained]), name=recipe.name)
    train, validation = dataset.train.set_aside(min(each.validation for each in recipe.networks()))
    sample = train.sample(TRAINING_SAMPLE)
    splits = {"training": sample, "validation": validation, "test": dataset.test}
    scores = {name: score(model, split, dataset.name, name) for name, split in splits.items()}
    test, histories = (
        scores["test"],
        [{"history": t.history, "kept_epoch": t.kept_epoch} for t in trained],
    )
    metrics = {
        "recipe": recipe.name,
        "data": dataset.name,
        "seed": recipe.seed,
        "parameters": recipe.parameters(len(dataset.classes)),
        **facts,
        "train_images": len(train),
        "validation_images": len(validation),
        "test_images": len(dataset.test),
        "validation_accuracy": scores["validation"].accuracy,
        "test_accuracy": test.accuracy,
        "test_errors": test.errors,
        "test_calibration_error": test.calibration_error,
        "scores": {name: each.summary() for name, each in scores.items()},
        "test_seen_in_training": test.seen_in_training,
        "notes": list(dataset.notes),
        **histories[0],
        "members": [] if isinstance(recipe, Recipe) else histories,
    }
    accuracy = {name: scores[name].accuracy for name in ("validation", "test")}
    write_file(run.folder / MODEL_FILE, with_metadata(model, accuracy=accuracy))
    write_file(run.report, model_report([scores["validation"], test], metrics))
    write_file(run.folder / METRICS_FILE, json.dumps(metrics, indent=2) + "\n")
