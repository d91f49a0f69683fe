"""Figures of a network: its layers, what they have learned, and how it bears distortion."""

import math

import numpy as np
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from inkdigit.analysis import inside
from inkdigit.analysis.plotting.canvas import (
    BLUE,
    GREY,
    MOST_LABELLED,
    Figure,
    blank,
    panels,
)
from inkdigit.analysis.plotting.digits import gallery
from inkdigit.analysis.robustness import robustness_curves
from inkdigit.analysis.scores import Scores
from inkdigit.datasets.arrays import mnist_form
from inkdigit.datasets.dataset import Images
from inkdigit.model.file import Classifier, ModelSource
from inkdigit.model.foreign import load_any_classifier
from inkdigit.model.layers import outline
from inkdigit.model.recipe import Recipe
from inkdigit.runtime.arguments import checked
from inkdigit.runtime.errors import UsageError


@checked
def network_diagram(recipe: Recipe, classes: int = 10) -> Figure:
    """A row for each layer. Its bar grows with the logarithm of the layer's output.

    Args:
        recipe: A recipe for one network.
        classes: How many classes its last layer has.
    """
    stages = outline(recipe.stages(classes))
    rows = [("input", "28x28x1", 784, 0)]
    rows += [(s.label, s.shape, math.prod(s.output), s.parameters) for s in stages]
    figure = blank(9, 0.34 * len(rows))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5))
    axes.set_axis_off()
    axes.plot((0.56, 0.56), (0, len(rows) - 1), color=GREY, zorder=0)
    for y, (label, shape, size, parameters) in enumerate(rows):
        width = min(0.4, 0.03 * math.log(size + 1))
        axes.add_patch(
            Rectangle((0.56 - width / 2, y - 0.36), width, 0.72, color=BLUE if parameters else GREY)
        )
        axes.text(0.56, y, shape, ha="center", va="center", color="w", size=9)
        axes.text(0, y, label, va="center")
        axes.text(1, y, f"{parameters:,} parameters" if parameters else "", ha="right", va="center")
    return figure


@checked
def filters(model: ModelSource) -> Figure:
    """The first layer's weights. Light ones are positive, and dark ones negative.

    Args:
        model: A model file, a run folder or a classifier.
    """
    return gallery(inside.Network(load_any_classifier(model)).filters(), title="First layer")


@checked
def feature_maps(model: ModelSource, image: Images) -> Figure:
    """Where each of the first convolutions' channels responds to one digit.

    Args:
        model: A model file, a run folder or a classifier.
        image: A digit.
    """
    maps = inside.Network(load_any_classifier(model)).feature_maps(mnist_form(image)[0])
    return gallery(maps, title="Feature maps" if maps.total else "The network has no convolution")


@checked
def deciding_pixels(scores: Scores, limit: int = 10) -> Figure:
    """The most confident mistakes, each with the ink that favours the answer and the label.

    Args:
        scores: What `evaluate` gave.
        limit: The most to show.
    """
    _classifier_of(scores)
    title = f"{scores.split_name.capitalize()}: the ink that decided"
    return gallery(inside.deciding_pixels(scores, scores.mistakes[:limit]), title=title)


@checked
def embedding(scores: Scores, images: int = 1000) -> Figure:
    """A map of what the last layer is given, along its two principal components.

    Args:
        scores: What `evaluate` gave.
        images: How many to place.
    """
    sample, figure = scores.split.sample(images), blank(7, 5.5)
    axes = figure.add_axes((0.01, 0.01, 0.98, 0.92), xticks=[], yticks=[])
    features = inside.Network(_classifier_of(scores)).embedding(sample.images)
    if features is None or min(features.shape) < 2:
        axes.set_title("The last layer's input cannot be mapped")
        return figure
    centred = features - features.mean(0)
    spreads, directions = np.linalg.eigh(centred @ centred.T)
    x, y = (directions[:, :-3:-1] * np.sqrt(np.abs(spreads[:-3:-1]))).T
    axes.scatter(x, y, 10, sample.labels % 10, cmap="tab10", vmin=0, vmax=9, lw=0)
    for label in np.unique(sample.labels)[:MOST_LABELLED]:
        own, box = sample.labels == label, {"color": "w", "alpha": 0.7, "pad": 1}
        place = np.median(x[own]), np.median(y[own])
        axes.text(*place, scores.classes[label], weight="bold", bbox=box, parse_math=False)
    axes.set_title(f"{scores.split_name.capitalize()}: the last layer's input, by true class")
    return figure


@checked
def robustness(scores: Scores, images: int = 1000) -> Figure:
    """Accuracy as the images are shifted, turned and made noisy, with no centring afterwards.

    Args:
        scores: What `evaluate` gave.
        images: How many to try.
    """
    figure, row = panels(3)
    curves = robustness_curves(_classifier_of(scores), scores.split.sample(images))
    for axes, curve in zip(row, curves, strict=True):
        axes.plot(curve.amounts, curve.accuracy, ".-", color=BLUE)
        axes.set(xlabel=curve.unit, title=curve.name, ylim=(0, 1.02))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    row[0].set_ylabel(f"{scores.split_name} accuracy")
    return figure


def _classifier_of(scores: Scores) -> Classifier:
    if scores.classifier is None:
        raise UsageError("These scores belong to no one model. Give the result of `evaluate`.")
    return scores.classifier
