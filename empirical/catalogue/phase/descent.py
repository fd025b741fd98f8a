"""Subgradient descent with negation, at widths that a computer can store."""

import numpy as np

import priorcheck as pc

from ..shared.internals import Instance, gaussian_matrix

STEPS = 100


def _draw(rng: np.random.Generator) -> Instance:
    """Only a seed, since a witness would have to store dozens of networks."""
    return {"seed": int(rng.integers(2**32))}


def _speed(seed: int) -> float:
    """The c for which the error falls by 1 − cα/2ᵈ a step, on average over one whole run."""
    G, rng = pc.Generator.gaussian([4, 100, 300], seed=seed), np.random.default_rng(seed)
    A, x0, start = gaussian_matrix(rng, 150, 300), G.start(rng), G.start(rng)
    step = 2**G.depth / G.depth**2
    path = pc.subgradient_descent(
        G, np.abs(A @ G(x0)), A, start=start, step=step, steps=STEPS, model="magnitude"
    )
    rate = (np.linalg.norm(path.x - x0) / np.linalg.norm(start - x0)) ** (1 / STEPS)
    return (1 - rate) * 2**G.depth / step


def _typical(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    median = np.median([_speed(**_draw(rng)) for _ in range(41)])
    name = "c in the rate 1 − cα/2ᵈ, median at 4 → 100 → 300"
    return [pc.exhibits.Row(name, "7/8, for wide networks", f"{median:.2f}", "estimate")]


@pc.claim(
    "phase.long.theorem3.measured",
    title="In our runs at real widths, descent mostly converges, and 1 in 20 stalls",
    source="beside Theorem 3 of the long version, with its Algorithm 1",
    role="addition",
    probability=0.75,
    draw=_draw,
    draws=150,
    tightened={"c": 0.55},
    sharp=_typical,
)
def measured(seed: int, *, c: float = 0.25) -> pc.Comparison:
    r"""With probability 0.75, for a Gaussian $4 \to 100 \to 300$ network, $m = 150$, no noise and a
    Gaussian start, Algorithm 1 with $\alpha = 2^d/d^2$ has $\|x_t - x_*\| \leq (1 - \frac14\alpha/2^d)^t
    \|x_0 - x_*\|$ at $t = 100$.

    This is our measurement, and no evidence for or against Theorem 3: these networks are far from
    its hypotheses, and the $\frac14$, the step's $c_3 = 1$ and the probability are ours. The theorem
    has $\frac78$, once the iterates are near $x_*$; here the steps that lead there count too.

    Of 1,000 further runs, 7% missed this rate, and 5% stalled: they were still more than
    $\|x_*\|/2$ from $x_*$ after 1,000 steps. The probability leaves room to be shown by 150 draws.
    """
    return pc.at_least(_speed(seed), c, "c in the rate")
