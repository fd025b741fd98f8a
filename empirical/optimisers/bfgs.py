"""Local descent on a loss, across and along kinks.

Gradient steps zigzag into a kink and stop there. BFGS with a weak Wolfe line search instead learns
the kink as a direction of huge curvature, and slides along it.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import nnls

from priorcheck.empirical.geometry.balls import confine
from priorcheck.empirical.geometry.kinks import find_kinks
from priorcheck.empirical.measurements.objectives import Objective
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array, Job

DECREASE, CURVATURE = 1e-4, 0.7  # the two Wolfe conditions
NEARBY = 1e-5  # gradients this close to the end, relative to ‖x‖, count as its own
STATIONARY = 1e-5  # a mean of them this small, relative to ‖J‖·(‖b‖ + ‖G(x) − b‖), counts as 0
RUNAWAY = 1e50
WIDE = 1000  # with a layer that wide, a descent is worth a thread

Status = Literal["certified", "converged", "budget", "stalled", "diverged"]
Probe = Callable[[Array], tuple[float, Array]]


@dataclass(frozen=True)
class Descent:
    """`history` holds the risk at each latent of the `path`, and `flips` counts its jumps to −x."""

    path: list[Array]
    history: list[float]
    status: Status
    flips: int = 0

    @property
    def x(self) -> Array:
        return self.path[-1]

    @property
    def value(self) -> float:
        return self.history[-1]


def default_steps(generator: Generator, job: Job) -> int:
    return job.by_effort(1, 3, 10) * (100 + 20 * generator.latent_dim)


def _line_search(
    probe: Probe, x: Array, value: float, slope: float, direction: Array
) -> tuple[Array, float, Array] | None:
    low, high, step, found = 0.0, np.inf, 1.0, None
    for _ in range(40):
        if not np.abs(trial := x + step * direction).max() < RUNAWAY:
            break
        there, gradient = probe(trial)
        if not there < value + DECREASE * step * slope:
            high = step
        else:
            low, found = step, (trial, there, gradient)
            if gradient @ direction >= CURVATURE * slope:
                break
        step = 2 * low if high == np.inf else (low + high) / 2
    return found


def _settle(L: Objective, x: Array) -> Array:
    """One Gauss–Newton step onto the kinks that x has all but reached, and along them."""
    columns, walls, inputs = np.eye(len(x)), [], []
    for units in find_kinks(L.network, x, 1e-8)[1]:
        columns = units.push(columns)
        walls.append(columns[units.kinked])
        inputs.append(units.inputs[units.kinked])
        columns = units.slopes[:, None] * columns
    x = x - np.linalg.lstsq(np.vstack(walls), np.concatenate(inputs))[0]
    free = null_space(np.vstack(walls))
    columns, signal = columns @ free, L.network.signal(x)
    if L.power == 1:  # least squares keeps the digits that the normal equations would lose
        return x + free @ np.linalg.lstsq(columns, L.b - signal)[0]
    return x - free @ np.linalg.lstsq(L.metric(signal, columns), L.slope(signal) @ columns)[0]


def _shortest_mean(gradients: Array, scale: float) -> float:
    """The distance from 0 to the rows' convex hull, over `scale`."""
    lifted = np.c_[gradients / scale, np.ones(len(gradients))].T
    mix = nnls(lifted, np.eye(len(lifted))[-1], maxiter=50 * len(gradients))[0]
    return float(np.linalg.norm(mix @ gradients) / (mix.sum() * scale))


def minimise(L: Objective, x: Array, steps: int, radius: float | None = None) -> Descent:
    """At most `steps` BFGS steps from x, starting in the Gauss–Newton metric, within the ball."""
    seen: deque[tuple[Array, Array]] = deque(maxlen=10 * len(x) + 100)
    generator, offset, x = L.network, L.offset, confine(x, radius)[0]
    signal, columns = generator.signal(x), generator.jacobian(x)
    metric, unit = L.metric(signal, columns), L.scale or float(L.distance(signal))

    def probe(point: Array) -> tuple[float, Array]:
        """The distance, which keeps its digits when the fit is close. Past the rim it rises."""
        inside, unconfine = confine(point, radius)
        signal, pull_back = generator.linearise(inside)
        value, gradient = float(L.distance(signal)), pull_back(L.slope(signal))
        if radius and (beyond := (point - inside) / radius).any():
            value += unit * float(beyond @ beyond)
            gradient = unconfine(gradient) + 2 * unit * beyond / radius
        seen.append((point, gradient))
        return value, gradient

    value, gradient = probe(x)
    history, path = [value], [x]
    # Outside the domain, dead, or a sigmoid so saturated that the metric underflows.
    if value == np.inf or np.trace(metric) < 1e-200:
        return Descent(path, [value - offset], "stalled")
    inverse = np.linalg.inv(metric + 1e-6 * np.trace(metric) * np.eye(len(x)))
    for _ in range(steps):
        direction = -inverse @ gradient
        slope = float(gradient @ direction)
        if slope >= 0 or not (found := _line_search(probe, x, value, slope, direction)):
            break
        move, change = found[0] - x, found[2] - gradient
        x, value, gradient = found
        history.append(value)
        path.append(confine(x, radius)[0])
        if L.fits(value, 1e-30 * unit + L.noise):
            break
        if (curvature := move @ change) > 1e-14 * (move @ move) ** 0.5 * (change @ change) ** 0.5:
            bent = inverse @ change / curvature
            inverse = inverse - (update := move[:, None] * bent) - update.T
            inverse += (1 + change @ bent) / curvature * np.outer(move, move)

    exhausted = len(history) > steps
    settled = _settle(L, x)
    there = probe(settled)[0] if np.abs(settled).max() < RUNAWAY else np.inf
    if there <= value + 1e-13 * abs(value) + L.noise:
        x, history[-1] = settled, there
    probe(x)
    points, gradients = map(np.array, zip(*seen, strict=True))
    near = gradients[np.linalg.norm(points - x, axis=1) <= NEARBY * np.linalg.norm(x)]
    x = path[-1] = confine(x, radius)[0]
    length = history[-1] ** 0.5 if L.power == 1 else np.linalg.norm(generator.signal(x))
    scale = np.linalg.norm(generator.jacobian(x)) * L.steepness(length) / 2
    fits = L.fits(history[-1], 1e-20 * unit)
    status: Status = "budget" if exhausted else "stalled"
    if fits or (scale > 0 and _shortest_mean(near, float(scale)) <= STATIONARY):
        status = "converged"
    return Descent(path, [entry - offset for entry in history], status)


def rescaled(L: Objective, x: Array) -> Array:
    """For a cone, the lowest point on the ray of x, or if that is 0, one as large as the data."""
    return x * L.multiple(L.network(x)) if L.network.is_cone else x


def heads_for_origin(L: Objective, run: Descent) -> bool:
    return L.network.is_cone and L.shrinks_to_origin(run.value)


def minimise_and_negate(L: Objective, x: Array, steps: int, radius: float | None = None) -> Descent:
    """Descend, and again from −x for as long as that ends lower.

    A wide network's spurious minima lie near −ρ_n·x0, and so their negatives in the basin of x0.
    """
    run = minimise(L, x, steps, radius)
    while True:
        mirror = minimise(L, rescaled(L, -run.x), steps, radius)
        if not mirror.value < run.value - 1e-9 * (L.scale or run.history[0]):
            return run
        run = Descent(
            run.path + mirror.path, run.history + mirror.history, mirror.status, run.flips + 1
        )
