"""Settle which way up a page is, from how well it reads each way."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from inkdigit.model.probability import softmax
from inkdigit.reading.layout import Layout
from inkdigit.reading.transcript import ReadLine

# These weigh the recogniser's and the detector's evidence as logs of odds. They were fitted on
# pictures that were read all four ways.
READING_WEIGHT, VOTE_WEIGHT = 0.8, 0.7
CLEAR = 5.0  # Only about one wrongly turned picture in a hundred has more evidence than this.
AS_GIVEN = 3.0  # Most pictures are the right way up.


class Attempt(NamedTuple):
    """A page read one way up."""

    layout: Layout
    rows: list[list[ReadLine]]

    @property
    def evidence(self) -> float:
        lines = [each for row in self.rows for each in row]
        characters = sum(each.line.score * each.characters for each in lines)
        upright = sum(each.line.score * each.uprightness for each in lines)
        votes = self.layout.turns + 1e-3
        # A hand's characters are alike, so the evidence grows only as the root of their count.
        return READING_WEIGHT * upright / math.sqrt(characters + 1e-6) + VOTE_WEIGHT * math.log(
            votes[0] / votes.sum()
        )

    @property
    def values(self) -> list[str]:
        return [
            text
            for row in self.rows
            for each in row
            for phrase in each.phrases
            for text in phrase.best
        ]


def likeliest_way_up(votes: np.ndarray, attempt: Callable[[int], Attempt]) -> tuple[Attempt, float]:
    """The best attempt, and the probability that no other turn would give other numbers.

    `votes` are the detector's for each turn of the writing. `attempt` reads the page after so
    many right angles anticlockwise.
    """
    attempts: dict[int, Attempt] = {}
    for turn in np.argsort(-votes, kind="stable").tolist():
        tried = attempts[-turn % 4] = attempt(-turn % 4)
        is_blank = not turn and not tried.layout.rows
        if (
            is_blank
            or (len(attempts) == 1 and not turn and tried.evidence > CLEAR)
            or tried.evidence > CLEAR + AS_GIVEN
        ):
            break
    odds = {turns: each.evidence + AS_GIVEN * (not turns) for turns, each in attempts.items()}
    best = attempts[max(odds, key=odds.__getitem__)]
    chances = softmax(np.array([*odds.values()])).tolist()
    rivals = (
        c
        for c, each in zip(chances, attempts.values(), strict=True)
        if each.values not in ([], best.values)
    )
    return best, 1 - sum(rivals)
