"""How two classifiers differ on the same images."""

import math
from dataclasses import dataclass

import numpy as np

from inkdigit.analysis.scores import Ids, Scores


@dataclass(frozen=True)
class Pair:
    first: Scores
    second: Scores

    @property
    def shared(self) -> Ids:
        """Images that both get wrong."""
        return np.flatnonzero(~self.first.right & ~self.second.right)

    @property
    def only_first(self) -> Ids:
        """The first's mistakes that the second gets right."""
        return np.flatnonzero(~self.first.right & self.second.right)

    @property
    def only_second(self) -> Ids:
        return np.flatnonzero(self.first.right & ~self.second.right)

    @property
    def p_value(self) -> float:
        """McNemar's exact test: the chance of so uneven a split between equally good models."""
        fewer, more = sorted((len(self.only_first), len(self.only_second)))
        count = fewer + more
        logs = (
            math.lgamma(count + 1) - math.lgamma(k + 1) - math.lgamma(count - k + 1)
            for k in range(fewer + 1)
        )
        return min(1.0, 2 * sum(math.exp(log - count * math.log(2)) for log in logs))
