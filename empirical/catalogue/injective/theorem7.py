"""How much a Gaussian layer must expand."""

import math
from collections.abc import Callable

import numpy as np
from hypothesis import strategies as st
from scipy.optimize import brentq

import priorcheck as pc

from ..shared.internals import Array, Instance, Step, lemma


def _entropy(c: float) -> float:
    """c·H(1/c) in nats: the limit of log C(cn, n)/n."""
    return c * math.log(c) - (c - 1) * math.log(c - 1)


def _printed_rate(c: float) -> float:
    """The bracket in Equation 9, in nats."""
    return (c - 1) * math.log(2) - _entropy(c - 1) - math.log(c) - 1


def _shortfall(c: float) -> float:
    """By how much, as a share of the rows, those active opposite their mean fall short of n."""
    return 1 / c - math.erfc(1 / math.sqrt(2 * c)) / 2


def _root(
    name: str, printed: str, f: Callable[[float], float]
) -> Callable[..., list[pc.exhibits.Row]]:
    return lambda rng: [pc.exhibits.Row(name, printed, f"{brentq(f, 3.1, 20):.6f}", "exact")]


@pc.claim(
    "injective.theorem7.exponent",
    title="The union bound's exponent is positive from m/n = 10.5",
    source="Theorem 7, Equation 9",
    role="proof step",
    forall={"c": st.floats(min_value=10.5)},
    sharp=_root("m/n from which Equation 9 vanishes", "10.5", _printed_rate),
)
def exponent(c: float) -> pc.Comparison:
    r"""For every $c \geq 10.5$, $-\log_2(ce) - (c - 1)(H(1/(c - 1)) - 1)$ is positive, where $H$ is
    the binary entropy.

    The paper reads this off numerically. Its bound on the chance that a Gaussian layer with $m = cn$
    is not injective then tends to 0; that bound is not checked here. The root beside it is the limit
    of this argument, and not the true threshold.
    """
    return pc.at_least(_printed_rate(c), 0.01, "rate in nats")


@pc.claim(
    "injective.theorem20",
    title="The equation for the lower bound has its root at 3.40",
    source="The constant in Theorem 20",
    role="proof step",
    sharp=_root("m/n below which the mean row gives a collision", "≈ 3.4", _shortfall),
)
def theorem20() -> list[Step]:
    r"""$\frac{1}{2}\mathrm{erfc}(1/\sqrt{2c}) = 1/c$ has one positive solution $c^*$, and
    $c^* \approx 3.4$.

    The left side rises and the right side falls, so two signs place it. It is above the 3.3 of
    Theorem 7. The limit in probability that leads to the equation is not checked here.
    """
    return [
        lemma(
            "the left side is the smaller for c in [1, 3.4028]",
            lambda c: pc.at_least(_shortfall(c), 1e-7),
            c=st.floats(1, 3.4028),
        ),
        lemma(
            "it is the larger for c in [3.4029, 10.5]",
            lambda c: pc.at_most(_shortfall(c), -1e-7),
            c=st.floats(3.4029, 10.5),
        ),
    ]


def _wide(rng: np.random.Generator, *, c: float = 10.5) -> Instance:
    return {"W": rng.normal(size=(math.ceil(3 * c), 3))}


@pc.claim(
    "injective.theorem7.measured",
    title="At m/n = 10.5, even three inputs are enough",
    source="Theorem 7",
    role="addition",
    probability=0.9,
    draw=_wide,
    draws=100,
    tightened={"c": 4},
)
def measured(W: Array) -> pc.Comparison:
    r"""With probability 0.9, a Gaussian 32 × 3 layer is injective.

    Every cell is checked exactly. The theorem itself speaks of the limit $n \to \infty$.
    """
    return pc.at_least(int(bool(pc.injective(W))), 1, "injective (1 or 0)")


def _narrow(rng: np.random.Generator, *, n: int = 100, c: float = 3.3) -> Instance:
    return {"W": rng.normal(size=(round(c * n), n))}


def _found_up_to(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    ratios = [c for c in np.arange(3.5, 7.1, 0.5) if pc.injective(**_narrow(rng, c=c)).witness]
    return [
        pc.exhibits.Row(
            "largest m/n with a collision found, n = 100", "3.3", f"{max(ratios):g}", "witness"
        )
    ]


@pc.claim(
    "injective.theorem7.narrow.measured",
    title="At m/n = 3.3, two inputs collide",
    source="Theorem 7",
    role="addition",
    probability=0.9,
    draw=_narrow,
    draws=50,
    tightened={"n": 3, "c": 5},
    sharp=_found_up_to,
)
def narrow(W: Array) -> pc.Comparison:
    r"""With probability 0.9, a Gaussian 330 × 100 layer is not injective.

    A draw counts only with two inputs whose outputs are exactly equal.
    """
    return pc.at_least(int(pc.injective(W).verdict == "not injective"), 1, "collision (1 or 0)")
