"""Why dithering works: b is nearly unbiased, provided that the noise ignores the vectors."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np
from hypothesis import strategies as st
from scipy.integrate import quad

import priorcheck as pc

from ..shared.internals import Instance, Law, Step, clipping_bias, dither_gain, identity, tends_to
from . import dither_exhibits as exhibits

# ‖a‖_ψ1 = sup ‖a‖_p/p is reached at p = 1 for each of these.
PSI_1: dict[Law, float] = {
    "gaussian": math.sqrt(2 / math.pi),
    "rademacher": 1.0,
    "laplace": math.sqrt(0.5),
}


@pc.claim(
    "onebit.dither",
    title="The theorem's dither leaves b nearly unbiased",
    source="λ in Theorem 2.1",
    role="addition",
    forall={
        "law": st.sampled_from([*PSI_1, "spike"]),
        "log_accuracy": st.floats(-30, -1e-3),
        "log_radius": st.floats(0, 15),
        "overshoot": st.floats(0, 20),
    },
    draws=100,
    tightened=[{"share": 1e-6}, {"share": 0.01}, {"factor": 2.5}],
    exhibit=exhibits.over_laws,
)
def dither(
    law: Law | Literal["spike"],
    log_accuracy: float,
    log_radius: float,
    overshoot: float,
    *,
    factor: float = 4,
    share: float = 1,
) -> pc.Comparison:
    r"""For sub-exponential $a$, $\|G(x_0)\| \leq R$, $C = \max(c_1 R\|a\|_{\psi_1}, 1)$ and
    $\lambda \geq 4C\log(64C/\varepsilon)$, $\|\mathbb{E}\,b - G(x_0)\| \leq \varepsilon$.

    Attacked at $c_1 = 1$, for a signal along an axis, where the bias has a closed form. The usual
    laws leave a factor of a million. A spike leaves 100: it is $\pm t$ with probability
    $e^{-t/e}/4$, for $t$ an overshoot past $\lambda/R$, and otherwise at most 1 in size, so that its
    variance is 1 and $\|a\|_{\psi_1} \leq 1$. Student's $t_3$ is rightly excluded.
    """
    accuracy, radius = math.exp(log_accuracy), math.exp(log_radius)
    tail = max(radius * (1 if law == "spike" else PSI_1[law]), 1)
    edge = factor * tail * math.log(64 * tail / accuracy) / radius
    if law == "spike":
        bias = math.exp(-(edge + overshoot) / math.e) / 4 * (edge + overshoot) * overshoot
    else:
        bias = clipping_bias(edge, law)
    return pc.at_most(radius * bias / accuracy, share, "bias / ε")


@pc.claim(
    "onebit.dither.gaussian",
    title="For Gaussian vectors, clipping only shrinks b",
    source="beside Theorem 2.1",
    role="addition",
    forall={"dither": st.floats(0.01, 20), "noise": st.floats(0, 5)},
    draws=50,
    exhibit=exhibits.simulated,
    tightened={"scale": 1.001},
)
def gaussian(dither: float, noise: float, *, scale: float = 1) -> pc.Comparison:
    r"""For Gaussian $a$ and independent $\xi \sim N(0, \sigma^2)$, $\mathbb{E}\,b = G(x_0)\,
    \mathrm{erf}(\lambda/\sqrt{2(\|G(x_0)\|^2 + \sigma^2)})$.

    Given the reading $z$, the mean of $\lambda y$ is $z$ clipped to $\pm\lambda$, and that of $a$
    is $G(x_0)\,z/\mathrm{Var}\,z$. Their product is integrated numerically, at $\|G(x_0)\| = 1$.
    """
    edge = dither / math.hypot(1, noise)

    def integrand(z: float) -> float:
        return z * min(z, edge) * math.exp(-z * z / 2) * math.sqrt(2 / math.pi)

    mean = quad(integrand, 0, 30, points=[edge], epsabs=1e-13, epsrel=1e-12)[0]
    return pc.close_to(dither_gain(scale * dither, 1, noise), mean, "gain")


def _limiting_error(accuracy: float, coupling: float, surplus: float) -> float:
    """‖G(x̂) − G(x0)‖ at m = ∞, for ‖G(x0)‖ = 1 and ξ = −coupling·⟨a, G(x0)⟩.

    Then b is a multiple of G(x0), so it lies in the range of G and equals G(x̂).
    """
    tail = max(PSI_1["gaussian"] * (1 + coupling), 1)
    dither = surplus * pc.theory.least_dither(accuracy, tail)
    return 1 - (1 - coupling) * dither_gain(dither, 1 - coupling)


def _couplings(rng: np.random.Generator) -> Iterator[Instance]:
    return ({"accuracy": 0.1, "coupling": step / 40, "surplus": 1.0} for step in range(21))


def _no_constant_helps() -> list[Step]:
    """Larger c₁ and c₂ only raise λ and m, and the error tends to at least ½ for every λ."""
    from sympy import Rational, Symbol, erfc, exp, integrate, oo, pi, sqrt

    a, edge, half = Symbol("a", real=True), Symbol("lambda", positive=True), Rational(1, 2)
    density = 2 * exp(-(a**2) / 2) / sqrt(2 * pi)
    gain = integrate(a**2 / 2 * density, (a, 0, 2 * edge))
    gain += integrate(a * edge * density, (a, 2 * edge, oo))
    error = half + erfc(sqrt(2) * edge) / 2
    return [
        identity(
            "with ξ = −⟨a, G(x₀)⟩/2 the limiting error is ½ + erfc(√2·λ)/2",
            (1 - gain).rewrite(erfc),
            error,
        ),
        tends_to("it falls no lower than ½ as λ grows", error, edge, oo, half),
    ]


@pc.claim(
    "onebit.theorem21.dependent-noise",
    title="Any sub-exponential noise will do",
    source="Assumption 2.1",
    role="hypothesis",
    aimed=_couplings,
    every_constant=_no_constant_helps,
    exhibit=lambda rng: exhibits.over_measurements(rng, coupled=True),
)
def dependent_noise(accuracy: float, coupling: float, surplus: float) -> pc.Comparison:
    r"""Theorem 2.1 holds whenever $a$ is centred, isotropic and sub-exponential and $\xi$ is
    sub-exponential: for large $m$ the error is at most $\varepsilon$.

    The assumption omits that $\xi$ is independent of $a$, which is surely meant. The noise
    $\xi = -\kappa\langle a, G(x_0)\rangle$ turns the data into those of $(1 - \kappa)G(x_0)$. The
    error compared is the limit as $m \to \infty$, for Gaussian $a$.
    """
    pc.assume(0 < accuracy < 1 and 0 <= coupling <= 1 and surplus >= 1)
    return pc.at_most(_limiting_error(accuracy, coupling, surplus), accuracy, "limiting error")


@pc.claim(
    "onebit.theorem21.dependent-noise.repaired",
    title="Noise that is independent of the vectors will",
    source="Assumption 2.1",
    role="repair",
    forall={
        "accuracy": st.floats(1e-9, 0.999),
        "noise": st.floats(0.01, 100),
        "overshoot": st.floats(-10, 10),
    },
    draws=100,
    tightened=[{"share": 0}, {"share": 3e-5}],
    exhibit=lambda rng: exhibits.over_measurements(rng, coupled=False),
)
def independent_noise(
    accuracy: float, noise: float, overshoot: float, *, share: float = 1
) -> pc.Comparison:
    r"""If $\xi$ is also independent of $a$, the error tends to at most $\varepsilon$ as
    $m \to \infty$.

    For Gaussian $a$ and $\|G(x_0)\| = 1$, Stein's lemma makes that limit the probability that a
    reading is clipped. The attack is at $c_1 = 1$, on noise that is $\pm t$ with probability
    $e^{-t/(e\sigma)}$ and otherwise 0, so that $\|\xi\|_{\psi_1} \leq \sigma$, with $t$ near
    $\lambda$. onebit.theorem21.heavy-tails measures the rate under Laplace noise.
    """
    tail = max(math.sqrt(2 / math.pi) + noise, 1)
    dither = 4 * tail * math.log(64 * tail / accuracy)
    chance = math.exp(-(dither + overshoot) / (math.e * noise))
    beyond = [math.erfc(gap / math.sqrt(2)) for gap in (-overshoot, 2 * dither + overshoot, dither)]
    error = chance * (beyond[0] + beyond[1]) / 2 + (1 - chance) * beyond[2]
    return pc.at_most(error / accuracy, share, "limiting error / ε")
