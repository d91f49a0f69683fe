"""Show found digits to a classifier."""

from dataclasses import replace

import numpy as np

from inkdigit.datasets.dataset import Images
from inkdigit.model.file import Classifier, Floats
from inkdigit.pictures.ink import Grey, to_mnist_form
from inkdigit.reading.search import Found

MARGIN = 0.12 * np.array([-1, -1, 1, 1])  # In digit heights.
UNSURE = 0.95


def mnist_forms(picture: Grey, boxes: Floats) -> Images:
    height, width = picture.shape
    wider = boxes + MARGIN * (boxes[:, 3:] - boxes[:, 1:2])
    within = np.clip(wider, 0, (width - 1, height - 1) * 2).astype(int).tolist()
    crops = (picture[top : bottom + 1, left : right + 1] for left, top, right, bottom in within)
    forms = [to_mnist_form(crop, light_ink=False) for crop in crops]
    return np.array(forms, np.uint8).reshape(-1, 28, 28)


def with_second_opinion(found: Found, classifier: Classifier) -> Found:
    """Where the finder is unsure which digit it sees, let a classifier of 0 to 9 weigh in."""
    finds = found.finds
    unsure = finds.tall & (finds.heats > 0.4) & (finds.names.max(1) < UNSURE)
    if not unsure.any():
        return found
    # It sees parts of touching neighbours too, so it gets half a vote and no veto.
    votes = np.sqrt(classifier.run(mnist_forms(found.picture, finds.boxes[unsure])) + 0.02)
    names, own = finds.names.copy(), finds.names[unsure, :10]
    both = own * votes
    names[unsure, :10] = both * (own.sum(1) / (both.sum(1) + 1e-12))[:, None]
    return replace(found, finds=replace(finds, names=names))
