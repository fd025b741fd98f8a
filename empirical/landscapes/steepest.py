"""The steepest one-sided descent direction of a loss, on kinks too."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import nnls

from priorcheck.empirical.geometry.kinks import Units, find_kinks
from priorcheck.empirical.geometry.sectors import cross, leaks_of
from priorcheck.empirical.landscapes.sectors import Sectors, sectors
from priorcheck.empirical.measurements.model import Model
from priorcheck.empirical.measurements.models import objective
from priorcheck.empirical.measurements.objectives import Objective
from priorcheck.empirical.measurements.onebit import OneBit
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array

ON_KINK = 1e-12
LEVEL = 1e-9  # a slope this small, relative to ‖J‖·(‖b‖ + ‖G(x)‖), is rounding
MAX_TESTS = 100_000


class Steepest(NamedTuple):
    """A unit vector and the slope of L along it; both are zero if no direction descends."""

    direction: Array
    slope: float


def _outside(walls: Array, vector: Array) -> Array:
    """What is left of the vector after its projection on the cone that the rows generate."""
    return vector - nnls(walls.T, vector, maxiter=1000)[0] @ walls if len(walls) else vector


def _patterns(
    normals: Array, walls: Array, tests: Iterator[int]
) -> list[tuple[list[float], Array]]:
    """The signs that the units can take in the cone walls·v ≥ 0, each with its own walls."""
    patterns: list[tuple[list[float], Array]] = [([], walls)]
    for normal in normals / np.linalg.norm(normals, axis=1, keepdims=True):
        grown = []
        for gates, cone in patterns:
            if next(tests) > MAX_TESTS:
                raise ValueError("too many kinks meet at x to list the cells between them")
            # By Farkas's lemma, a unit can be on unless −normal is a sum of the walls.
            sides = [s for s in (1, -1) if np.linalg.norm(_outside(cone, -s * normal)) > LEVEL]
            for side in sides:
                more = np.vstack([cone, side * normal]) if len(sides) == 2 else cone
                grown.append(([*gates, side > 0], more))
        patterns = grown
    return patterns


def _cells(
    layers: Sequence[Units], jacobian: Array, walls: Array, tests: Iterator[int]
) -> Iterator[tuple[Array, Array]]:
    """The Jacobian and the walls of every cell that touches the point."""
    if not layers:
        yield jacobian, walls
        return
    units, *rest = layers
    normals, slope = units.push(jacobian), units.slopes.copy()
    kinked = units.kinked & normals.any(axis=1)
    for gates, cone in _patterns(normals[kinked], walls, tests):
        slope[kinked] = np.where(gates, 1, units.slopes[kinked])
        yield from _cells(rest, slope[:, None] * normals, cone, tests)


def _moves_from_origin(plane: Sectors) -> Array:
    """Directions, times minus their slopes: each sector offers its rays and its own −∇L(0)."""
    sides = [u / np.linalg.norm(u, axis=1, keepdims=True) for u in (plane.rays, plane.stops)]
    inside = (cross(plane.rays, plane.pulls) > 0) & (cross(plane.pulls, plane.stops) > 0)
    along = [rays * plane.terms(rays)[1].clip(0)[:, None] for rays in sides]
    return 2 * np.vstack([*along, plane.pulls * inside[:, None]])


def steepest_descent(
    generator: Generator,
    b: OneBit | ArrayLike,
    x: ArrayLike,
    *,
    matrix: Any = None,
    model: str | Model | None = None,
) -> Steepest:
    """The unit v with the most negative `directional_derivative` at x, for any generator.

    On a kink it is the best, over the cells that touch x, of −∇L projected into the cell.

    >>> pc.steepest_descent(pc.Generator([[[1], [-1]]]), [1, 2], [0])
    Steepest(direction=array([-1.]), slope=-4.0)
    """
    return steepest(objective(generator, b, matrix, model), generator.flatten(x))


def steepest(L: Objective, x: Array, radius: float | None = None) -> Steepest:
    """On the rim of the ball, among the directions that do not leave it."""
    if L.network.is_cone and L.power == 2 and not x.any():
        return Steepest(np.zeros(len(x)), 0.0)
    if L.closed and leaks_of(L.network) and len(x) == 2 and not x.any():
        plane = sectors(L)
        moves = list(_moves_from_origin(plane))
        scales = list(np.tile(np.sqrt(plane.grams.max(axis=(1, 2)) * L.scale), 3))
    else:
        signal, layers = find_kinks(L.network, x, ON_KINK)
        moves, scales, blur = [], [], np.linalg.norm(x) * ON_KINK / LEVEL
        on_rim = radius is not None and np.linalg.norm(x) >= radius * (1 - LEVEL)
        rim = -x[None] / np.linalg.norm(x) if on_rim else np.empty((0, len(x)))
        for jacobian, walls in _cells(layers, np.eye(len(x)), rim, count()):
            moves.append(-_outside(walls, L.slope(signal) @ jacobian))
            speed = np.linalg.norm(jacobian)
            scales.append(speed * L.steepness(np.linalg.norm(signal) + speed * blur) / 2)
    # Each cell has its own rounding, or a steep one would hide a gentle descent beside it.
    speeds = np.linalg.norm(moves, axis=1)
    speeds[speeds <= LEVEL * np.array(scales)] = 0
    if not speeds[best := speeds.argmax()]:
        return Steepest(np.zeros(len(x)), 0.0)
    return Steepest(moves[best] / speeds[best], -float(speeds[best]))
