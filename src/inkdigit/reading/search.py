"""Find a picture's symbols without being told its scale, its ink's polarity or its way up."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.data.ink import Grey, lightness_of_ink
from inkdigit.model import Floats
from inkdigit.reading.finder import NOTHING, Finder, Finds, View
from inkdigit.reading.maps import LOWEST
from inkdigit.reading.pyramid import Pyramid

FIRST_SIDE = 36  # The first look's shorter side, which suits a digit that fills the picture.
ZOOM = 3  # From one look to the next. The network's range of heights spans a factor of 4.
CLOSEST = 1.5  # Enlarging further shows nothing new.
BLANK_PIXELS = 500_000  # A picture that shows no trace of writing at this size has none.
READING_HEIGHT = 27  # The pixels of digit height at which the network reads best.
SMALL_LOOK = 60_000  # Pixels. A look this cheap takes in the whole picture.
SURE = 0.8


@dataclass(frozen=True)
class Found:
    finds: Finds  # In the pixels of `picture`.
    picture: Grey  # Turned so that the writing is upright, with dark ink.
    turns: int  # The right angles, anticlockwise, that it took.


class Survey(NamedTuple):
    pyramid: Pyramid
    views: list[tuple[float, View]]  # With the scale of each.

    @property
    def evidence(self) -> float:
        return max(_evidence(view.finds) for _, view in self.views)

    @property
    def turned(self) -> Floats:
        return np.asarray(np.max([view.turned for _, view in self.views], 0))


def search(finder: Finder, picture: Grey) -> Found:
    pyramid = Pyramid.of(picture)
    lightness = lightness_of_ink(pyramid.levels[-1])
    survey = _survey(finder, pyramid.inverted() if lightness > 0 else pyramid)
    if max(survey.evidence, survey.turned.max()) < (0.3 if abs(lightness) > 0.9 else 0.9):
        other = _survey(finder, survey.pyramid.inverted())
        if other.evidence > survey.evidence + 0.3 * abs(lightness):
            survey = other
    turns = 0
    if survey.turned.max() > max(0.5, 0.5 * survey.evidence):
        back = 3 - int(survey.turned.argmax())
        other = _survey(finder, survey.pyramid.turned(back))
        if other.evidence > survey.evidence + 0.7:
            survey, turns = other, back
    return Found(_read(finder, survey), survey.pyramid.levels[0], turns)


def _evidence(finds: Finds) -> float:
    """About how many digits are surely there."""
    return float((finds.scores[finds.tall] ** 3).sum())


def _survey(finder: Finder, pyramid: Pyramid) -> Survey:
    """Look closer and closer, until there are digits in view and no writing is too small."""
    scale, region = FIRST_SIDE / min(pyramid.height, pyramid.width), pyramid.whole
    closest = max(CLOSEST, scale)
    survey = Survey(pyramid, [])
    while True:
        view = pyramid.look(finder, region, scale)
        survey.views.append((scale, view))
        seen = max(survey.evidence, survey.turned.max() - 1) > SURE
        exhausted = pyramid.height * pyramid.width * scale**2 > BLANK_PIXELS
        if scale * 1.3 > closest or (not len(view.small) and (seen or exhausted)):
            return survey
        if seen or exhausted:
            region = pyramid.around(view.small, 3 * LOWEST / scale)
        scale = min(scale * ZOOM, closest)


def _read(finder: Finder, survey: Survey) -> Finds:
    """Read each size of writing that the survey saw, at the scale that suits it."""
    leads = Finds.joined([view.finds for _, view in survey.views])
    leads = leads.take(leads.tall & (leads.heats > 0.2))
    read = NOTHING
    while len(leads):
        height = _usual_height(leads)
        alike = np.abs(np.log(leads.heights / height)) < 0.55
        finds = _read_at(finder, survey, leads.take(alike), height)
        if len(read):
            finds = finds.take(~_overlapping(finds, read))
        if not len(read) or _evidence(finds) > 0.5:
            read = Finds.joined([read, finds])
        leads = leads.take(~alike & (leads.scores > 0.6))
        leads = leads.take(~_overlapping(leads, read))
    return read


def _usual_height(leads: Finds) -> float:
    order = np.argsort(leads.heights)
    weights = np.cumsum(leads.scores[order] ** 3)
    return float(leads.heights[order][np.searchsorted(weights, weights[-1] / 2)])


def _read_at(finder: Finder, survey: Survey, leads: Finds, height: float) -> Finds:
    pyramid, scale = survey.pyramid, READING_HEIGHT / height
    region = pyramid.around(leads.boxes.reshape(-1, 2), 2.5 * height)
    views = [pyramid.look(finder, region, scale).finds]
    return _agreed(views, height)


def _agreed(views: list[Finds], height: float) -> Finds:
    """Average several looks at the same writing. A symbol that one missed counts as 0 there."""
    total = views[0]
    for view in views[1:]:
        boxes, heats, names = total.boxes.copy(), total.heats.copy(), total.names.copy()
        theirs, ours = _pairs(view, total, 0.3 * height)
        share = (view.heats[theirs] / (view.heats[theirs] + heats[ours]))[:, None]
        boxes[ours] += share * (view.boxes[theirs] - boxes[ours])
        names[ours] += share * (view.names[theirs] - names[ours])
        heats[ours] += view.heats[theirs]
        unpaired = np.setdiff1d(np.arange(len(view)), theirs)
        total = Finds.joined([Finds(boxes, heats, names), view.take(unpaired)])
    return Finds(total.boxes, total.heats / np.float32(len(views)), total.names)


def _pairs(first: Finds, second: Finds, reach: float) -> tuple[list[int], list[int]]:
    """Positions of the finds that are each other's nearest, within reach and of one kind."""
    if not len(first) or not len(second):
        return [], []
    places = [np.c_[f.centres, f.tall * reach].astype(np.float32) for f in (first, second)]
    matches = cv2.BFMatcher(cv2.NORM_L2, crossCheck=True).match(places[0], places[1])
    near = [match for match in matches if match.distance < reach]
    return [match.queryIdx for match in near], [match.trainIdx for match in near]


def _overlapping(finds: Finds, read: Finds) -> np.ndarray:
    """Which finds have their centre in a symbol that is already read, or hold its centre."""
    sure = read.take(read.heats > 0.5)
    clashes = np.zeros(len(finds), bool)
    for index, (box, centre) in enumerate(zip(finds.boxes, finds.centres, strict=True)):
        clashes[index] = _inside(centre, sure.boxes).any() or _inside(sure.centres, box).any()
    return clashes


def _inside(points: Floats, boxes: Floats) -> np.ndarray:
    return np.asarray(((points >= boxes[..., :2]) & (points <= boxes[..., 2:])).all(-1))
