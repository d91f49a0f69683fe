"""Winograd's convolution (Lavin and Gray 2015), which trains `cnn-deep` twice as fast with AVX2.

A tile of outputs is a product of polynomials. Evaluate both at a few points, multiply the values,
and interpolate: a 4x4 tile of a 3x3 convolution then takes 36 multiplications in place of 144.
Evaluating and interpolating are sparse sums of rows of channels, which `embedding_bag` does well.
"""

import functools
import itertools
import math
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

POINTS = (1, 0, -1, 2, -2, 0.5, -0.5)  # With infinity. More would lose too much to rounding.
SPARSE_COST, FILTER_COST = 1.0, 4.0  # Of a multiply-add, against one in a large matrix product.
WORTHWHILE = 0.8  # Of the direct convolution's cost.
MOST_TERMS = 12_000_000  # In a batch's sparse sums. A tiling takes about 25 bytes for each.

Matrix = NDArray[np.float64]


class Axis(NamedTuple):
    """The transforms along the height or the width, with zero padding folded in."""

    inputs: Matrix  # [tiles, points, input side]
    filter: Matrix  # [points, filter side]
    outputs: Matrix  # [tiles, points, output side]


class RowSums(NamedTuple):
    """A sparse matrix, by rows."""

    columns: Tensor
    starts: Tensor
    weights: Tensor

    def __call__(self, table: Tensor) -> Tensor:
        return functional.embedding_bag(
            self.columns, table, self.starts, mode="sum", per_sample_weights=self.weights
        )


class Side(NamedTuple):
    """Between a batch of images [N, channels, *shape] and its values [points, tiles, channels]."""

    spread: RowSums
    gather: RowSums  # The transpose.
    shape: tuple[int, int]
    points: int

    def values(self, images: Tensor) -> Tensor:
        channels = images.shape[1]
        rows = images.permute(0, 2, 3, 1).reshape(-1, channels).contiguous()
        return self.spread(rows).view(-1, self.points, channels).transpose(0, 1)

    def images(self, values: Tensor) -> Tensor:
        rows = self.gather(values.flatten(0, 1))
        return rows.view(-1, *self.shape, values.shape[2]).permute(0, 3, 1, 2)


def _axis(side: int, size: int, padding: int, tile: int) -> Axis:
    count, out = tile + size - 1, side + 2 * padding - size + 1

    def powers(degrees: int) -> Matrix:
        finite = np.vander(POINTS[: count - 1], degrees, increasing=True)
        return np.vstack([finite, np.eye(degrees)[-1]])

    tiles = math.ceil(out / tile)
    inputs, outputs = np.zeros((2, tiles, count, tiles * tile + size - 1))
    for index in range(tiles):
        inputs[index, :, index * tile :][:, :count] = np.linalg.inv(powers(count)).T.round(12)
        outputs[index, :, index * tile :][:, :tile] = powers(tile)
    return Axis(inputs[..., padding : padding + side], powers(size), outputs[..., :out])


def _row_sums(matrix: Matrix, places: Tensor, empty_rows: int = 0) -> RowSums:
    """One image's matrix, repeated for a batch. `places` [N, columns] are its operands' rows."""
    rows, columns = np.nonzero(matrix)
    starts = torch.tensor(np.searchsorted(rows, np.arange(len(matrix))))
    starts = starts + len(rows) * torch.arange(len(places))[:, None]
    starts = functional.pad(starts.flatten(), (0, empty_rows), value=len(rows) * len(places))
    weights = torch.tensor(matrix[rows, columns], dtype=torch.float32).repeat(len(places))
    return RowSums(places.int()[:, columns].flatten(), starts.int(), weights)


def _side(down: Matrix, across: Matrix, batch: int) -> Side:
    points, shape = down.shape[1] * across.shape[1], (down.shape[2], across.shape[2])
    matrix = np.einsum("iay,jbx->ijabyx", down, across).reshape(-1, math.prod(shape))
    pixels = torch.arange(batch * matrix.shape[1]).view(batch, -1)
    # Values are written tile by tile, which keeps the reads local, and multiplied point by point.
    # An empty tile makes their count odd, or else a tile's points would compete for one cache set.
    tiles = batch * len(matrix) // points
    by_point = torch.arange(points * (tiles | 1)).view(points, -1).T[:tiles].reshape(batch, -1)
    spread = _row_sums(matrix, pixels, points * (1 - tiles % 2))
    return Side(spread, _row_sums(matrix.T, by_point), shape, points)


class Tiling(NamedTuple):
    inputs: Side
    filter: Tensor  # [points, filter side squared]
    outputs: Side


@functools.lru_cache(32)
def _tiling(shape: tuple[int, ...], filters: int, size: int, padding: int) -> Tiling | None:
    """The cheapest tiling for an input of this shape, or None if the direct way is as good."""
    batch, channels, height, width = shape

    def cost(axes: tuple[Axis, ...]) -> float:
        values = math.prod(math.prod(axis.inputs.shape[:2]) for axis in axes)
        inputs, weights, outputs = (
            math.prod(map(np.count_nonzero, matrices)) for matrices in zip(*axes, strict=True)
        )
        sparse = SPARSE_COST * (inputs * channels + outputs * filters)
        return (values + FILTER_COST * weights / batch) * channels * filters + sparse

    tiles = range(2, len(POINTS) + 3 - size)
    choices = ([_axis(side, size, padding, tile) for tile in tiles] for side in (height, width))
    if not tiles:
        return None
    down, across = min(itertools.product(*choices), key=cost)
    direct = down.outputs.shape[2] * across.outputs.shape[2] * size**2 * channels * filters
    if cost((down, across)) > WORTHWHILE * direct:
        return None
    if batch * np.count_nonzero(down.inputs) * np.count_nonzero(across.inputs) > MOST_TERMS:
        return None
    return Tiling(
        _side(down.inputs, across.inputs, batch),
        torch.tensor(np.kron(down.filter, across.filter), dtype=torch.float32),
        _side(down.outputs, across.outputs, batch),
    )


def forget_tilings() -> None:
    _tiling.cache_clear()


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, images: Tensor, filters: Tensor, bias: Tensor | None, tiling: Tiling
    ) -> Tensor:
        values = tiling.inputs.values(images)
        context.save_for_backward(values, filters)
        context.tiling = tiling
        products = values @ filters
        if bias is not None:
            products[0] += bias  # The value at the point 1 goes to every output of its tile.
        return tiling.outputs.images(products).detach()  # A view could not be changed in place.

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        values, filters = context.saved_tensors
        products = context.tiling.outputs.values(gradients[0])
        bias = products[0].sum(0) if context.needs_input_grad[2] else None
        return context.tiling.inputs.images(products @ filters.mT), values.mT @ products, bias, None


class Conv2d(nn.Conv2d):
    """A square convolution that takes Winograd's way where that pays."""

    def forward(self, input: Tensor) -> Tensor:
        tiling = None
        suitable = self.training and input.is_cpu and self.stride == (1, 1)
        if suitable and not torch.is_autocast_enabled("cpu"):
            tiling = _tiling(input.shape, self.out_channels, self.kernel_size[0], self.padding[0])
        if tiling is None:
            return super().forward(input)
        weights = self.weight.permute(2, 3, 1, 0).reshape(tiling.filter.shape[1], -1)
        filters = (tiling.filter @ weights).view(-1, self.in_channels, self.out_channels)
        output: Tensor = _Convolution.apply(input, filters, self.bias, tiling)  # type: ignore[no-untyped-call]
        return output
