"""Instances of Theorem 1, and what Algorithm 1 does on them step by step."""

import math
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.instances import weights
from ..shared.internals import SEEDS, Array, Instance, Step, gaussian_matrix, identity
from . import traces


class Ratios(NamedTuple):
    """After each step over before it: of the losses, and of the distances to x*."""

    losses: list[float]
    distances: list[float]


def domain(*spreads: float) -> dict[str, st.SearchStrategy[Any]]:
    """The arguments of `problem`, and the `place` of η in its window."""
    return {
        "seed": SEEDS,
        "width": st.integers(1, 2),
        "spread": st.sampled_from([0.01, 0.1, *spreads]),
        "place": st.sampled_from([0.01, 0.25, 0.5, 0.75, 0.999]),
        "lines": traces.LINES,
    }


def on_two_lines(place: float) -> list[Instance]:
    return [{"seed": 0, "width": 1, "spread": 0.01, "place": place, "lines": True}]


def problem(seed: int, width: int, spread: float, lines: bool) -> tuple[Array, pc.Decoder]:
    """An A whose gains on the range of U are all 1 ± `spread`, and a random decoder or two lines."""
    if lines:  # any two lines of the plane have the same α
        return math.sqrt(1 - spread) * np.eye(2), traces.two_lines(0, 1)[0]
    rng = np.random.default_rng(seed)
    D = traces.reduced_decoder(rng, 6, width, 64)
    squares = 1 + spread * rng.permutation([-1, 1, *rng.choice([-1, 1], 4)])
    return np.sqrt(squares)[:, None] * np.linalg.qr(rng.normal(size=(6, 6)))[0], D


def gains(A: Array, D: pc.Decoder) -> tuple[float, float]:
    """γ, β = 1 ∓ α, for a certified α on S − S."""
    alpha = pc.rec(A, D, "differences", effort="quick").upper
    return 1 - alpha, 1 + alpha


def between(low: float, high: float, place: float) -> float:
    """A step inside a window, which is assumed not to be empty."""
    pc.assume(low < high)
    return low + place * (high - low)


def ratios(A: Array, D: pc.Decoder, eta: float, seed: int) -> Ratios:
    """Of three random runs; or, on two lines, of the slowest first step. Projections are checked."""
    if D.output_dim == 2:
        D, truth, start = traces.slowest_start(eta * A[0, 0] ** 2)
        starts, length = [(truth, start)], 1
    else:
        rng = np.random.default_rng([seed, 1])
        starts, length = [(D(weights(rng, D)), weights(rng, D)) for _ in range(3)], 12
    found = Ratios([], [])
    for truth, start in starts:
        run = traces.exact_run(A, D, truth, start, eta, length)
        pc.assume(len(run) > 1)
        pc.assume(traces.projected_well(run, truth))
        losses, errors = np.array([now.loss for now in run]), traces.errors(run, truth)
        found.losses.extend(losses[1:] / losses[:-1])
        found.distances.extend(errors[1:] / errors[:-1])
    return found


def gaussian_problem(rng: np.random.Generator, accuracy: float) -> Instance:
    D = traces.reduced_decoder(rng, 6, 1, 1024)
    A, truth = gaussian_matrix(rng, 1000, D.output_dim), D(weights(rng, D))
    truth /= np.linalg.norm(truth)
    return {"A": A, "D": D, "truth": truth, "start": weights(rng, D), "accuracy": accuracy}


def left_after(A: Array, D: pc.Decoder, truth: Array, start: list[Array], eta: float) -> float:
    """‖h‖/‖h⁰‖ after 10/η steps, by when a convex problem's has fallen to about e⁻¹⁰."""
    run = traces.exact_run(A, D, truth, start, eta, math.ceil(10 / eta))
    pc.assume(traces.projected_well(run, truth))
    errors = traces.errors(run, truth)
    return float(errors[-1] / errors[0])


def one_neuron(seed: int) -> tuple[Array, pc.Decoder, Array, list[Array]]:
    """A Gaussian 48 × 64 matrix, a decoder with k1 = k2 = 1, x*, and the other line's best fit."""
    rng, U = np.random.default_rng(seed), pc.upsampler((4, 4), (8, 8))
    Z, A = rng.normal(size=(16, 1)), gaussian_matrix(rng, 48, 64)
    truth, other = U @ np.maximum(Z[:, 0], 0), U @ np.maximum(-Z[:, 0], 0)
    length = (A @ truth) @ (A @ other) / np.sum((A @ other) ** 2)
    return A, pc.Decoder.plain(Z, [1], [U]), truth, [np.array([[-1.0]]), np.array([[length]])]


def distortion_on_span(A: Array, *signals: Array) -> float:
    """α on the span of independent signals."""
    sensed = A @ np.linalg.qr(np.transpose(signals))[0]
    return float(np.abs(np.linalg.eigvalsh(sensed.T @ sensed) - 1).max())


def stalls_for_every_small_step() -> list[Step]:
    """In the plane of S, let x ≠ 0 have the least loss on the wrong line, at an angle to x*'s.

    The gradient at x is then normal to that line, whatever A is.
    """
    from sympy import Matrix, cos, sin, symbols

    eta, length, angle, slope = symbols("eta t theta g", positive=True)
    own, normal = Matrix([cos(angle), sin(angle)]), Matrix([-sin(angle), cos(angle)])
    v = length * own - eta * slope * normal
    margin = v[1] ** 2 - v.dot(normal) ** 2
    return [
        identity("the point of x's own line nearest to v is x", v.dot(own), length),
        identity(
            "at η = 0 the line of x* is farther from v by (‖x‖·sin θ)², so x⁺ = x for all small η",
            margin.subs(eta, 0),
            (length * sin(angle)) ** 2,
        ),
    ]
