import json
from pathlib import Path

import numpy as np
import pytest
import torch
from support import cli, refusal, weights

import inkdigit
from inkdigit.model.file import Metadata, open_model
from inkdigit.training.classifiers.network import build_network, to_pixels
from inkdigit.training.classifiers.width import with_width
from inkdigit.training.export import SHIFTS, export_classifier

SINGLE = {recipe.layers: recipe for each in inkdigit.recipes() for recipe in each.networks()}


def test_parameter_counts_match_the_published_ones():
    counts = {
        each["name"]: each["parameters"] for each in json.loads(cli("recipes", "--json").stdout)
    }
    assert (counts["mlp"], counts["cnn"]) == (407_050, 93_322)
    assert counts["multi-column-widths"] == 35 * counts["column"]


@pytest.mark.parametrize("name", ["cnn", "cnn-pair"])
def test_a_printed_recipe_is_a_recipe_file(name):
    printed = cli("recipes", name).stdout
    assert "26x26x32" in printed
    Path("mine.toml").write_text(printed)
    assert inkdigit.load_recipe("mine.toml") == inkdigit.load_recipe(name)


@pytest.mark.parametrize("recipe", SINGLE.values(), ids=lambda recipe: recipe.name)
def test_the_model_file_computes_what_the_network_does(recipe, mnist):
    random = torch.Generator().manual_seed(0)
    network = build_network(recipe, 10, random).eval()
    assert sum(each.numel() for each in network.parameters()) == recipe.parameters()
    split = mnist.test.take(slice(8))
    with torch.no_grad():
        for tensor in network.state_dict().values():
            if tensor.is_floating_point():
                tensor += 0.03 * torch.randn(tensor.shape, generator=random)
        pixels = to_pixels(torch.tensor(with_width(split, recipe.digit_width).images))
        shifts = SHIFTS if recipe.shifted_views else SHIFTS[:1]
        views = [torch.nn.functional.pad(pixels, (x, -x, y, -y)) for y, x in shifts]
        logits = sum(map(network, views)) / len(views)
    calibration = {"temperature": 2.0}
    metadata = Metadata(
        kind="classifier", classes=mnist.classes, recipe=recipe.to_dict(), calibration=calibration
    )
    model = open_model(export_classifier(network, metadata), "test")
    np.testing.assert_allclose(model.run(split.images), (logits / 2).softmax(1), atol=1e-4)


@pytest.mark.parametrize("width", [10, 14, 20])
def test_width_normalisation_spares_narrow_digits(mnist, width):
    def widths(images):
        inked = images.max(1) > 25
        return 28 - inked.argmax(1) - inked[:, ::-1].argmax(1)

    split = mnist.test.take(slice(300))
    narrow, after = widths(split.images) < 10, with_width(split, width).images
    assert narrow.any()
    assert (after[narrow] == split.images[narrow]).all()
    assert np.abs(widths(after[~narrow]) - width).max() <= 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('extends = "quick"\nepoch = 3', "Unknown field `epoch`"),
        ('extends = "quick"\noptimiser = { rate = "high" }', "optimiser.rate"),
        ('extends = "quick"\nlayers = [{ type = "conv", filters = 8, size = 40 }]', "layer 1"),
        ('extends = "mine.toml"', "extends itself"),
        ("format_version = 2", "Upgrade"),
        ("epochs = = 3", "line 1"),
    ],
)
def test_a_bad_recipe_gets_one_line(text, cause):
    Path("mine.toml").write_text(text)
    assert cause in refusal("recipes", "mine.toml")


def test_wrong_calls_exit_with_2():
    assert "quick" in refusal("train", "quik", status=2)
    assert "epochs" in refusal("train", "--epochs", "0", status=2)


def test_members_have_their_own_seeds_and_are_averaged(small, mnist):
    run = inkdigit.train("column", data=small, epochs=2, members=2)
    assert weights(run.member(1)) != weights(run.member(2))
    images = mnist.test.images[:50]
    each = [inkdigit.load_model(run.member(number)).run(images) for number in (1, 2)]
    np.testing.assert_allclose(run.model.run(images), np.mean(each, 0), atol=1e-6)
    assert len(run.metrics["members"]) == 2


def test_no_two_ensembles_share_a_members_seed():
    ensembles = [inkdigit.load_recipe("multi-column").changed(seed=seed) for seed in range(3)]
    assert len({network.seed for each in ensembles for network in each.networks()}) == 15
