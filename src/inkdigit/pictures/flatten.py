"""Bring pictures and arrays of any depth, with or without transparency, to opaque 8-bit pixels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from inkdigit.pictures.ink import Grey
from inkdigit.runtime.errors import InkdigitError


def image_of(array: NDArray[Any]) -> Image.Image:
    """An array of [height, width] or [height, width, 1 to 4 channels], in any usual range."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not array.size or array.ndim not in (2, 3) or array.shape[2:] > (4,):
        raise InkdigitError(
            f"The array has the shape {array.shape}. Give [height, width, channels]."
        )
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise InkdigitError("The array holds values that are not finite numbers.")
    return Image.fromarray(_eight_bits(array))


def _eight_bits(array: NDArray[Any]) -> NDArray[np.uint8]:
    if array.dtype == np.uint8:
        return array
    low, high = min(0.0, float(array.min())), float(array.max())
    # Floats may overshoot 1 after resampling; deeper files often use only 10 or 12 of their bits.
    full = 1.0 if 0.5 < high <= 1 else 255.0 if 128 < high <= 255 else max(high, 1e-6)
    scaled = array.astype(np.float32)
    scaled -= low
    scaled *= 255 / (full - low)
    return np.rint(scaled, out=scaled).astype(np.uint8)


def flattened(image: Image.Image, mode: str) -> Image.Image:
    """An opaque 8-bit picture in mode L or RGB."""
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        image = image_of(np.asarray(image))
    if image.mode == "LAB":
        image = image.getchannel("L")
    if not image.has_transparency_data:
        return image if image.mode == mode else image.convert(mode)
    if image.mode not in ("RGBA", "LA"):
        image = image.convert("RGBA")
    alpha, opaque = image.getchannel("A"), image.convert(mode)
    if not alpha.getbbox():  # Some programs leave an unused alpha channel at zero.
        return opaque
    sheet = Image.new(mode, image.size, _backing(opaque.convert("L"), alpha))
    sheet.paste(opaque, mask=alpha)
    return sheet


def _backing(grey: Image.Image, alpha: Image.Image) -> str:
    """The colour to show through transparency: unlike bare ink, but like a sheet under the ink."""
    strongest = max(level for level, count in enumerate(alpha.histogram()) if count)
    counts = np.cumsum(grey.histogram(alpha.point(lambda level: 255 * (2 * level > strongest))))
    darkest, usual, lightest = np.searchsorted(counts, counts[-1] * np.array([0.002, 0.5, 0.998]))
    is_sheet = lightest - darkest > 80 and counts[-1] > 0.4 * grey.width * grey.height
    return "white" if (usual > 127) == is_sheet else "black"


def grey_of(image: Image.Image) -> Grey:
    return np.asarray(flattened(image, "L"))
