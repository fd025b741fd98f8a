"""The least L with ‖G(x) − G(x′)‖ ≤ L·‖x − x′‖."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import norm

from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.constants.branching import branch
from priorcheck.empirical.constants.driver import Proof, Supremum, Witness, measuring
from priorcheck.empirical.constants.lipschitz import boxes, ellipsoids, norms
from priorcheck.empirical.constants.lipschitz.search import pairs_at, search
from priorcheck.empirical.constants.lipschitz.slopes import slopes
from priorcheck.empirical.constants.liveness import live_pairs
from priorcheck.empirical.constants.secants import MOST_IN_BALLS, random_pairs, secant
from priorcheck.empirical.optimisers.crowd import step_cost
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.priors.generator import check_generator
from priorcheck.empirical.runtime import Array, Effort, Job, positive, tape, threads
from priorcheck.empirical.runtime.arguments import LARGEST_ENTRY
from priorcheck.kernels.exact import rounding_unit

# Each by effort.
ELLIPSOID_WORK, ELLIPSOID_STEPS = (8e9, 1.5e11, 3e12), (10, 150, 1000)
MOST_INPUTS, BOX_WORK, GAPS = (2, 3, 5), (1e9, 6e10, 2e12), (1e-2, 1e-4, 1e-8)
ROUNDS = 1, 6, 25


def _witness(pair: Array) -> Witness:
    return {"x": pair[0].copy(), "other": pair[1].copy()}


@dataclass
class Lipschitz(Supremum):
    generator: Generator
    radius: float | None
    nested = True
    nothing = 0.0

    def no_witness(self) -> str:
        return "the generator overflows at every latent that was tried"

    def last_resort(self) -> Iterator[Witness]:
        return map(_witness, live_pairs(self.generator, self.radius))

    def value(self, witness: Witness) -> float:
        """Less its rounding, which counts for more the nearer the latents are."""
        if not np.abs(pair := np.array([witness["x"], witness["other"]])).max() <= LARGEST_ENTRY:
            return -np.inf
        x, other = map(self.generator.flatten, pair)
        if self.radius is not None and max(norm(x), norm(other)) > self.radius:
            raise ValueError(f"the stored latent lies outside the radius {self.radius:g}")
        change, error = secant(self.generator, x, other)
        if error == np.inf or not (distance := norm(x - other)) > 1e-200:
            return -np.inf
        if error > norm(change) and step_cost(self.generator) <= MOST_IN_BALLS:
            error = 2e-10 * norm(change := self.generator.accurate_signal(x, other))
        size = norm(change) * (1 - rounding_unit(len(x), len(change)))
        slope = float(max(size - error - 1e-300, 0) / distance)
        return slope if slope < np.inf else -np.inf

    def _near(self, latent: Array) -> tuple[float, Any]:
        witnesses = map(_witness, pairs_at(self.generator, latent, self.radius))
        found = ((self.value(witness), witness) for witness in witnesses)
        return max(found, key=lambda pair: pair[0], default=(-np.inf, None))

    def prove(self, job: Job) -> Proof:
        generator, witnesses = self.generator, []
        ranges = slopes(generator, self.radius)
        bounds = {"the product of the layers' norms": (known := norms.bound(generator, ranges))}
        bounds["LipSDP's multipliers, layer by layer"] = ellipsoids.bound(
            generator, ranges, job.by_effort(*ELLIPSOID_WORK), job.by_effort(*ELLIPSOID_STEPS)
        )
        few = generator.latent_dim <= job.by_effort(*MOST_INPUTS)
        if few and (problem := boxes.problem(generator, self.radius, self._near)):
            # It starts from a bound that no effort changes, so that more work only goes further.
            found = branch(problem, known, job.by_effort(*BOX_WORK), job.by_effort(*GAPS))
            bounds[f"branch and bound over {found.boxes:,} boxes of latents"] = found.bound
            witnesses = [found.point] if found.point else []
        method = min(bounds, key=bounds.__getitem__)
        margin = 1e-12 * bounds[method]
        return Proof(bounds[method] + margin, margin, method, witnesses)

    def search(
        self, job: Job, rng: np.random.Generator, proof: Proof, best: float
    ) -> Iterator[Witness]:
        G, many = self.generator, int(np.clip(2e4 // self.generator.width, 4, 24))
        sizes = [(4, 30), *[(many, 200)] * (job.by_effort(*ROUNDS) - 1)]
        rounds = ((random_pairs(G, rng, starts, self.radius), steps) for starts, steps in sizes)
        cost = 2 * many * step_cost(G)
        for pairs in threads.ahead(lambda x: [*search(G, self.radius, *x)], rounds, cost):
            yield from map(_witness, pairs)


def latent_ball(generator: Generator, radius: float | None) -> float | None:
    """The checked radius."""
    check_generator(generator)
    if radius is not None and positive("radius", radius, LARGEST_ENTRY) < 1 / LARGEST_ENTRY:
        raise ValueError(f"radius must be at least {1 / LARGEST_ENTRY:g}, got {radius!r}")
    return None if radius is None else float(radius)


@tape.search
def lipschitz(
    generator: Generator, radius: float | None = None, *, effort: Effort = "normal", seed: int = 0
) -> Bracket:
    """Bracket sup ‖G(x) − G(x′)‖/‖x − x′‖, over all latents or those of norm at most `radius`.

    The norms are Euclidean, and the witness holds the latents "x" and "other". With two or three
    inputs, branch and bound narrows the bracket.

    >>> found = pc.lipschitz(pc.Generator([[[3, 0], [0, 4]]]))
    >>> round(found.lower, 6), round(found.upper, 6), found.exact
    (4.0, 4.0, True)
    """
    quantity = Lipschitz(generator, latent_ball(generator, radius))
    with measuring("lipschitz", effort, seed, "cpu") as driver, np.errstate(all="ignore"):
        return driver.bracket(quantity)
