"""Straighten a bent page's coordinates, so that its rows run level and its columns upright."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.reading.page import Points

SPACING, MOST_NODES = 5, 17  # Between nodes, in writing heights, and along one side.
STIFFNESS = 6.0  # Against one pair that is out of line by a writing height.
PINNED = 1e4
# For a mesh through known points: its nodes along a side, and its stiffness against one point.
THROUGH_NODES, THROUGH_STIFFNESS = 13, 0.5
WELL_SPREAD = 0.12  # Their standard deviation in the narrowest direction, as a share of the page.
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
    size: tuple[float, ...] = (1, 1)

    def flat(self, points: Points) -> Points:
        nodes, shares = _corners(points, self.shifts.shape[:2], self.size)
        return np.asarray(points + (self.shifts.reshape(-1, 2)[nodes] * shares[..., None]).sum(-2))

    def on_page(self, flat: Points) -> Points:
        points = np.array(flat, float)
        for _ in range(12):  # Shifts change slowly, so each round more than halves the error.
            points -= 0.8 * (self.flat(points) - flat)
        return points


def fit_mesh(
    size: tuple[float, ...], height: float, skew: float, level: list[Pairs], upright: list[Pairs]
) -> Mesh:
    """`height` and `skew` are the writing's. Where no pair lies, the page is only askew."""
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


def mesh_through(
    starts: Points, ends: Points, size: tuple[float, ...], tolerance: float
) -> tuple[Mesh, NDArray[np.bool_]]:
    """The least bent mesh that takes most starts to their ends, and which ones it takes there."""
    shape, count = (THROUGH_NODES, THROUGH_NODES), THROUGH_NODES**2
    lattice = np.stack(np.meshgrid(*(np.linspace(0, side, THROUGH_NODES) for side in size)), -1)
    # It bends away from a plain view of flat paper, if the points are spread enough to give one.
    plain = np.vstack([np.linalg.lstsq(np.c_[starts, np.ones(len(starts))], ends)[0].T, (0, 0, 1)])
    if np.linalg.eigvalsh(np.cov((starts / size).T))[0] > WELL_SPREAD**2:
        seen = cv2.findHomography(starts, ends, cv2.LMEDS)[0]
        plain = plain if seen is None else seen
    flat = Mesh(cv2.perspectiveTransform(lattice, plain) - lattice, size)
    nodes, shares = _corners(starts, shape, size)
    design = np.zeros((len(starts), count))
    np.put_along_axis(design, nodes, shares, 1)
    steps = np.diff(np.eye(THROUGH_NODES), 1, 0)
    twists = np.kron(steps.T @ steps, steps.T @ steps)
    prior = THROUGH_STIFFNESS * (_bending(shape) + 2 * twists) + 1e-4 * np.eye(count)
    errors, weights = ends - flat.flat(starts), np.ones(len(starts))
    for loosened in (4, 2, 1, 1):
        weighted = design.T * weights
        shifts = np.linalg.solve(weighted @ design + prior, weighted @ errors)
        misses = np.linalg.norm(design @ shifts - errors, axis=1) / tolerance
        weights = 1 / (1 + (misses / loosened) ** 2) ** 2
    return Mesh(flat.shifts + shifts.reshape(*shape, 2), size), misses < 1.5


def _bending(shape: tuple[int, int]) -> NDArray[Any]:
    """The quadratic form that sums the squares of a lattice's second differences."""
    down, across = (np.diff(np.eye(side), 2, 0) for side in shape)
    return np.kron(down.T @ down, np.eye(shape[1])) + np.kron(np.eye(shape[0]), across.T @ across)


def _shifts(
    pairs: Pairs, axis: int, shape: tuple[int, int], size: tuple[float, ...], height: float
) -> NDArray[Any]:
    """The smooth shifts along `axis` that best bring each pair into line, by least squares."""
    count = shape[0] * shape[1]
    nodes, shares = _corners(pairs.ends, shape, size)
    nodes, shares = nodes.reshape(-1, 8), (shares * [[1], [-1]]).reshape(-1, 8)
    apart = pairs.ends[:, 0, axis] - pairs.ends[:, 1, axis]
    slots = (nodes[:, :, None] * count + nodes[:, None]).ravel()
    products = shares[:, :, None] * shares[:, None]
    prior = STIFFNESS * _bending(shape) / SPACING**2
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
    points: Points, shape: tuple[int, ...], size: tuple[float, ...]
) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """The four nodes around each point, and their shares in it: both [..., 4]."""
    spans = np.array(shape[::-1]) - 1
    places = points * (spans / size)
    first = np.clip(places.astype(int), 0, spans - 1)
    x, y = np.moveaxis(places - first, -1, 0)
    nodes = (first[..., 1] * shape[1] + first[..., 0])[..., None] + (0, 1, shape[1], shape[1] + 1)
    return nodes, np.stack([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y], -1)
