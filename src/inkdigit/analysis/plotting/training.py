"""Figures of a run's course."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from inkdigit.analysis.plotting.canvas import BLUE, ORANGE, Figure, panels
from inkdigit.model.run_folder import Run
from inkdigit.runtime.arguments import checked

Metrics = Mapping[str, Any]


@checked
def learning_curves(metrics: Metrics | Run) -> Figure:
    """Loss and accuracy by epoch. A ring marks the epoch that was kept.

    Args:
        metrics: A run, or its `metrics`.
    """
    figure, row = panels(2)
    for axes, measure in zip(row, ("loss", "accuracy"), strict=True):
        for hidden, network in _networks(metrics):
            history, kept = network["history"], network["kept_epoch"]
            places, training = zip(*_training_points(history, measure), strict=True)
            epochs, validation = _by_epoch(network, f"validation_{measure}")
            axes.plot(places, training, ".-", color=BLUE, label=f"{hidden}training")
            axes.plot(epochs, validation, ".-", color=ORANGE, label=f"{hidden}validation")
            axes.plot(kept, validation[kept - 1], "ko", mfc="none", ms=11, label=f"{hidden}kept")
        _label(axes, measure.capitalize(), percent=measure == "accuracy")
    row[0].legend(frameon=False)
    return figure


@checked
def rate_and_precision(metrics: Metrics | Run) -> Figure:
    """The learning rate, and validation precision and recall, at the end of each epoch.

    Args:
        metrics: A run, or its `metrics`.
    """
    figure, (rate, claims) = panels(2)
    for hidden, network in _networks(metrics):
        rate.plot(*_by_epoch(network, "rate"), ".-", color=BLUE)
        for measure, colour in (("precision", BLUE), ("recall", ORANGE)):
            points = _by_epoch(network, f"validation_{measure}")
            claims.plot(*points, ".-", color=colour, label=hidden + measure)
    rate.set_ylim(0)
    _label(rate, "Learning rate", percent=False)
    _label(claims, "Validation precision and recall", percent=True)
    claims.legend(frameon=False)
    return figure


@checked
def overlaid_curves(runs: Mapping[str, Sequence[Run]]) -> Figure:
    """Validation loss and accuracy by epoch, with a line for each run.

    Args:
        runs: The runs that share each name and colour, such as a study's `runs`.
    """
    figure, row = panels(2)
    for axes, measure in zip(row, ("loss", "accuracy"), strict=True):
        firsts = []
        for index, alike in enumerate(runs.values()):
            networks = (network for run in alike for _, network in _networks(run))
            curves = (_by_epoch(network, f"validation_{measure}") for network in networks)
            lines = [axes.plot(*curve, ".-", color=f"C{index}", alpha=0.7) for curve in curves]
            firsts += lines[0]
        _label(axes, f"Validation {measure}", percent=measure == "accuracy")
    for text in row[1].legend(firsts, list(runs), frameon=False).get_texts():
        text.set_parse_math(False)
    return figure


def _networks(source: Metrics | Run) -> list[tuple[str, Metrics]]:
    """Each with a prefix for its labels. Matplotlib leaves those with `_` out of the legend."""
    metrics = source.metrics if isinstance(source, Run) else source
    return [("_" * bool(i), each) for i, each in enumerate(metrics["members"] or [metrics])]


def _by_epoch(network: Metrics, measure: str) -> tuple[list[int], list[float]]:
    history = network["history"]
    return [row["epoch"] for row in history], [row[measure] for row in history]


def _label(axes: Axes, title: str, percent: bool) -> None:
    axes.set(xlabel="epoch", title=title)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if percent:
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def _training_points(history: Sequence[Metrics], measure: str) -> Iterator[tuple[float, float]]:
    for row in history:
        values = [pair[measure == "accuracy"] for pair in row["within"]] or [row[measure]]
        for count, value in enumerate(values, 1):
            yield row["epoch"] - 1 + count / len(values), value
