"""Straighten a bent page's coordinates, so that its rows run level and its columns upright."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkdigit.reading.page import Points

SPACING, MOST_NODES = 5, 17  # Between nodes, in writing heights, and along one side.
STIFFNESS = 6.0  # Against one pair that is out of line by a writing height.
PINNED = 1e4
# Pairs that stay further out of line than this, in heights, count for less. One for each round.
TOLERANCES = (1.0, 0.4, 0.2, 0.15)


class Pairs(NamedTuple):
    """Points that belong to one row, or to one column."""

    ends: Points  # [N, 2, 2]
    weights: NDArray[Any]

    @staticmethod
    def along(curve: Points, step: int, weight: float) -> "Pairs":
        """Points of one curve, with both near and far ones, so that errors do not add up."""
        points = curve[np.linspace(0, len(curve) - 1, 2 + len(curve) // step).astype(int)]
        reaches = {1, min(3, len(points) - 1), (len(points) + 1) // 2}
        ends = np.concatenate([np.stack([points[:-k], points[k:]], 1) for k in reaches])
        return Pairs(ends, np.full(len(ends), weight))


class Mesh(NamedTuple):
    """A shift at each node of a lattice over the page. Flat points are called (u, v)."""

    shifts: NDArray[Any] = np.zeros((2, 2, 2))  # [rows, columns, 2]
    size: tuple[float, float] = (1, 1)

    def flat(self, points: Points) -> Points:
        nodes, shares = _corners(points, self.shifts.shape[:2], self.size)
        return np.asarray(points + (self.shifts.reshape(-1, 2)[nodes] * shares[..., None]).sum(-2))

    def on_page(self, flat: Points) -> Points:
        points = np.array(flat, float)
        for _ in range(12):  # Shifts change slowly, so each round more than halves the error.
            points -= 0.8 * (self.flat(points) - flat)
        return points


def fit_mesh(
    size: tuple[float, float], height: float, skew: float, level: list[Pairs], upright: list[Pairs]
) -> Mesh:
    """`height` and `skew` are the writing's. Where no pair says otherwise, the page is only askew."""
    columns, rows = (min(MOST_NODES, 3 + int(side / (SPACING * height))) for side in size)
    xs, ys = np.meshgrid(np.linspace(0, size[0], columns), np.linspace(0, size[1], rows))
    nodes, along = np.c_[xs.ravel(), ys.ravel()], np.array([math.cos(skew), math.sin(skew)])
    shifts = []
    for axis, (pairs, way) in enumerate(((upright, along[::-1] * (-1, 1)), (level, along))):
        askew = np.stack([nodes, nodes + way * SPACING * height], 1)
        every = Pairs(
            *map(np.concatenate, zip(*pairs, Pairs(askew, np.full(len(nodes), 0.02)), strict=True))
        )
        shifts.append(_shifts(every, axis, (rows, columns), size, height))
    return Mesh(np.stack(shifts, -1), size)


def _shifts(
    pairs: Pairs, axis: int, shape: tuple[int, int], size: tuple[float, float], height: float
) -> NDArray[Any]:
    """The smooth shifts along `axis` that best bring each pair into line, by least squares."""
    count = shape[0] * shape[1]
    nodes, shares = _corners(pairs.ends, shape, size)
    nodes, shares = nodes.reshape(-1, 8), (shares * [[1], [-1]]).reshape(-1, 8)
    apart = pairs.ends[:, 0, axis] - pairs.ends[:, 1, axis]
    slots = (nodes[:, :, None] * count + nodes[:, None]).ravel()
    products = shares[:, :, None] * shares[:, None]
    bends = [np.diff(np.eye(side), 2, 0) for side in shape]
    prior = (
        STIFFNESS
        * (
            np.kron(bends[0].T @ bends[0], np.eye(shape[1]))
            + np.kron(np.eye(shape[0]), bends[1].T @ bends[1])
        )
        / SPACING**2
    )
    # Squeezing the page flat would satisfy every pair, so one line across it keeps its scale.
    pinned = np.zeros(shape)
    middle = pairs.weights @ pairs.ends[:, 0, 1 - axis] / pairs.weights.sum() / size[1 - axis]
    np.moveaxis(pinned, axis, 0)[round(np.clip(middle, 0, 1) * (shape[axis] - 1))] = PINNED
    prior += np.diag(pinned.ravel())
    weights = pairs.weights
    for tolerance in TOLERANCES:
        normal = np.bincount(slots, (products * weights[:, None, None]).ravel(), count**2)
        pull = np.bincount(nodes.ravel(), (shares * (-apart * weights)[:, None]).ravel(), count)
        shifts = np.linalg.solve(normal.reshape(count, count) + prior, pull)
        errors = (apart + (shifts[nodes] * shares).sum(1)) / (tolerance * height)
        weights = pairs.weights / (1 + errors**2)
    return shifts.reshape(shape)


def _corners(
    points: Points, shape: tuple[int, ...], size: tuple[float, float]
) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """The four nodes around each point, and their shares in it: both [..., 4]."""
    spans = np.array(shape[::-1]) - 1
    places = points * (spans / size)
    first = np.clip(places.astype(int), 0, spans - 1)
    x, y = np.moveaxis(places - first, -1, 0)
    nodes = (first[..., 1] * shape[1] + first[..., 0])[..., None] + (0, 1, shape[1], shape[1] + 1)
    return nodes, np.stack([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y], -1)
