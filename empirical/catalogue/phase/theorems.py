"""The two deterministic theorems, and the size of a network that meets their hypotheses."""

import math

import priorcheck as pc

from ..shared.internals import Array, Step
from ..shared.networks import EPSILON, lopsided_network
from ..shared.notation import epsilon_0, storable


@pc.claim(
    "phase.theorem3",
    title="Descent outside two small balls, at the K₁ that its proof needs",
    source="Theorem 3",
)
def theorem3() -> Step:
    r"""Let $d \geq 2$ and $K_1 d^8\varepsilon^{1/4} \leq 1$, with a $K_1$ for which the paper's
    proof works. Under the WDC and the RRCP, $f$ has a descent direction outside
    $\mathcal{B}(x_0, K_2 d^3\varepsilon^{1/4}\|x_0\|)$,
    $\mathcal{B}(-\rho_d x_0, K_2 d^{14}\varepsilon^{1/4}\|x_0\|)$ and the origin.

    The theorem does not name $K_1$, and a smaller one may well do. Its proof needs
    $24\pi d^6\sqrt{4\sqrt\varepsilon Kd^3} \leq 1$ with $K \geq 78$; $d = 2$ asks the least. Even
    for $k = 1$ the second layer has two inputs or more, so onebit.wdc.floor sets its least size,
    which is compared with all that a 64-bit computer can address. This says nothing against the
    theorem as a statement about wide networks.
    """
    d = 2
    epsilon = (24 * math.pi * d**6 * math.sqrt(4 * 78 * d**3)) ** -4
    pc.vacuous_unless(storable(epsilon))
    return Step("descent outside the two balls", holds=False, tool="no tool")


@pc.claim(
    "phase.long.theorem3",
    title="Subgradient descent with negation converges, for a c₁ of at most 1",
    source="long version, Theorem 3",
)
def long_theorem3() -> Step:
    r"""Let $d \geq 2$ and $\varepsilon < c_1 d^{-102}$, with $c_1 \leq 1$. Under the WDC and the
    RRCP, with small noise and a step $\alpha \leq c_3 2^d/d^2$, Algorithm 1 comes near $x_*$, and
    then converges at the rate $1 - \frac{7}{8}\alpha/2^d$ up to the noise.

    Section 2.1 writes constants below 1 in lower case, and the proof of Lemma 10 needs $c_1$ far
    below 1; the factor is for $c_1 = 1$ and $d = 2$. The size is found as in phase.theorem3. The
    bound on the number of steps is printed with $f(x_*)$, which is 0 without noise; its proof has
    $f(x_0)$, the loss at the start. This says nothing against the theorem for wide networks.
    """
    pc.vacuous_unless(storable(2.0**-102))
    return Step("convergence", holds=False, tool="no tool")


@pc.claim(
    "phase.network",
    title="A stored network meets the lemmas' hypothesis",
    source="hypothesis of Lemmas 2 and 3",
    role="addition",
    cases=[{"W": W} for W in lopsided_network().weights],
)
def network(W: Array, *, epsilon: float = EPSILON) -> pc.Comparison:
    r"""Both layers of one $1 \to 2 \to 100{,}000$ network have the WDC with $\varepsilon = 2.4 \cdot
    10^{-5}$, which is below $1/(16\pi d^2)^2$ at $d = 2$.

    The rows of the second layer are evenly spaced. The first uses nearly all of $\varepsilon$, to
    stretch one half-line and shrink the other. The layers are those matrices as computed in float64.
    """
    pc.assume(epsilon < epsilon_0(2))
    return pc.at_most(pc.wdc(W), epsilon, "WDC error")
