"""Fit a recogniser's confidences to how often its numbers are right."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np
from scipy.optimize import minimize

from inkdigit.model.probability import logit
from inkdigit.reading.results import Reading

PRIOR_WEIGHT = 2.0  # With a few dozen numbers, the earlier calibration still has a say.


def outcomes(reading: Reading, written: Iterable[str]) -> list[tuple[float, bool]]:
    """Each number's confidence, and whether it is one of those that are written."""
    left, found = Counter(written), []
    for number in reading.numbers:
        found.append((number.confidence, left[number.text] > 0))
        left[number.text] -= 1
    return found


def fit_calibration(
    uncalibrated: Iterable[tuple[float, bool]], earlier: Mapping[str, float]
) -> dict[str, float]:
    """Platt scaling: the slope and offset for a confidence's logit."""
    chances, right = np.array([*uncalibrated], float).reshape(-1, 2).T
    logits, prior = (
        logit(np.clip(chances, 5e-5, 1 - 5e-5)),
        np.array([earlier.get("slope", 1.0), earlier.get("offset", 0.0)]),
    )

    def cost(line: np.ndarray) -> float:
        scaled = line[0] * logits + line[1]
        return float(
            (np.logaddexp(0, scaled) - right * scaled).sum()
            + PRIOR_WEIGHT * ((line - prior) ** 2 @ (4, 1))
        )

    slope, offset = minimize(cost, prior, method="Nelder-Mead").x.tolist()
    return {"slope": slope, "offset": offset}
