"""Where each local search starts, what it raises, and by which method."""

import numpy as np

from priorcheck.empirical.engine.attack import climbing, sampling
from priorcheck.empirical.engine.attack.charts import Chart, has_matrix, orthogonal
from priorcheck.empirical.engine.attack.climbing import Climb
from priorcheck.empirical.engine.attack.points import size_of
from priorcheck.empirical.engine.attack.scores import NOTHING, Goal
from priorcheck.empirical.engine.attack.search import Search, Visit

CORNERS = sampling.STYLES.index(sampling.signs)


class Restarts:
    """Local searches from the best of a few samples of one kind, or from earlier summits."""

    def __init__(self, search: Search, pools: list[list[Visit]], budget: float) -> None:
        self.search, self.pools, self.budget = search, pools, budget
        self.summits: list[Visit] = []
        self.spent = [0.0] * (len(pools) + 1)
        # The method that has climbed highest is chosen more often.
        self.record, self.champion = NOTHING, ""

    def run(self, left: float) -> None:
        """Use up one starting point, and at most this much work."""
        rng = self.search.rng
        pools = [*self.pools, self.summits]
        # Each kind gets a like share of the work, so those whose climbs are short get many.
        kind = min((i for i, pool in enumerate(pools) if pool), key=self.spent.__getitem__)
        pool, began = pools[kind], self.search.work
        onward = pool is self.summits
        rivals = list(
            rng.permutation(len(pool))[: rng.choice([20, 500] if onward else [3, 30, 500])]
        )
        first = pool[rivals[0]]
        if not onward:  # or else the sizes that score well by default would take every turn
            size = size_of(first.point)
            rivals = [i for i in rivals if size / 2 <= size_of(pool[i].point) <= 2 * size]
        count = len(first.scores)
        comparison = int(rng.integers(count)) if count > 1 and rng.random() < 0.6 else None
        goal, ratio = Goal(int(rng.random() < 0.07), comparison), Goal(0, comparison)
        # Equality cases and trivial instances start nothing, in either view.
        rank = [(ratio(pool[i].scores) > NOTHING, goal(pool[i].scores)) for i in rivals]
        start = pool.pop(rivals[rank.index(max(rank))])
        if max(rank)[0]:
            corner = kind == CORNERS
            work = min(left, max(self.budget / 5, 60))
            self.search.spend("climbed", work, self._climb, start, goal, corner, work)
        self.spent[kind] += (self.search.work - began + 1) / (2 if onward or kind == CORNERS else 1)

    def _climb(self, start: Visit, goal: Goal, corner: bool, work: float) -> None:
        search, rng, size = self.search, self.search.rng, size_of(start.point)
        rigid = not corner and has_matrix(start.point) and rng.random() < 0.35
        if rigid:
            start = search.visit(orthogonal(start.point))
            if goal(start.scores) == NOTHING:
                return
        # Shrinking everything raises any homogeneous gap towards 0, unless one number is held.
        chart = Chart(
            start.point, rng, not goal.scale_free(start.scores) and rng.random() < 0.6, rigid
        )
        if chart.size * rng.random() > 100:  # too many numbers to be worth a climb very often
            return
        weights = {
            "mutate": 3 * (not rigid),
            "flip": (8 if corner else 1) * (size > 3 and not rigid and (corner or size <= 100)),
            "evolve": 2.5 * (rigid or 0 < chart.size <= 100),
            "quasi_newton": (1 + 4 * rigid) * (0 < chart.size <= min(work / 10, 150)),
        }
        odds = np.array([w * (1 + 3 * (name == self.champion)) for name, w in weights.items()])
        name = list(weights)[rng.choice(len(odds), p=odds / odds.sum())]
        charted = name in ("evolve", "quasi_newton")
        climb = Climb(search, start, goal, chart.size if charted else size, self.budget / 3)
        search.spend("climbed", work, getattr(climbing, name), climb, *[chart] * charted)
        before = goal(start.scores)
        gained = climb.height - before > 0.05 * min(abs(before), 1)
        if gained and (height := Goal()(climb.best.scores)) > self.record:
            self.record, self.champion = height, name
        # A summit that has barely moved may yet yield to another method.
        if gained or rng.random() < 0.5:
            self.summits.append(climb.best)
