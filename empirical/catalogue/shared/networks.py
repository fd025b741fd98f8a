"""The networks on which the papers' lemmas are tried: designed ones, and Gaussian ones of real widths."""

import math
from collections.abc import Sequence

import numpy as np

import priorcheck as pc
from priorcheck.empirical.engine.claims import Instance
from priorcheck.empirical.runtime import Array

from .notation import even_layer, line_network

EPSILON = 2.4e-5  # just under 1/(16πd²)² at d = 2


def gaussian_network(rng: np.random.Generator, widths: Sequence[int]) -> pc.Generator:
    """With N(0, 1/rows) entries."""
    return pc.Generator.gaussian(widths, seed=int(rng.integers(2**32)))


def stretched_line(rows: int, epsilon: float) -> pc.Generator:
    """1 → 2 → rows, each layer lengthened until its WDC error is just under ε, for ε > 2/rows.

    Inside a claim, that these errors are at most ε is then checked as a hypothesis.
    """
    first, second = line_network(rows).weights
    room = 0.999 * epsilon
    layers = [math.sqrt(1 + 2 * room) * first, math.sqrt(1 + 2 * room - 4 / rows) * second]
    for W in layers:
        pc.assume(pc.at_most(pc.wdc(W), epsilon, "WDC error"))
    return pc.Generator(layers)


def loss_on_the_ray(d: int, epsilon: float, length: float, ratio: float) -> float:
    """The most that ½‖G(ratio·x) − G(x)‖² can be under the WDC, for ratio ≥ 0 and x of that length.

    G is positively homogeneous, and a layer multiplies a squared length by at most ½ + ε.
    """
    return (0.5 + epsilon) ** d * ((ratio - 1) * length) ** 2 / 2


def any_seed(rng: np.random.Generator) -> Instance:
    return {"seed": int(rng.integers(2**32))}


def gaussian_problem(seed: int, widths: Sequence[int], m: int) -> tuple[pc.Generator, Array, Array]:
    """G with N(0, 1/rows) entries, A with N(0, 1/m) entries, and a latent of norm 1."""
    rng = np.random.default_rng(seed)
    A, x0 = rng.normal(size=(m, widths[-1])) / math.sqrt(m), rng.normal(size=widths[0])
    return pc.Generator.gaussian(widths, seed=seed), A, x0 / np.linalg.norm(x0)


def circle(count: int) -> Array:
    """Evenly spaced unit vectors in the plane, as rows."""
    turns = 2 * math.pi * np.arange(count) / count
    return np.column_stack([np.cos(turns), np.sin(turns)])


def lopsided_network() -> pc.Generator:
    """1 → 2 → 100,000, with WDC errors under EPSILON. It stretches x > 0 and shrinks x < 0."""
    first = np.array([[math.sqrt(0.5 + 0.999 * EPSILON)], [-math.sqrt(0.5 - 0.999 * EPSILON)]])
    return pc.Generator([first, even_layer(100_000)])


def latent_pairs() -> list[tuple[Array, Array]]:
    """Pairs x, x₀ on the line, with all signs and three ratios of length."""
    return [(np.array([x]), np.array([x0])) for x in (-3, -1, -0.3, 0.3, 1, 3) for x0 in (-1, 1)]
