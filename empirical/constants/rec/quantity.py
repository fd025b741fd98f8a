"""Set-restricted eigenvalue constants: γ‖x‖² ≤ ‖Ax‖² ≤ β‖x‖² on a prior."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.constants.rec import faces as rec_faces
from priorcheck.empirical.constants.rec import search as rec_search
from priorcheck.empirical.constants.rec.unions import union_of
from priorcheck.empirical.constants.signals import accurate_signal, sensing_matrix
from priorcheck.empirical.geometry.span import span_of
from priorcheck.empirical.priors import Prior
from priorcheck.empirical.runtime import tape
from priorcheck.empirical.runtime.devices import Device, require_device
from priorcheck.empirical.runtime.effort import Effort, by_effort, one_thread, stream
from priorcheck.kernels.reference.faces import SIGNS
from priorcheck.theory.domains import Array, positive

Points = list[Array]  # one flat point of the prior, or two for a difference

ENDS = ("gamma", "beta")


@dataclass(frozen=True, eq=False, repr=False)
class RecBracket(Bracket):
    """The bracket on α = max(1 − γ, β − 1), with those on γ and β themselves."""

    gamma: Bracket = field(kw_only=True)
    beta: Bracket = field(kw_only=True)

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}; γ in {self.gamma}, β in {self.beta})"


def _best(
    matrix: Array, prior: Prior, candidates: list[Points], sign: float
) -> tuple[float, Points | None]:
    """The largest sign·‖Ax‖²/‖x‖² among the candidates whose signal is not zero."""
    best: tuple[float, Points | None] = (-np.inf, None)
    for points in candidates:
        signal = accurate_signal(prior, points)
        if np.abs(signal).max() > 1e-290:
            signal = signal / np.abs(signal).max()
            value = sign * float(np.sum((matrix @ signal) ** 2) / np.sum(signal**2))
            best = max(best, (value, points), key=lambda found: found[0])
    return best


def _recall(prior: Prior, witness: Any, names: list[str], radius: float | None) -> Points:
    points = [prior.flatten(witness[name]) for name in names]
    if radius is not None and max(np.linalg.norm(point) for point in points) > radius:
        raise ValueError(f"the stored latent lies outside the radius {radius:g}")
    return points


@tape.search
def rec(
    matrix: ArrayLike,
    prior: Prior,
    over: Literal["range", "differences"] = "range",
    *,
    radius: float | None = None,
    effort: Effort = "normal",
    seed: int = 0,
    device: Device | None = None,
) -> RecBracket:
    """Bracket α = sup |‖Ax‖²/‖x‖² − 1| over the prior's nonzero signals, or their differences.

    The witness holds "weights" for a decoder or "x" for a generator, and for differences "other"
    too. `radius` bounds the norm of the latents of a generator whose range is no cone. The bracket
    is exact for narrow two-layer decoders with few latent channels and for bias-free generators
    with at most two inputs, up to sizes that grow with `effort`. Otherwise the upper end comes
    from a subspace that holds the range.
    """
    matrix = sensing_matrix(matrix, prior)
    if over not in ("range", "differences"):
        raise ValueError(f"over must be 'range' or 'differences', got {over!r}")
    radius = None if radius is None else positive("radius", radius)
    if prior.is_cone:  # every ball of latents then gives the same ratios
        radius = None
    names = [prior.point_name, "other"][: 1 + (over == "differences")]
    starts, looks = by_effort(effort, (3, 5000), (12, 20_000), (60, 400_000))
    rng, stored = stream(seed, "rec"), tape.recall("rec")
    if not stored:  # a replay searches nothing, so it needs no GPU
        require_device(device)

    with one_thread():
        span = span_of(prior.span())
        least, greatest, error = span.gains(matrix)
        margin = error * (2 * greatest + error)
        # Both ends are held as upper bounds on sign·ratio.
        bounds = [-(max(least - error, 0) ** 2), (greatest + error) ** 2]
        method = "singular values on a subspace that holds the range"
        candidates: list[list[Points]] = [[], []]
        if union := union_of(prior, len(names), effort):
            bounds, candidates = rec_faces.solve(matrix, union, bounds, looks)
            method = "all faces of the range's cones"

        brackets = []
        for end, sign in enumerate(SIGNS):
            if stored:
                candidates[end] = [_recall(prior, stored[ENDS[end]], names, radius)]
            value, points = _best(matrix, prior, candidates[end], sign)
            enough = bounds[end] - 1e-9 * abs(bounds[end]) - 2 * margin
            if value < enough and not stored:
                found = rec_search.search(
                    matrix, prior, span, len(names), sign, radius, enough, starts, rng, device
                )
                value, points = _best(matrix, prior, candidates[end] + found, sign)
            if points is None:
                raise ValueError(f"found no nonzero signal among the prior's {over}: is it dead?")
            witness = dict(zip(names, map(prior.unflatten, points), strict=True))
            # A witness is evaluated to 1e-10 of its norm, so it may pass a tight bound by that.
            bound = (
                bounds[end] if value > bounds[end] + 1e-9 * greatest**2 else max(bounds[end], value)
            )
            ends = (value, bound) if sign > 0 else (0 - bound, 0 - value)
            brackets.append(Bracket(*ends, witness, method, margin, infimum=sign < 0).certify())

    gamma, beta = brackets
    tape.record("rec", {"gamma": gamma.witness, "beta": beta.witness})
    worst = gamma if 1 - gamma.upper > beta.lower - 1 else beta
    lower, upper = max(1 - gamma.upper, beta.lower - 1), max(1 - gamma.lower, beta.upper - 1)
    upper = float(np.nextafter(upper, np.inf))
    return RecBracket(lower, upper, worst.witness, method, margin, gamma=gamma, beta=beta).certify()
