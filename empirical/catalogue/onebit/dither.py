"""Why dithering works: b is nearly unbiased, provided that the noise ignores the vectors."""

import math
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from hypothesis import strategies as st
from scipy.integrate import quad

from priorcheck import theory
from priorcheck.empirical.catalogue.onebit.recovery import (
    DITHER,
    network,
    recovery_error,
    rms,
    seed_from,
    unit_latent,
)
from priorcheck.empirical.engine.claims import Instance, claim
from priorcheck.empirical.engine.comparisons import Comparison, assume, at_most, close_to
from priorcheck.empirical.measurements.onebit import ClippingWarning, onebit
from priorcheck.empirical.runtime.exhibits import Chart, Exhibit, Row, Series
from priorcheck.theory.onebit import Law, clipping_bias, dither_gain
from priorcheck.theory.steps import Step, identity, tends_to

# ‖a‖_ψ1 = sup ‖a‖_p/p is reached at p = 1 for each of these.
PSI_1: dict[Law, float] = {
    "gaussian": math.sqrt(2 / math.pi),
    "rademacher": 1.0,
    "laplace": math.sqrt(0.5),
}


def _measured_gain(rng: np.random.Generator, dither: float, **sensing: Any) -> float:
    with warnings.catch_warnings(action="ignore", category=ClippingWarning):
        return float(onebit([1.0], 200_000, dither=dither, seed=seed_from(rng), **sensing).b[0])


def _over_laws(rng: np.random.Generator) -> Exhibit:
    laws: dict[Law, str] = {"gaussian": "Gaussian", "laplace": "Laplace", "student": "Student t₃"}
    dithers = np.geomspace(0.3, 50, 100)
    series = [
        Series(name, dithers, [max(clipping_bias(t, law), 1e-8) for t in dithers])
        for law, name in laws.items()
    ]
    allowed = np.geomspace(1e-3, 0.999, 20)
    series.append(
        Series("ε at its least λ", [*map(theory.least_dither, allowed)], allowed, "limit")
    )
    least = theory.least_dither(0.1)
    rows = [
        Row(
            f"bias at ε = 0.1 and λ = {least:.1f}, {name} a",
            "≤ 0.1" if law in PSI_1 else "not covered",
            f"{clipping_bias(least, law):.2g}",
            "exact",
        )
        for law, name in laws.items()
    ]
    rows.append(
        Row(
            "bias at λ = 1, Laplace a, from 200,000 bits",
            f"{clipping_bias(1, 'laplace'):.3f} by the formula",
            f"{1 - _measured_gain(rng, 1, vectors='laplace'):.3f}",
            "estimate",
        )
    )
    return Exhibit(
        rows,
        [Chart(r"$\lambda/\|G(x_0)\|$", "relative bias of $b$, down to $10^{-8}$", series, "xy")],
    )


@claim(
    "onebit.dither",
    title="The theorem's dither leaves b nearly unbiased",
    source="λ in Theorem 2.1",
    role="proof step",
    forall={
        "law": st.sampled_from(list(PSI_1)),
        "log_accuracy": st.floats(-30, -1e-3),
        "log_radius": st.floats(0, 15),
    },
    draws=100,
    exhibit=_over_laws,
)
def dither(law: Law, log_accuracy: float, log_radius: float) -> Comparison:
    r"""For sub-exponential $a$, $\|G(x_0)\| \leq R$, $C = \max(c_1 R\|a\|_{\psi_1}, 1)$ and
    $\lambda \geq 4C\log(64C/\varepsilon)$, $\|\mathbb{E}\,b - G(x_0)\| \leq \varepsilon$.

    Attacked at $c_1 = 1$ and the least $\lambda$, for a signal along an axis, where the bias has a
    closed form. It falls exponentially in $\lambda$ for Laplace vectors, but only like $1/\lambda$
    for Student's $t_3$, which the theorem rightly excludes.
    """
    accuracy, radius = math.exp(log_accuracy), math.exp(log_radius)
    least = theory.least_dither(accuracy, max(radius * PSI_1[law], 1))
    return at_most(radius * clipping_bias(least / radius, law) / accuracy, 1, "bias / ε")


def _simulated(rng: np.random.Generator) -> Exhibit:
    dithers, smooth = np.linspace(0.25, 4, 8), np.linspace(0.01, 4, 80)
    gains = [_measured_gain(rng, t, noise=0.5) for t in dithers]
    series = [
        Series("200,000 bits", dithers, gains, "points"),
        Series("formula", smooth, [dither_gain(t, 1, 0.5) for t in smooth], "limit"),
    ]
    formula = f"{dither_gain(dithers[1], 1, 0.5):.3f}"
    row = Row(f"gain at λ = {dithers[1]:.2f}, σ = ½", formula, f"{gains[1]:.3f}", "estimate")
    return Exhibit([row], [Chart(r"$\lambda/\|G(x_0)\|$", r"$\mathbb{E}\,b/G(x_0)$", series)])


@claim(
    "onebit.dither.gaussian",
    title="For Gaussian vectors, clipping only shrinks b",
    source="beside Theorem 2.1",
    role="addition",
    forall={"dither": st.floats(0.01, 20), "noise": st.floats(0, 5)},
    draws=50,
    exhibit=_simulated,
)
def gaussian(dither: float, noise: float) -> Comparison:
    r"""For Gaussian $a$ and independent $\xi \sim N(0, \sigma^2)$, $\mathbb{E}\,b = G(x_0)\,
    \mathrm{erf}(\lambda/\sqrt{2(\|G(x_0)\|^2 + \sigma^2)})$.

    Given the reading $z$, the mean of $\lambda y$ is $z$ clipped to $\pm\lambda$, and that of $a$
    is $G(x_0)\,z/\mathrm{Var}\,z$. Their product is integrated numerically, at $\|G(x_0)\| = 1$.
    """
    edge = dither / math.hypot(1, noise)

    def integrand(z: float) -> float:
        return z * min(z, edge) * math.exp(-z * z / 2) * math.sqrt(2 / math.pi)

    mean = quad(integrand, 0, 30, points=[edge], epsabs=1e-13, epsrel=1e-12)[0]
    return close_to(dither_gain(dither, 1, noise), mean, "gain")


def _limiting_error(accuracy: float, coupling: float, noise: float, surplus: float) -> float:
    """‖G(x̂) − G(x0)‖ at m = ∞, for ‖G(x0)‖ = 1 and ξ = −coupling·⟨a, G(x0)⟩ + N(0, noise²).

    Then b is a multiple of G(x0), so it lies in the range of G and equals G(x̂).
    """
    tail = max(PSI_1["gaussian"] * (1 + math.hypot(coupling, noise)), 1)
    dither = surplus * theory.least_dither(accuracy, tail)
    return 1 - (1 - coupling) * dither_gain(dither, 1 - coupling, noise)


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


def _over_measurements(rng: np.random.Generator, coupled: bool) -> Exhibit:
    G, sizes = network(rng, [2, 20, 60]), [100, 1000, 10_000, 100_000]
    x0 = unit_latent(rng, G)
    signal, noise = (G(x0) / 2, 0) if coupled else (G(x0), 0.5)
    errors = [
        rms(
            [
                recovery_error(
                    G, x0, onebit(signal, m, dither=DITHER, noise=noise, seed=seed_from(rng)).b
                )
                for _ in range(8)
            ]
        )
        for m in sizes
    ]
    label = (
        r"$\xi = -\langle a, G(x_0)\rangle/2$" if coupled else r"independent $\xi$, $\sigma = 1/2$"
    )
    series = [
        Series(label, sizes, errors, "points"),
        Series(r"$\lambda\sqrt{k/m}$", sizes, DITHER * np.sqrt(2 / np.array(sizes)), "limit"),
    ]
    row = Row("RMS error of 8 runs at m = 10⁵", "→ 0", f"{errors[-1]:.3f}", "estimate")
    return Exhibit([row], [Chart("measurements $m$", "error", series, "xy")])


@claim(
    "onebit.theorem21.dependent-noise",
    title="Any sub-exponential noise will do",
    source="Assumption 2.1",
    role="detail",
    aimed=_couplings,
    every_constant=_no_constant_helps,
    exhibit=lambda rng: _over_measurements(rng, coupled=True),
)
def dependent_noise(accuracy: float, coupling: float, surplus: float) -> Comparison:
    r"""Theorem 2.1 holds whenever $a$ is centred, isotropic and sub-exponential and $\xi$ is
    sub-exponential: for large $m$ the error is at most $\varepsilon$.

    The assumption omits that $\xi$ is independent of $a$, which is surely meant. The noise
    $\xi = -\kappa\langle a, G(x_0)\rangle$ turns the data into those of $(1 - \kappa)G(x_0)$. The
    error compared is the limit as $m \to \infty$, for Gaussian $a$.
    """
    assume(0 < accuracy < 1 and 0 <= coupling <= 1 and surplus >= 1)
    return at_most(_limiting_error(accuracy, coupling, 0, surplus), accuracy, "limiting error")


@claim(
    "onebit.theorem21.dependent-noise.repaired",
    title="Noise that is independent of the vectors will",
    source="Assumption 2.1",
    role="repair",
    forall={
        "accuracy": st.floats(1e-9, 0.999),
        "noise": st.floats(0, 1000),
        "surplus": st.floats(1, 10),
    },
    draws=100,
    exhibit=lambda rng: _over_measurements(rng, coupled=False),
)
def independent_noise(accuracy: float, noise: float, surplus: float) -> Comparison:
    r"""If $\xi$ is also independent of $a$, the error tends to at most $\varepsilon$ as
    $m \to \infty$.

    Attacked for Gaussian $a$ and $\xi$ at $c_1 = 1$, with $\lambda$ up to ten times the least.
    onebit.theorem21.heavy-tails measures the rate under Laplace noise.
    """
    return at_most(_limiting_error(accuracy, 0, noise, surplus), accuracy, "limiting error")
