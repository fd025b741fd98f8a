"""For users' own test suites: strategies, claims as assertions, and a gradient check."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.engine.checking import check
from priorcheck.empirical.engine.claims import Claim
from priorcheck.empirical.engine.findings import Finding
from priorcheck.empirical.engine.strategies.objects import (
    decoders,
    generators,
    hard_pairs,
    layers,
    rngs,
    sensing_matrices,
)
from priorcheck.empirical.runtime import Array, Effort, real_array, stream
from priorcheck.signatures import readable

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


def assert_claim(
    claim: Claim, *, proved: bool = False, effort: Effort = "normal", seed: int = 0
) -> Finding:
    """Fail, with the counterexample, unless the claim comes out proved or supported.

    claim: a function decorated with `pc.claim`.
    proved: fail also if the claim is only supported.
    effort: how hard to attack it: "quick", "normal" or "thorough".
    seed: fixes the instances that are tried.

    >>> pc.testing.assert_claim(pc.claim("powers")(lambda: pc.at_most(2**10, 3**7)), proved=True).id
    'powers'
    """
    __tracebackhide__ = True
    finding = check(claim, effort=effort, seed=seed)
    if finding.verdict == "proved" or (finding.verdict == "supported" and not proved):
        return finding
    verdict = "supported, but not proved" if finding.verdict == "supported" else finding.verdict
    lines = [f"{finding.id} is {verdict} (seed {seed}). {finding.summary}"]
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

    >>> pc.testing.check_gradient(lambda x: x @ x, lambda x: 2 * x, [1.0, 2.0])
    """
    __tracebackhide__ = True
    x = real_array("x", x)
    claimed = np.asarray(gradient(x.copy()), dtype=float)
    if claimed.shape != x.shape:
        raise AssertionError(f"the gradient has shape {claimed.shape} but x has shape {x.shape}")

    if not np.isfinite(claimed).all():
        raise AssertionError(f"the gradient is not finite: {claimed}")
    centre, norm = np.asarray(function(x.copy())), float(np.linalg.norm(x))
    eps = float(np.finfo(centre.dtype if centre.dtype.kind == "f" else float).eps)
    steps = 10.0 ** np.arange(np.log10(max(norm, 1)) - 1, np.log10(min(norm or 1, 1)) - 9, -1)
    allowed = rtol * np.linalg.norm(claimed) / np.sqrt(x.size)
    for direction in stream(seed, "gradient").normal(size=(directions, *x.shape)):
        direction /= np.linalg.norm(direction)
        ahead, behind = (
            np.array([np.asarray(function(x + t * direction)).item() for t in side])
            for side in (steps, -steps)
        )
        slopes = (ahead - behind) / (2 * steps)
        bends = np.abs(ahead + behind - 2 * centre.item()) / steps
        # What rounding, of the values and of the points, and the step's own length can do.
        doubts = (
            4 * eps * (np.abs(ahead) + np.abs(behind) + norm * (bends + np.abs(slopes))) / steps
        )
        doubts = np.nan_to_num(doubts[1:] + np.abs(np.diff(slopes)), nan=np.inf)
        slope, best = np.sum(claimed * direction), int(doubts.argmin()) + 1
        trusted = doubts <= 10 * doubts.min() + allowed
        if not (np.abs(slopes[1:] - slope) <= allowed + doubts)[trusted].any():
            kink = bends[best] > 0.5 * bends[best - 1] > 100 * doubts.min()
            raise AssertionError(
                f"along a random direction the gradient gives {slope:.9g} but differences give "
                f"{slopes[best]:.9g}{'; x seems to be on a kink' if kink else ''}"
            )


for _name in __all__:
    readable(globals()[_name])
