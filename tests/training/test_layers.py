"""Recipes that branch, and recipes with mistakes."""

from pathlib import Path

import pytest
from support import cli

import inkdigit

BRANCHING = """
extends = "cnn"
epochs = 3
adapt_length = false
batch_size = 32
layers = [
  { type = "conv", filters = 8, stride = 2, activation = "tanh" },
  { type = "residual", layers = [
    { type = "conv", filters = 8, padding = 1, batch_norm = true },
    { type = "conv", filters = 8, padding = 1, activation = "none" },
  ] },
  { type = "parallel", branches = [
    [{ type = "average_pool" }],
    [{ type = "conv", filters = 4, size = 1 }, { type = "pool" }],
  ] },
  { type = "parallel", branches = [
    [{ type = "dense", units = 32, activation = "sigmoid" }],
    [{ type = "dense", units = 32 }],
  ] },
]
"""


def test_a_branching_network_trains_exports_and_is_fine_tuned(small):
    Path("branching.toml").write_text(BRANCHING)
    printed = cli("recipes", "branching.toml").stdout
    assert "2: conv 1x1, relu" in printed
    Path("again.toml").write_text(printed)
    run = inkdigit.train("again.toml", data=small)
    kept = run.metrics["history"][run.metrics["kept_epoch"] - 1]
    assert run.metrics["validation_accuracy"] == pytest.approx(
        kept["validation_accuracy"], abs=0.011
    )
    assert run.metrics["validation_accuracy"] > 0.85
    tuned = inkdigit.train(start_from=run, data=small, epochs=0.1)
    assert tuned.metrics["validation_accuracy"] > 0.8


def test_lenet_has_its_well_known_size():
    assert inkdigit.load_recipe("lenet").parameters() == 61_706


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"tanh"', '"gelu"', "'gelu' at `layers.0..activation` .use one of: .*sigmoid, srelu"),
        ('"average_pool"', '"mean"', "'mean' at .*use one of: conv, dense, pool, average_pool"),
        ("size = 1", "kernel = 1", "`kernel` at .*use one of: filters, size, stride"),
        ("epochs = 3", "epoch = 3", "`epoch` .use one of: .*epochs"),
        ("epochs = 3", 'optimiser = { type = "lion" }', "use one of: adadelta, adam"),
        ("padding = 1, activation", "activation", "layer 2 cannot add 11x11x8 to its 13x13x8"),
        (', { type = "pool" }', "", "layer 3 cannot stack 6x6x8 and 13x13x4"),
    ],
)
def test_a_mistake_is_named_with_the_valid_choices(old, new, message):
    Path("wrong.toml").write_text(BRANCHING.replace(old, new))
    with pytest.raises(inkdigit.InkdigitError, match=message):
        inkdigit.load_recipe("wrong.toml")
