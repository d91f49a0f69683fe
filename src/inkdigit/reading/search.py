"""Find a picture's symbols without being told its scale, its ink's polarity or its way up."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from inkdigit.model.file import Floats
from inkdigit.pictures.ink import Grey, lightness_of_ink
from inkdigit.reading.finder import NOTHING, Finder, Finds, View
from inkdigit.reading.fusion import agreed, contrasts, inside, overlapping
from inkdigit.reading.maps import LOWEST
from inkdigit.reading.pyramid import Pyramid, Region

FIRST_SIDE = 36  # The first look's shorter side, which suits a digit that fills the picture.
ZOOM = 3  # From one look to the next. The network's range of heights spans a factor of 4.
CLOSEST = 1.7  # Enlarging further shows nothing new.
GLANCE_PIXELS = 10_000  # Large digits end the search only once the look is this detailed.
BLANK_PIXELS = 500_000  # A picture that shows no trace of writing at this size has none.
SECOND_LOOK_PIXELS = 150_000  # Doubtful writing up to this size gets another look.
SYMBOL_CELLS = 12  # Cells that must be flagged as small writing before it counts as seen.
SHOW_THROUGH = 0.25  # Of the strongest digit's contrast.
SURE = 0.7  # Of the evidence.

# Heights of digit in a look's pixels: the best, those good enough alone, and those worth a vote.
READING_HEIGHT, GOOD, FAIR = 27, (22, 33), (17, 40)


@dataclass(frozen=True)
class Found:
    finds: Finds  # In the pixels of `picture`.
    picture: Grey  # Turned so that the writing is upright, with dark ink.
    turns: int  # The right angles, anticlockwise, that it took.


class Look(NamedTuple):
    scale: float
    region: Region
    view: View


class Survey(NamedTuple):
    pyramid: Pyramid
    looks: list[Look]

    @property
    def evidence(self) -> float:
        return max(look.view.finds.evidence for look in self.looks)

    @property
    def clarity(self) -> float:
        """The evidence for each lead, from 0 to 1, in the look that has the most."""
        finds = max((look.view.finds for look in self.looks), key=lambda finds: finds.evidence)
        return finds.evidence / max(1, len(_leads(finds)))

    @property
    def upright_evidence(self) -> float:
        return max(look.view.finds.upright_evidence for look in self.looks)

    @property
    def turned(self) -> Floats:
        return np.asarray(np.max([look.view.turned for look in self.looks], 0))


def search(finder: Finder, picture: Grey) -> Found:
    pyramid = Pyramid.of(picture)
    lightness = lightness_of_ink(pyramid.levels[-1])
    survey = _survey(finder, pyramid.inverted() if lightness > 0 else pyramid)
    # In the wrong polarity, the holes in digits and the gaps between them make a few weak finds.
    if survey.turned.max() < 1 and survey.clarity < (0.25 if abs(lightness) > 0.9 else 0.6):
        other = _survey(finder, survey.pyramid.inverted())
        if other.evidence > survey.evidence + 0.6 * abs(lightness):
            survey = other
    survey, turns = _upright(finder, survey)
    return Found(_read(finder, survey), survey.pyramid.levels[0], turns)


def _upright(finder: Finder, survey: Survey) -> tuple[Survey, int]:
    """Try the turns that the network suspects. One must read clearly better to be believed."""
    best, best_turns = survey, 0
    suspected = survey.turned
    likely = suspected > max(0.2, 0.15 * survey.evidence, suspected.max() / 4)
    # Upside-down digits can raise no suspicion, and leave only writing that does not read.
    likely[1] |= survey.evidence < SURE and any(len(look.view.small) for look in survey.looks)
    for index in np.flatnonzero(likely):
        turns = 3 - int(index)
        other = _survey(finder, survey.pyramid.turned(turns))
        # Many digits still read as digits upside down, but hardly any do on their sides.
        needed = (1 if turns == 2 else 2) * survey.upright_evidence + 0.7
        credible = turns != 2 or other.clarity > (0.55 if suspected[index] else 0.8)
        if credible and other.upright_evidence > max(best.upright_evidence, needed):
            best, best_turns = other, turns
    return best, best_turns


def _survey(finder: Finder, pyramid: Pyramid) -> Survey:
    """Look closer and closer, until there are digits in view and no writing is too small."""
    scale, region = FIRST_SIDE / min(pyramid.height, pyramid.width), pyramid.whole
    survey = Survey(pyramid, [])
    while True:
        view = pyramid.look(finder, region, scale)
        survey.looks.append(Look(scale, region, view))
        pixels = pyramid.height * pyramid.width * scale**2
        seen = max(survey.evidence, survey.turned.max() - 1) > SURE
        settled = pixels > BLANK_PIXELS or (seen and (pixels > GLANCE_PIXELS or scale > 0.3))
        # Writing that was too small is legible by now. Any closer, its letters pass for digits.
        resolved = len(survey.looks) > 1 and len(survey.looks[-2].view.small) >= SYMBOL_CELLS
        if scale * 1.3 > CLOSEST or ((settled or resolved) and not len(view.small)):
            return survey
        closer, points = min(scale * ZOOM, CLOSEST), view.small
        if view.finds.evidence > SURE:  # Zoom so that the next look can serve as the reading too.
            leads = _leads(view.finds)
            if 1.3 * scale < (wanted := READING_HEIGHT / _usual_height(leads)) < 1.15 * closer:
                closer, points = wanted, np.concatenate([points, leads.boxes.reshape(-1, 2)])
        if settled:
            region = pyramid.around(points, 2.5 * LOWEST / scale)
        scale = closer


def _leads(finds: Finds) -> Finds:
    return finds.take(finds.tall & (finds.heats > 0.15))


def _usual_height(leads: Finds) -> float:
    order = np.argsort(leads.heights)
    weights = np.cumsum(leads.scores[order] ** 3)
    return float(leads.heights[order][np.searchsorted(weights, weights[-1] / 2)])


def _read(finder: Finder, survey: Survey) -> Finds:
    """Read each size of writing that the survey saw, at the scale that suits it."""
    picture, read = survey.pyramid.levels[0], NOTHING
    leads = _leads(Finds.joined([look.view.finds for look in survey.looks]))
    contrast = contrasts(leads, picture)
    faintest = SHOW_THROUGH * contrast[leads.scores > 0.8].max(initial=0)
    leads = leads.take(contrast >= faintest)
    while len(leads):
        height = _usual_height(leads)
        alike = np.abs(np.log(leads.heights / height)) < 0.55
        finds = _read_at(finder, survey, leads.take(alike), height)
        if len(read):
            finds = finds.take(~overlapping(finds, read))
        if not len(read) or finds.evidence > 0.5:
            read = Finds.joined([read, finds])
        leads = leads.take(~alike & (leads.scores > 0.6))
        leads = leads.take(~overlapping(leads, read))
    # Show-through is not read, but it stays as a doubt: it might be the faintest of pencils.
    heats = np.where(contrasts(read, picture) < faintest, 0.3 * read.heats, read.heats)
    return Finds(read.boxes, heats, read.names)


def _read_at(finder: Finder, survey: Survey, leads: Finds, height: float) -> Finds:
    pyramid = survey.pyramid
    region = pyramid.around(leads.boxes.reshape(-1, 2), 2.5 * height)
    views = {  # By the height that the digits have in each.
        look.scale * height: look.view.finds
        for look in survey.looks
        if FAIR[0] < look.scale * height < FAIR[1]
        and inside(leads.centres, np.array(look.region)).all()
    }
    good = [finds for seen, finds in views.items() if GOOD[0] < seen < GOOD[1]]
    if good and not any(len(_leads(finds)) for finds in good):
        # Letters pass for digits when they are seen too close. The right scale has the last word.
        finds = agreed(list(views.values()), height)
        return Finds(finds.boxes, finds.heats / np.float32(2), finds.names)
    if not good:
        views[READING_HEIGHT] = pyramid.look(finder, region, READING_HEIGHT / height).finds
    finds = agreed(list(views.values()), height)
    scores = finds.scores[finds.tall]
    doubtful = not (scores > 0.2).any() or ((scores > 0.2) & (scores < 0.85)).any()
    pixels = (region[2] - region[0]) * (region[3] - region[1]) * (READING_HEIGHT / height) ** 2
    if doubtful and pixels < SECOND_LOOK_PIXELS:
        fresh = max((24, 28, 32), key=lambda new: min(abs(new - seen) for seen in views))
        wider = pyramid.look(finder, region, fresh / height, stretch=1.25)  # Parts crowded digits.
        finds = agreed([*views.values(), wider.finds], height)
    return finds
