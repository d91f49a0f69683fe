"""Figures of digits, their classes, and a classifier's answers on them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.ticker import MaxNLocator, PercentFormatter

from inkdigit.analysis import galleries
from inkdigit.analysis.galleries import Gallery
from inkdigit.analysis.plotting.canvas import (
    BLUE,
    GREY,
    MOST_LABELLED,
    ORANGE,
    Figure,
    blank,
    panels,
)
from inkdigit.analysis.scores import Scores
from inkdigit.datasets.dataset import Dataset, Images
from inkdigit.runtime.arguments import checked


def _name_classes(axis: Any, classes: Sequence[str]) -> None:
    if len(classes) <= MOST_LABELLED:
        short = [name if len(name) <= 8 else f"{name[:7]}…" for name in classes]
        slanted = axis.axis_name == "x" and max(map(len, short)) > 3
        axis.set_ticks(range(len(short)), short, parse_math=False, rotation=30 * slanted, size=9)


@checked
def confusion_matrix(scores: Scores, shares: bool = False) -> Figure:
    """How often each class is taken for each other.

    Args:
        scores: What `evaluate` gave.
        shares: Show percentages of each true class in place of counts.
    """
    counts = scores.confusion
    values = 100 * counts / np.maximum(counts.sum(1, keepdims=True), 1) if shares else counts
    figure = blank(4.8, 4.7)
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
    title = f"{scores.split_name.capitalize()}: {'% of each true class' if shares else 'counts'}"
    axes.set(xlabel="predicted", ylabel="true", title=title)
    return figure


@checked
def calibration(scores: Scores) -> Figure:
    """Accuracy against confidence, and the errors left as the least sure images are set aside.

    Args:
        scores: What `evaluate` gave.
    """
    figure, (reliability, left) = panels(2)
    images, confidence, accuracy = scores.calibration_bins
    reliability.plot((0, 1), (0, 1), "--", color=GREY, linewidth=1)
    reliability.scatter(confidence, accuracy, 10 + 12 * np.log(images), BLUE)
    name = scores.split_name.capitalize()
    reliability.set(xlabel="confidence", ylabel="accuracy", title=f"{name}: calibration")
    remaining = scores.errors_left
    aside = np.linspace(0, min(len(remaining) - 1, max(10, 8 * scores.errors)), 200).astype(int)
    left.plot(aside / len(scores.split), remaining[aside], color=BLUE)
    left.set(xlabel="least sure images set aside", title=f"{name}: errors left", ylim=(0, None))
    left.yaxis.set_major_locator(MaxNLocator(integer=True))
    for axis in (reliability.xaxis, reliability.yaxis, left.xaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return figure


@checked
def gallery(digits: Gallery, columns: int = 10, title: str = "") -> Figure:
    """Digits in a grid, with their captions.

    Args:
        digits: What `galleries.answers` or an exploration gave.
        columns: How many stand in a row.
        title: A line above them.
    """
    lines = max((caption.count("\n") + 1 for caption in digits.captions), default=1)
    rows, tall = max(1, math.ceil(len(digits.images) / columns)), 1.15 + 0.17 * lines
    height = tall * rows + 0.4 * bool(title)
    figure = blank(1.15 * columns, height)
    axes = figure.add_axes((0, 0, 1, tall * rows / height))
    axes.set_title(title, loc="left", x=0.005, parse_math=False)
    for index, (image, caption) in enumerate(zip(digits.images, digits.captions, strict=True)):
        x, y = index % columns * 1.15, index // columns * tall
        axes.imshow(image, cmap="gray", vmin=0, vmax=255, extent=(x, x + 1, y + 1, y))
        axes.text(x, y + 1.04, caption, va="top", size=8, parse_math=False)
    axes.set(xlim=(-0.05, 1.15 * columns), ylim=(tall * rows, -0.05))
    axes.set_axis_off()
    return figure


@checked
def mistakes(scores: Scores, limit: int = 40) -> Figure:
    """The most confident mistakes.

    Args:
        scores: What `evaluate` gave.
        limit: The most to show.
    """
    title = f"{scores.split_name.capitalize()}: mistakes"
    return gallery(galleries.answers(scores, scores.mistakes, limit), title=title)


@checked
def class_counts(dataset: Dataset) -> Figure:
    """How many training and test images each class has.

    Args:
        dataset: What `load_data` gave.
    """
    figure, (axes,) = panels(1)
    places = np.arange(len(dataset.classes))
    bars = ((dataset.train, "training", -0.2, BLUE), (dataset.test, "test", 0.2, ORANGE))
    for split, label, offset, colour in bars:
        counts = np.bincount(split.labels, minlength=len(places))
        axes.bar(places + offset, counts, 0.4, color=colour, label=label)
    _name_classes(axes.xaxis, dataset.classes)
    axes.set(ylabel="images")
    axes.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 0.98))
    return figure


@checked
def pixel_matrix(image: Images) -> Figure:
    """One 28x28 digit as the numbers that a network sees.

    Args:
        image: uint8 [28, 28].
    """
    figure = blank(7.5, 7.5)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(image, cmap="gray", vmin=0, vmax=255, interpolation="none")
    axes.set_axis_off()
    for row, column in np.argwhere(image).tolist():
        value = image[row, column]
        colour = "k" if value > 127 else "w"
        axes.text(column, row, str(value), ha="center", va="center", size=7, color=colour)
    return figure
