"""From the S-REC to recovery. Two points of S are all that these lemmas use."""

from collections.abc import Iterator

import numpy as np
from hypothesis import strategies as st
from numpy.linalg import norm

import priorcheck as pc

from ..shared.instances import floats
from ..shared.internals import Array, Instance

GAMMAS = st.floats(0.1, 1)


def _slack(A: Array, difference: Array, gamma: float) -> float:
    """The least δ with S-REC(S, γ, δ), for two points with this difference."""
    return max(gamma * norm(difference) - norm(A @ difference), 0)


@pc.claim(
    "bora.lemma81",
    title="Two points that fit the data are close",
    source="Lemma 8.1",
    forall={"A": floats(1, 2), "x1": floats(2), "x2": floats(2), "y": floats(1), "gamma": GAMMAS},
    tightened={"c": 0.99},
)
def lemma81(
    A: Array, x1: Array, x2: Array, y: Array, gamma: float, *, c: float = 1
) -> pc.Comparison:
    r"""If $A$ has the S-REC$(S, \gamma, \delta)$, and $x_1, x_2 \in S$ have $\|Ax_i - y\| \leq
    \epsilon_i$, then $\|x_1 - x_2\| \leq (\epsilon_1 + \epsilon_2 + \delta)/\gamma$.

    Each instance takes the least $\delta$, $\epsilon_1$ and $\epsilon_2$ that it allows.
    """
    residuals = norm(A @ x1 - y) + norm(A @ x2 - y)
    return pc.at_most(
        norm(x1 - x2), c * (residuals + _slack(A, x1 - x2, gamma)) / gamma, "distance"
    )


def _extremes(rng: np.random.Generator) -> Iterator[Instance]:
    """First x̂ nearly opposite x*, with Ax̂ = 2Ax*; then noise halfway to Ax̂."""
    A, zero = np.array([[-0.5, 250.0]]), np.zeros(1)
    yield {
        "A": A,
        "x": np.array([0.1, 0.001]),
        "fit": np.array([-0.8, 0]),
        "eta": zero,
        "gamma": 0.5,
    }
    yield {"A": A, "x": np.zeros(2), "fit": np.array([-1.0, 0]), "eta": zero + 0.25, "gamma": 0.5}


def _reached(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    far, noisy = _extremes(rng)
    model = (norm(far["fit"] - far["x"]) / norm(far["x"]) - 1) * far["gamma"]
    noise = norm(noisy["fit"]) / norm(noisy["eta"]) * noisy["gamma"]
    return [
        pc.exhibits.Row("c in c/γ + 1, given the two events", "4", f"{model:.4f}", "witness"),
        pc.exhibits.Row("c in c‖η‖/γ", "2", f"{noise:.4f}", "witness"),
    ]


@pc.claim(
    "bora.lemma43",
    title="The S-REC gives recovery",
    source="Lemma 4.3",
    forall={
        "A": floats(1, 2, bound=250),
        "x": floats(2),
        "fit": floats(2),
        "eta": floats(1),
        "gamma": GAMMAS,
    },
    aimed=_extremes,
    tightened=[{"c": 3.99}, {"noise": 1.99}],
    sharp=_reached,
)
def lemma43(
    A: Array, x: Array, fit: Array, eta: Array, gamma: float, *, c: float = 4, noise: float = 2
) -> pc.Comparison:
    r"""Let $y = Ax^* + \eta$, let $\bar x$ be nearest to $x^*$ in $S$, and let $\hat x$ minimise
    $\|y - Ax\|$ on $S$ to within $\epsilon$. If $A$ has the S-REC$(S, \gamma, \delta)$ and
    $\|A(\bar x - x^*)\| \leq 2\|\bar x - x^*\|$, then $\|\hat x - x^*\| \leq (4/\gamma + 1)
    \|\bar x - x^*\| + (2\|\eta\| + \epsilon + \delta)/\gamma$.

    The lemma gives each hypothesis probability $1 - p$, so both hold with $1 - 2p$. Here
    $S = \{\bar x, \hat x\}$ and $\bar x = 0$, with the least $\epsilon$ and $\delta$.
    """
    pc.assume(pc.at_most(norm(x), norm(fit - x)))
    pc.assume(pc.at_most(norm(A @ x), 2 * norm(x)))
    y = A @ x + eta
    slacks = np.maximum(norm(y - A @ fit) - norm(y), 0) + _slack(A, fit, gamma)
    bound = (c / gamma + 1) * norm(x) + (noise * norm(eta) + slacks) / gamma
    return pc.at_most(norm(fit - x), bound, "error")


@pc.claim(
    "bora.lemma43.constants",
    title="γ = 4/5 gives the theorems' 6, 3 and 2",
    source="After Lemma 4.3",
    role="proof step",
    forall={"gamma": st.floats(0.8, 1)},
    sharp=lambda rng: [
        pc.exhibits.Row(
            "factors of ‖η‖ and ε at γ = 4/5", "3, 2", f"{2 / 0.8:g}, {1 / 0.8:g}", "exact"
        )
    ],
)
def constants(gamma: float) -> list[pc.Comparison]:
    r"""For $\gamma \geq 4/5$, the factors $4/\gamma + 1$, $2/\gamma$ and $1/\gamma$ of Lemma 4.3 are
    at most the 6, 3 and 2 of Theorems 1.1 and 1.2.

    The paper does not name its $\gamma$. The first factor allows no smaller one.
    """
    return [pc.at_most(4 / gamma + 1, 6), pc.at_most(2 / gamma, 3), pc.at_most(1 / gamma, 2)]
