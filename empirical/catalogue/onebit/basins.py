"""Planar one-bit problems for Theorems 2.2 and 2.3, and what is measured on them."""

import math

import numpy as np

import priorcheck as pc

from ..shared.internals import Array, Instance, Objective, sectors, stuck_set
from ..shared.networks import gaussian_network
from .recovery import DITHER, problem, seed_from, unit_latent

LARGEST_C3 = 32 / math.pi  # the theorem says that c₃·2⁻⁵ < ρ₂ = 1/π


def deep(rng: np.random.Generator, n: int) -> Instance:
    drawn = problem(rng, [2, *[100] * n], 40_000)
    return {name: drawn[name] for name in ("G", "x0", "b")}


def wide(rng: np.random.Generator, width: int) -> Instance:
    """m grows like 1/ε², as the theorem asks, for ε = √(k/width)."""
    drawn = problem(rng, [2, width, 4 * width], 400 * width)
    return {name: drawn[name] for name in ("G", "x0", "b")}


def faint(rng: np.random.Generator, precision: float) -> Instance:
    """ε = 1/precision, with x0 = 0, on case 2's boundary and between, all from the same bits."""
    G, error = gaussian_network(rng, [2, 50, 200]), 1 / precision
    direction = unit_latent(rng, G)
    x0 = pc.theory.small_signal_radius(error, 2) * direction / np.linalg.norm(direction)
    m = math.ceil(2 * (DITHER / error) ** 2)
    b = pc.onebit(np.outer([0, 0.5, 1], G(x0)), m, dither=DITHER, seed=seed_from(rng)).b
    return {"G": G, "b": b, "error": error}


def farthest_stuck(G: pc.Generator, b: Array) -> float:
    stuck = stuck_set(sectors(Objective(G, b)))
    return math.inf if np.isinf(stuck.flats[2]).any() else float(stuck.far.max(initial=0))


def slope_at_origin(G: pc.Generator, b: Array, **_: object) -> float:
    """The largest D_w L(0) = −2⟨b, G(w)⟩ over the kinks w. If it is negative, all others are."""
    plane = sectors(Objective(G, b))
    return float((-2 * plane.terms(plane.rays)[1] / np.linalg.norm(plane.rays, axis=1)).max())
