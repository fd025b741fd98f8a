"""Lemmas 6.5 and 6.6: the mean loss f^E near ±x*, and how far the loss is from it."""

import math

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.internals import Array
from ..shared.networks import stretched_line
from ..shared.notation import epsilon_0, h_tilde

DESIGNED = [{"rows": 100_000, "epsilon": 2.4e-5}]
INPUTS = (-1e7, -1.0, -0.3, 0.3, 1.0, 1e7)


def mean_loss(x: Array, truth: Array, d: int) -> float:
    return (x @ x + truth @ truth) / 2 ** (d + 1) - x @ h_tilde(x, truth, d)


@pc.claim(
    "huang.lemma65",
    title="The mean loss is nearly constant on small balls around ±φx*",
    source="Lemma 6.5",
    forall={
        "d": st.integers(2, 8),
        "place": st.floats(0, 1),
        "share": st.floats(0.001, 1),
        "turn": st.floats(0, math.pi),
    },
    draws=100,
    tightened=[{"above": 0.021}, {"below": 0.16}],
    sharp=lambda rng: [
        pc.exhibits.Row(
            "Lemma 6.5's two factors of a₉ → 0, at d = 2", "620 and 80", "2 − 2/π for both", "exact"
        )
    ],
)
def lemma65(
    d: int, place: float, share: float, turn: float, *, above: float = 10, below: float = 10
) -> list[pc.Comparison]:
    r"""Let $a_9 < 1/(4\pi d^2)$, $\rho_d \leq \phi \leq 1$, $\|x_*\| = 1$ and $F = 2^{d+1}f^E$. Then
    $F < (1 - \phi)^2 + 10da_9/a_8^3$ within $a_9$ of $\phi x_*$, and
    $F > 1 + \phi^2 - 2\phi\rho_d - 10d^3a_9$ within $a_9$ of $-\phi x_*$.

    Here $a_8 = \min\rho_d = 1/\pi$. Each point is tried at its least $a_9$, for $2 \leq d \leq 8$.
    """
    truth, rho, a9 = np.array([1.0, 0]), pc.theory.rho(d), share / (4 * math.pi * d**2)
    phi, shift = rho + place * (1 - rho), a9 * np.array([math.cos(turn), math.sin(turn)])
    near, far = (2 ** (d + 1) * mean_loss(sign * phi * truth + shift, truth, d) for sign in (1, -1))
    return [
        pc.at_most(near - (1 - phi) ** 2, above * d * a9 * math.pi**3, "rise near φx*"),
        pc.at_most(1 + phi**2 - 2 * phi * rho - far, below * d**3 * a9, "fall near −φx*"),
    ]


def _deviations(G: pc.Generator, gain: float) -> list[float]:
    """|f − f^E| for x* = 1, no noise and A = √gain·I, whose RRIC constant is |gain − 1|."""
    truth = np.array([1.0])
    return [
        abs(gain * np.linalg.norm(G(x) - G(truth)) ** 2 / 2 - mean_loss(x, truth, G.depth))
        for x in (np.array([one]) for one in INPUTS)
    ]


@pc.claim(
    "huang.lemma66",
    title="The loss is near its mean, with a factor ε on ‖x‖²",
    source="Lemma 6.6",
    cases=DESIGNED,
    sharp=lambda rng: [
        pc.exhibits.Row("Lemma 6.6's factor of 2⁻ᵈε‖x‖², as ε → 0", "1", "d + ½", "exact")
    ],
)
def lemma66(rows: int, epsilon: float, *, c: float = 48) -> pc.Comparison:
    r"""If the WDC and the RRIC hold with $\varepsilon < 1/(16\pi d^2)^2$, and
    $q = \varepsilon(1 + 4\varepsilon d)$, then $|f(x) - f^E(x)| \leq 2^{-d}q(\|x\|^2 + \|x_*\|^2) +
    2^{-d-1}(q + 48d^3\sqrt\varepsilon)\|x\|\|x_*\|$.

    Lemma 5.5 and Theorem 3.1 are unaffected, since they use the lemma where $\|x\|$ and $\|x_*\|$ are
    comparable, and the term in $\sqrt\varepsilon$ covers the rest. Where they differ greatly, the
    first term needs a factor of about $d$, as the layers' errors add up. The witness is a designed
    $1 \to 2 \to 100000$ network with no noise, as in that use. It has $A = I$, and two rows that span
    the range would give the same loss.
    """
    d = 2
    pc.assume(epsilon < epsilon_0(d))
    q, x = epsilon * (1 + 4 * epsilon * d), np.array(INPUTS)
    limits = q * (x**2 + 1) + (q + c * d**3 * math.sqrt(epsilon)) * np.abs(x) / 2
    return pc.at_most(_deviations(stretched_line(rows, epsilon), 1), limits / 2**d, "|f − f^E|")


@pc.claim(
    "huang.lemma66.repaired",
    title="It is, with (d + ½)ε",
    source="Lemma 6.6",
    role="repair",
    cases=DESIGNED,
    tightened={"extra": -0.4},
)
def repaired(rows: int, epsilon: float, *, extra: float = 0.5) -> pc.Comparison:
    r"""For $d \geq 2$ and no noise, $|f(x) - f^E(x)| \leq 2^{-d}(d + \frac{1}{2})q(\|x\|^2 +
    \|x_*\|^2) + 2^{-d}(q + 24d^3\sqrt\varepsilon)\|x\|\|x_*\|$.

    For $2^d\|AG(x)\|^2/\|x\|^2$ is within $(1 + \varepsilon)(1 + 2\varepsilon)^d - 1$ of 1, and
    hand.lemma8 bounds the cross term. It is tried on the same network, with
    $A = \sqrt{1 + \varepsilon}\,I$.
    """
    d = 2
    pc.assume(epsilon < epsilon_0(d))
    q, x = epsilon * (1 + 4 * epsilon * d), np.array(INPUTS)
    limits = (d + extra) * q * (x**2 + 1) + (q + 24 * d**3 * math.sqrt(epsilon)) * np.abs(x)
    return pc.at_most(
        _deviations(stretched_line(rows, epsilon), 1 + epsilon), limits / 2**d, "|f − f^E|"
    )
