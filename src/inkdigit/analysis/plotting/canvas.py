"""Blank figures, and the colours that all of them use."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import cast

import matplotlib.figure
from matplotlib.axes import Axes

BLUE, ORANGE, GREY = "#2456a6", "#d9730d", "#515b6d"
MOST_LABELLED = 30  # Classes past which names and counts no longer fit in a figure.

_in_report = ContextVar("in_report", default=False)


class Figure(matplotlib.figure.Figure):
    """Shows itself in a notebook, with or without pyplot's inline backend."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def blank(width: float, height: float) -> Figure:
    """Inches. In a program that has imported pyplot, `plt.show()` shows it."""
    if "matplotlib.pyplot" not in sys.modules or _in_report.get():
        return Figure(figsize=(width, height))
    import matplotlib.pyplot as plt

    return cast(Figure, plt.figure(figsize=(width, height), FigureClass=Figure))


@contextmanager
def kept_from_pyplot() -> Iterator[None]:
    token = _in_report.set(True)
    try:
        yield
    finally:
        _in_report.reset(token)


def panels(count: int, width: float = 9) -> tuple[Figure, list[Axes]]:
    figure = blank(width, 3.2)
    figure.subplots_adjust(left=0.75 / width, right=0.98, bottom=0.16, top=0.9, wspace=0.25)
    row = [figure.add_subplot(1, count, index + 1) for index in range(count)]
    for axes in row:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.2)
    return figure, row
