"""Undo the timidity that label smoothing teaches, with one temperature."""

import torch
from torch.nn import functional

from inkdigit.datasets.dataset import Labels
from inkdigit.model.file import Floats


def fit_temperature(probabilities: Floats, answers: Labels) -> float:
    """The divisor of the logits that fits held-out labels best."""
    logits, labels = torch.tensor(probabilities).clamp(min=1e-30).log(), torch.tensor(answers)
    # Platt's prior of one error more keeps a flawless validation set from claiming certainty.
    prior = 1 / (len(labels) + 2)
    candidates = torch.logspace(-1.3, 1, 116).tolist()  # 0.05 to 10, in steps of 5%
    losses = [
        functional.cross_entropy(logits / temperature, labels, label_smoothing=prior).item()
        for temperature in candidates
    ]
    return float(candidates[losses.index(min(losses))])
