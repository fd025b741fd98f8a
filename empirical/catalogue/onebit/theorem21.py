"""Theorem 2.1 of the one-bit paper: the statistical rate, one size at a time.

Equation 4 reads ε ≤ Cλ·log(λm)·√((kn·log(ed) + k·log(2R) + k·log m + u)/m). For one target of a
random network the logarithms and n are slack that would hide a wrong exponent. So the claims test
laws at or near the sharp Cλ√(k/m), which imply the printed one.
"""

import math

import numpy as np

import priorcheck as pc

from ..shared.internals import Array
from . import theorem21_exhibits as exhibits
from .recovery import SMALL, laplace_runs, planar_errors, recovery_error, repeated, rms


@pc.claim(
    "onebit.theorem21",
    title="The error falls like λ/√m",
    source="Theorem 2.1",
    sizes={"accuracy": [0.1, 0.5], "surplus": [1, 8]},
    draw=lambda rng, accuracy, surplus: repeated(rng, SMALL, accuracy, surplus=surplus),
    draws=60,
    tightened=[{"dither_power": -3}, {"dither_power": 0.85}, {"rate": 0.65}],
    exhibit=exhibits.against_sparsity,
    sharp=exhibits.rate_constant,
)
def theorem21(
    G: pc.Generator,
    x0: Array,
    b: Array,
    m: int,
    dither: float,
    *,
    dither_power: float = 1,
    rate: float = 0.5,
) -> pc.Comparison:
    r"""If $\lambda \geq 4C_{a,\xi,R}\log(64C_{a,\xi,R}/\varepsilon)$, any minimiser of the risk
    has $\|G(\hat x) - G(x_0)\| \leq C\lambda\sqrt{k/m}$.

    This is Equation 4 without $n$ and its logarithms, and so stronger. Here $k = n = 2$,
    $\|G(x_0)\| = 1$, $a$ is Gaussian, $\lambda$ is the least allowed at $c_1 = 1$ times the surplus,
    and $m = k\lambda^2/\varepsilon^2$. Each draw is the mean error of 16 runs, at exact minimisers.
    """
    form = dither ** (dither_power - 1) * (G.latent_dim * dither**2 / m) ** rate
    return pc.at_most(planar_errors(G, x0, b).mean(), form, "error")


@pc.claim(
    "onebit.theorem21.latent",
    title="The error grows like √k",
    source="Theorem 2.1",
    sizes={"k": [8, 64]},
    draw=lambda rng, k: repeated(rng, [k, 5 * k, 10 * k], 0.2, runs=max(32 // k, 1)),
    draws=70,
    tightened={"power": 0.35},
)
def latent(
    G: pc.Generator, x0: Array, b: Array, m: int, dither: float, *, power: float = 0.5
) -> pc.Comparison:
    r"""The constant $C$ in $C\lambda\sqrt{k/m}$ does not grow with $k$.

    The networks are $k \to 5k \to 10k$, and $m$ grows like $k$, as the theorem asks. The printed
    $\log(ed)$ is left out. The error is the RMS over 32 or more latent coordinates, from descent
    with the negation step, whose end is not certified to be the global minimiser.
    """
    error = rms([recovery_error(G, x0, run) for run in b])
    return pc.at_most(error, dither * G.latent_dim**power / m**0.5, "error")


@pc.claim(
    "onebit.theorem21.depth",
    title="The error grows more slowly than √n",
    source="Theorem 2.1",
    sizes={"n": [2, 16]},
    draw=lambda rng, n: repeated(rng, [2, *[40] * n], 0.2),
    draws=80,
    tightened={"power": -0.1},
)
def depth(
    G: pc.Generator, x0: Array, b: Array, m: int, dither: float, *, power: float = 0.2
) -> pc.Comparison:
    r"""The constant $C$ in $C\lambda n^{1/5}\sqrt{k/m}$ does not grow with the depth $n$, for which
    the theorem allows $\sqrt{n}$.

    Remark 2.1 asks whether $n$ is needed at all. For one target of a random planar network the
    error grows by about a sixth from 2 layers to 16; other networks, or all targets, may need more.
    """
    return pc.at_most(
        planar_errors(G, x0, b).mean(), dither * (2 / m) ** 0.5 * G.depth**power, "error"
    )


@pc.claim(
    "onebit.theorem21.dimension",
    title="The error does not grow with d",
    source="Theorem 2.1",
    sizes={"d": [20, 640]},
    draw=lambda rng, d: repeated(rng, [2, 20, d], 0.2),
    draws=50,
    tightened={"log_power": -0.5},
)
def dimension(
    G: pc.Generator, x0: Array, b: Array, m: int, dither: float, *, log_power: float = 0
) -> pc.Comparison:
    r"""The constant $C$ in $C\lambda\sqrt{k/m}$ does not grow with the dimension $d$, for which the
    theorem allows $\sqrt{\log(ed)}$.

    That factor pays for a union over all linear pieces, and one target meets only those near it.
    """
    form = dither * (2 / m) ** 0.5 * math.log(G.output_dim) ** log_power
    return pc.at_most(planar_errors(G, x0, b).mean(), form, "error")


@pc.claim(
    "onebit.theorem21.radius",
    title="R enters only through λ",
    source="Theorem 2.1",
    sizes={"R": [1, 64]},
    draw=lambda rng, R: repeated(rng, SMALL, 0.2, radius=R),
    draws=30,
    tightened={"power": -0.15},
)
def radius(
    G: pc.Generator, x0: Array, b: Array, m: int, dither: float, *, power: float = 0
) -> pc.Comparison:
    r"""For $\|G(x_0)\| = R$ and the least $\lambda$, which grows like $R\log R$, the constant $C$
    in $C\lambda\sqrt{k/m}$ does not grow with $R$.

    The printed $k\log(2R)$ is left out. Here $m$ is such that the error is about $R/5$.
    """
    form = dither * (2 / m) ** 0.5 * np.linalg.norm(G(x0)) ** power
    return pc.at_most(planar_errors(G, x0, b).mean(), form, "error")


@pc.claim(
    "onebit.theorem21.confidence",
    title="Failure probability e⁻ᵘ costs a factor √u",
    source="Theorem 2.1",
    sizes={"runs": [3, 100]},
    draw=lambda rng, runs: repeated(rng, SMALL, 0.2, runs=runs),
    draws=100,
    tightened={"power": 0},
)
def confidence(
    G: pc.Generator, x0: Array, b: Array, m: int, dither: float, *, power: float = 0.5
) -> pc.Comparison:
    r"""For a fixed network and $u \geq 1$, the error is at most $C\lambda\sqrt{u/m}$ with
    probability $1 - c_3 e^{-u}$.

    The worst of $e^u$ independent runs stands for that quantile, so growth as a power of the
    logarithm of their number is growth as a power of $u$.
    """
    form = dither * math.log(len(b)) ** power / m**0.5
    return pc.at_most(planar_errors(G, x0, b).max(), form, "worst error")


@pc.claim(
    "onebit.theorem21.heavy-tails",
    title="The rate holds for sub-exponential vectors and noise",
    source="Assumption 2.1",
    sizes={"accuracy": [0.05, 0.5]},
    draw=laplace_runs,
    draws=40,
    tightened={"rate": 0.6},
    exhibit=exhibits.over_laws,
)
def heavy_tails(
    G: pc.Generator, x0: Array, b: Array, m: int, dither: float, *, rate: float = 0.5
) -> pc.Comparison:
    r"""The rate $C\lambda\sqrt{k/m}$ holds for Laplace $a$ and $\xi$.

    Here $\lambda = \log(64/\varepsilon)$, under a quarter of the theorem's, which only adds bias.
    Student's $t_3$ is outside the assumption. Its bias falls only like $1/\lambda$, so $\lambda$
    must grow like $m^{1/4}$ and the error falls like $m^{-1/4}$.
    """
    return pc.at_most(planar_errors(G, x0, b).mean(), (2 * dither**2 / m) ** rate, "error")
