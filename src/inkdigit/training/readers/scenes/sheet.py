"""A sheet of paper that remembers where its lines and rules are."""

import numpy as np

from inkdigit.reading.maps import HIGHEST
from inkdigit.training.readers.scenes import clutter
from inkdigit.training.readers.scenes.glyph import curve
from inkdigit.training.readers.scenes.inscription import Inscription
from inkdigit.training.readers.scenes.rng import Rng

BAND, NARROWEST_BAND = 0.17, 2.5  # Half the band along a line's middle: in heights, and in pixels.
SHORTEST_BAND = 0.6  # In heights, so that a lone 1 has one too.
BRIDGED = 1.2  # The band runs across gaps up to this many heights.
TOO_HIGH = 1.35 * HIGHEST  # Between the two, finding a line and missing it are both fair.
HEIGHT_UNIT = 4  # Heights are stored in quarters of a pixel.


class Sheet:
    def __init__(self, height: int, width: int, rng: Rng) -> None:
        self.height, self.width, self.rng = height, width, rng
        self.layers = np.zeros((8, height, width), np.uint8)
        self.pen, self.printed, self.bands, self.across, self.down = self.layers[:5]
        self.heights = self.layers[5]  # Of the writing whose middle is near.
        self.unruled = self.layers[6]  # Rules here are not marked, so they do not count.
        self.reversed = self.layers[7]  # Writing here is bare paper in a band of ink.
        self.count = 0

    def write(
        self, line: Inscription, x: float, middle: float, shade: float = 1, printed: bool = False
    ) -> float:
        """Start a line at `x`. Returns where it ends."""
        left, size = round(x - float(line.spans.min())), line.size
        line.lay_on(self.printed if printed else self.pen, left, middle, shade)
        self.count += 1
        spans = (line.spans[np.argsort(line.spans[:, 0])] + left).tolist()
        pieces = [spans[0]]
        for start, end in spans:
            if start - pieces[-1][1] > BRIDGED * size:
                pieces.append([start, end])
            pieces[-1][1] = max(pieces[-1][1], end)
        half = max(NARROWEST_BAND, BAND * size)
        for start, end in pieces if size < TOO_HIGH else ():
            centre, reach = (start + end) / 2, max(end - start, SHORTEST_BAND * size, 5) / 2
            self.bands[_around(middle, half), _around(centre, reach)] = 255
            self.heights[_around(middle, half + 3), _around(centre, reach + 3)] = round(
                HEIGHT_UNIT * size
            )
        return float(pieces[-1][1])

    def rules(
        self,
        levels: list[float],
        start: float,
        end: float,
        upright: bool,
        by_hand: bool,
        dotted: bool = False,
    ) -> None:
        """Parallel rules, each from `start` to `end`."""
        rng = self.rng
        paths = np.array([[(start, level), (end, level)] for level in levels])
        if by_hand:
            knots = (np.linspace(a, b, 4) + rng.noise(4, 2) * (3, 0.9) for a, b in paths)
            paths = np.array([curve(each) for each in knots])
        paths = paths[..., ::-1] if upright else paths
        layer = np.zeros_like(self.pen)
        clutter.draw(layer, paths, rng.choice((1, 1, 1, 1, 2, 3)), rng.log_uniform(35, 255))
        if dotted:
            period, along = rng.log_uniform(2.5, 14), layer.T if upright else layer
            along[:, np.arange(along.shape[1]) % period > period * rng.uniform(0.3, 0.6)] = 0
        ink = self.pen if by_hand else self.printed
        np.maximum(ink, layer, out=ink)
        clutter.draw(self.down if upright else self.across, paths, 3, 255)

    def shade(self, left: float, top: float, right: float, bottom: float, dark: bool) -> None:
        """Tint a row, whose edges then count as rules. In a `dark` one the print is light."""
        band = (
            _around((top + bottom) / 2, (bottom - top) / 2),
            _around((left + right) / 2, (right - left) / 2),
        )
        if dark:
            self.printed[band], self.reversed[band] = ~self.printed[band], 255
        else:
            self.printed[band] = np.maximum(self.printed[band], self.rng.randint(20, 110))
        clutter.draw(self.across, [[(left, y), (right, y)] for y in (top, bottom)], 3, 255)


def _around(middle: float, reach: float) -> slice:
    return slice(max(0, round(middle - reach)), max(0, round(middle + reach)))
