"""The faster layers and the loop, against plain PyTorch."""

import contextlib
import random

import pytest
import torch
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode

import inkdigit
from inkdigit.model.layers import BatchNorm, Conv, GlobalAverage, Pool, side_in_use, stages_of
from inkdigit.model.layers import Dropout as DropoutLayer
from inkdigit.training.classifiers.loop import Trainer
from inkdigit.training.classifiers.network import Dropout, PixelDense, build_network
from inkdigit.training.hardware import Hardware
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
    dice = random.Random(seed)
    torch.manual_seed(seed)
    size, padding = dice.choice([3, 3, 4, 5]), dice.randrange(3)
    layer = Conv2d(dice.choice([48, 61]), dice.choice([50, 64]), size, 1, padding, bias=seed % 2)
    shape = dice.randint(15, 18), layer.in_channels, dice.randint(7, 15), dice.randint(7, 15)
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


@pytest.mark.parametrize("inked", [0, 0.02, 1])
def test_skipping_blank_pixels_changes_nothing(inked):
    torch.manual_seed(0)
    layer, pixels = PixelDense(784, 16, bias=True), torch.rand(9, 784)
    pixels[torch.rand_like(pixels) >= inked] = 0
    theirs = functional.linear(pixels, layer.weight, layer.bias)
    assert_same_with_gradients(layer(pixels), theirs, tuple(layer.parameters()))


def random_layers(dice):
    def conv():
        stride, padding = dice.choice([1, 1, 2]), dice.choice([0, 0, 1])
        return Conv(4, dice.randint(2, 5), stride, padding, batch_norm=dice.random() < 0.3)

    others = [Pool(2), Pool(3), BatchNorm(), DropoutLayer(0)]
    while True:
        chosen = [dice.choice([conv(), dice.choice(others)]) for _ in range(dice.randint(1, 5))]
        chosen += [GlobalAverage()] * (dice.random() < 0.2)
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
def test_no_step_asks_for_a_value_which_would_stall_a_gpu(mnist, name):
    waits, at_each_step = [], []

    class Watcher(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, arguments=(), options=None):
            if torch.Tag.data_dependent_output in operation.tags:
                waits.append(operation)
            return operation(*arguments, **(options or {}))

    recipe = inkdigit.load_recipe(name).changed(adapt_length=False, batch_size=16)
    few = mnist.train.take(list(range(64)))
    with Watcher():
        trainer = Trainer(recipe, few, few, 10, Hardware("cpu", "float32", 1))
        trainer.run_epoch(lambda *_: at_each_step.append(len(waits)))
    assert at_each_step == [at_each_step[0]] * 4
    assert len(waits) > at_each_step[0]  # The epoch's scores do ask.
