"""Runs of the printed algorithms on planted images, for the claims on Theorems 1 and 2."""

import math
from collections.abc import Iterable
from functools import partial
from itertools import islice

import numpy as np
from hypothesis import strategies as st
from scipy.optimize import brentq

import priorcheck as pc

from ..shared.instances import decoder, weights
from ..shared.internals import (
    Array,
    Iterate,
    Projection,
    Projector,
    full_model,
    has_exact_projection,
    iterates,
    pose,
    printed,
    projector,
    signals,
)

RECOVERED = 1e-10  # of ‖x*‖; nearer than this, rounding would enter the ratios of errors
LINES = st.sampled_from([False, False, False, True])  # whether to take `slowest_start`


def reduced_decoder(
    rng: np.random.Generator, latent_rows: int, width: int, pixels: int
) -> pc.Decoder:
    """A decoder with k1 = 2, its images written in an orthonormal basis Q of the range of U.

    The projection discards whatever lies outside that range, so the iterates for A are those for
    AQ, which is Gaussian if A is. That leaves d1 coordinates in place of d. Z is centred.
    """
    while True:
        full = decoder(rng, latent_rows, [2, width], pixels)
        D = pc.Decoder.plain(full.latent - 0.5, [width], [np.linalg.qr(full.upsamplers[0], "r")])
        if has_exact_projection(D):
            return D


def projectable_decoder(
    rng: np.random.Generator, latent_rows: int, width: int, pixels: int
) -> pc.Decoder:
    """A decoder with k1 = 2. The rare Z that is too near degenerate to project on is drawn again."""
    while not has_exact_projection(D := decoder(rng, latent_rows, [2, width], pixels)):
        pass
    return D


def two_lines(cosine: float, along: float) -> tuple[pc.Decoder, Array, list[Array]]:
    """A decoder whose range is two lines, a unit x* on one, and a start this far along the other."""
    U = np.array([[1, cosine], [0, math.sqrt(1 - cosine**2)]])
    return (
        pc.Decoder.plain([[1], [-1]], [1], [U]),
        U[:, 0],
        [np.array([[-1.0]]), np.array([[along]])],
    )


def slowest_start(step: float) -> tuple[pc.Decoder, Array, list[Array]]:
    """Two lines on which, with ηAᵀA = step·I, the first step only just stays on the wrong one.

    As the step falls to 1/2 this attains the proved rates, which random decoders stay far from.
    """
    odds = step / (1 - step)
    return two_lines(1 / odds, 1.001 * odds)


def nearby(
    rng: np.random.Generator, D: pc.Decoder, w_true: list[Array], radius: float
) -> list[Array]:
    """Weights whose image is radius·‖x*‖ from x*, on a random line through the true weights."""
    centre, truth = D.flatten(w_true), D(w_true)
    units = np.concatenate([np.full(part.size, np.linalg.norm(part)) for part in w_true])

    def excess(t: float, direction: Array) -> float:
        image = D.signal(centre + t * direction)
        return float(np.linalg.norm(image - truth) - radius * np.linalg.norm(truth))

    while excess(100, direction := units * D.flatten(weights(rng, D))) <= 0:
        pass
    return D.unflatten(
        centre + (1 - 1e-9) * brentq(excess, 0, 100, (direction,), 1e-15) * direction
    )


def trace(
    A: Array,
    D: pc.Decoder,
    truth: Array,
    start: list[Array],
    *,
    model: str,
    eta: float,
    steps: int,
    project: Projector,
) -> list[Iterate]:
    """The iterates until they reach ±x*, stop moving, or run away. The solver sees only y."""
    loss, run, size = full_model(model), list[Iterate](), np.linalg.norm(truth)
    posed, warm = (
        pose(A, [loss.measure(A @ truth)], D, loss),
        Projection(D, D.flatten(start), project),
    )
    found = signals(partial(printed, step=eta), posed, warm, np.random.default_rng(0))
    for now in iterates(islice(found, steps + 1), warm, posed.batch()[0]):
        run.append(now)
        stuck = now.number and np.linalg.norm(now.signal - run[-2].signal) <= 1e-14 * size
        if stuck or recovered(now, truth, model) or now.loss > 1e8 * (1 + run[0].loss):
            break
    return run


def exact_run(
    A: Array, D: pc.Decoder, truth: Array, start: list[Array], eta: float, steps: int
) -> list[Iterate]:
    """Algorithm 1 with an exact projection."""
    return trace(
        A,
        D,
        truth,
        start,
        model="linear",
        eta=eta,
        steps=steps,
        project=projector(D, np.zeros(0), "exact"),
    )


def errors(run: Iterable[Iterate], truth: Array) -> Array:
    """‖x^t − x*‖/‖x*‖."""
    return np.array([np.linalg.norm(now.signal - truth) for now in run]) / np.linalg.norm(truth)


def recovered(now: Iterate, truth: Array, model: str, tolerance: float = RECOVERED) -> bool:
    return any(errors([now], sign * truth)[0] <= tolerance for sign in full_model(model).signs)


def projected_well(run: list[Iterate], truth: Array) -> pc.Comparison:
    """All that either proof asks of the projection: ‖x⁺ − v‖ ≤ ‖x* − v‖ at every step."""
    size = np.linalg.norm(truth)
    ours = [np.linalg.norm(now.signal - now.target) / size for now in run]
    theirs = [np.linalg.norm(truth - now.target) / size for now in run]
    return pc.at_most(ours, np.add(theirs, 1e-12), "‖x⁺ − v‖")
