"""The range restricted concentration property (RRCP), and the steps that lead to it."""

import math

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.internals import Array, Instance, Step, gaussian_matrix, identity
from .formulas import phi, sign_patterns


@pc.claim(
    "phase.rrcp", title="Φ is the mean for Gaussian measurements", source="Section 3, the RRCP"
)
def expectation() -> list[Step]:
    r"""For $A$ with $N(0, 1/m)$ entries and $A_z = \mathrm{diag}(\mathrm{sgn}(Az))A$,
    $\mathbb{E}\,A_z^\top A_w = \Phi_{z,w} = \frac{\pi - 2\theta}{\pi}I +
    \frac{2\sin\theta}{\pi}M_{\hat z \leftrightarrow \hat w}$.

    Since $A_z = A_{+,z} - A_{+,-z}$, the mean is $2Q_{z,w} - 2Q_{z,-w}$, with the $Q$ of the WDC.
    """
    from sympy import pi, sin, symbols

    from ..shared.internals import proofs

    theta, unit, swap = symbols("theta I M")
    same, opposite = (
        ((pi - angle) * unit + sin(angle) * matrix) / (2 * pi)
        for angle, matrix in ((theta, swap), (pi - theta, -swap))
    )
    printed = ((pi - 2 * theta) * unit + 2 * sin(theta) * swap) / pi
    return [
        *proofs.wdc_expectation(),
        identity("2Q(z, w) − 2Q(z, −w) = Φ", 2 * same - 2 * opposite, printed),
    ]


@pc.claim(
    "phase.proposition3",
    title="A quadratic bound gives a bilinear one",
    source="Proposition 3",
    sharp=lambda rng: [pc.exhibits.Row("bilinear bound, over ε", "3", "1", "exact")],
)
def proposition3() -> list[Step]:
    r"""Let $S = A_z^\top A_w - \Phi_{z,w}$. If $|\langle Sx, x\rangle| \leq \varepsilon\|x\|^2$ on a
    subspace, then $|\langle Sx, y\rangle| \leq 3\varepsilon\|x\|\|y\|$ on it.

    $S$ is symmetric, so the two identities, in the plane of unit vectors $x$ and $y$, give
    $\varepsilon$ in place of $3\varepsilon$. Taking $x = y$ shows that this is the least.
    """
    from sympy import Matrix, cos, sin, symbols

    a, b, c, t = symbols("a b c t", real=True)
    S, x, y = Matrix([[a, b], [b, c]]), Matrix([1, 0]), Matrix([cos(t), sin(t)])
    u, v = x + y, x - y
    return [
        identity(
            "4⟨Sx, y⟩ = ⟨S(x + y), x + y⟩ − ⟨S(x − y), x − y⟩",
            4 * y.dot(S * x),
            u.dot(S * u) - v.dot(S * v),
        ),
        identity("‖x + y‖² + ‖x − y‖² = 4", u.dot(u) + v.dot(v), 4),
    ]


def _from_the_net(epsilon: float) -> float:
    return 3 / 8 / (1 - epsilon**2 / 196 - 3 * epsilon / 7)


@pc.claim(
    "phase.proposition4.net",
    title="The net's error is absorbed",
    source="proof of Proposition 4",
    role="proof step",
    forall={"epsilon": st.floats(0, 1)},
    tightened={"c": 0.66},
    sharp=lambda rng: [
        pc.exhibits.Row("error after the net, over ε", "1", f"{_from_the_net(1):.4f}", "exact")
    ],
)
def net(epsilon: float, *, c: float = 1) -> pc.Comparison:
    r"""$\frac{3\varepsilon}{8}\big/\big(1 - \frac{\varepsilon^2}{196} - \frac{3\varepsilon}{7}\big)
    \leq \varepsilon$ for $0 < \varepsilon < 1$, so an error of $\varepsilon/8$ on an
    $\varepsilon/14$-net gives $\varepsilon$ on the sphere."""
    return pc.at_most(_from_the_net(epsilon), c, "error over ε")


def _fixed_pair(rng: np.random.Generator, k: int, oversampling: int) -> Instance:
    z, w = rng.normal(size=(2, k))
    return {"A": gaussian_matrix(rng, oversampling * k, k), "z": z, "w": w}


@pc.claim(
    "phase.proposition4.measured",
    title="At a fixed pair the error falls like √(k/m)",
    source="Proposition 4",
    role="addition",
    sizes={"k": [4, 16, 64], "oversampling": [4, 64]},
    draws=300,
    draw=_fixed_pair,
    tightened=[{"power": 0.6}, {"power_of_k": 0.35}],
)
def proposition4(
    A: Array, z: Array, w: Array, *, power: float = 0.5, power_of_k: float = 0.5
) -> pc.Comparison:
    r"""On a $k$-dimensional subspace that holds $z$ and $w$, the mean of
    $\|A_z^\top A_w - \Phi_{z,w}\|$ is at most $C\sqrt{k/m}$.

    The proposition's probability has an unnamed constant, and gives this rate up to a logarithm.
    The oversampling is $m/k$.
    """
    m, k = A.shape
    product = A.T @ (np.sign((A @ z) * (A @ w))[:, None] * A)
    return pc.at_most(np.linalg.norm(product - phi(z, w), 2), k**power_of_k / m**power, "error")


@pc.claim(
    "phase.proposition5.measured",
    title="In a plane, ε⁻² measurements do for all pairs at once",
    source="Proposition 5",
    role="addition",
    sizes={"m": [200, 12800]},
    draws=150,
    draw=lambda rng, m: {"A": gaussian_matrix(rng, m, 2)},
    tightened={"power": 0.65},
)
def proposition5(A: Array, *, power: float = 0.5) -> pc.Comparison:
    r"""For $k = 2$, the mean of $\sup_{z,w}\|A_z^\top A_w - \Phi_{z,w}\|$ is at most $C\sqrt{k/m}$.
    The proposition asks for $m \geq k(c/\varepsilon)^5$.

    All three subspaces are one plane. The difference is a signed sum of four that the WDC bounds,
    so the supremum is at most four times the WDC error of $A$, which is computed exactly.
    """
    return pc.at_most(4 * pc.wdc(A).upper, math.pow(2 / len(A), power), "bound on the error")


@pc.claim(
    "phase.lemma6",
    title="A subspace has few sign patterns",
    source="Lemma 6",
    forall={"m": st.integers(1, 200), "dim": st.integers(1, 12)},
    tightened={"c": 2.9},
    sharp=lambda rng: [
        pc.exhibits.Row("sign patterns, over m^(2ℓ)", "10", f"{sign_patterns(1, 1)}", "witness")
    ],
)
def lemma6(m: int, dim: int, *, c: float = 10) -> pc.Comparison:
    r"""Almost surely, $\mathrm{sgn}(Av)$ takes at most $10m^{2\ell}$ values on a subspace of
    dimension $\ell$.

    Gaussian rows are in general position, so the count is that of all faces of their arrangement.
    """
    return pc.at_most(sign_patterns(m, dim), c * m ** (2 * dim), "sign patterns")
