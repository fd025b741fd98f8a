"""The radii that Theorems 2.2 and 2.3 of Qiu, Wei and Yang bound, measured on planar networks."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from priorcheck import theory
from priorcheck.empirical.landscapes.sectors import Sectors, sectors
from priorcheck.empirical.measurements.model import Model
from priorcheck.empirical.measurements.models import objective
from priorcheck.empirical.measurements.objectives import Objective
from priorcheck.empirical.measurements.onebit import OneBit
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array
from priorcheck.kernels.exact import Numbers
from priorcheck.theory.domains import unit_vector

RAYS = 2048


@dataclass(frozen=True, eq=False)
class Stuck:
    """Segments from `near` to `far` along unit `rays`; `far` may be infinite.

    Those hold only the ends of the flat pieces. `flats` has their starts, steps and lengths in
    steps, which are 1 or infinite.
    """

    rays: Array
    near: Array
    far: Array
    flats: tuple[Array, Array, Array]


class Radii(NamedTuple):
    """Of the balls around x0 and around −ρ_n·x0, in units of ‖x0‖."""

    near: float
    far: float


def _stuck_on_kinks(plane: Sectors, live: Numbers) -> tuple[Array, Array, Array]:
    """At t·u, let ∇L have radial part r and tangential parts p and q, before and after the ray.

    Minus either gradient crosses the kink if p < 0 < q, and then descends unless r² + pq ≤ 0. All
    three are affine in t, or for a spiked matrix in t² once divided by t.
    """
    rays = plane.rays / np.linalg.norm(plane.rays, axis=1, keepdims=True)
    tangents = rays @ [[0, 1], [-1, 0]]
    after, before = plane.forces(rays), plane.forces(rays, np.arange(len(rays)) - 1)
    (r1, r0), (p1, p0), (q1, q0) = (
        [(force * along).sum(axis=1) for force in forces]
        for forces, along in ((after, rays), (before, tangents), (after, tangents))
    )
    square, half, constant = r1**2 + p1 * q1, r1 * r0 + (p1 * q0 + p0 * q1) / 2, r0**2 + p0 * q0
    with np.errstate(divide="ignore", invalid="ignore"):
        # half² − square·constant, arranged so that a weak kink does not cancel away.
        spread = (p1 * q0 - p0 * q1) ** 2 / 4 - (r1 * p0 - r0 * p1) * (r1 * q0 - r0 * q1)
        pivot = half + np.copysign(np.sqrt(spread), half)
        roots = np.nan_to_num([pivot / square, constant / pivot], posinf=0, neginf=0).clip(0)
    edges = np.vstack([0 * r0, np.sort(roots, axis=0), np.full(len(rays), np.inf)])
    t = np.vstack([(edges[:2] + edges[1:3]) / 2, 2 * edges[2] + (edges[2] == 0)])
    r, p, q = r1 * t - r0, p1 * t - p0, q1 * t - q0
    blocked = live & (p < 0) & (q > 0) & (r * r + p * q <= 0)
    part, ray = np.nonzero(blocked & (edges[1:] > edges[:-1]))
    edges = edges ** (1 / plane.power)
    return rays[ray], edges[part, ray], edges[part + 1, ray]


def _flat_pieces(plane: Sectors, singular: Numbers) -> tuple[Array, Array, Array]:
    """The floor of each sector on which J has rank 1. It runs parallel to a dead ray for ever."""
    sides = np.array([plane.rays, plane.stops])
    energies, gains = plane.terms(sides)
    lit = (plane.energies(sides) > 1e-12 * np.trace(plane.grams, axis1=1, axis2=2)) & (gains > 0)
    lengths = np.divide(gains, energies, out=np.ones(lit.shape), where=lit) ** (1 / plane.power)
    ends = sides * lengths[..., None]
    level = singular & lit.any(axis=0)
    starts, stops = np.where(lit[0, :, None], ends, ends[::-1])[:, level]
    bounded = lit.all(axis=0)[level]
    return starts, stops - starts * bounded[:, None], np.where(bounded, 1, np.inf)


def stuck_set(plane: Sectors) -> Stuck:
    """The x ≠ 0 at which L does not fall along −v_x, for the gradient v_x of some cell at x.

    They are stretches of kinks, and the points where a cell's gradient is 0. A dead sector is
    represented by its rays.
    """
    traces = np.trace(plane.grams, axis1=1, axis2=2)
    regular = np.linalg.det(plane.grams) > 1e-12 * traces**2
    where = np.flatnonzero(regular & (plane.turns(plane.rays) * plane.turns(plane.stops) <= 0))
    with np.errstate(all="ignore"):  # a level ray without a gain has no lowest point
        vertices = plane.lowest(rays := plane.level_rays(where), where)[0]
    inside = (plane.terms(rays, where)[1] > 0) & (
        (rays * (plane.rays + plane.stops)[where]).sum(axis=1) > 0
    )
    flats = starts, steps, lengths = _flat_pieces(plane, ~regular)
    spots = np.vstack([vertices[inside], starts, (starts + steps)[lengths == 1]])
    norms = np.linalg.norm(spots, axis=1)

    # Where G = 0, both gradients descend if L falls on one side, unless the other gradient is 0.
    dead = plane.energies(plane.rays) <= 1e-12 * traces
    after = np.sign(plane.terms(plane.rays + plane.stops)[1])
    before = np.roll(after, 1)
    voids = plane.rays[dead & ((before * after == 0) | (before + after < 0) | (plane.power == 2))]

    rays, near, far = _stuck_on_kinks(plane, ~dead)
    directions = np.vstack([rays, spots, voids])
    return Stuck(
        directions / np.linalg.norm(directions, axis=1, keepdims=True),
        np.r_[near, norms, np.zeros(len(voids))],
        np.r_[far, norms, np.full(len(voids), np.inf)],
        flats,
    )


def _planar(L: Objective, x0: ArrayLike) -> tuple[Sectors, Array, float]:
    axis = L.generator.latents(unit_vector("x0", x0), "x0")
    return sectors(L), axis, float(np.dot(axis, x0))


def stuck_radii(
    generator: Generator,
    b: OneBit | ArrayLike,
    x0: ArrayLike,
    *,
    matrix: Any = None,
    model: str | Model | None = None,
) -> Radii:
    """The least radii of Theorem 2.2's two balls, for a planar generator without biases.

    Each x ≠ 0 without descent along −v_x counts for the nearer centre. The radii are exact up to
    rounding, 0 for an empty ball, and infinite if such points run off to infinity.

    >>> G = pc.Generator.gaussian([2, 200, 400])
    >>> pc.stuck_radii(G, G([1, 0]), [1, 0]).near < 1e-9
    True
    """
    L = objective(generator, b, matrix, model)
    plane, axis, norm = _planar(L, x0)
    return least_radii(stuck_set(plane), norm * axis, theory.rho(generator.depth, L.name))


def least_radii(stuck: Stuck, x0: Array, rho: float) -> Radii:
    feet, floors, lengths = stuck.flats
    # In the complex plane, with x0 at 1.
    starts, steps = (
        np.vstack(parts) @ [1, 1j] / complex(*x0)
        for parts in ((stuck.rays * stuck.near[:, None], feet), (stuck.rays, floors))
    )
    lengths = np.r_[stuck.far - stuck.near, lengths]

    def farthest(centre: float, side: int) -> float:
        """Over the parts of the segments on this side of the bisector of the two centres."""
        depths, rates = side * (starts.real - (1 - rho) / 2), side * steps.real
        rates[np.abs(rates) < 1e-14 * np.abs(steps)] = 0
        cuts = -depths / np.where(rates, rates, 1)
        first = np.where(rates > 0, cuts.clip(0), 0)
        last = np.where(rates < 0, np.minimum(cuts, lengths), lengths)
        counted = (first <= last) & ((rates != 0) | (depths >= 0))
        ends = np.array([first, last])[:, counted]
        if np.isinf(ends).any():
            return np.inf
        return float(np.abs(starts[counted] + ends * steps[counted] - centre).max(initial=0))

    return Radii(farthest(1, 1), farthest(-rho, -1))


def _stadium(angles: Array, rho: float, radius: float) -> tuple[Numbers, ...]:
    """Which rays come within `radius` of the segment from ρ to 1 on the axis, from where to where."""
    cosines, sines = np.cos(angles), np.abs(np.sin(angles))
    hit = (rho * sines <= radius) & (cosines > 0)
    cosines, sines = cosines[hit], sines[hit]
    # The entry is into the first ball; the exit is from the ball on the segment that reaches most.
    last = np.clip(radius * cosines / np.maximum(sines, 1e-300), rho, 1)
    entry, leave = (np.sqrt((radius**2 - (centre * sines) ** 2).clip(0)) for centre in (rho, last))
    return hit, rho * cosines - entry, last * cosines + leave


def _separation(angles: Array, energies: Array, gains: Array, rho: float) -> float:
    """From L(t·u) = energy·t² − 2·gain·t on rays at these angles to x0, where ‖x0‖ = 1."""

    def gap(radius: float) -> float:
        hit, *ends = _stadium(angles, rho, radius)
        highest = max((t * (energies[hit] * t - 2 * gains[hit])).max() for t in ends)
        hit, *ends = _stadium(angles - np.pi, rho, radius)
        t = np.clip(gains[hit] / np.maximum(energies[hit], 1e-200), *ends)
        return float((t * (energies[hit] * t - 2 * gains[hit])).min() - highest)

    if gap(0) <= 0:
        return 0.0
    return rho if gap(rho) > 0 else float(brentq(gap, 0, rho, xtol=1e-7))


def _angles() -> Array:
    return np.pi * (np.arange(RAYS) / (RAYS // 2))


def separating_radius(generator: Generator, b: OneBit | ArrayLike, x0: ArrayLike) -> float:
    """The largest r/‖x0‖ with L on B(φ·x0, r) below L on B(−ζ·x0, r), for all φ, ζ in [ρ_n, 1].

    An estimate from above: each ray is exact, and the rays are every kink and 2,048 others.
    """
    plane, axis, norm = _planar(objective(generator, b), x0)
    turn = complex(*axis)
    angles = np.r_[_angles(), np.angle(plane.rays @ [1, 1j] / turn)]
    points = (norm * turn * np.exp(1j * angles)).view(float).reshape(-1, 2)
    energies, gains = plane.terms(points, plane.locate(points))
    return _separation(angles, energies, gains, theory.rho(generator.depth))


def expected_separating_radius(depth: int) -> float:
    """`separating_radius` for infinitely wide layers and b = G(x0)."""
    angles = _angles()
    gains = np.cos([theory.angle_after(depth, min(t, 2 * np.pi - t)) for t in angles])
    return _separation(angles, np.ones(RAYS), gains, theory.rho(depth))
