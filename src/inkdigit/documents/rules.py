"""Trace a page's rules, and gather those that lie in line."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from inkdigit.documents.mesh import Mesh
from inkdigit.model.probability import sigmoid
from inkdigit.reading.detector import Look, middle_of
from inkdigit.reading.page import Points

FAINT, CLEAR = 0.25, 0.5  # Probabilities: all along a rule, and somewhere on it.
SHORTEST = 1.6  # In writing heights. A shorter stroke may be a 1 or a dash.
IN_LINE = 0.45  # In heights. Rules this close are one, or one double rule.


class Rule(NamedTuple):
    """A straight rule on the flat page. One across has a v for its position, and runs along u."""

    position: float
    spans: tuple[tuple[float, float], ...]  # Where it is drawn, in order.

    @property
    def start(self) -> float:
        return self.spans[0][0]

    @property
    def end(self) -> float:
        return self.spans[-1][1]

    @property
    def length(self) -> float:
        return sum(end - start for start, end in self.spans)

    def share_of(self, start: float, end: float) -> float:
        """How much of this stretch it is drawn along."""
        return sum(max(0, min(b, end) - max(a, start)) for a, b in self.spans) / (end - start)


def traced(seen: Look, down: bool, height: float) -> list[Points]:
    """The curve of each rule across the page, or down it."""
    chances = sigmoid(seen.rules[int(down)])
    chances = np.ascontiguousarray(chances.T) if down else chances
    _, labels, boxes, _ = cv2.connectedComponentsWithStats((chances > FAINT).view(np.uint8))
    curves = []
    for label in np.flatnonzero(boxes[:, 2] * seen.cell[int(down)] > SHORTEST * height):
        left, top, width, tall, _ = boxes[label]
        y, x = np.nonzero(labels[top : top + tall, left : left + width] == label)
        weights = chances[y + top, x + left]
        if label and weights.max() > CLEAR:
            curve = middle_of(x + left, y + top, weights**2)
            curves.append(seen.origin + (curve[:, ::-1] if down else curve) * seen.cell)
    return curves


def straightened(curves: Iterable[Points], down: bool, mesh: Mesh) -> list[Rule]:
    flat = (mesh.flat(curve).T[:: -1 if down else 1] for curve in curves)
    return [Rule(float(np.median(at)), ((along.min(), along.max()),)) for along, at in flat]


def gathered(rules: Sequence[Rule], height: float, widest_gap: float = np.inf) -> list[Rule]:
    """Join the rules that lie in line, unless more than `widest_gap` heights part them."""
    groups: list[list[Rule]] = []
    # The longest come first, so that stray pieces cannot lead one rule over to the next.
    for rule in sorted(rules, key=lambda each: each.start - each.end):
        own = [
            group for group in groups if abs(group[0].position - rule.position) < IN_LINE * height
        ]
        if own:
            own[0].append(rule)
        else:
            groups.append([rule])
    joined: list[Rule] = []
    for group in groups:
        runs: list[list[Rule]] = []
        for rule in sorted(group, key=lambda each: each.start):
            if not runs or rule.start - max(each.end for each in runs[-1]) > widest_gap * height:
                runs.append([])
            runs[-1].append(rule)
        joined += map(_union, runs)
    return sorted(joined)


def _union(rules: Sequence[Rule]) -> Rule:
    spans: list[tuple[float, float]] = []
    for start, end in sorted(span for rule in rules for span in rule.spans):
        if spans and start <= spans[-1][1]:
            start, end = spans[-1][0], max(end, spans.pop()[1])
        spans.append((start, end))
    lengths = [rule.end - rule.start for rule in rules]
    return Rule(float(np.average([rule.position for rule in rules], None, lengths)), tuple(spans))
