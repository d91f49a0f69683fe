"""Reconcile several looks at the same writing."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inkdigit.model.file import Floats
from inkdigit.pictures.ink import Grey
from inkdigit.reading.finder import Finds, nearest


def agreed(views: list[Finds], height: float) -> Finds:
    """Average the views. A symbol that one of them missed counts as 0 there."""
    total = views[0]
    for view in views[1:]:
        boxes, heats, names = total.boxes.copy(), total.heats.copy(), total.names.copy()
        theirs, ours = _pairs(view, total, 0.35 * height)
        share = (view.heats[theirs] / (view.heats[theirs] + heats[ours]))[:, None]
        boxes[ours] += share * (view.boxes[theirs] - boxes[ours])
        names[ours] += share * (view.names[theirs] - names[ours])
        heats[ours] += view.heats[theirs]
        unpaired = np.ones(len(view), bool)
        unpaired[theirs] = False
        total = Finds.joined([Finds(boxes, heats, names), view.take(unpaired)])
    mean = Finds(total.boxes, total.heats / np.float32(len(views)), total.names)
    return mean.take(~_parts_of_others(mean))


def _parts_of_others(finds: Finds) -> NDArray[np.bool_]:
    """Which finds lie within a stronger one, in its own column: the head of a 9, or half an 8."""
    if len(finds) < 2:
        return np.zeros(len(finds), bool)
    others = nearest(finds.centres, finds.centres, 4)  # [N, K]
    own, theirs = finds.boxes[:, None], finds.boxes[others]
    common = np.minimum(own, theirs)[..., 2:] - np.maximum(own, theirs)[..., :2]
    sides = np.minimum(own[..., 2:] - own[..., :2], theirs[..., 2:] - theirs[..., :2])
    apart = np.abs(finds.centres[:, None, 0] - finds.centres[others, 0])
    stacked = (common > 0.65 * sides).all(-1) & (apart < 0.18 * finds.heights[others])
    stronger = (finds.heats[others] > finds.heats[:, None]) & finds.tall[others]
    return np.asarray((stacked & stronger).any(1) & finds.tall)


def contrasts(finds: Finds, picture: Grey) -> Floats:
    """How much darker than its paper each find's darkest ink is, from 0 to 1."""
    values = []
    for left, top, right, bottom in np.maximum(finds.boxes, 0).astype(int).tolist():
        pad = 2 + max(right - left, bottom - top) // 3  # A point, dash or 1 can fill its own box.
        own = picture[top : bottom + 1, left : right + 1]
        around = picture[max(0, top - pad) : bottom + pad, max(0, left - pad) : right + pad]
        darkest, paper = (cv2.minMaxLoc(own)[0], cv2.minMaxLoc(around)[1]) if own.size else (0, 0)
        values.append((paper - darkest) / (paper + 1))
    return np.array(values, np.float32)


def _pairs(first: Finds, second: Finds, reach: float) -> tuple[list[int], list[int]]:
    """Positions of the finds that are each other's nearest, within reach and of one kind."""
    if not len(first) or not len(second):
        return [], []
    places = [np.column_stack([f.centres, f.tall * np.float32(reach)]) for f in (first, second)]
    matches = cv2.BFMatcher(cv2.NORM_L2, crossCheck=True).match(places[0], places[1])
    near = [match for match in matches if match.distance < reach]
    return [match.queryIdx for match in near], [match.trainIdx for match in near]


def overlapping(finds: Finds, read: Finds) -> NDArray[np.bool_]:
    """Which finds have their centre in a symbol that is already read, or hold its centre."""
    sure = read.take(read.heats > 0.5)
    clashes = [
        inside(centre, sure.boxes).any() or inside(sure.centres, box).any()
        for box, centre in zip(finds.boxes, finds.centres, strict=True)
    ]
    return np.array(clashes, bool)


def inside(points: Floats, boxes: Floats) -> NDArray[np.bool_]:
    return np.asarray(((points >= boxes[..., :2]) & (points <= boxes[..., 2:])).all(-1))
