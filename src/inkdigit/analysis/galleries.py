"""Sets of digits with captions. A report and a figure can each show one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inkdigit.analysis.scores import Ids, Scores
from inkdigit.datasets.dataset import Images, Split


@dataclass(frozen=True)
class Gallery:
    images: Images
    captions: Sequence[str]  # Each has a heading on its first line.
    total: int  # How many there were before the limit.


def answers(scores: Scores, ids: Ids, limit: int) -> Gallery:
    """Digits with their true and predicted classes, and the probability of each.

    Args:
        scores: What `evaluate` gave.
        ids: Positions among the scored images, such as `scores.mistakes`.
        limit: The most to show.
    """
    captions, own = [], scores.split.ids
    for id in ids[:limit].tolist():
        true, said = scores.classes[scores.split.labels[id]], scores.classes[scores.predicted[id]]
        chances = f"{said}: {scores.confidence[id]:.0%}"
        if not scores.right[id]:
            chances = f"{true}: {scores.true_chance[id]:.0%}\n{chances}"
        captions.append(f"{true} → {said}\n{chances}\nid {own[id]}")
    return Gallery(scores.split.images[ids[:limit]], captions, len(ids))


def side_by_side(named: dict[str, Scores], ids: Ids, limit: int) -> Gallery:
    """What each of several models says of the same images."""
    first = next(iter(named.values()))
    captions, own = [], first.split.ids
    for id in ids[:limit].tolist():
        lines = [f"{first.classes[first.split.labels[id]]} (id {own[id]})"]
        for name, scores in named.items():
            lines.append(
                f"{name}: {scores.classes[scores.predicted[id]]}, {scores.confidence[id]:.0%}"
            )
        captions.append("\n".join(lines))
    return Gallery(first.split.images[ids[:limit]], captions, len(ids))


def labelled(split: Split, classes: Sequence[str], ids: Ids, limit: int) -> Gallery:
    own = split.ids
    captions = [f"{classes[split.labels[id]]}\nid {own[id]}" for id in ids[:limit].tolist()]
    return Gallery(split.images[ids[:limit]], captions, len(ids))


def some_of_each(labels: np.ndarray, among: Ids, count: int) -> Ids:
    """The first `count` of each class, class by class."""
    ordered = among[np.argsort(labels[among], kind="stable")]
    rank = np.arange(len(ordered)) - np.searchsorted(labels[ordered], labels[ordered])
    return np.asarray(ordered[rank < count])
