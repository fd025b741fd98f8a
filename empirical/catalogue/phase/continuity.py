"""How fast Φ moves with its two vectors."""

import math

import numpy as np

import priorcheck as pc

from ..shared.internals import Step, tends_to
from ..shared.steps import phi_is_lipschitz
from .formulas import phi


@pc.claim(
    "phase.lemma5",
    title="Φ is Lipschitz",
    source="Lemma 5",
    role="hypothesis",
    cases=[{"length": length} for length in (10, 1, 0.1)],
)
def lemma5(length: float, *, c: float = 2) -> pc.Comparison:
    r"""For any $z$ and $w$, $\|\Phi_{z + \delta z, w + \delta w} - \Phi_{z,w}\| \leq
    2(\|\delta z\| + \|\delta w\|)$.

    $\Phi$ depends on directions alone, so short vectors break this. The paper applies it only to
    unit vectors, where it holds, and the long version states it for those.
    """
    z, w, moved = length * np.array([[1, 0], [3, 1], [0, 1]])
    change = np.linalg.norm(phi(moved, w) - phi(z, w), 2)
    return pc.at_most(change, c * np.linalg.norm(moved - z), "change in Φ")


def _attained(moving: int) -> Step:
    """From z = w, one or both turn away by t. At the angle θ, ‖Φ − I‖ = 2(θ + sin θ)/π."""
    from sympy import Symbol, pi, sin

    t = Symbol("t", positive=True)
    ratio = 2 * (moving * t + sin(moving * t)) / pi / (2 * sin(t / 2))
    return tends_to(f"{4 * moving}/π is approached near z = w", ratio, t, 0, 4 * moving / pi)


@pc.claim(
    "phase.lemma5.repaired",
    title="It is on unit vectors",
    source="Lemma 5",
    role="repair",
    sharp=lambda rng: [
        pc.exhibits.Row("Lipschitz constant of Φ", "2", f"4/π = {4 / math.pi:.4f}", "exact")
    ],
)
def lemma5_repaired() -> list[Step]:
    r"""If $z$, $w$, $z + \delta z$ and $w + \delta w$ are unit vectors, then
    $\|\Phi_{z + \delta z, w + \delta w} - \Phi_{z,w}\| \leq
    \frac{4}{\pi}(\|\delta z\| + \|\delta w\|)$.

    Move one vector at a time. $\Phi$ is the mean of $\mathrm{sgn}(\langle a, z\rangle\langle a,
    w\rangle)aa^\top$, and the sign changes only where $a$ lies in a double wedge.
    """
    return [*phi_is_lipschitz(), _attained(1)]


@pc.claim(
    "phase.long.lemma27",
    title="Φ is continuous on the sphere",
    source="long version, Lemma 27",
    sharp=lambda rng: [
        pc.exhibits.Row("change in Φ, over ε", "88/π = 28.01", f"8/π = {8 / math.pi:.4f}", "exact")
    ],
)
def lemma27() -> list[Step]:
    r"""If the unit vectors $z$ and $w$ each move by at most $\varepsilon$ on the sphere, then
    $\Phi_{z,w}$ moves by at most $\frac{88}{\pi}\varepsilon$.

    The steps are those of phase.lemma5.repaired, and give $8/\pi$. This term is most of the RRCP's
    $L = 33$.
    """
    return [*phi_is_lipschitz(), _attained(2)]
