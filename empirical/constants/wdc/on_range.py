"""The WDC error of a layer on the range of the layers before it. docs/wdc.md has the definition."""

from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
from numpy.typing import NDArray

from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array, progress
from priorcheck.empirical.runtime.memory import require_memory
from priorcheck.kernels.exact import (
    Numbers,
    floats,
    independent_columns,
    integers,
    signs,
    times,
    whiten,
)
from priorcheck.theory.layers import wdc_matrix

Side = tuple[Array, Array, NDArray[np.bool_]]  # x, the basis P, and the rows of W active at x

MOST_DRAWS = 2000  # before the search gives up
STEP_WORK = 10**6  # a step of the search costs at least as much as this many multiplications


def error(matrix: Array, first: Side, second: Side) -> float:
    """‖P_sᵀ(W₊ₓᵀW₊z − Q)P_t‖."""
    (x, left, on_x), (z, right, on_z) = first, second
    shared = matrix[on_x & on_z]
    # Q commutes with rotations, so it is formed in the few coordinates that matter.
    vectors = np.c_[x / np.abs(x).max(), z / np.abs(z).max(), left, right]
    small = np.asarray(np.linalg.qr(vectors, mode="r"))
    small_left, small_right = np.hsplit(small[:, 2:], [left.shape[1]])
    expected = small_left.T @ wdc_matrix(small[:, 0], small[:, 1]) @ small_right
    return float(np.linalg.norm((shared @ left).T @ (shared @ right) - expected, 2))


def _basis(jacobian: Numbers) -> Array:
    """Of the exact range, however ill-conditioned."""
    jacobian = jacobian[:, (jacobian != 0).any(axis=0)]
    if not jacobian.size:
        return np.zeros((len(jacobian), 1))
    rounded = np.array([floats(column) for column in jacobian.T]).T
    basis, values, _ = np.linalg.svd(rounded, full_matrices=False)
    if values[-1] > 1e-3 * values[0]:
        return basis
    whitened = whiten(jacobian[:, independent_columns(jacobian)])
    assert whitened is not None
    return whitened[0]


@dataclass(frozen=True)
class Network:
    """G and W, with each scaled to integers. G's layers carry a constant unit for their biases."""

    matrix: Array
    generator: Generator
    layers: list[Numbers]
    last: Numbers

    @classmethod
    def of(cls, matrix: Array, generator: Generator) -> "Network":
        if not isinstance(generator, Generator):
            raise ValueError(f"after must be a Generator, got {type(generator).__name__}")
        if generator.output != "relu" or not generator.is_relu:
            raise ValueError(f"after must be dense ReLU layers that end in a ReLU; got {generator}")
        if generator.output_dim != matrix.shape[1]:
            raise ValueError(f"W has {matrix.shape[1]} columns but comes after {generator}")
        require_memory(8 * generator.latent_dim * generator.width, f"exact slopes of {generator}")
        layers = [
            integers(np.r_[np.c_[w, b], [[0] * w.shape[1] + [1]]])
            for w, b in zip(generator.weights, generator.biases, strict=True)
        ]
        return cls(matrix, generator, layers, integers(matrix))

    def side(self, latent: Array) -> Side | None:
        """In exact arithmetic; None where G is zero."""
        point = np.r_[self.generator.flatten(latent), 1]
        state = integers(np.c_[point, np.eye(len(point), len(point) - 1)])  # values, then slopes
        for layer in self.layers:
            state = times(layer, state)
            # A tie goes to the first slope that is not zero, which picks one side of a kink.
            order = signs(state)
            state[order[np.arange(len(order)), (order != 0).argmax(axis=1)] < 0] = 0
        x, live = state[:-1, 0], state[:-1, 0] != 0
        if not live.any():
            return None
        return floats(x), _basis(state[:-1, 1:]), self.last[:, live] @ x[live] > 0


def _rough_side(matrix: Array, generator: Generator, latent: Array) -> Side | None:
    x = generator(latent)
    if not np.abs(x).max() > 1e-290:
        return None
    basis, values, _ = np.linalg.svd(generator.jacobian(latent), full_matrices=False)
    return x, basis * (values > 1e-10 * values[0]), matrix @ x > 0


def search(network: Network, work: int, rng: np.random.Generator) -> list[Array]:
    """Two latents with a large error: random draws, then a random walk that only climbs."""
    matrix, generator = network.matrix, network.generator
    size = matrix.size + sum(w.size for w in generator.weights)
    steps = max(work // (STEP_WORK + size * (generator.latent_dim + 4)), 16)
    draws = (generator.start(rng) * 10 ** rng.uniform(-1, 1) for _ in range(MOST_DRAWS + steps))
    live = ((s, side) for s in draws if (side := _rough_side(matrix, generator, s)))
    if not (points := list(islice(live, steps // 4))):
        return []

    def score(pair: tuple[tuple[Array, Side], ...]) -> float:
        return error(matrix, pair[0][1], pair[1][1])

    pair = max([*zip(points, points, strict=True), *pairwise(points)], key=score)
    best = score(pair)
    for size in np.geomspace(1, 0.01, steps // 2):
        progress.step(f"a random walk, in steps of {size:.3g}")
        (s, _), other = pair
        s = s + size * np.linalg.norm(s) * rng.normal(size=len(s)) / np.sqrt(len(s))
        pair = other, pair[0]  # the error is symmetric, so the two latents take turns
        if np.abs(s).max() < 1e6 and (side := _rough_side(matrix, generator, s)):
            for trial in ((other, (s, side)), ((s, side), (s, side))):
                if (value := score(trial)) > best:
                    best, pair = value, trial
    return [latent for latent, _ in pair]
