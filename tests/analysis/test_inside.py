"""Looking inside a classifier, distorting its images, and showing its figures."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from onnx import TensorProto
from support import cli

import inkdigit
from inkdigit.analysis import figures, inside
from inkdigit.analysis.robustness import robustness_curves
from inkdigit.model.file import Metadata
from inkdigit.model.graph import Graph


def test_filters_maps_and_embedding_are_the_networks_own(run, mnist):
    network, images, seen = run.network(), mnist.test.images[:40], inside.Network(run.model)
    with torch.no_grad():
        pixels = torch.tensor(images)[:, None] / 255
        features, maps = network[:-1](pixels).numpy(), network[:3](pixels)[0, 0].numpy()
    assert seen.embedding(images) == pytest.approx(features, abs=1e-3)
    exported = inside.Network(inkdigit.export(run, "bare.onnx"))
    assert exported.embedding(images) == pytest.approx(features, abs=1e-3)
    for shown, values in (
        (seen.feature_maps(images[0]).images[1], maps),
        (seen.filters().images[0], network[0].weight[0, 0].detach().numpy()),
    ):
        centres = ((np.arange(len(values)) + 0.5) * 28 / len(values)).astype(int)
        assert np.corrcoef(shown[np.ix_(centres, centres)].flat, values.flat)[0, 1] > 0.99


def test_the_ink_that_a_known_model_goes_by_is_what_decides(mnist):
    weights, graph = np.zeros((28, 28, 10)), Graph()
    weights[:10, :, 7], weights[20:, :, 1] = 1e-3, 1e-4  # High ink says 7, and low ink 1.
    pixels = graph.node("Flatten", graph.node("Cast", "image", to=TensorProto.FLOAT))
    logits = graph.node("MatMul", pixels, graph.constant(weights.reshape(784, 10)))
    graph.node("Softmax", logits, name="probabilities")
    metadata = Metadata(kind="classifier", classes=mnist.classes)
    Path("known.onnx").write_bytes(graph.as_classifier(metadata))
    result = inkdigit.evaluate("known.onnx", (mnist.test.images[:1], [1]))
    seven, why = inside.deciding_pixels(result, result.mistakes).images
    assert (why[:14].min(), why[:14].max() > 250) == (128, True)
    assert (why[16:].max(), why[16:].min() < 125) == (128, True)
    assert (why[seven == 0] == 128).all()


def test_shifted_digits_are_scored_as_given_only_on_request(weak_run, mnist, capsys):
    shifted = np.roll(mnist.test.images[:300], 4, 2), mnist.test.labels[:300]
    assert inkdigit.evaluate(weak_run, shifted).accuracy > 0.7
    assert "put into MNIST form" in capsys.readouterr().err
    as_given = inkdigit.evaluate(weak_run, shifted, as_given=True)
    assert (as_given.accuracy < 0.4, as_given.notes) == (True, ())
    np.savez("shifted.npz", images=shifted[0], labels=shifted[1])
    printed = cli("evaluate", weak_run.folder, "--data", "shifted.npz", "--as-given").stdout
    assert f"{as_given.accuracy:.2%}" in printed
    with pytest.raises(inkdigit.InkdigitError, match="Give grey 28x28"):
        inkdigit.evaluate(weak_run, (shifted[0].repeat(2, 1), shifted[1]), as_given=True)


def test_robustness_curves_start_at_the_plain_score_and_fall(weak_run, mnist):
    images = mnist.test.take(slice(300))
    plain = inkdigit.evaluate(weak_run, (images.images, images.labels)).accuracy
    for curve in robustness_curves(weak_run.model, images):
        assert curve.accuracy[0] == plain
        assert curve.accuracy[-1] < plain - 0.1


def test_pyplot_shows_the_figures_that_were_asked_for_and_no_others(weak_run, small):
    program = f"""
import matplotlib.pyplot as plt, inkdigit
from inkdigit.analysis import figures
result = inkdigit.evaluate({str(weak_run.folder)!r}, {str(small)!r})
result.to_html()
asked = [figures.confusion_matrix(result), figures.embedding(result)]
assert asked == [plt.figure(number) for number in plt.get_fignums()]
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: figures.confusion_matrix(run), "must be the result of `evaluate`, not Run"),
        (lambda run: figures.network_diagram("cnn"), "must be a `Recipe`, not str"),
        (lambda run: inkdigit.train(5), "must be a string or a path"),
        (lambda run: inkdigit.train(epochs="3"), "`epochs` must be a number or None, not str"),
        (lambda run: inkdigit.evaluate([run]), "`model` must be .*, not list"),
        (lambda run: inkdigit.compare(run), "`models` must be a list, not Run"),
        (lambda run: inkdigit.compare([run, 5]), "must be a string or a path"),
        (lambda run: inkdigit.load_data([[1], [2, 3]]), "differ in shape"),
    ],
)
def test_a_wrong_kind_of_argument_is_one_line(weak_run, call, message):
    with pytest.raises(inkdigit.InkdigitError, match=message):
        call(weak_run)
