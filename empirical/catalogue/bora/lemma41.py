"""The S-REC for a Lipschitz generator, and the Gaussian tails in its proof."""

import math

import numpy as np
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.special import gammainc

import priorcheck as pc

from ..shared.internals import Array, Instance, gaussian_matrix
from .sensing import disc, network


def _curved(rng: np.random.Generator, m: int) -> Instance:
    G = network(rng, [2, 20, 100], "tanh")
    return {"signals": G(disc(10, 15)), "A": gaussian_matrix(rng, m, 100)}


@pc.claim(
    "bora.lemma41.measured",
    title="On a Lipschitz generator, α falls like 1/√m",
    source="Lemma 4.1",
    role="addition",
    sizes={"m": [10, 40, 640]},
    draw=_curved,
    tightened={"power": 0.65},
)
def measured(signals: Array, A: Array, *, power: float = 0.5) -> pc.Comparison:
    r"""A Gaussian $A$ has the S-REC$(G(B(r)), 1 - \alpha, \delta)$ with $\alpha \leq C/\sqrt{m}$, for
    a fixed generator's $k$, $L$ and $r$.

    The networks are $2 \to 20 \to 100$ and end in a tanh, and $r = 10$. Only pairs from a grid of
    latents are tried, with $\delta = 0$, so this tests the law in $m$ and certifies no matrix.
    """
    alpha = 1 - (pdist(signals @ A.T) / pdist(signals)).min()
    return pc.at_most(max(alpha, 0), len(A) ** -power, "α")


def _lower_tail(m: int, alpha: float) -> float:
    """P(‖Ax‖² < (1 − α)‖x‖²), since m‖Ax‖²/‖x‖² is χ² with m degrees of freedom."""
    return gammainc(m / 2, m * (1 - alpha) / 2)


@pc.claim(
    "bora.lemma41.tail",
    title="The Johnson–Lindenstrauss tail as quoted",
    source="Proof of Lemma 4.1",
    role="detail",
    cases=[{"m": 100, "alpha": 0.2}, {"m": 500, "alpha": 0.2}],
)
def tail(m: int, alpha: float) -> pc.Comparison:
    r"""For a fixed $x$, $P(\|Ax\|^2 < (1 - \alpha)\|x\|^2) < \exp(-\alpha^2 m)$.

    A constant is missing from the exponent. The next line of the proof uses only
    $\exp(-\Omega(\alpha^2 m))$, so the lemma is not affected.
    """
    return pc.at_most(_lower_tail(m, alpha), math.exp(-(alpha**2) * m), "probability")


def _best_rate(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    rate = -math.log(_lower_tail(10**7, 0.01)) / (0.01**2 * 10**7)
    return [
        pc.exhibits.Row(
            "c in exp(−cα²m); the limit is ¼", "1", f"[0.25, {rate + 5e-4:.3f}]", "bracket"
        )
    ]


@pc.claim(
    "bora.lemma41.tail.repaired",
    title="It holds with α²m/4",
    source="Proof of Lemma 4.1",
    role="repair",
    forall={"alpha": st.floats(0, 1, exclude_max=True)},
    sharp=_best_rate,
)
def tail_repaired(alpha: float) -> pc.Comparison:
    r"""For a fixed $x$, $P(\|Ax\|^2 < (1 - \alpha)\|x\|^2) \leq \exp(-\alpha^2 m/4)$.

    Chernoff's bound for $\chi^2_m$ is $\exp(-mI)$ with $I = (-\alpha - \log(1 - \alpha))/2$. What is
    checked is $I \geq \alpha^2/4$. The same inequality gives the printed exponent once the squares are
    dropped, $P(\|Ax\| < (1 - \alpha)\|x\|) \leq \exp(-\alpha^2 m)$, and the proof needs no more.
    """
    return pc.at_least((-alpha - math.log(1 - alpha)) / 2, alpha**2 / 4, "rate")


@pc.claim(
    "bora.lemma82.tail",
    title="The tail bound behind the chain of nets",
    source="Proof of Lemma 8.2",
    role="proof step",
    forall={"epsilon": st.floats(min_value=0)},
)
def chaining_tail(epsilon: float) -> list[pc.Comparison]:
    r"""If $\epsilon \geq 2 + \frac{4}{m}\log\frac{2}{f}$, then $P(\|Ax\| \geq (1 + \epsilon)\|x\|)
    \leq f$ for a fixed $x$.

    Chernoff's bound is $\exp(-mI)$ with $I = \epsilon + \epsilon^2/2 - \log(1 + \epsilon)$. What is
    checked is $I \geq \epsilon^2/2 \geq (\epsilon - 2)/4$, so $\epsilon \geq \sqrt{2\log(1/f)/m}$
    would do. At $\epsilon = 1$ this is also the second hypothesis of Lemma 4.3. We read the lemma's
    bound on the net's size $|M|$ as one on $\log|M|$, as its proof does.
    """
    rate = epsilon + epsilon**2 / 2 - math.log(1 + epsilon)
    return [
        pc.at_least(rate, epsilon**2 / 2, "rate"),
        pc.at_least(epsilon**2 / 2, (epsilon - 2) / 4),
    ]
