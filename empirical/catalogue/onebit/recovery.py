"""Random one-bit problems that several claims share."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import priorcheck as pc

from ..shared.internals import Array, Instance, Objective, planar_points, sectors
from ..shared.networks import gaussian_network

SMALL = [2, 20, 60]
DITHER = 4.0  # for ‖G(x0)‖ = 1 and Gaussian a, the bias is 6e-5
CLEAR = 7.0  # a Gaussian reading passes this many standard deviations once in 4e11


def seed_from(rng: np.random.Generator) -> int:
    return int(rng.integers(2**32))


def unit_latent(rng: np.random.Generator, G: pc.Generator) -> Array:
    """A random x0 with ‖G(x0)‖ = 1."""
    while True:
        if norm := np.linalg.norm(G(x0 := G.start(rng))):
            return x0 / norm


def problem(rng: np.random.Generator, widths: Sequence[int], m: int, **sensing: Any) -> Instance:
    """A Gaussian network, x0 with ‖G(x0)‖ = 1, and b from m bits."""
    G = gaussian_network(rng, widths)
    x0 = unit_latent(rng, G)
    data = pc.onebit(G(x0), m, **{"dither": DITHER, **sensing}, seed=seed_from(rng))
    return {"G": G, "x0": x0, "b": data.b, "m": m, "dither": data.dither}


def gaussian_bits(rng: np.random.Generator, signal: Array, m: int, dither: float) -> Array:
    """`onebit(signal, m, dither=dither).b`, quickly when the dither is far above the signal.

    A threshold beyond CLEAR·‖signal‖ alone decides its bit. Those bits add pure Gaussian noise to
    b, which is drawn at once.
    """
    reach = min(CLEAR * float(np.linalg.norm(signal, axis=-1).max()), dither)
    near = int(rng.binomial(m, reach / dither))
    total = math.sqrt(m - near) * rng.normal(size=signal.shape[-1]) + np.zeros_like(signal)
    if near:
        total += near / reach * pc.onebit(signal, near, dither=reach, seed=seed_from(rng)).b
    return dither / m * total


def nearest_signals(G: pc.Generator, targets: Array) -> Array:
    """G(x̂) for each row b, at the global minimiser x̂ of a planar network's risk.

    That is the point of the range nearest to b, so it lies on a kink or inside a sector's image.
    """
    edges = G(sectors(Objective(G, targets[0])).rays)
    norms = np.linalg.norm(edges, axis=1, keepdims=True)
    edges /= np.where(norms > 1e-9 * norms.max(), norms, np.inf)  # a dead ray's image is rounding
    following = np.roll(edges, -1, axis=0)
    cosines = (edges * following).sum(axis=1)
    across = following - cosines[:, None] * edges
    sines = np.linalg.norm(across, axis=1)
    across /= np.where(sines > 1e-9, sines, np.inf)[:, None]
    along, aside = targets @ edges.T, targets @ across.T
    inside = (aside > 0) & (along * sines > aside * cosines)
    along, aside = np.where(inside, along, along.clip(0)), inside * aside
    best = np.hypot(along, aside).argmax(axis=1)
    chosen = np.arange(len(targets)), best
    return along[chosen][:, None] * edges[best] + aside[chosen][:, None] * across[best]


def planar_errors(G: pc.Generator, x0: Array, b: Array) -> Array:
    """‖G(x̂) − G(x0)‖ for each row of b. x0 is one latent, or a row for each."""
    return np.linalg.norm(nearest_signals(G, b) - G(x0), axis=1)


def repeated(
    rng: np.random.Generator,
    widths: Sequence[int],
    accuracy: float,
    *,
    surplus: float = 1,
    radius: float = 1,
    runs: int = 16,
) -> Instance:
    """A network, x0 with ‖G(x0)‖ = R, and a row of b for each of several independent runs.

    λ is `surplus` times the least that Theorem 2.1 allows at c₁ = 1, and m = kλ²/(εR)².
    """
    G = gaussian_network(rng, widths)
    x0 = radius * unit_latent(rng, G)
    dither = surplus * pc.theory.least_dither(accuracy, max(radius * math.sqrt(2 / math.pi), 1))
    m, signal = math.ceil(widths[0] * (dither / (accuracy * radius)) ** 2), G(x0)
    b = np.array([gaussian_bits(rng, signal, m, dither) for _ in range(runs)])
    return {"G": G, "x0": x0, "b": b, "m": m, "dither": dither}


def shared(rng: np.random.Generator, accuracy: float, targets: int = 24) -> Instance:
    """As `repeated`, but each row of b is for another x0, and they share one set of measurements."""
    G, dither = gaussian_network(rng, [2, 24, 48]), pc.theory.least_dither(accuracy)
    x0 = np.array([unit_latent(rng, G) for _ in range(targets)])
    m = math.ceil(2 * (dither / accuracy) ** 2)
    return {"G": G, "x0": x0, "b": gaussian_bits(rng, G(x0), m, dither), "m": m, "dither": dither}


def laplace_runs(rng: np.random.Generator, accuracy: float) -> Instance:
    """As `repeated`, for Laplace vectors and noise, and λ = log(64/ε)."""
    G, dither = gaussian_network(rng, [2, 12, 12]), math.log(64 / accuracy)
    x0, m = unit_latent(rng, G), math.ceil(2 * (dither / accuracy) ** 2)
    sensing: dict[str, Any] = heavy("laplace") | {"dither": dither}
    b = np.array([pc.onebit(G(x0), m, **sensing, seed=seed_from(rng)).b for _ in range(16)])
    return {"G": G, "x0": x0, "b": b, "m": m, "dither": dither}


def loosely_bounded(rng: np.random.Generator) -> Instance:
    """One run with λ set for R = 1 and ε = 0.1, on a signal up to 100 times smaller."""
    G, dither, m = gaussian_network(rng, SMALL), pc.theory.least_dither(0.1), 100_000
    x0 = 10 ** rng.uniform(-2, 0) * unit_latent(rng, G)
    return {"G": G, "x0": x0, "b": gaussian_bits(rng, G(x0), m, dither), "m": m, "dither": dither}


def estimate(G: pc.Generator, b: Array) -> Array:
    """x̂: the global minimiser in the plane, and otherwise the end of a short descent."""
    if G.latent_dim == 2:
        return planar_points(Objective(G, b))[0][0].x
    # Small networks have spurious minima; large ones need steps, or stopping early flatters x̂.
    restarts, steps = (2, 40) if G.latent_dim <= 10 else (0, 120)
    return pc.solve(None, b, G, "onebit", method="descent", restarts=restarts, steps=steps).point


def recovery_error(G: pc.Generator, x0: Array, b: Array, **_: Any) -> float:
    return float(np.linalg.norm(G(estimate(G, b)) - G(x0)))


def rms(values: Any) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def log_slope(sizes: Any, values: Any) -> float:
    return float(np.polyfit(np.log(sizes), np.log(values), 1)[0])


def heavy(law: str) -> dict[str, Any]:
    """Options of `problem` for vectors and noise of this law, at the default dither."""
    return {"vectors": law, "noise_law": law, "noise": 0.5, "dither": None}
