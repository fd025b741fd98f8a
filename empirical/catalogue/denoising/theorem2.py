"""Denoising by descent with negation. Here W has N(0, 2/rows) entries, so ‖G(x)‖ is about ‖x‖."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.linalg import norm

import priorcheck as pc

from ..shared.internals import Array, Instance, Step, tape, tends_to
from ..shared.networks import gaussian_network, loss_on_the_ray
from ..shared.notation import storable


@pc.claim(
    "denoising.theorem2",
    title="Descent removes all but about k/n of the noise, read with K ≤ 1 and d ≥ 2",
    source="Theorem 2",
)
def theorem2() -> Step:
    r"""Let $d \geq 2$ and $K \leq 1$. If each $W_i/\sqrt{2}$ has the WDC with $\varepsilon = K/d^{90}$,
    and $\omega^2 = 18\sigma^2\frac{k}{n}\log(n_1^d \cdots n_d)$ is small, then with high probability
    descent with negation ends within $K_8\omega$ of $x_*$.

    Both limits are our reading: the proof takes $K$ small, and quotes lemmas for $d \geq 2$. The
    second layer has at least two inputs, so the floor of onebit.wdc.floor asks for $2/\varepsilon - 4$
    rows, which is compared with all that a 64-bit computer can address. It says nothing against
    the theorem, whose authors call their powers of $d$ conservative.
    """
    pc.vacuous_unless(storable(2.0**-90))
    return Step("convergence on such a network", holds=False, tool="no tool")


def _network(rng: np.random.Generator, widths: Sequence[int]) -> pc.Generator:
    drawn = gaussian_network(rng, widths)
    return pc.Generator([math.sqrt(2) * W for W in drawn.weights])


@tape.search
def _squared_error(k: int, seed: int) -> float:
    """Of one run of the paper's experiment, over σ²k/n."""
    rng = np.random.default_rng(seed)
    G, (x, start) = _network(rng, [k, 500, 1500]), rng.normal(size=(2, k))
    y = G(x) + 0.5 * rng.normal(size=1500) / math.sqrt(1500)
    end = pc.subgradient_descent(G, y, start=start, step=0.7, steps=60).x
    return float(norm(G(end) - G(x)) ** 2 / (0.25 * k / 1500))


def _experiment(rng: np.random.Generator) -> Instance:
    return {"k": int(rng.choice([10, 20, 40])), "seed": int(rng.integers(2**32))}


def _share_kept(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    share = np.median([_squared_error(**_experiment(rng)) for _ in range(11)])
    printed = f"(1.2·K₈)² × {18 * math.log(500**2 * 1500):.0f}"
    return [
        pc.exhibits.Row(
            "squared error over σ²k/n, median of 11", printed, f"{share:.1f}", "estimate"
        )
    ]


@pc.claim(
    "denoising.theorem2.measured",
    title="At real widths, the squared error is about σ²k/n",
    source="Theorem 2",
    role="addition",
    probability=0.9,
    draw=_experiment,
    draws=50,
    tightened={"c": 0.8},
    sharp=_share_kept,
)
def measured(k: int, seed: int, *, c: float = 3) -> pc.Comparison:
    r"""With probability 0.9, descent with negation from a random start ends with
    $\|G(\hat x) - G(x_*)\|^2 \leq 3\sigma^2 k/n$.

    This is the paper's experiment: Gaussian $k \to 500 \to 1500$ networks and $\sigma^2 = 0.25$. We
    take $k$ = 10, 20 or 40, and 60 steps of size 0.7. The theorem's logarithm is left out, so this
    asks more. The width matters: on $16 \to 100 \to 200$, descent can stall far from $x_*$.
    """
    return pc.at_most(_squared_error(k, seed), c, "squared error over σ²k/n")


def _no_constant_works() -> list[Step]:
    """Fix a network and the constants. Start outside the ball, and scale x* and x₀ by s."""
    from sympy import symbols

    K2, loss, d, s = symbols("K2 f d s", positive=True)
    statement = "the bound on N tends to 0 with s, so N = 0, while x₀ stays outside the ball"
    return [tends_to(statement, K2 * d**86 * s**2 * loss / s, s, 0, 0)]


@pc.claim(
    "denoising.theorem2.steps",
    title="The number of steps, with ‖x*‖",
    source="Theorems 2 and 5",
    role="detail",
    cases=[{"d": 2, "truth": 1e-28, "ratio": 3.0}],
    every_constant=_no_constant_works,
)
def steps(
    d: int, truth: float, ratio: float, *, K: float = 1, K2: float = 1, K5: float = 1
) -> pc.Comparison:
    r"""Under the theorem's hypotheses, after some $N \leq K_2 d^{86}f(x_0)/\|x_*\|$ steps,
    $\|x_i - x_*\| \leq K_5 d^{-36}\|x_*\| + K_6 d^6\omega$.

    A square is missing: the proof arrives at $\|x_*\|^2$. As printed, the bound on $N$ falls below 1
    when $x_*$ and $x_0$ shrink together.

    The witness has $d = 2$, no noise, $x_0 = 3x_*$ and 1 for every constant. It stores no matrix,
    since the WDC with $\varepsilon = K/d^{90}$ alone bounds $f(x_0)$ enough to force $N = 0$. So it
    applies to every network that has it, whatever its $k$.
    """
    loss = 2**d * loss_on_the_ray(d, K / d**90, truth, ratio)
    pc.assume(K2 * d**86 * loss / truth < 1)
    return pc.at_most(abs(ratio - 1), K5 / d**36, "relative error at N = 0")


def _scaled(rng: np.random.Generator, shrink: float) -> Instance:
    x, start = np.linalg.qr(rng.normal(size=(4, 2)))[0].T / shrink
    return {"G": _network(rng, [4, 60, 200]), "x": x, "start": start}


@pc.claim(
    "denoising.theorem2.steps.repaired",
    title="With ‖x*‖², it does not depend on the scale",
    source="Theorems 2 and 5",
    role="repair",
    sizes={"shrink": [1, 10, 10_000]},
    draw=_scaled,
    tightened={"power": 1.8},
)
def steps_repaired(G: pc.Generator, x: Array, start: Array, *, power: float = 2) -> pc.Comparison:
    r"""At a fixed depth, the iterates stay within $\|x_*\|/10$ of $x_*$ after $N \leq
    Cf(x_0)/\|x_*\|^2$ steps.

    The networks are Gaussian, $4 \to 60 \to 200$, with no noise. $x_0$ and $x_*$ are orthogonal and
    have one length, which is divided by up to 10,000. At these widths a rare run stalls, and is
    counted as missing the hypotheses.
    """
    path = pc.subgradient_descent(G, G(x), start=start, step=0.5, steps=60)
    last = np.flatnonzero(norm(path.latents - x, axis=1) > norm(x) / 10).max()
    pc.assume(bool(last < 60))
    return pc.at_most(last + 1, path.losses[0] / norm(x) ** power, "steps")
