"""The faster layers and the loop, against plain PyTorch."""

import contextlib
import random

import pytest
import torch
from torch.nn import functional

import inkdigit
from inkdigit.model.layers import BatchNorm, Conv, GlobalAverage, Pool, stages_of
from inkdigit.model.layers import Dropout as DropoutLayer
from inkdigit.training.classifiers.loop import Trainer
from inkdigit.training.classifiers.network import build_network
from inkdigit.training.hardware import Hardware
from inkdigit.training.kernels.cropping import side_in_use
from inkdigit.training.kernels.dropout import Dropout
from inkdigit.training.kernels.srelu import SReLU
from inkdigit.training.kernels.winograd import Conv2d


def assert_same_with_gradients(ours, theirs, inputs):
    weights = torch.randn_like(theirs)
    results = [(out, *torch.autograd.grad(out, inputs, weights)) for out in (ours, theirs)]
    for mine, reference in zip(*results, strict=True):
        torch.testing.assert_close(
            mine, reference, rtol=0, atol=1e-4 * reference.abs().max().item()
        )


@pytest.mark.parametrize("seed", range(20))
def test_winograds_convolution_is_a_convolution(seed):
    rng = random.Random(seed)
    torch.manual_seed(seed)
    size, padding = rng.choice([3, 3, 4, 5]), rng.randrange(3)
    layer = Conv2d(rng.choice([48, 61]), rng.choice([50, 64]), size, 1, padding, bias=seed % 2)
    shape = rng.randint(15, 18), layer.in_channels, rng.randint(7, 15), rng.randint(7, 15)
    images = torch.randn(shape, requires_grad=True)
    ours, theirs = layer(images), functional.conv2d(images, layer.weight, layer.bias, 1, padding)
    assert ours.grad_fn.name() != theirs.grad_fn.name()
    assert_same_with_gradients(ours, theirs, (images, *layer.parameters()))


@pytest.mark.parametrize("shape", [(6,), (6, 5, 4)])
def test_srelu_follows_its_definition(shape):
    torch.manual_seed(0)
    layer, x = SReLU(shape), (2 * torch.randn(9, *shape)).requires_grad_()
    for parameter in layer.parameters():
        parameter.data += 0.4 * torch.rand_like(parameter)
    low, low_slope, high, high_slope = layer.parameters()
    outer = torch.where(x < low, low + low_slope * (x - low), high + high_slope * (x - high))
    theirs = torch.where((low <= x) & (x <= high), x, outer)
    assert_same_with_gradients(layer(x), theirs, (x, *layer.parameters()))


def random_layers(rng):
    def conv():
        stride, padding = rng.choice([1, 1, 2]), rng.choice([0, 0, 1])
        return Conv(4, rng.randint(2, 5), stride, padding, batch_norm=rng.random() < 0.3)

    others = [Pool(2), Pool(3), BatchNorm(), DropoutLayer(0)]
    while True:
        chosen = [rng.choice([conv(), rng.choice(others)]) for _ in range(rng.randint(1, 5))]
        chosen += [GlobalAverage()] * (rng.random() < 0.2)
        with contextlib.suppress(ValueError):  # A layer larger than its input.
            return chosen, stages_of(chosen, 10)


@pytest.mark.parametrize("seed", range(60))
def test_cropping_to_the_side_in_use_changes_nothing(seed):
    torch.manual_seed(seed)
    layers, stages = random_layers(random.Random(seed))
    recipe = inkdigit.load_recipe("cnn").changed(layers=layers)
    network, side = build_network(recipe, 10, torch.Generator()).double(), side_in_use(stages)
    pixels = torch.rand(3, 1, 28, 28).double()
    torch.testing.assert_close(network(pixels[..., :side, :side]), network(pixels))


def test_pooling_leaves_edges_of_the_classics_unused():
    recipes = map(inkdigit.load_recipe, ("mlp", "cnn", "cnn-deep", "column"))
    assert [side_in_use(recipe.stages(10)) for recipe in recipes] == [28, 26, 28, 23]


@pytest.mark.parametrize("rate", [0, 0.15, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(rate):
    dropped = Dropout(rate, torch.Generator().manual_seed(0))(torch.ones(333, 7, 9, 11))
    assert (dropped == 0).float().mean() == pytest.approx(rate, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("name", ["standard", "cnn-dropout", "column"])
def test_no_step_asks_for_a_value_which_would_stall_a_gpu(mnist, name, monkeypatch):
    """Meta tensors take the branches that a GPU takes, and have no values to ask for."""

    class MetaGenerator(torch.Generator):
        device = torch.device("meta")

        def __new__(cls, device):
            return super().__new__(cls)

        def __init__(self, device):
            pass

    class Enough(Exception):
        pass

    def on_step(done, total):
        if done == 3:
            raise Enough

    monkeypatch.setattr(torch, "Generator", MetaGenerator)
    monkeypatch.setattr(Hardware, "autocast", lambda self: contextlib.nullcontext())
    recipe = inkdigit.load_recipe(name).changed(adapt_length=False, batch_size=16)
    few = mnist.train.take(list(range(64)))
    trainer = Trainer(recipe, few, few, 10, Hardware("meta", "float32", 1))
    with pytest.raises(Enough):
        trainer.run_epoch(on_step)
    with pytest.raises(RuntimeError, match="meta"):  # An epoch's scores do ask.
        trainer.run_epoch(lambda done, total: None)
