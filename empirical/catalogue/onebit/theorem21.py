"""Theorem 2.1 of the one-bit paper: the statistical rate."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from priorcheck.empirical.catalogue.onebit.recovery import (
    DITHER,
    log_slope,
    network,
    problem,
    recovery_error,
    rms,
    seed_from,
    unit_latent,
)
from priorcheck.empirical.engine.claims import Instance, claim
from priorcheck.empirical.engine.comparisons import Comparison, at_most
from priorcheck.empirical.measurements.onebit import onebit
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.exhibits import Chart, Exhibit, Row, Series
from priorcheck.empirical.solvers.onebit import threshold

SMALL = [2, 20, 60]
TARGETS = 32


def _within_rate(error: float, G: Generator, m: int, dither: float) -> Comparison:
    complexity = G.latent_dim * G.depth * math.log(math.e * G.output_dim)
    return at_most(error, dither * math.sqrt(complexity / m), "error")


def _errors(rng: np.random.Generator, runs: int, *arguments: Any, **sensing: Any) -> float:
    return rms([recovery_error(**problem(rng, *arguments, **sensing)) for _ in range(runs)])


def _sparse_error(rng: np.random.Generator, m: int) -> float:
    signal = np.r_[np.full(2, math.sqrt(0.5)), np.zeros(SMALL[-1] - 2)]
    data = onebit(signal, m, dither=DITHER, seed=seed_from(rng))
    return float(np.linalg.norm(threshold(data, 2).signal - signal))


def _against_sparsity(rng: np.random.Generator) -> Exhibit:
    sizes = np.array([1000, 3000, 10_000, 30_000, 100_000])
    errors = [_errors(rng, 40, SMALL, m) for m in sizes]
    sparse = [rms([_sparse_error(rng, m) for _ in range(40)]) for m in sizes]
    series = [
        Series("generator, $k = 2$", sizes, errors, "points"),
        Series("thresholding, 2-sparse", sizes, sparse, "points"),
        Series(
            r"$\sqrt{(k\lambda^2 - 1)/m}$", sizes, np.sqrt((2 * DITHER**2 - 1) / sizes), "limit"
        ),
    ]
    rows = [
        Row("exponent of the RMS error in m", "−½", f"{log_slope(sizes, errors):.2f}", "estimate"),
        Row(
            "the same for thresholding, on one sparse signal",
            "−¼ is proved, for all at once",
            f"{log_slope(sizes, sparse):.2f}",
            "estimate",
        ),
    ]
    return Exhibit(rows, [Chart("measurements $m$", "RMS error of 40 runs", series, "xy")])


@claim(
    "onebit.theorem21",
    title="The error falls like 1/√m",
    source="Theorem 2.1",
    sizes={"m": [500, 1000, 100_000]},
    draw=lambda rng, m: problem(rng, SMALL, m),
    draws=120,
    exhibit=_against_sparsity,
)
def theorem21(G: Generator, x0: Array, b: Array, m: int, dither: float) -> Comparison:
    r"""Any minimiser of the risk has $\|G(\hat x) - G(x_0)\| \leq C\lambda\sqrt{kn\log(ed)/m}$.

    This is Equation 4 without its further logarithms, and so a little stronger. Here $k = n = 2$,
    $\|G(x_0)\| = 1$, $\lambda = 4$, $a$ is Gaussian, and $\hat x$ is the exact global minimiser.
    That $\lambda$ is below the theorem's, which grows with the accuracy; its bias, $6 \cdot
    10^{-5}$, would end the rate near $m = 10^{10}$.
    """
    return _within_rate(recovery_error(G, x0, b), G, m, dither)


def _in_one_size(
    name: str, sizes: list[int], widths: Callable[[int], list[int]], printed: str, draws: int
) -> dict[str, Any]:
    """The options of a claim on the rate in one size of the network, at m = 10,000."""

    def exhibit(rng: np.random.Generator) -> Exhibit:
        errors = [_errors(rng, 12, widths(size), 10_000) for size in sizes]
        measured = f"{log_slope(sizes, errors):+.2f}"
        return Exhibit([Row(f"exponent of the RMS error in {name}", printed, measured, "estimate")])

    return {
        "source": "Theorem 2.1",
        "sizes": {name: sizes},
        "draw": lambda rng, **size: problem(rng, widths(size[name]), 10_000),
        "draws": draws,
        "exhibit": exhibit,
    }


def _at_fixed_widths(rng: np.random.Generator) -> Exhibit:
    sizes = [6, 48]
    errors = [_errors(rng, 20, [k, 100, 200], 10_000) for k in sizes]
    name = "exponent of the RMS error in k at fixed widths, k → 100 → 200"
    return Exhibit([Row(name, "½", f"{log_slope(sizes, errors):+.2f}", "estimate")])


@claim(
    "onebit.theorem21.latent",
    title="As k and d grow together, the error grows no faster than √(k log d)",
    source="Theorem 2.1",
    sizes={"k": [3, 6, 48]},
    draw=lambda rng, k: problem(rng, [k, 5 * k, 10 * k], 10_000),
    draws=60,
    exhibit=_at_fixed_widths,
)
def latent(G: Generator, x0: Array, b: Array, m: int, dither: float) -> Comparison:
    r"""The constant $C$ in $C\lambda\sqrt{kn\log(ed)/m}$ does not grow with $k$, on networks
    $k \to 5k \to 10k$.

    These were chosen after the same test at fixed widths was inconclusive: the error grows a little
    faster than $\sqrt{k}$ at such sizes. It does so here too, but $\log(ed)$ grows with it and takes
    0.08 off the exponent. So this does not establish $\sqrt{k}$ at fixed $d$. The error is that of
    descent with the negation step, whose end is not certified to be the global minimiser.
    """
    return _within_rate(recovery_error(G, x0, b), G, m, dither)


@claim(
    "onebit.theorem21.depth",
    title="The error grows no faster than √n",
    **_in_one_size("n", [1, 2, 8], lambda n: [2, *[40] * n], "≤ ½", 25),
)
def depth(G: Generator, x0: Array, b: Array, m: int, dither: float) -> Comparison:
    r"""The constant $C$ in $C\lambda\sqrt{kn\log(ed)/m}$ does not grow with the depth $n$.

    Remark 2.1 asks whether $n$ is needed at all. An exponent of the error near 0 says that it is
    not for one target of a random planar network; other networks, or all targets, may need it.
    """
    return _within_rate(recovery_error(G, x0, b), G, m, dither)


@claim(
    "onebit.theorem21.dimension",
    title="The error grows like no power of d",
    **_in_one_size("d", [20, 40, 1280], lambda d: [2, 20, d], "0, up to log d", 60),
)
def dimension(G: Generator, x0: Array, b: Array, m: int, dither: float) -> Comparison:
    r"""The constant $C$ in $C\lambda\sqrt{kn\log(ed)/m}$ does not grow with the dimension $d$.

    An error that grew like $\log d$ in place of $\sqrt{\log d}$ would show as a power of $+1/2$ in
    the constant's growth with $\log d$, and one that does not depend on $d$ as $-1/2$.
    """
    return _within_rate(recovery_error(G, x0, b), G, m, dither)


def _shared(rng: np.random.Generator, m: int, targets: int = TARGETS) -> Instance:
    G = network(rng, [2, 24, 48])
    latents = np.array([unit_latent(rng, G) for _ in range(targets)])
    b = onebit(G(latents), m, dither=DITHER, seed=seed_from(rng)).b
    return {"G": G, "latents": latents, "b": b, "m": m}


def _each_error(G: Generator, latents: Array, b: Array, **_: Any) -> list[float]:
    return [recovery_error(G, *target) for target in zip(latents, b, strict=True)]


def _worst_target(rng: np.random.Generator) -> Exhibit:
    errors = np.array([_each_error(**_shared(rng, 4000, 128)) for _ in range(6)])
    counts = 2 ** np.arange(8)
    worst = [rms(errors.reshape(-1, count).max(axis=1)) / rms(errors) for count in counts]
    row = Row("worst of 128 targets over the RMS error", "bounded", f"{worst[-1]:.2f}", "estimate")
    series = [Series("$m = 4000$", counts, worst, "points")]
    return Exhibit(
        [row], [Chart("targets that share their data", "worst error / RMS error", series, "x")]
    )


@claim(
    "onebit.theorem21.uniform",
    title="The rate holds for all targets at once",
    source="Remark 2.2",
    sizes={"m": [250, 500, 32_000]},
    draw=_shared,
    draws=30,
    exhibit=_worst_target,
)
def uniform(G: Generator, latents: Array, b: Array, m: int) -> Comparison:
    r"""One set of measurements gives the rate $C\lambda\sqrt{kn\log(ed)/m}$ for every $x_0$ with
    $\|G(x_0)\| \leq 1$.

    The error is the worst of 32 random targets that share $a$, $\xi$ and $\tau$, which is a lower
    estimate of the supremum over all targets.
    """
    return _within_rate(max(_each_error(G, latents, b)), G, m, DITHER)


def _heavy(law: str) -> dict[str, Any]:
    return {"vectors": law, "noise_law": law, "noise": 0.5, "dither": None}


def _over_laws(rng: np.random.Generator) -> Exhibit:
    sizes, rows, series = [300, 3000, 30_000], [], []
    for law in ("rademacher", "laplace", "student"):
        errors = [_errors(rng, 20, [2, 20, 20], m, **_heavy(law)) for m in sizes]
        printed = "not covered" if law == "student" else "−½, up to logarithms"
        rows.append(
            Row(
                f"exponent in m, {law.title()} a and ξ",
                printed,
                f"{log_slope(sizes, errors):.2f}",
                "estimate",
            )
        )
        series.append(Series(law.title(), sizes, errors))
    return Exhibit(
        rows, [Chart("measurements $m$", r"RMS error at the default $\lambda$", series, "xy")]
    )


@claim(
    "onebit.theorem21.heavy-tails",
    title="The rate holds for sub-exponential vectors and noise",
    source="Assumption 2.1",
    sizes={"m": [200, 400, 25_600]},
    draw=lambda rng, m: problem(rng, [2, 20, 20], m, **_heavy("laplace")),
    draws=120,
    exhibit=_over_laws,
)
def heavy_tails(G: Generator, x0: Array, b: Array, m: int, dither: float) -> Comparison:
    r"""The rate $C\lambda\sqrt{kn\log(ed)/m}$ holds for Laplace $a$ and $\xi$, with $\lambda$
    growing like $\log m$.

    Student's $t_3$ is outside the assumption. Its bias falls only like $1/\lambda$, so $\lambda$
    must grow like $m^{1/4}$ and the error falls like $m^{-1/4}$.
    """
    return _within_rate(recovery_error(G, x0, b), G, m, dither)
