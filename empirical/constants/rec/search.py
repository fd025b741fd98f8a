"""Signals that A stretches or shrinks most: L-BFGS from lone starts, and from a crowd's best."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from priorcheck.empirical.geometry.balls import confine
from priorcheck.empirical.geometry.span import Span
from priorcheck.empirical.optimisers.crowd import Scores, climb, step_cost
from priorcheck.empirical.optimisers.lbfgs import descend
from priorcheck.empirical.priors import Decoder, Generator, Prior
from priorcheck.empirical.runtime import Array, threads
from priorcheck.empirical.runtime.devices import CPU, Backend

STEPS, FULL_STEPS = 250, 400  # for a generator, and where the extreme can be smooth
FEWEST = 10  # lone starts on a small network, where they cost little more than one
LARGE, LEGS = 3e5, (50, 200)  # past so many products: the steps of all runs, and then of the best
FEW = 3  # starts, which on a CPU take less time alone than a crowd does
CROWD, CROWD_WORK = 24, 2e7  # for each start: the most runs, and the products in a step of them
DENSE_CROWD = 5  # the fewest, where runs share the cost of reading the weights
CROWD_STEPS = 180, 300, 600  # for a large network, usually, and from many starts
SCREENED = 8  # random points looked at for each start
BATCH = 24  # of those at once
MOST_DRAWS = 2000  # to find those, before the search gives up
# A difference this much smaller than its terms is mostly rounding, and stops being rewarded.
CANCELLATION = {8: 1e-14, 4: 1e-8}  # by the bytes in a float


class Ratio(NamedTuple):
    """sign·‖Ax‖²/‖x‖², for x the signal at one point of the ball, or the difference at two."""

    matrix: Array
    prior: Prior
    terms: int
    sign: float
    radius: float | None

    @property
    def cost(self) -> int:
        return self.matrix.size + self.terms * step_cost(self.prior)


def _condition(
    matrix: Array, prior: Prior, span: Span
) -> tuple[Array, Prior, Callable[[Array], Array]]:
    """The same problem with Z whitened and the span's coordinates for pixels, and the way back."""
    if not isinstance(prior, Decoder) or not prior.latent.any():
        return matrix, prior, lambda flat: flat
    _, values, axes = np.linalg.svd(prior.latent, full_matrices=False)
    keep = values > 1e-10 * values[0]
    whitening = axes[keep].T * (values[0] / values[keep])
    upsamplers = [U / (np.abs(U).max() or 1) for U in prior.in_basis(span.basis).upsamplers]
    easier = Decoder(prior.latent @ whitening / values[0], prior.widths, upsamplers)

    def restore(flat: Array) -> Array:
        first, *rest = easier.unflatten(flat)
        return prior.flatten([whitening @ first, *rest])

    return np.asarray(np.linalg.qr(span.restrict(matrix), mode="r")), easier, restore


def _dot(first: Array, second: Array) -> Array:
    return (first * second).sum(axis=-1, keepdims=True)


def _objective(problem: Ratio, stacked: Array) -> tuple[Array, Array]:
    """−sign·‖Ax‖²/‖x‖² and its gradient, for ‖A‖²_F ≤ d, at one point or a batch of them.

    A zero signal scores d + 1, worse than any ratio.
    """
    matrix, prior, terms, sign, radius = problem
    size = stacked.shape[-1] // terms
    confined = [confine(stacked[..., i * size : (i + 1) * size], radius) for i in range(terms)]
    parts = [prior.linearise(point) for point, _ in confined]
    signal = parts[0][0] - parts[1][0] if terms == 2 else parts[0][0]
    noise = (
        CANCELLATION[signal.dtype.itemsize] * _dot(parts[0][0], parts[0][0]) if terms == 2 else 0.0
    )
    square = _dot(signal, signal) + noise
    live = (square > 1e-250) & (square < (1e250 if signal.dtype.itemsize == 8 else 1e30))
    square, measured = np.where(live, square, np.inf), signal @ matrix.T
    ratio = (_dot(measured, measured) + noise * (sign < 0)) / square
    cotangent = -2 * sign * (measured @ matrix - ratio * signal) / square
    gradients = [
        unconfine(pull_back(side * cotangent))
        for side, (_, unconfine), (_, pull_back) in zip((1, -1), confined, parts, strict=False)
    ]
    values = np.where(live, -sign * ratio, matrix.shape[1] + 1)[..., 0]
    return values, np.concatenate(gradients, axis=-1)


def _draw(problem: Ratio, rng: np.random.Generator) -> Array:
    _, prior, terms, _, radius = problem
    points = [prior.start(rng) for _ in range(terms)]
    if terms == 2 and rng.random() < 0.5:  # the extreme difference is often a derivative
        points[1] = points[0] + 0.05 * points[1]
    if prior.is_cone or not isinstance(prior, Generator):
        return np.concatenate(points)
    return (radius or 3.0) * rng.random() / np.sqrt(len(points[0])) * np.concatenate(points)


def _moved(problem: Ratio, backend: Backend, dtype: type) -> Ratio:
    def put(array: Array) -> Array:
        return backend.put(array, dtype if array.dtype.kind == "f" else None)

    return problem._replace(matrix=put(problem.matrix), prior=problem.prior.converted(put))


def _gap(pairs: Array, done: float) -> Array:
    """The t of pairs m ± t·u, given as (m, u), that closes them up as the steps go by.

    The extreme difference is often a derivative, which is constant between kinks. A wide pair
    averages it over many pieces, and so feels the way to the best.
    """
    middle, way = pairs[:, : pairs.shape[1] // 2], pairs[:, pairs.shape[1] // 2 :]
    return 0.7 * 0.01**done * np.sqrt(_dot(middle, middle) / (_dot(way, way) + 1e-30))


def _apart(pairs: Array, gap: Array) -> Array:
    middle, way = pairs[:, : pairs.shape[1] // 2], pairs[:, pairs.shape[1] // 2 :]
    return np.concatenate([middle + gap * way, middle - gap * way], axis=1)


def _values(problem: Ratio, points: Array) -> Array:
    parts = threads.cut(len(points), problem.cost)
    return np.concatenate([_objective(problem, points[part])[0] for part in parts])


def _precision(problem: Ratio, points: Array) -> type:
    """Single precision is twice as fast, and serves unless the network is badly scaled."""
    with np.errstate(all="ignore"):
        rough = _values(_moved(problem, CPU, np.float32), points[:8].astype(np.float32))
    return np.float32 if np.allclose(rough, _values(problem, points[:8]), 1e-3) else float


def _crowd(problem: Ratio, starts: int, rng: np.random.Generator, backend: Backend) -> Array:
    """The best few of many runs, which differ in their starts and in the size of their steps."""
    _, prior, terms, _, radius = problem
    fewest = DENSE_CROWD if isinstance(prior, Generator) and prior.is_dense else 1
    count = int(starts * np.clip(CROWD_WORK / problem.cost, fewest, CROWD))
    count = backend.crowd(count, prior.output_dim * max(prior.channels))
    points = np.array([_draw(problem, rng) for _ in range(count)])
    if isinstance(prior, Generator) and not prior.is_cone and radius is None:
        points[::2] *= 10 ** rng.uniform(0, 1.5, (len(points[::2]), 1))  # where biases fade
    # Adam drifts outwards, which in many dimensions shrinks its steps before it has looked around.
    on_sphere = terms == 1 and isinstance(prior, Generator) and prior.is_cone
    sizes = np.sqrt(_dot(points, points) / points.shape[1])
    units = sizes * 10 ** rng.uniform(-0.7, 0.3, (count, 1))
    there = _moved(problem, backend, dtype := _precision(problem, points))

    def scores(at: Array, done: float) -> tuple[Array, Array]:
        if on_sphere:
            at *= np.sqrt(at.shape[1] / _dot(at, at))
        values, gradients = _objective(there, at)
        return -values, -gradients

    def near_scores(at: Array, done: float) -> tuple[Array, Array]:
        gap = _gap(at, done)
        values, slopes = scores(_apart(at, gap), done)
        first, second = slopes[:, :size], slopes[:, size:]
        return values, np.concatenate([first + second, gap * (first - second)], axis=1)

    length = CROWD_STEPS[
        2 if starts > 4 * FEW else problem.cost < CROWD_WORK / fewest or fewest == 1
    ]

    def best(method: Scores, share: slice) -> Array:
        rates = np.geomspace(*((0.7, 0.1) if on_sphere else (0.5, 0.005)), length)
        chosen, steps = (backend.put(x[share], dtype) for x in (points, units))
        return climb(method, chosen, steps, rates, max(starts // (4 * terms), 2), problem.cost)

    if terms == 1 or not isinstance(prior, Generator):
        return best(scores, slice(None))
    size, far = prior.latent_dim, best(scores, slice(count // 3 + 1))
    points[:, size:] = sizes * rng.normal(size=(count, size))
    near = best(near_scores, slice(None))
    return np.vstack([_apart(near, _gap(near, 1)), far])


def _screened(problem: Ratio, starts: int, rng: np.random.Generator) -> Array:
    """Each the best of a few random points whose signals are not zero. A dead prior gives none."""
    live, dead = list[tuple[float, Array]](), problem.matrix.shape[1] + 1
    for _ in range(starts * MOST_DRAWS // BATCH):
        points = np.array([_draw(problem, rng) for _ in range(BATCH)])
        live += [x for x in zip(_values(problem, points), points, strict=True) if x[0] < dead]
        if len(live) >= starts * SCREENED:
            break
    groups = (live[i : i + SCREENED] for i in range(0, min(len(live), starts * SCREENED), SCREENED))
    return np.array([min(group, key=lambda pair: pair[0])[1] for group in groups])


def _descended(
    problem: Ratio, firsts: Array, aim: float, steps: int, dtype: type = float, singly: bool = False
) -> tuple[Array, Array]:
    """The values and points at which L-BFGS ends, best first."""
    there = problem if dtype is float else _moved(problem, CPU, dtype)

    def run(part: slice) -> tuple[Array, Array]:
        return descend(lambda at: _objective(there, at.astype(dtype)), firsts[part], steps, aim)

    parts = [slice(i, i + 1) for i in range(len(firsts))]
    found = threads.spread(run, parts if singly else threads.cut(len(firsts), problem.cost))
    values, points = map(np.concatenate, zip(*found, strict=True))
    return np.sort(values), points[np.argsort(values)]


def _finished(problem: Ratio, firsts: Array, aim: float) -> Array:
    """Best first. On a large network a step for one point costs far less than one for two."""
    weights = not isinstance(problem.prior, Generator)  # which settle more slowly than a latent
    if problem.cost <= LARGE:
        values, points = _descended(problem, firsts, aim, FULL_STEPS if weights else STEPS)
    else:
        dtype = _precision(problem, firsts) if problem.terms == 1 else float
        points = _descended(problem, firsts, aim, LEGS[0], dtype)[1][: max(len(firsts) // 10, 1)]
        steps = 2 * FULL_STEPS if weights else LEGS[1]
        values, points = _descended(problem, points, aim, steps, dtype, singly=True)
    if values[0] > aim + 1e-3 * max(abs(aim), 1):
        return points
    # So near the bound, the bracket may close. Single precision can seem to have reached it.
    return _descended(problem, points[:1], aim, FULL_STEPS)[1]


def search(
    problem: Ratio,
    span: Span,
    enough: float,
    starts: int,
    rng: np.random.Generator,
    backend: Backend,
) -> list[list[Array]]:
    """The best few points for sign·‖Ax‖²/‖x‖², each a list of `terms` flat points of the prior.

    The work grows with `starts`, and stops early once the value reaches `enough`.
    """
    matrix, prior, restore = _condition(problem.matrix, problem.prior, span)
    gain = float(np.sum(matrix**2)) / matrix.shape[1] or 1.0
    _, _, terms, _, radius = problem = problem._replace(matrix=matrix / np.sqrt(gain), prior=prior)
    firsts = _screened(problem, max(starts, FEWEST * (problem.cost <= LARGE)), rng)
    if starts > FEW or backend.crowding > 1:
        # From its own stream, so that the other end's lone starts do not depend on it.
        firsts = np.array([*firsts, *_crowd(problem, starts, rng.spawn(1)[0], backend)])
    if not len(firsts):
        return []
    return [
        [restore(confine(point, radius)[0]) for point in stacked.reshape(terms, -1)]
        for stacked in _finished(problem, firsts, -enough / gain)[:2]
    ]
