"""Every figure of the reports, as a function that returns a Matplotlib figure.

They are built without pyplot, so they need no screen and leave nothing open.
"""

import io
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, PercentFormatter

from inkdigit.analysis import galleries
from inkdigit.analysis.galleries import Gallery
from inkdigit.analysis.scores import Scores
from inkdigit.datasets.dataset import Dataset, Images
from inkdigit.model.layers import outline
from inkdigit.model.recipe import Recipe

BLUE, ORANGE, GREY = "#2456a6", "#d9730d", "#515b6d"
MOST_LABELLED = 30  # Classes past which names and counts no longer fit in a figure.


class Figure(matplotlib.figure.Figure):
    """Shows itself in a notebook, with or without pyplot's inline backend."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def _panels(count: int, width: float = 9) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(width, 3.2))
    figure.subplots_adjust(left=0.75 / width, right=0.98, bottom=0.16, top=0.9, wspace=0.25)
    panels = [figure.add_subplot(1, count, index + 1) for index in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.2)
    return figure, panels


def _name_classes(axis: Any, classes: Sequence[str]) -> None:
    if len(classes) <= MOST_LABELLED:
        short = [name if len(name) <= 8 else f"{name[:7]}…" for name in classes]
        slanted = axis.axis_name == "x" and max(map(len, short)) > 3
        axis.set_ticks(range(len(short)), short, parse_math=False, rotation=30 * slanted, size=9)


def learning_curves(metrics: Mapping[str, Any]) -> Figure:
    """Loss and accuracy from a run's metrics. A ring marks the epoch that was kept.

    Args:
        metrics: A run's `metrics`.
    """
    figure, panels = _panels(2)
    networks = metrics["members"] or [metrics]
    for axes, measure in zip(panels, ("loss", "accuracy"), strict=True):
        for index, network in enumerate(networks):
            history, kept = network["history"], network["kept_epoch"]
            epochs = [row["epoch"] for row in history]
            places, training = zip(*_training_points(history, measure), strict=True)
            validation = [row[f"validation_{measure}"] for row in history]
            hidden = "_" * bool(index)  # Matplotlib leaves such labels out of the legend.
            axes.plot(places, training, ".-", color=BLUE, label=f"{hidden}training")
            axes.plot(epochs, validation, ".-", color=ORANGE, label=f"{hidden}validation")
            axes.plot(kept, validation[kept - 1], "ko", mfc="none", ms=11, label=f"{hidden}kept")
        axes.set(xlabel="epoch", title=measure.capitalize())
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    panels[0].legend(frameon=False)
    panels[1].yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _training_points(
    history: Sequence[Mapping[str, Any]], measure: str
) -> Iterator[tuple[float, float]]:
    for row in history:
        values = [pair[measure == "accuracy"] for pair in row["within"]] or [row[measure]]
        for count, value in enumerate(values, 1):
            yield row["epoch"] - 1 + count / len(values), value


def confusion_matrix(scores: Scores, shares: bool = False) -> Figure:
    """How often each class is taken for each other.

    Args:
        scores: What `evaluate` gave.
        shares: Show percentages of each true class in place of counts.
    """
    counts = scores.confusion
    values = 100 * counts / np.maximum(counts.sum(1, keepdims=True), 1) if shares else counts
    figure = Figure(figsize=(4.8, 4.7))
    axes = figure.add_axes((0.15, 0.13, 0.83, 0.8))
    # A log scale keeps a few mistakes visible beside a thousand right answers.
    shade = LogNorm(values[counts > 0].min() / 2, values.max())
    axes.imshow(np.where(counts, values, np.nan), cmap="Blues", norm=shade, interpolation="none")
    size = min(8, 90 / len(counts))
    for row, column in np.argwhere(counts).tolist() if len(counts) <= MOST_LABELLED else ():
        value = values[row, column]
        text, colour = f"{value:.1f}" if shares else str(value), "w" if shade(value) > 0.6 else "k"
        axes.text(column, row, text, ha="center", va="center", color=colour, size=size)
    _name_classes(axes.xaxis, scores.classes)
    _name_classes(axes.yaxis, scores.classes)
    axes.set(
        xlabel="predicted", ylabel="true", title="% of each true class" if shares else "Counts"
    )
    return figure


def calibration(scores: Scores) -> Figure:
    """Accuracy against confidence, and the errors left as the least sure images are set aside.

    Args:
        scores: What `evaluate` gave.
    """
    figure, (reliability, left) = _panels(2)
    images, confidence, accuracy = scores.calibration_bins
    reliability.plot((0, 1), (0, 1), "--", color=GREY, linewidth=1)
    reliability.scatter(confidence, accuracy, 10 + 12 * np.log(images), BLUE)
    reliability.set(xlabel="confidence", ylabel="accuracy", title="Calibration")
    remaining = scores.errors_left
    aside = np.linspace(0, min(len(remaining) - 1, max(10, 8 * scores.errors)), 200).astype(int)
    left.plot(aside / len(scores.split), remaining[aside], color=BLUE)
    left.set(xlabel="least sure images set aside", title="Errors left", ylim=(0, None))
    left.yaxis.set_major_locator(MaxNLocator(integer=True))
    for axis in (reliability.xaxis, reliability.yaxis, left.xaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return figure


def network_diagram(recipe: Recipe, classes: int = 10) -> Figure:
    """A row for each layer. Its bar grows with the logarithm of the layer's output.

    Args:
        recipe: A recipe for one network.
        classes: How many classes its last layer has.
    """
    stages = outline(recipe.stages(classes))
    rows = [("input", "28x28x1", 784, 0)]
    rows += [(s.label, s.shape, math.prod(s.output), s.parameters) for s in stages]
    figure = Figure(figsize=(9, 0.34 * len(rows)))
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


def gallery(digits: Gallery, columns: int = 10) -> Figure:
    """Digits in a grid, with their captions.

    Args:
        digits: What `galleries.answers` or an exploration gave.
        columns: How many stand in a row.
    """
    lines = max((caption.count("\n") + 1 for caption in digits.captions), default=1)
    rows, tall = max(1, math.ceil(len(digits.images) / columns)), 1.15 + 0.17 * lines
    figure = Figure(figsize=(1.15 * columns, tall * rows))
    axes = figure.add_axes((0, 0, 1, 1))
    for index, (image, caption) in enumerate(zip(digits.images, digits.captions, strict=True)):
        x, y = index % columns * 1.15, index // columns * tall
        axes.imshow(image, cmap="gray", vmin=0, vmax=255, extent=(x, x + 1, y + 1, y))
        axes.text(x, y + 1.04, caption, va="top", size=8, parse_math=False)
    axes.set(xlim=(-0.05, 1.15 * columns), ylim=(tall * rows, -0.05))
    axes.set_axis_off()
    return figure


def mistakes(scores: Scores, limit: int = 40) -> Figure:
    """The most confident mistakes.

    Args:
        scores: What `evaluate` gave.
        limit: The most to show.
    """
    return gallery(galleries.answers(scores, scores.mistakes, limit))


def class_counts(dataset: Dataset) -> Figure:
    """How many training and test images each class has.

    Args:
        dataset: What `load_data` gave.
    """
    figure, (axes,) = _panels(1)
    places = np.arange(len(dataset.classes))
    bars = ((dataset.train, "training", -0.2, BLUE), (dataset.test, "test", 0.2, ORANGE))
    for split, label, offset, colour in bars:
        counts = np.bincount(split.labels, minlength=len(places))
        axes.bar(places + offset, counts, 0.4, color=colour, label=label)
    _name_classes(axes.xaxis, dataset.classes)
    axes.set(ylabel="images")
    axes.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 0.98))
    return figure


def pixel_matrix(image: Images) -> Figure:
    """One 28x28 digit as the numbers that a network sees.

    Args:
        image: uint8 [28, 28].
    """
    figure = Figure(figsize=(7.5, 7.5))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(image, cmap="gray", vmin=0, vmax=255, interpolation="none")
    axes.set_axis_off()
    for row, column in np.argwhere(image).tolist():
        value = image[row, column]
        colour = "k" if value > 127 else "w"
        axes.text(column, row, str(value), ha="center", va="center", size=7, color=colour)
    return figure
