"""Copulas above two dimensions, which leave a question about two coordinates to that pair."""

import numpy as np

from copula_mmd.models.conditional.chain import Chained
from copula_mmd.models.conditional.dependence import Condition
from copula_mmd.models.conditional.pair import Pair
from copula_mmd.models.normal_scores import Estimate


class WithPairs(Chained):
    def _chance(self, event: Condition, draws: int, rng: np.random.Generator) -> Estimate:
        if event.points or len(event.spans) > 2:
            return super()._chance(event, draws, rng)
        i, j = sorted(event.spans)
        both = Condition(spans={0: event.spans[i], 1: event.spans[j]})
        return Pair(self.copula.pair(i, j)).chance(both)
