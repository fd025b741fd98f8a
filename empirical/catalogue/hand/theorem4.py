"""Theorems 1 and 4: the loss has a descent direction outside two small balls."""

import math

import numpy as np

import priorcheck as pc

from ..shared.internals import Array, Radii, Step, objective, sectors
from ..shared.networks import any_seed, gaussian_problem
from ..shared.notation import storable


@pc.claim(
    "hand.theorem4",
    title="Descent outside two small balls, with the constants of its proof",
    source="Theorems 1 and 4",
)
def theorem4(*, K: float = 24) -> Step:
    r"""If $d \geq 2$ layers have the WDC and $A$ the RRIC, with $K_1 d^8\varepsilon^{1/4} \leq 1$,
    then $f(x) = \frac{1}{2}\|AG(x) - AG(x_0)\|^2$ has a descent direction outside
    $\mathcal{B}(x_0, K_2d^3\varepsilon^{1/4}\|x_0\|)$,
    $\mathcal{B}(-\rho_d x_0, K_2d^{13}\varepsilon^{1/4}\|x_0\|)$ and the origin.

    The theorem does not name $K_1$, so the verdict is on the value that its proof gives, and a
    better proof could change it. The proof ends by asking for
    $8\pi d^6(8\tilde K d^3\sqrt\varepsilon)^{1/2} \leq 1$, where $\tilde K$ includes Lemma 8's 24.
    Two layers ask the least. Even with one input, the second layer then needs more bytes, in
    doubles, than a 64-bit computer can address, by onebit.wdc.floor. This says nothing against
    the theorem as a statement about wide networks.
    """
    d = 2
    pc.vacuous_unless(storable((8 * math.pi * d**6) ** -4 / (8 * K * d**3) ** 2))
    return Step("descent outside the two balls", holds=False, tool="no tool")


def _radii(seed: int) -> Radii:
    G, A, x0 = gaussian_problem(seed, [2, 200, 400], 150)
    return pc.stuck_radii(G, A @ G(x0), x0, matrix=A, model="linear")


@pc.claim(
    "hand.theorem4.measured",
    title="At real widths, descent fails only in two balls",
    source="Theorems 1 and 4",
    role="addition",
    probability=0.9,
    draw=any_seed,
    draws=65,
    tightened={"far": 0.17},
)
def measured(seed: int, *, near: float = 1e-6, far: float = 0.65) -> list[pc.Comparison]:
    r"""With probability 0.9, a Gaussian $2 \to 200 \to 400$ network with $m = 150$ has descent along
    $-v_x$ at all $x \neq 0$ outside $\mathcal{B}(x_0, 10^{-6}\|x_0\|)$ and
    $\mathcal{B}(-\rho_dx_0, 0.65\|x_0\|)$.

    Here $v_x$ is the gradient of any cell that touches $x$. The points without descent are found
    exactly, kinks included. These networks are far from the theorem's hypotheses.
    """
    radii = _radii(seed)
    return [
        pc.at_most(radii[0], near, "radius around x₀"),
        pc.at_most(radii[1], far, "radius around −ρx₀"),
    ]


def _slopes_at_origin(seed: int) -> Array:
    """D_y f(0) along each kink y. Between two kinks it is never above both, if they are negative."""
    G, A, x0 = gaussian_problem(seed, [2, 100, 300], 100)
    plane = sectors(objective(G, A @ G(x0), A, "linear"))
    return -np.sum(plane.pulls * plane.rays, axis=1) / np.linalg.norm(plane.rays, axis=1)


@pc.claim(
    "hand.theorem4.origin",
    title="The origin is a local maximum, with the printed slope",
    source="Theorem 4",
    role="addition",
    probability=0.9,
    draw=any_seed,
    draws=150,
    tightened={"c": 1.25},
    sharp=lambda rng: [
        pc.exhibits.Row(
            "least fall from 0, over 2⁻ᵈ‖x₀‖, as ε → 0", "1/8π", "1/π, at d = 2", "exact"
        )
    ],
)
def origin(seed: int, *, c: float = 8) -> pc.Comparison:
    r"""With probability 0.9, a Gaussian $2 \to 100 \to 300$ network with $m = 100$ has
    $D_yf(0) \leq -\|x_0\|/(8\pi 2^d)$ for every $y \neq 0$."""
    return pc.at_most(_slopes_at_origin(seed).max(), -1 / (c * math.pi * 4), "largest slope at 0")
