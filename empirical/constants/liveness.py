"""Where a generator responds to its latent when random draws find no such place, or that it never does."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from priorcheck.empirical.constants.secants import MOST_IN_BALLS
from priorcheck.empirical.geometry.balls import confine
from priorcheck.empirical.optimisers.crowd import step_cost
from priorcheck.empirical.priors import Generator, Prior
from priorcheck.empirical.priors.prior import UNDERFLOW
from priorcheck.empirical.runtime import Array, stream
from priorcheck.empirical.runtime.arguments import LARGEST_ENTRY
from priorcheck.kernels.activations import Activation, Relu
from priorcheck.kernels.layers import Layer, Linear
from priorcheck.kernels.wiring import Beside, unwrapped

WALKERS, WORK = 256, 1e8  # the most, and the products in a step of them
ROUNDS = 12  # through all the layers
KEPT = 48  # the most pairs; fewer for a large network, whose signals are slow in balls


def _possible(layer: Layer, facts: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The rows say whether each entry may be positive, may be negative, and may vary."""
    if isinstance(layer, Beside):
        own = _possible(layer.layer, facts[:, : layer.inputs])
        return np.hstack([own, facts[:, layer.inputs :]])
    if isinstance(layer, Linear):
        kept, turned = (
            replace(layer, weight=(sign * layer.weight > 0).astype(float)).apply(
                facts.astype(float)
            )
            for sign in (1, -1)
        )
        return (kept + turned[[1, 0, 2]] > 0) | [layer.bias > 0, layer.bias < 0, 0 * layer.bias > 0]
    assert isinstance(layer, Activation)
    if isinstance(layer, Relu):
        return np.array([facts[0], np.zeros_like(facts[1]), facts[0] & facts[2]])
    nonzero = facts[0] | facts[1] | (layer.value(np.zeros(1)) != 0)
    return np.array([nonzero, nonzero & (layer.limits[0] < 0), facts[2]])


def _proved(generator: Generator) -> tuple[bool, bool]:
    """Whether the signs of its weights show it to be zero, and constant."""
    facts = np.ones((3, generator.latent_dim), bool)
    for layer in generator.layers:
        facts = _possible(layer, facts)
    return not facts[:2].any(), not facts[2].any()


def why_none(prior: Prior, terms: int) -> str:
    """Why a search found no nonzero signal, or for two `terms` no nonzero difference."""
    zero, constant = _proved(prior) if isinstance(prior, Generator) else (False, False)
    if zero:
        return f"{prior} is dead: it is zero everywhere"
    if constant and terms == 2:
        return f"{prior} is dead: it is constant, so every difference of its signals is zero"
    return (
        f"the search found no {'signal' if terms == 1 else 'difference of two signals'} of {prior} "
        "that it can tell from zero. That does not prove that there is none"
    )


def vanishes(prior: Prior, flat: Array) -> bool:
    """Whether the signal is exactly zero: a whole layer is surely off, and no later one adds to it."""
    if not isinstance(prior, Generator):
        return prior.is_cone and not flat.any()
    x, radius, zero = flat, np.zeros_like(flat), not flat.any()
    for layer in prior.layers:
        off = isinstance(layer, Relu) and bool((x + 1.001 * radius < 0).all())
        x, radius = layer.forward(x), layer.bound(x, radius) + UNDERFLOW
        zero = off or (zero and not x.any())
    return zero


def _promise(generator: Generator, pairs: Array) -> Array:
    """The layers through which float64 keeps each pair apart, plus a share for how clearly.

    Where an activation merges a pair, balls may still part it, if it is not far into saturation.
    """
    x, scores = pairs.reshape(-1, pairs.shape[-1]), np.zeros(len(pairs))
    for depth, layer in enumerate(generator.layers, 1):
        x = layer.forward(x)
        sizes, gaps = np.abs(x[::2]), np.abs(x[::2] - x[1::2])
        apart = gaps > 1e-9 * sizes
        if depth < len(generator.layers):
            kinked = np.any(generator.layers[depth].kinked)
            nearest = np.where(apart, np.minimum(sizes, np.abs(x[1::2])), np.inf).min(axis=1)
            share = 0 if kinked else 1 / (2 + nearest)
        else:
            share = gaps.max(axis=1) / (gaps.max(axis=1) + sizes.max(axis=1))
        scores = np.where(apart.any(axis=1), depth + share, scores)
    return np.where(np.isfinite(x).reshape(len(pairs), -1).all(axis=1), scores, -1)


def live_pairs(prior: Prior, radius: float | None) -> Array:
    """Pairs of latents (count × 2 × k) whose signals are the likeliest to differ. A decoder has none.

    Walkers start at all scales. Each takes Newton steps that bring one unit after another to where
    its activation bends, so the steps suit weights of any size.
    """
    if not isinstance(prior, Generator) or _proved(prior)[0]:
        return np.zeros((0, 2, 0))
    rng, count = stream(0, "live pairs"), int(np.clip(WORK / step_cost(prior), 8, WALKERS))
    points = rng.normal(size=(count, prior.latent_dim))
    points[::2] *= LARGEST_ENTRY ** rng.uniform(-1, 0.98, (len(points[::2]), 1))
    points, everyone = confine(points, radius)[0], np.arange(count)
    stops = [i for i, x in enumerate(prior.layers) if isinstance(unwrapped(x), Activation)]
    kept = int(np.clip(MOST_IN_BALLS / step_cost(prior), 2, KEPT))
    best, scores = np.zeros((0, 2, prior.latent_dim)), np.zeros(0)
    with np.errstate(all="ignore"):
        for stop in (stops or [0]) * ROUNDS:
            inputs, pull_back = Generator.of_layers(prior.layers[:stop], 0, ()).linearise(points)
            units = rng.integers(inputs.shape[1], size=count)
            units[::3] = inputs[::3].argmax(axis=1)
            values, back = inputs[everyone, units, None], np.zeros_like(inputs)
            back[everyone, units] = 1
            slopes, sizes = pull_back(back), 10 ** rng.uniform(-3, 0.5, (count, 1))
            aims = np.where(rng.random((count, 1)) < 0.5, np.abs(values), 1) * sizes
            length = np.hypot.reduce(slopes, axis=1, keepdims=True)
            moved = points + (aims - values) / length * (slopes / length)
            moved = confine(np.where(np.abs(moved) < LARGEST_ENTRY, moved, points), radius)[0]
            # A second partner parts pairs whose own step was too short to see.
            pairs = np.stack([np.r_[moved, moved], np.r_[points, np.roll(moved, 1, 0)]], axis=1)
            best, scores = np.r_[best, pairs], np.r_[scores, _promise(prior, pairs)]
            order = np.argsort(-scores)[:kept]
            best, scores, points = best[order], scores[order], moved
    return best[scores >= 0]
