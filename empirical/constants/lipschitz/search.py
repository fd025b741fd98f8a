"""Pairs of latents between which a generator is steep."""

from collections.abc import Iterator

import numpy as np

from priorcheck.empirical.constants.lipschitz.slopes import MOST_ENTRIES
from priorcheck.empirical.constants.secants import (
    ascend,
    confine,
    lengths,
    linearised,
    random_pairs,
)
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array

SIDES = np.array([[1.0], [-1.0]])
SHARES = 0.3, 1e-3, 1e-6  # of a latent's size: a long step rounds less, a short one meets no kink


def pairs_at(generator: Generator, latent: Array, radius: float | None) -> Iterator[Array]:
    """Along the Jacobian's top singular vector."""
    if generator.latent_dim * generator.width > MOST_ENTRIES:
        return
    latent = confine(latent.copy(), radius)
    jacobian = generator.jacobian(latent)
    if 0 < (scale := np.abs(jacobian).max()) < np.inf:
        direction = np.linalg.svd(jacobian / scale, full_matrices=False)[2][0]
        for share in SHARES:
            step = share * (lengths(latent)[0] or radius or 1)
            yield confine(latent + SIDES * step * direction, radius)


def search(
    generator: Generator, radius: float | None, rng: np.random.Generator, starts: int, steps: int
) -> Iterator[Array]:
    """The Jacobian jumps at kinks, so climb on the slopes of chords, which shorten as it goes."""
    points = random_pairs(generator, rng, starts, radius)  # each a middle and a direction
    sizes = lengths(points[:, :1]) / generator.latent_dim**0.25
    points[:, 1] -= points[:, 0]
    shares, ends = iter(np.geomspace(0.5, 0.01, steps)), np.empty_like(points)

    def slope(points: Array) -> tuple[Array, Array]:
        half, length = next(shares) * sizes, lengths(points[:, 1:])
        middle = confine(points[:, :1], None if radius is None else radius - half)
        direction = points[:, 1:] / length
        ends[:] = middle + SIDES * half * direction
        change, pull_back = linearised(generator, ends)
        back = pull_back(change / lengths(change) ** 2)
        turn = (SIDES * back).sum(axis=1, keepdims=True) * half / length
        turn -= direction * (turn * direction).sum(axis=2, keepdims=True)
        gradient = np.concatenate([back.sum(axis=1, keepdims=True), turn], axis=1)
        return lengths(change)[:, 0] / half[:, 0, 0], gradient

    values, best = ascend(slope, points, steps)
    for i in np.argsort(-values)[:2]:
        yield confine(ends[i], radius)
        yield from pairs_at(generator, best[i, 0], radius)
