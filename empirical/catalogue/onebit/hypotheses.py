"""What the one-bit theorems ask for: the number of measurements, and the WDC error."""

import math
from collections.abc import Iterator

import numpy as np
from flint import arb
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.internals import ARB_LOCK, Instance, Step, proofs
from ..shared.notation import ADDRESSABLE_BYTES, least_rows, storable

LARGE = 1e6  # a smaller C′ than this is not taken for "large enough"


def _shortfall(m: arb, dither: float, accuracy: float, latent_dim: float, base: arb) -> arb:
    """Equation 4's right side over m, at c₂‖a‖² = 1; `base` is kn·log(ed) + k·log(2R) + u."""
    return (dither / accuracy * (dither * m).log()) ** 2 * (base + latent_dim * m.log()) / m


def _simplified_shortfall(constant: float, log_u: float) -> arb:
    """At ε = 0.1, k = n = 2, d = 100 and R = C_{a,ξ,R} = 1, with the least λ."""
    with ARB_LOCK:
        base = 4 * math.log(100 * math.e) + 2 * math.log(2) + arb(log_u).exp()
        m = constant * math.log(10) ** 4 * (base + 2 * math.log(10)) / 0.1**2
        return _shortfall(m, pc.theory.least_dither(0.1), 0.1, 2, base)


def _large_confidences(rng: np.random.Generator) -> Iterator[Instance]:
    return ({"constant": LARGE, "log_u": float(log_u)} for log_u in range(0, 501, 25))


def _over_confidence(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    logs = np.linspace(0, 690, 100)
    series = [
        pc.exhibits.Series(
            f"$C^\\prime = 10^{power}$",
            logs / math.log(10),
            [float(_simplified_shortfall(10**power, t)) for t in logs],
        )
        for power in (5, 6, 7)
    ]
    series.append(pc.exhibits.Series("claimed limit", [0, 300], [1, 1], "limit"))
    return pc.exhibits.Exhibit(
        charts=[
            pc.exhibits.Chart(
                r"$\log_{10} u$", "Equation 4's right side / simplified $m$", series, "y"
            )
        ]
    )


@pc.claim(
    "onebit.remark21",
    title="The simplified sample size implies Equation 4",
    source="Remark 2.1",
    role="detail",
    aimed=_large_confidences,
    every_constant=proofs.simplified_sample_size_falls_short,
    exhibit=_over_confidence,
)
def remark21(constant: float, log_u: float) -> pc.Comparison:
    r"""For a large enough absolute $C^\prime$, $m \geq C^\prime C^2 \log^4(C/\varepsilon)\,
    (kn\log(ed) + k\log(2R) + k\log(1/\varepsilon) + u)/\varepsilon^2$ implies Equation 4,
    $m \geq c_2\|a\|_{\psi_1}^2\lambda^2\log^2(\lambda m)\,
    (kn\log(ed) + k\log(2R) + k\log m + u)/\varepsilon^2$.

    The remark drops the growth of $\log^2 m$ with $k$, $n$, $d$ and $u$, and any upper bound on
    $\lambda$. The witness takes the least $\lambda$, $C^\prime = 10^6$ and $\varepsilon = 0.1$,
    where this bites only at absurd sizes. The rate as $\varepsilon \to 0$ is unaffected. The
    remark also needs $\varepsilon$ away from 1, where $\log(C/\varepsilon)$ can vanish.
    """
    pc.assume(constant >= LARGE and log_u >= 0)
    return pc.at_most(_simplified_shortfall(constant, log_u), 1, "required m / simplified m")


@pc.claim(
    "onebit.remark21.repaired",
    title="It does with the logarithms kept",
    source="Remark 2.1",
    role="repair",
    forall={
        "accuracy": st.floats(1e-12, 0.999),
        "log_k": st.floats(0, 50),
        "log_base": st.floats(0, 700),
        "log_dither": st.floats(0, 50),
        "log_surplus": st.floats(0, 50),
    },
    draws=200,
    tightened={"c": 4.5},
)
def remark21_repaired(
    accuracy: float,
    log_k: float,
    log_base: float,
    log_dither: float,
    log_surplus: float,
    *,
    c: float = 10,
) -> pc.Comparison:
    r"""Let $K = c_2\|a\|_{\psi_1}^2\lambda^2/\varepsilon^2$, $B = kn\log(ed) + k\log(2R) + u$ and
    $\ell = \log(\lambda K(B + k))$. Then $m \geq 10K\ell^2(B + k\ell)$ implies Equation 4.

    Attacked at $c_2\|a\|_{\psi_1}^2 = 1$, over $\varepsilon$, $k$, $B \geq k$, every allowed
    $\lambda$ up to $e^{50}$ times the least, and $m$ up to $e^{50}$ times the least.
    """
    k, dither = math.exp(log_k), pc.theory.least_dither(accuracy) * math.exp(log_dither)
    with ARB_LOCK:
        base, scale = k * arb(log_base).exp(), (dither / accuracy) ** 2
        ell = (dither * scale * (base + k)).log()
        m = c * scale * ell**2 * (base + k * ell) * math.exp(log_surplus)
        return pc.at_most(_shortfall(m, dither, accuracy, k, base), 1, "required m / given m")


def _least_width(depth: int) -> float:
    """The d at which the floor k/(d + 2k) meets Theorem 2.2's ε, for k = 2."""
    return least_rows(pc.theory.descent_wdc_limit(depth))


def _over_depths(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    depths, error = list(range(2, 9)), pc.theory.descent_wdc_limit(2)
    near, far = pc.theory.descent_radii(error, 2)
    rows = [
        pc.exhibits.Row(
            "rows that this takes, by the floor", "", f"≥ {_least_width(2):.2g}", "certified bound"
        ),
        pc.exhibits.Row(
            "radii around x₀ and −ρ₂x₀ at that ε, over ‖x₀‖",
            "small",
            f"{near:.4f}, {far:.0f}",
            "exact",
        ),
    ]
    allowed = pc.exhibits.Row(
        "WDC error allowed at n = 2", "88π·n⁸·ε^¼ ≤ 1", f"≤ {error:.3g}", "exact"
    )
    series = [
        pc.exhibits.Series("least width, by the floor", depths, [_least_width(n) for n in depths]),
        pc.exhibits.Series(
            "what $2^{64}$ bytes hold", depths, [ADDRESSABLE_BYTES / 16] * len(depths), "limit"
        ),
    ]
    return pc.exhibits.Exhibit(
        [allowed, *rows], [pc.exhibits.Chart("layers $n$", "rows of one layer", series, "y")]
    )


@pc.claim(
    "onebit.theorem22",
    title="Descent outside two small balls",
    source="Theorem 2.2",
    exhibit=_over_depths,
)
def theorem22() -> Step:
    r"""If all $n \geq 2$ layers satisfy the WDC with $88\pi n^8\varepsilon^{1/4} \leq 1$, then $L$
    has a descent direction outside $\mathcal{B}(x_0, 616n^3\varepsilon^{1/4}\|x_0\|)$,
    $\mathcal{B}(-\rho_n x_0, 5500n^{14}\varepsilon^{1/4}\|x_0\|)$ and the origin.

    Some layer has at least two inputs, so the floor $\varepsilon \geq k/(d+2k)$ of
    onebit.wdc.floor sets its least width; $n = 2$ asks the least. That layer is compared with all
    that a 64-bit computer can address, in float64. This says nothing against the theorem as a
    statement about the limit of wide networks.
    """
    pc.vacuous_unless(storable(pc.theory.descent_wdc_limit(2)))
    # With no network to try it on, the conclusion can be neither supported nor refuted.
    return Step("descent outside the two balls", holds=False, tool="no tool")
