"""Tell whether a box is ticked, crossed or filled in."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.documents.contents import NOTHING, Content, Parsed
from inkdigit.documents.writing import BLANK, Writing
from inkdigit.model.probability import sigmoid
from inkdigit.pictures.ink import Grey

TICKED = Content("number", "1")
INK = 0.78  # Of the paper's brightness.
SIDE = 48  # Pixels, to which a field's shorter side is brought.
INSET, OUTLINE_INSET = (
    0.14,
    0.24,
)  # Shares of a field, and of a printed box, that its sides may take.
SMALLEST_HOLE = 12  # Square pixels, at that size.
MARKED = 0.045  # Ink over this share of the inside is as likely a mark as not.
STEEPNESS = 7  # Half as much, or twice, leaves a doubt of one in a hundred.


def ink_in(field: Grey) -> NDArray[np.bool_]:
    scale = SIDE / min(field.shape)
    field = np.asarray(cv2.resize(field, None, None, scale, scale, cv2.INTER_AREA))
    return np.asarray(field < INK * np.quantile(field, 0.9))


def weigh_tick(copy: Grey, reference: Grey, is_lettered: bool) -> Writing:
    """Both pictures show the field. The reference may be ticked too, so only its outline is used.

    If the box `is_lettered` by the printer, only ink that the reference lacks counts.
    """
    ink, theirs = ink_in(copy), ink_in(reference)
    near = cv2.dilate(theirs.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
    inside = _inside(ink & near)
    share = float((ink & ~near if is_lettered else ink)[inside].mean())
    chance = float(sigmoid(STEEPNESS * np.log((share + 1e-3) / MARKED)))
    details = BLANK.details | {TICKED: Parsed(TICKED, TICKED.text)}
    return Writing({TICKED: chance, NOTHING: 1 - chance}, details, "")


def _inside(shared: NDArray[np.bool_]) -> tuple[slice, slice]:
    """Within the printed box or ring, if both pictures show one, or else within the field."""
    contours, nesting = cv2.findContours(
        shared.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE
    )
    # The outline surrounds a hole, or several if a tick divides it.
    holes = [
        each
        for each, links in zip(contours, nesting[0] if contours else (), strict=True)
        if links[3] >= 0
    ]
    height, width = shared.shape
    x, y, inset = 0, 0, INSET
    smaller = [
        hole
        for hole in holes
        if cv2.contourArea(hole) > SMALLEST_HOLE
        and max(np.ptp(hole[:, 0], axis=0) / (width, height)) < 1 - INSET
    ]
    if smaller:
        (x, y, width, height), inset = cv2.boundingRect(np.concatenate(smaller)), OUTLINE_INSET
    return (
        slice(int(y + inset * height), int(y + (1 - inset) * height) + 1),
        slice(int(x + inset * width), int(x + (1 - inset) * width) + 1),
    )
