"""The radii that Theorems 2.2 and 2.3 of Qiu, Wei and Yang bound, measured on planar networks."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from priorcheck import theory
from priorcheck.empirical.landscapes.sectors import Sectors, sectors
from priorcheck.empirical.onebit import OneBit
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.solvers.onebit import one_target
from priorcheck.kernels.reference.sectors import Numbers, cross
from priorcheck.theory.arguments import Array, unit_vector

RAYS = 2048


@dataclass(frozen=True, eq=False)
class Stuck:
    """Segments from `near` to `far` along unit `rays`; `far` may be infinite."""

    rays: Array
    near: Array
    far: Array


class Radii(NamedTuple):
    """Of the balls around x0 and around −ρ_n·x0, in units of ‖x0‖."""

    near: float
    far: float


def _stuck_on_kinks(plane: Sectors) -> tuple[Array, Array, Array]:
    """At t·u, let ∇L/2 have radial part r and tangential parts p and q, before and after the ray.

    Minus either gradient crosses the kink if p < 0 < q, and then descends unless r² + pq ≤ 0. All
    three are affine in t.
    """
    rays = plane.rays / np.linalg.norm(plane.rays, axis=1, keepdims=True)
    tangents = rays @ [[0, 1], [-1, 0]]
    r1, r0 = plane.terms(rays)
    (p1, p0), (q1, q0) = (
        (np.einsum("si,sij,sj->s", tangents, grams, rays), (tangents * pulls).sum(axis=1))
        for grams, pulls in (
            (np.roll(plane.grams, 1, axis=0), np.roll(plane.pulls, 1, axis=0)),
            (plane.grams, plane.pulls),
        )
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
    part, ray = np.nonzero((p < 0) & (q > 0) & (r * r + p * q <= 0) & (edges[1:] > edges[:-1]))
    return rays[ray], edges[part, ray], edges[part + 1, ray]


def stuck_set(plane: Sectors) -> Stuck:
    """The x ≠ 0 at which L does not fall along −v_x, for the gradient v_x of some cell at x.

    They are stretches of kinks, and the points where a cell's gradient is 0. A flat or dead piece
    runs off to infinity or ends on a kink, and is represented by its rays.
    """
    traces = np.trace(plane.grams, axis1=1, axis2=2)
    regular = np.linalg.det(plane.grams) > 1e-12 * traces**2
    vertices = np.linalg.solve(plane.grams[regular], plane.pulls[regular, :, None])[..., 0]
    room = -1e-12 * np.linalg.norm(vertices, axis=1)
    inside = (cross(plane.rays[regular], vertices) > room) & (
        cross(vertices, plane.stops[regular]) > room
    )
    points, dead = [vertices[inside]], []
    for rays in (plane.rays, plane.stops):
        energies, gains = plane.terms(rays)
        live = energies > 1e-12 * traces
        level = ~regular & live & (gains > 0)
        points.append(rays[level] * (gains[level] / energies[level])[:, None])
        dead.append(rays[~live])
    spots, voids = np.vstack(points), np.vstack(dead)
    lengths = np.linalg.norm(spots, axis=1)
    rays, near, far = _stuck_on_kinks(plane)
    directions = np.vstack([rays, spots, voids])
    return Stuck(
        directions / np.linalg.norm(directions, axis=1, keepdims=True),
        np.r_[near, lengths, np.zeros(len(voids))],
        np.r_[far, lengths, np.full(len(voids), np.inf)],
    )


def _planar(
    generator: Generator, b: OneBit | ArrayLike, x0: ArrayLike
) -> tuple[Sectors, Array, float]:
    axis = generator.latents(unit_vector("x0", x0), "x0")
    return sectors(generator, generator.signal("b", one_target(b))), axis, float(np.dot(axis, x0))


def stuck_radii(generator: Generator, b: OneBit | ArrayLike, x0: ArrayLike) -> Radii:
    """The least radii of Theorem 2.2's two balls, for a planar generator without biases.

    Each x ≠ 0 without descent along −v_x counts for the nearer centre. The radii are exact up to
    rounding, 0 for an empty ball, and infinite if such points run off to infinity.
    """
    plane, axis, norm = _planar(generator, b, x0)
    stuck, rho = stuck_set(plane), theory.rho(generator.depth)
    cosines, sines = stuck.rays @ axis, cross(stuck.rays, axis)
    near, far = stuck.near / norm, stuck.far / norm
    # Each segment is cut where it crosses the bisector of the two centres.
    cut = np.divide((1 - rho) / 2, cosines, out=np.full(len(near), np.inf), where=cosines > 0)

    def farthest(centre: float, starts: Array, stops: Array, counted: Numbers) -> float:
        ends = np.array([starts, stops])[:, counted]
        distances = np.hypot(ends - centre * cosines[counted], centre * sines[counted])
        return float(distances.max(initial=0))

    return Radii(
        farthest(1, np.maximum(near, cut), far, (far >= cut) & (cosines > 0)),
        farthest(-rho, near, np.minimum(far, cut), near < cut),
    )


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
    plane, axis, norm = _planar(generator, b, x0)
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
