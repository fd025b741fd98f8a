"""For users' own test suites: strategies, claims as assertions, and a gradient check."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.effort import Effort, stream
from priorcheck.empirical.engine.checking import check
from priorcheck.empirical.engine.claims import Claim
from priorcheck.empirical.engine.findings import Finding
from priorcheck.empirical.strategies import (
    decoders,
    generators,
    hard_pairs,
    layers,
    rngs,
    sensing_matrices,
)
from priorcheck.theory.arguments import Array, real_array

__all__ = [
    "assert_claim",
    "check_gradient",
    "decoders",
    "generators",
    "hard_pairs",
    "layers",
    "rngs",
    "sensing_matrices",
]

_STEPS = 10.0 ** -np.arange(3, 9)


def assert_claim(claim: Claim, *, effort: Effort = "normal", seed: int = 0) -> Finding:
    """Fail, with the counterexample, unless the claim comes out proved or supported."""
    __tracebackhide__ = True
    finding = check(claim, effort=effort, seed=seed)
    if finding.verdict in ("proved", "supported"):
        return finding
    lines = [f"{finding.id} is {finding.verdict} (seed {seed}). {finding.summary}"]
    with np.printoptions(precision=17, threshold=60):
        lines += [
            f"  {name} = {value!r}"
            for name, value in (finding.witness.instance if finding.witness else {}).items()
        ]
    raise AssertionError("\n".join(lines))


def check_gradient(
    function: Callable[[Array], ArrayLike],
    gradient: Callable[[Array], ArrayLike],
    x: ArrayLike,
    *,
    rtol: float = 1e-6,
    directions: int = 8,
    seed: int = 0,
) -> None:
    """Fail unless `gradient(x)` matches central differences of a scalar `function` at x.

    Each random direction is tried at several step sizes, so that a ReLU's kink nearby does not
    fail a right gradient. On a kink there is no gradient to check, and the message says so.
    """
    __tracebackhide__ = True
    x = real_array("x", x)
    claimed = np.asarray(gradient(x.copy()), dtype=float)
    if claimed.shape != x.shape:
        raise AssertionError(f"the gradient has shape {claimed.shape} but x has shape {x.shape}")

    def value(point: Array) -> float:
        return float(np.asarray(function(point)).item())

    centre, steps = value(x.copy()), _STEPS * (np.linalg.norm(x) or 1)
    rounding = 8 * np.finfo(float).eps * abs(centre) / steps
    for direction in stream(seed, "gradient").normal(size=(directions, *x.shape)):
        direction /= np.linalg.norm(direction)
        slope, typical = np.sum(claimed * direction), np.linalg.norm(claimed) / np.sqrt(x.size)
        forward, backward = (
            np.array([value(x + t * direction) - centre for t in side]) / side
            for side in (steps, -steps)
        )
        errors = np.abs((forward + backward) / 2 - slope)
        # Only the longest step is excused its rounding: the others' could hide a real error.
        if not (errors <= rtol * typical + rounding[0]).any():
            kink = abs(forward[-2] - backward[-2]) > 1e-2 * typical + 2 * rounding[-2]
            raise AssertionError(
                f"along a random direction the gradient gives {slope:.9g} but differences give "
                f"{(forward + backward)[errors.argmin()] / 2:.9g}"
                + ("; x seems to be on a kink" if kink else "")
            )
