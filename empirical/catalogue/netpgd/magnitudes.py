"""Runs of Algorithm 2 from near x*, and the premises of each step."""

import math
from itertools import pairwise

import numpy as np
from scipy.linalg import orth

import priorcheck as pc

from ..shared.instances import weights
from ..shared.internals import Array, Instance, Iterate, gaussian_matrix, projector
from . import traces

RADIUS, PRINTED = 0.1, 0.92


ROWS, PIXELS = 128, 256


SHORT = 0.502  # ηAᵀA on two lines, just past the 1/2 at which the rate is 1


def planted(rng: np.random.Generator, rows: int = ROWS, radius: float = RADIUS) -> Instance:
    D = traces.projectable_decoder(rng, 9, 2, PIXELS)
    w_true = weights(rng, D)
    start = traces.nearby(rng, D, w_true, radius)
    return {"A": gaussian_matrix(rng, rows, PIXELS), "D": D, "w_true": w_true, "start": start}


def exact_run(
    A: Array,
    D: pc.Decoder,
    w_true: list[Array],
    start: list[Array],
    eta: float = 1,
    steps: int = 60,
) -> list[Iterate]:
    project = projector(D, np.zeros(0), "exact")
    return traces.trace(
        A, D, D(w_true), start, model="magnitude", eta=eta, steps=steps, project=project
    )


def planted_run(rng: np.random.Generator) -> Instance:
    """x*, a row for each iterate of one run, and one for the point v that it is the projection of."""
    instance = planted(rng, radius=0.9999 * RADIUS)  # surely inside the ball, despite rounding
    truth, run = instance["D"](instance["w_true"]), exact_run(**instance)
    # Nearer than this, ball arithmetic cannot confirm the hypothesis on the projection.
    run = run[: 1 + int(np.sum(traces.errors(run, truth) > 1e-6))]
    return {
        "truth": truth,
        "x": np.array([now.signal for now in run]),
        "v": np.array([now.target for now in run]),
    }


def premises(A: Array, truth: Array, run: list[Iterate]) -> Array:
    """A row for each step: α on the span of h and h⁺, ‖u‖/‖h‖, and |⟨h⁺, Aᵀu⟩|/(‖h⁺‖‖h‖)."""
    clean, found = A @ truth, []
    for now, after in pairwise(run):
        both = np.array([now.signal - truth, after.signal - truth])
        sizes = np.linalg.norm(both, axis=1)
        basis = orth(both[sizes > 0].T / sizes[sizes > 0], rcond=1e-6)  # on a line, not a plane
        alpha = np.abs(np.linalg.eigvalsh((A @ basis).T @ (A @ basis)) - 1).max()
        u = clean - np.abs(clean) * np.where(A @ now.signal < 0, -1, 1)
        pull = abs(u @ (A @ both[1])) / sizes.prod() if sizes[1] else 0
        found.append((alpha, np.linalg.norm(u) / sizes[0], pull))
    return np.array(found)


def tightest(rng: np.random.Generator) -> list[Instance]:
    """Two lines, and so few rows that one flip carries the whole step."""
    few = [
        {"seed": seed, "rows": 2, "radius": 1.0, "eta": 1.0, "lines": False} for seed in range(20)
    ]
    return [{"seed": 0, "rows": 8, "radius": 0.1, "eta": 0.8, "lines": True}, *few]


def random_or_lines(seed: int, rows: int, radius: float, eta: float, lines: bool) -> Instance:
    if not lines:
        return planted(np.random.default_rng(seed), rows, radius)
    D, _, start = traces.slowest_start(SHORT)
    A, w_true = math.sqrt(SHORT / eta) * np.eye(2), [np.ones((1, 1))] * 2
    return {"A": A, "D": D, "w_true": w_true, "start": start}
