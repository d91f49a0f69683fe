"""Bring a coloured picture to grey without losing its ink."""

import cv2
import numpy as np
from PIL import Image

from inkdigit.pictures.flatten import flattened
from inkdigit.pictures.ink import Grey

LUMA = np.array([0.299, 0.587, 0.114])
SAMPLES = 40_000  # Pixels that the choice of grey rests on.
WEAK = 0.35  # Of the ink's contrast in the channel that shows it best.


def ink_in_grey(image: Image.Image) -> Grey:
    """Brightness, unless some ink is nearly as bright as its paper.

    Ink takes light away, so on coloured paper it shows best in the colour that the paper reflects.
    """
    if image.mode not in ("RGB", "RGBA", "P", "CMYK", "YCbCr"):
        return np.asarray(flattened(image, "L"))
    image = flattened(image, "RGB")
    shrink = min(1.0, (SAMPLES / (image.width * image.height)) ** 0.5)
    size = max(1, round(image.width * shrink)), max(1, round(image.height * shrink))
    sample = np.asarray(image.resize(size, Image.Resampling.NEAREST))
    marks = (cv2.medianBlur(sample, 5).astype(np.int16) - sample).reshape(-1, 3)  # Paper less ink.
    strengths = np.abs(marks).max(1)
    inked = strengths > max(30, 0.3 * strengths.max())
    hidden = marks[inked][np.abs(marks[inked] @ LUMA) < WEAK * strengths[inked]]
    if len(hidden) < max(5, 0.05 * inked.sum()):
        return np.asarray(image.convert("L"))
    # Each channel is judged by the faintest tenth of the ink, darker or lighter.
    faintest = np.quantile(np.abs(np.c_[marks[inked] @ LUMA, marks[inked]]), 0.1, axis=0)
    faintest[1:] *= np.where(np.median(hidden, 0) > 0, 1, 0.5)  # Dark ink is the easier to read.
    best = int(faintest.argmax())
    return np.asarray(image.getchannel(best - 1) if best else image.convert("L"))
