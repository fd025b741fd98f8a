"""An autoencoder removes most of the noise. ℓ stands for log(2n₁⋯n_d)."""

import math

import numpy as np
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import betaincc

import priorcheck as pc

from ..shared.internals import Step, lemma


def _rate(t: float) -> float:
    """For t > 1, P(‖P_S η‖²/‖η‖² ≥ tk/n) ≤ exp(−k·rate), by Lemma 2.2 of Dasgupta and Gupta."""
    return (t - 1 - math.log(t)) / 2


@pc.claim(
    "denoising.proposition1",
    title="An autoencoder keeps at most k/n of the noise, times a logarithm",
    source="Proposition 1",
)
def proposition1() -> list[Step]:
    r"""Let $H(y) = G(\mathrm{relu}(W^\prime y))$ have a code of size $k$ and linear pieces with
    $\|U\|^2 \leq 2$, and let $32k\ell \leq n$ for $\ell = \log(2n_1 \cdots n_d)$. Then white Gaussian
    noise has $\|H(\eta)\|^2 \leq 5\frac{k}{n}\ell\|\eta\|^2$ with probability $1 - 2e^{-k\ell}$.

    This holds with the printed 5, by a shorter argument than the paper's. Every piece sees only the
    part of $\eta$ in the row space $S$ of $W^\prime$, so $\|H(\eta)\|^2 \leq 2\|P_S\eta\|^2$ with no
    union bound. The tail bound of Dasgupta and Gupta (2003), which we take as known, leaves
    $I(5\ell/2) + \log(2)/k \geq \ell$ to check, for $I(t) = (t - 1 - \log t)/2$. As
    $e^\ell \geq 2n \geq 64k\ell$, we have $\ell \geq 3$ and $1/k \geq 64\ell e^{-\ell}$.
    """
    return [
        lemma(
            "I(5ℓ/2) + 64·log(2)·ℓ·exp(−ℓ) ≥ ℓ for ℓ in [3, 9]",
            lambda ell: pc.at_least(
                _rate(5 * ell / 2) + 64 * math.log(2) * ell * math.exp(-ell), ell
            ),
            ell=st.floats(3, 9),
        ),
        lemma(
            "I(5ℓ/2) ≥ ℓ for ℓ ≥ 9",
            lambda ell: pc.at_least(_rate(5 * ell / 2), ell),
            ell=st.floats(min_value=9),
        ),
    ]


@pc.claim(
    "denoising.proposition1.constant",
    title="The printed proof reaches the constant 5",
    source="Proof of Proposition 1",
    role="proof step",
    cases=[{"k": 5, "widths": (100, 4000)}],
)
def constant(k: int, widths: tuple[int, ...]) -> pc.Comparison:
    r"""The union bound gives $\|H(\eta)\|^2/\|\eta\|^2 \leq 20\beta k/n$, and with $\beta = 2\ell$ that
    is the proposition's $5\ell k/n$.

    The proposition is true as printed: see denoising.proposition1. This route gives $40\ell k/n$.
    """
    ell, n = math.log(2 * math.prod(widths)), widths[-1]
    pc.assume(32 * k * ell <= n)
    return pc.at_most(20 * (2 * ell) * k / n, 5 * ell * k / n, "share of the noise")


def _least_constant(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    def least(k: int, n: int) -> float:
        ell = math.log(2 * n)
        return brentq(lambda c: _tail(k, n, c * ell / 2) - 2 * math.exp(-k * ell), 1, 8)

    best = max(least(k, 2**power) for k in (1, 5, 20, 40) for power in range(14, 23))
    return [
        pc.exhibits.Row(
            "c in c·ℓk/n that one projection needs, at most over the sizes tried",
            "5",
            f"{best:.2f}",
            "witness",
        )
    ]


def _tail(k: int, n: int, t: float) -> float:
    """P(‖P_S η‖²/‖η‖² ≥ tk/n), from the beta distribution."""
    return betaincc(k / 2, (n - k) / 2, t * k / n)


@pc.claim(
    "denoising.proposition1.constant.repaired",
    title="One projection reaches it",
    source="Proof of Proposition 1",
    role="repair",
    forall={"k": st.integers(1, 40), "n": st.integers(200, 10**6)},
    tightened={"c": 4.5},
    sharp=_least_constant,
)
def constant_repaired(k: int, n: int, *, c: float = 5) -> pc.Comparison:
    r"""For the row space $S$ of the encoder, $2\|P_S\eta\|^2 \leq 5\frac{k}{n}\ell\|\eta\|^2$ with
    probability $1 - 2e^{-k\ell}$.

    Tested with the exact tail, and with one layer, so that $\ell = \log(2n)$.
    """
    ell = math.log(2 * n)
    pc.assume(32 * k * ell <= n)
    return pc.at_most(_tail(k, n, c * ell / 2) * math.exp(k * ell), 2, "failure rate times exp(kℓ)")


def _masks(n: int, k: int) -> int:
    return sum(math.comb(n, i) for i in range(k + 1))


def _least_inputs(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    least = min(k for k in range(1, 6) if all(_masks(n, k) <= n**k for n in range(2, 301)))
    return [pc.exhibits.Row("least k for which the count holds, n ≤ 300", "5", str(least), "exact")]


@pc.claim(
    "denoising.lemma3",
    title="A layer has at most nᵏ masks",
    source="Lemma 3",
    forall={"n": st.integers(2, 300), "extra": st.integers(0, 20)},
    tightened={"least": 1},
    sharp=_least_inputs,
)
def lemma3(n: int, extra: int, *, least: int = 5) -> pc.Comparison:
    r"""For $k \geq 5$, an $n \times k$ matrix $U$ has at most $n^k$ masked forms $\mathrm{diag}(Uv > 0)U$.

    Open half-spaces shatter at most $k$ points, so by Sauer's lemma there are at most
    $\sum_{i \leq k}\binom{n}{i}$, and that is what is compared. We take $n \geq 2$, as in any
    network of the paper: one row has two masks.
    """
    return pc.at_most(_masks(n, least + extra), n ** (least + extra), "masks")


@pc.claim(
    "denoising.lemma4",
    title="Little noise falls in a small subspace",
    source="Lemma 4",
    forall={"beta": st.floats(min_value=1)},
    sharp=lambda rng: [
        pc.exhibits.Row(
            "c in cβk/n, as k and n/k grow",
            "10",
            f"{brentq(lambda c: _rate(c) - 1, 2, 10):.4f}",
            "exact",
        )
    ],
)
def lemma4(beta: float) -> list[pc.Comparison]:
    r"""For a $k$-dimensional $S$ and $\beta \geq 1$, $\|P_S\eta\|^2/\|\eta\|^2 \leq 10\beta k/n$ with
    probability $1 - e^{-\beta k} - e^{-n/16}$.

    By the tail bound of Dasgupta and Gupta (2003), it is enough that $(t - 1 - \log t)/2 \geq \beta$
    at $t = 10\beta$. That holds at $t = 4.51\beta$ too, and the term $e^{-n/16}$ is not needed.
    """
    return [pc.at_least(_rate(c * beta), beta, "rate") for c in (10, 4.51)]
