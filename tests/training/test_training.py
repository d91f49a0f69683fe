import json
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors import safe_open
from support import COMMAND, cli, refusal, weights

import inkdigit
from inkdigit.model.layers import Conv, Dense
from inkdigit.model.recipe import Augmentation, Optimiser, Schedule
from inkdigit.runtime.parallel import available_cores
from inkdigit.training.classifiers.augment import Augmenter
from inkdigit.training.classifiers.network import build_network
from inkdigit.training.optimiser import NetworkOptimiser


def test_quick_learns_mnist_and_fills_its_folder(run):
    metrics = run.metrics
    assert metrics["test_accuracy"] > 0.988
    assert metrics["test_calibration_error"] < 0.005
    assert metrics["test_errors"] == inkdigit.evaluate(run).errors
    assert metrics["train_seconds"] == pytest.approx(sum(e["seconds"] for e in metrics["history"]))
    with safe_open(run.folder / "checkpoint.safetensors", "np") as checkpoint:
        assert "network.0.weight" in set(checkpoint.keys())


def test_the_stored_recipe_replays_the_run_and_another_seed_does_not(small):
    first = inkdigit.train("standard", data=small, epochs=2, seed=3)
    replay = inkdigit.train(first.folder / "recipe.toml", data=small)
    other = inkdigit.train("standard", data=small, epochs=2, seed=4)
    assert [each.folder.name for each in (first, replay)] == ["standard", "standard-2"]
    assert weights(first) == weights(replay) != weights(other)


def test_test_labels_influence_nothing(small):
    arrays = dict(np.load(small))
    shuffled = arrays | {"y_test": np.random.default_rng(0).permutation(arrays["y_test"])}
    honest, fooled = (inkdigit.train("cnn", data=data, epochs=2) for data in (arrays, shuffled))
    assert weights(honest) == weights(fooled)
    assert honest.model.metadata.calibration == fooled.model.metadata.calibration
    assert fooled.metrics["test_accuracy"] < 0.2 < 0.6 < honest.metrics["test_accuracy"]


def test_validation_images_are_not_augmented(small):
    violent = Augmentation(rotation=40, shift=5)
    recipe = inkdigit.load_recipe("quick").changed(
        augmentation=violent, validation=0.25, shifted_views=False
    )
    metrics = inkdigit.train(recipe, data=small, epochs=3, precision="float32").metrics
    assert metrics["history"][-1]["validation_accuracy"] == metrics["validation_accuracy"]


def test_augmentation_never_mirrors():
    ramp = torch.linspace(0, 1, 28)
    settings = Augmentation(rotation=180, zoom=0.9, shear=1)
    slopes = []
    for image in (ramp.expand(28, 28), ramp[:, None].expand(28, 28)):
        augment = Augmenter(settings, torch.Generator().manual_seed(0))
        out = augment(image.expand(2000, 1, 28, 28), 0)[:, 0]
        slopes.append(
            torch.stack([out[:, 13, 14] - out[:, 13, 13], out[:, 14, 13] - out[:, 13, 13]], 1)
        )
    assert (torch.linalg.det(torch.stack(slopes, 1)) > 0).all()


@pytest.mark.parametrize(
    ("sign", "options", "trigger"),
    [
        (signal.SIGKILL, ["standard"], "run.json"),
        (signal.SIGKILL, ["standard"], "checkpoint.safetensors"),
        (signal.SIGINT, ["cnn-dropout"], "checkpoint.safetensors"),
        (signal.SIGKILL, ["quick", "--members", "3"], "members/01.safetensors"),
    ],
)
def test_an_interrupted_run_resumes_to_the_same_weights(small, sign, options, trigger, request):
    if "--members" in options:  # So that they train side by side.
        request.getfixturevalue("_commands_on_two_cores")
    command = [*COMMAND, "train", *options, "--data", small, "--epochs", "5", "--out", "cut"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while not Path("cut", trigger).exists() and process.poll() is None:
            time.sleep(0.002)
        process.send_signal(sign)
        assert b"Traceback" not in process.stderr.read()
    assert not Path("cut/metrics.json").exists()
    with pytest.raises(inkdigit.InkdigitError, match=r"other settings \(seed\)"):
        inkdigit.train(out="cut", resume=True, seed=9)
    resumed = inkdigit.train(out="cut", resume=True)
    members = 3 if "--members" in options else None
    unbroken = inkdigit.train(options[0], data=small, epochs=5, members=members)
    assert resumed.model.content == unbroken.model.content


def test_a_finished_run_is_never_overwritten(run):
    before = run.model.content
    assert "finished run" in refusal("train", "quick", "--out", run.folder)
    assert inkdigit.train(out=run.folder, resume=True).model.content == before


def test_a_failed_write_is_one_line_and_the_run_resumes(small):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    arguments = ("train", "quick", "--data", small, "--epochs", "1", "--out", "full")
    classes, failure = cli(*arguments, status=1, preexec_fn=limit_file_size).stderr.splitlines()
    assert ("10 classes" in classes, "Cannot write" in failure) == (True, True)
    assert not list(Path("full").glob("*.partial"))
    assert "Test accuracy" in cli(*arguments, "--resume").stdout


def test_a_diverging_loss_is_explained(small):
    recipe = inkdigit.load_recipe("mlp-deep").changed(optimiser=Optimiser("sgd", rate=1e6))
    with pytest.raises(inkdigit.InkdigitError, match="diverged in epoch 1"):
        inkdigit.train(recipe, data=small, epochs=2)


def test_bfloat16_trains(small):
    arrays = {name: values[:500] for name, values in np.load(small).items()}
    metrics = inkdigit.train("quick", data=arrays, epochs=12, precision="bfloat16").metrics
    assert metrics["precision"] == "bfloat16"
    assert metrics["test_accuracy"] > 0.8


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_srelu_trains(small, precision):
    layers = [Conv(8, 6, 2, activation="srelu"), Dense(32, activation="srelu")]
    recipe = inkdigit.load_recipe("cnn-srelu").changed(layers=layers)
    run = inkdigit.train(recipe, data=small, epochs=4, precision=precision)
    assert run.metrics["test_accuracy"] > 0.75


def test_the_best_epoch_is_kept_and_the_rate_falls_on_a_plateau(mnist):
    random_labels = np.random.default_rng(0).integers(10, size=400)
    schedule = Schedule("plateau", patience=1)
    recipe = inkdigit.load_recipe("mlp").changed(keep="loss", schedule=schedule, validation=0.3)
    data = mnist.train.images[:400], random_labels
    metrics = inkdigit.train(recipe, data=data, epochs=12, precision="float32").metrics
    history = metrics["history"]
    best = min(history, key=lambda epoch: epoch["validation_loss"])
    assert metrics["kept_epoch"] == best["epoch"] < 12
    assert metrics["validation_accuracy"] == best["validation_accuracy"]
    assert history[-1]["rate"] < history[0]["rate"] / 4


def test_a_clean_finish_stops_augmenting(small):
    blinding = Augmentation(shift=60)
    recipe = inkdigit.load_recipe("mlp").changed(augmentation=blinding, clean_epochs=(2, 2))
    history = inkdigit.train(recipe, data=small, epochs=4).metrics["history"]
    assert [epoch["accuracy"] > 0.4 for epoch in history] == [False, False, True, True]


@pytest.mark.parametrize(
    ("ours", "theirs", "options"),
    [
        (Optimiser("adam", 0.01, epsilon=1e-12), torch.optim.Adam, {"eps": 1e-12}),
        (Optimiser("sgd", 0.01), torch.optim.SGD, {"momentum": 0.9}),
        (
            Optimiser("rmsprop", 0.01, square_decay=0.9, epsilon=1e-60),
            torch.optim.RMSprop,
            {"alpha": 0.9, "eps": 1e-30},
        ),
        (
            Optimiser("adadelta", 1, square_decay=0.95),
            torch.optim.Adadelta,
            {"rho": 0.95, "eps": 1e-7},
        ),
    ],
)
@pytest.mark.parametrize("layers", [[Dense(6)], [Conv(3, 9, 4), Conv(2)]])
def test_optimisers_agree_with_pytorchs(ours, theirs, options, layers):
    torch.manual_seed(0)
    recipe = inkdigit.load_recipe("mlp").changed(layers=layers)
    # These weights lie in memory in orders of their own, which a fused step must respect.
    mine, reference = (build_network(recipe, 3, torch.Generator()).double() for _ in range(2))
    own = NetworkOptimiser(mine, ours, torch.float32)
    optimiser = theirs(reference.parameters(), lr=ours.rate, **options)
    for step in range(10):
        inputs = torch.rand(8, 1, 28, 28).double()
        optimiser.zero_grad()
        for network in (mine, reference):
            network(inputs).square().mean().backward()
        own.step(step, 1.0)
        optimiser.step()
    torch.testing.assert_close(mine.state_dict(), reference.state_dict(), rtol=0, atol=1e-4)


def test_two_hundred_images_train_well(mnist):
    few = mnist.train.take(slice(200))
    run = inkdigit.train(data=(few.images, few.labels), test=mnist)
    assert run.metrics["test_accuracy"] > 0.92


def test_fine_tuning_learns_new_classes_from_few_images(mnist):
    def named(split, count):
        chosen = split.take(np.flatnonzero(split.labels >= 7)[:count])
        return chosen.images.swapaxes(1, 2), np.array(["seven", "eight", "nine"])[chosen.labels - 7]

    data, test = named(mnist.train, 60), named(mnist.test, 500)
    run = inkdigit.train(data=data, test=test, start_from="general")
    assert run.model.classes == ("eight", "nine", "seven")
    assert run.metrics["test_accuracy"] > 0.85


def test_fine_tuning_starts_from_each_members_weights(run, weak_run, small):
    inkdigit.ensemble([run, weak_run], "both.onnx")
    frozen = inkdigit.load_recipe("mlp").changed(optimiser=Optimiser("sgd", rate=0))
    tuned = inkdigit.train(frozen, data=small, epochs=1, start_from="both.onnx")
    assert weights(tuned, "member1/") == weights(weak_run)
    assert str(Path.cwd()) not in json.dumps(tuned.model.metadata.members[0].recipe)


def test_threads_respect_the_environment(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert available_cores() == 1


def test_muon_agrees_with_a_plain_reference():
    recipe = inkdigit.load_recipe("mlp").changed(
        layers=[Conv(4, 5, 3), Conv(6), Dense(300), Dense(5)]
    )
    mine, reference = (build_network(recipe, 3, torch.Generator()).double() for _ in range(2))
    muon = NetworkOptimiser(
        mine, Optimiser("muon", rate=0, muon_rate=0.02, weight_decay=0.1), torch.float64
    )
    inner = [weight for weight in reference.parameters() if weight.dim() > 1][1:-1]
    velocities = [torch.zeros_like(weight) for weight in inner]
    for step in range(5):
        inputs = torch.rand(8, 1, 28, 28, generator=torch.Generator().manual_seed(step)).double()
        mine(inputs).square().mean().backward()
        muon.step(step, 1.0)
        gradients = torch.autograd.grad(reference(inputs).square().mean(), inner)
        for weight, velocity, gradient in zip(inner, velocities, gradients, strict=True):
            velocity.copy_(0.9 * velocity + gradient)
            ahead = (gradient + 0.9 * velocity).flatten(1)
            # Newton-Schulz steps apply one polynomial to every singular value.
            left, values, right = torch.linalg.svd(
                ahead / (ahead.norm() + 1e-8), full_matrices=False
            )
            for _ in range(3):
                values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
            update = (left * values @ right).reshape(weight.shape)
            weight.data = weight.data * (1 - 0.02 * 0.1) - 0.02 * update
    torch.testing.assert_close(mine.state_dict(), reference.state_dict())


def test_a_run_that_ends_at_chance_is_a_failure(small):
    wild = inkdigit.load_recipe("mlp").changed(optimiser=Optimiser("sgd", rate=50))
    with pytest.raises(inkdigit.InkdigitError, match="diverged"):
        inkdigit.train(wild, data=small, epochs=2)


def test_numpys_numbers_are_numbers(small):
    run = inkdigit.train("mlp", data=small, seed=np.int64(3), epochs=np.arange(2)[1])
    assert (run.metrics["seed"], len(run.metrics["history"])) == (3, 1)


def test_training_names_its_classes_whatever_the_file_is_called(small):
    name = os.fsdecode(b"caf\xe9.npz")
    shutil.copy(small, name)
    for _ in range(2):
        done = cli("train", "mlp", "--data", name, "--epochs", "1", "--out", "run", "--resume")
        Path("run/metrics.json").unlink()
    assert "10 classes: 0, 1, 2" in done.stderr


def test_an_ensemble_too_large_to_save_is_refused_at_once():
    huge = inkdigit.load_recipe("mlp").changed(layers=[Dense(100_000)])
    with pytest.raises(inkdigit.InkdigitError, match="GB"):
        inkdigit.train(huge, members=8)
    assert not list(Path().iterdir())
