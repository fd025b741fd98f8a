"""The deterministic theorem: what its hypotheses take, and its statement about the origin."""

import math

from hypothesis import strategies as st

import priorcheck as pc

from ..shared.internals import Step
from ..shared.notation import storable


@pc.claim(
    "spiked.theorem3",
    title="Descent outside two small balls, at the K₁ that its proof needs",
    source="Theorem 3",
)
def theorem3() -> Step:
    r"""Let $d \geq 2$ and $K_1 d^{16}\sqrt\varepsilon \leq 1$, with a $K_1$ for which the paper's
    proof works. Under the WDC, and for small noise, $f$ falls against every subgradient outside
    $\mathcal{B}(x_\star, r_+)$, $\mathcal{B}(-\rho_d x_\star, r_-)$ and the origin.

    The theorem does not name $K_1$, and a smaller one may well do. Its proof applies Lemma 4, which
    needs $8\pi d^6\sqrt\beta \leq 1$, to $\beta \geq 430d^4\sqrt\varepsilon$; $d = 2$ asks the
    least. Even for $k = 1$ the second layer has two inputs or more, so onebit.wdc.floor sets its
    least size, which is compared with all that a 64-bit computer can address. This says nothing
    against the theorem as a statement about wide networks. Theorem 2 is derived from it.
    """
    d = 2
    epsilon = (430 * d**4 * (8 * math.pi * d**6) ** 2) ** -2
    pc.vacuous_unless(storable(epsilon))
    return Step("descent outside the two balls", holds=False, tool="no tool")


def _largest_radius(rng: object) -> list[pc.exhibits.Row]:
    radius = 12 / 13 * math.sqrt(1 / (16 * math.pi**2) - 2**-12)
    printed = f"1/16π = {1 / (16 * math.pi):.4f}"
    return [
        pc.exhibits.Row("radius that the proof's bounds give", printed, f"{radius:.4f}", "exact")
    ]


@pc.claim(
    "spiked.theorem3.origin",
    title="Near the origin, the loss falls outwards",
    source="proof of Theorem 3",
    role="proof step",
    forall={"share": st.floats(0, 1), "noise": st.floats(0, 1)},
    tightened={"c": 4.4},
    sharp=_largest_radius,
)
def origin(share: float, noise: float, *, c: float = 16) -> pc.Comparison:
    r"""If $\|x\| \leq \|x_\star\|/16\pi$ and $2^d d^{12}\omega \leq \|x_\star\|^2$ with $d \geq 2$, then
    $(\frac{13}{12})^2\|x\|^2 + 2^d\omega < \|x_\star\|^2/16\pi^2$. With Lemma 1, this gives
    $\langle x, v_x\rangle < 0$.

    The arguments are $\|x\|$ and $\omega$ as shares of their limits. The comparison keeps a margin
    of $10^{-9}$, so the inequality is strict.
    """
    outwards = (13 / 12 * share / (c * math.pi)) ** 2 + noise / 2**12
    return pc.at_most(outwards + 1e-9, 1 / (16 * math.pi**2))
