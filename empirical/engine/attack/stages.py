"""Looking for a counterexample to a for-all claim: samples, then local searches from them."""

import functools
import itertools
import math

import numpy as np
import scipy

from priorcheck.empirical.engine.attack import climbing, points, sampling
from priorcheck.empirical.engine.attack.climbing import Climb
from priorcheck.empirical.engine.attack.costs import refuse_costly_integers
from priorcheck.empirical.engine.attack.points import Point, size_of
from priorcheck.empirical.engine.attack.restarts import Restarts
from priorcheck.empirical.engine.attack.scores import NOTHING, Goal
from priorcheck.empirical.engine.attack.search import Search, Visit
from priorcheck.empirical.engine.attack.trends import follow_trends
from priorcheck.empirical.engine.attempts import ENOUGH, Attempts, Reach
from priorcheck.empirical.engine.claims import Claim
from priorcheck.empirical.engine.strategies import domains

USUAL_DRAWS = 300
MANY = 12  # entries, among which chance seldom picks the right one
MOST_PARTS = 7  # one of which has none of any six entries
STAGES = {
    "aimed": "constructed to break it",
    "sampled": "sampled from the interior, corners and extreme scales",
    "scanned": "from a scan",
    "probed": "along the integers",
    "climbed": "from local searches",
    "followed": "far out",
}


def _budget(draws: int, samples: list[Visit]) -> float:
    """The work allowed after the first samples."""
    fine = max(size_of(visit.point, fine=True) for visit in samples)
    free = max(size_of(visit.point) for visit in samples)
    # A claim asks for fewer draws because its body is slow, so the work falls faster than they do.
    share = min(draws / USUAL_DRAWS, 1) ** 3
    return draws * (9 + share * min(6 + 4 * fine, 66) if fine else share * min(2 + free, 8))


def _sample(search: Search, pools: list[list[Visit]], count: int | None = None) -> None:
    turns = itertools.cycle(zip(sampling.STYLES, pools, strict=False))
    for style, pool in itertools.islice(turns, count):
        pool.append(search.visit((), style))


def _scan(search: Search, base: Point, count: int, pool: list[Visit]) -> None:
    """Cover the base's numbers evenly, leaving no wide gaps as random samples do."""
    ends = np.cumsum([block.values.size for block in base])
    for row in scipy.stats.qmc.Halton(ends[-1], rng=search.rng).random(count):
        point = [
            block.moved(
                sampling.spread(block.numbers, row[end - block.values.size : end]).reshape(
                    block.values.shape
                )
            )
            for block, end in zip(base, ends, strict=True)
        ]
        pool.append(search.visit(point))


def _combinations(point: Point) -> float:
    counts = [
        block.numbers.box[1] - block.numbers.box[0] + 1 if block.numbers.integer else math.inf
        for block in point
        for _ in range(block.values.size)
    ]
    return math.prod(counts)


def _enumerate(search: Search, base: Point, pool: list[Visit]) -> None:
    options = [
        itertools.product(np.arange(b.numbers.box[0], b.numbers.box[1] + 1), repeat=b.values.size)
        for b in base
    ]
    for combination in itertools.product(*options):
        pairs = zip(base, combination, strict=True)
        pool.append(search.visit([b.moved(np.reshape(x, b.values.shape)) for b, x in pairs]))


def _concentrate(search: Search, best: Visit, pool: list[Visit], most_parts: int) -> None:
    """Clear a part of a large array's entries again and again, to find the few that matter."""
    sizes = [block.values.size for block in best.point]
    for i in [i for i, block in enumerate(best.point) if block.free and sizes[i] > MANY]:
        places, count = np.arange(sizes[i]), 2
        while count <= min(len(places), most_parts):
            block, rivals = best.point[i], []
            for part in np.array_split(search.rng.permutation(places), count):
                values = block.values.copy()
                values.flat[part] = sampling.centre(block.numbers)
                point = [*best.point[:i], block.moved(values), *best.point[i + 1 :]]
                rivals.append((search.visit(point), part))
            visit, part = max(rivals, key=lambda rival: Goal()(rival[0].scores))
            if Goal()(visit.scores) <= Goal()(best.scores):
                count += 1
                continue
            pool.append(best := visit)
            if [block.values.size for block in best.point] != sizes:
                return  # its entries chose the sizes of others
            places = np.setdiff1d(places, part)


def _wander(search: Search, met: list[Visit], pool: list[Visit]) -> None:
    """Step at random from points that meet the hypotheses, to find more that do."""
    while True:
        pool.append(
            search.visit(climbing.mutated(search.rng, met[search.rng.integers(len(met))].point))
        )
        met += pool[-1:] * bool(pool[-1].scores)


@np.errstate(all="ignore")  # a move may overflow, and is then cut back to its interval
def _explore(search: Search, draws: int, aimed: list[Visit], asked: bool) -> str:
    """Returns why the search was too short to support anything, if it was."""
    pools: list[list[Visit]] = [[] for _ in sampling.STYLES]
    probe = functools.partial(refuse_costly_integers, search.strategies, search.visit)
    search.spend("probed", math.inf, probe)
    search.work = 0
    if search.witness:
        return ""
    # As many as were asked for, even of large instances; then more in place of the repeats.
    search.spend("sampled", math.inf if asked else 100 * draws, _sample, search, pools, draws)
    if (done := sum(map(len, pools))) < draws and not search.witness:
        return (
            f"The instances are so large that only {done} of the usual {draws} were tried, which "
            "shows too little. Make them smaller, or ask for their number with draws=."
        )
    search.spend("sampled", draws - search.work, _sample, search, pools)
    samples = [visit for pool in pools for visit in pool]
    for pool in pools[:2]:  # the generic samples and the corners, whose entries all differ from 0
        best = max(pool, key=lambda visit: Goal()(visit.scores), default=Visit((), []))
        parts = min(2 + draws // 20, MOST_PARTS)
        search.spend("climbed", math.inf, _concentrate, search, best, pool, parts)
    budget = _budget(draws, samples)
    end = search.work + budget
    base = max(samples, key=lambda visit: (bool(visit.scores), size_of(visit.point))).point
    if _combinations(base) <= budget:
        search.spend("scanned", budget, _enumerate, search, base, pools[0])
    elif 0 < size_of(base, fine=True) <= size_of(base) <= 4:
        count = int(0.4 * budget / size_of(base) ** 0.5)
        search.spend("scanned", count, _scan, search, base, count, pools[0])
    search.spend("sampled", min(budget / 8, end - search.work), _sample, search, pools)
    pools.append(aimed)

    restarts = Restarts(search, pools, budget)
    while search.work < end and not search.witness:
        met = [visit for pool in pools for visit in pool if visit.scores]
        for pool in pools:
            pool[:] = [visit for visit in pool if Goal()(visit.scores) > NOTHING]
        while (any(pools) or restarts.summits) and search.work < end and not search.witness:
            restarts.run(end - search.work)
        # There is nowhere left to start: most instances miss the hypotheses, or are trivial.
        share = budget / 20
        if met:
            search.spend("sampled", min(share, end - search.work), _wander, search, met, pools[0])
        search.spend("sampled", min(share, end - search.work), _sample, search, pools)
    search.spend("sampled", math.inf, _top_up, search, pools)
    return ""


def _top_up(search: Search, pools: list[list[Visit]]) -> None:
    """Few draws or many repeats must not pass for a small domain."""
    for _ in range(3 * ENOUGH):
        if search.counts.total() < ENOUGH:
            _sample(search, pools, len(sampling.STYLES))


def attack(claim: Claim, draws: int, rng: np.random.Generator, attempts: Attempts) -> str:
    """Hand instances to `attempts` until one refutes the claim; say how they were made."""
    strategies = claim.forall or {}
    search, aimed = Search(strategies, rng, attempts), []
    for instance in claim.aimed(rng) if claim.aimed else ():
        if outside := domains.outside(strategies, instance):
            raise ValueError(f"an aimed instance has {outside[0]} outside the claim's domain")
        scores = search.aim(instance)
        if point := points.locate(strategies, instance):
            aimed.append(Visit(point, scores))
    shortfall = limits = ""
    if strategies and not attempts.refuted:
        shortfall = _explore(search, draws, aimed, claim.draws is not None)
    if not (attempts.refuted or shortfall):
        limits, shortfall = follow_trends(search)
    if search.witness:  # the first violation found is often a slight one
        search.finishing = True
        climb = Climb(search, search.witness, Goal(), draws, draws)
        with np.errstate(all="ignore"):
            search.spend("climbed", min(draws / 3, 100), climbing.mutate, climb)
    counts = [f"{search.counts[key]:,} {how}" for key, how in STAGES.items() if search.counts[key]]
    finite = all(b.numbers.integer or not b.free for visit in search.visits for b in visit.point)
    attempts.reach = Reach(finite and search.repeats > 3 * len(search.visits), limits, shortfall)
    return f"Attacked with instances: {', '.join(counts) or 'none that the strategies accept'}."
