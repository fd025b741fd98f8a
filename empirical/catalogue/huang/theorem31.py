"""Theorem 3.1: what its hypotheses ask for, and its bound on the number of steps."""

import math

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.internals import Step, tends_to
from ..shared.networks import loss_on_the_ray
from ..shared.notation import line_network, storable


@pc.claim(
    "huang.theorem31",
    title="Descent with negation converges, with the constants of its proof",
    source="Theorem 3.1",
)
def theorem31(*, a1: float = 24) -> Step:
    r"""Let $d \geq 2$, as the lemmas need.
    If the WDC and the RRIC hold with $\varepsilon \leq K_1/d^{90}$, the noise is small and
    $\nu = K_3 2^d/d^2$, then Algorithm 1 comes within $K_5d^9\sqrt\varepsilon\|x_*\| +
    K_6d^62^{d/2}\|e\|$ of $x_*$, and from there converges linearly to within $K_72^{d/2}\|e\|$.

    The theorem does not name $K_1$, so the verdict is on what its proof needs, and
    a better proof could change it. One of those needs is $4a_1d^3\sqrt\varepsilon \leq
    1/(64^2d^{12})$, where $a_1$ includes the 24 of hand.lemma8. Even with two layers and one input,
    the second layer then has more rows than a 64-bit computer can address, by onebit.wdc.floor.
    This says nothing against the theorem as a statement about wide networks.
    """
    d = 2
    pc.vacuous_unless(storable((64**2 * d**12 * 4 * a1 * d**3) ** -2))
    return Step("convergence to x*", holds=False, tool="no tool")


def _nearest(G: pc.Generator, truth: float, start: float, budget: float) -> float:
    """How near x* the first `budget` steps come, over ‖x*‖, with A = I, no noise and K₃ = 1."""
    step, steps = 2**G.depth / G.depth**2, math.floor(min(budget, 40))
    path = pc.subgradient_descent(G, G([truth]), start=[start], step=step, steps=steps)
    return np.abs(path.latents - truth).min() / truth


def _loss(G: pc.Generator, truth: float, x: float) -> float:
    return np.sum((G([x]) - G([truth])) ** 2) / 2


def _no_constants_work() -> list[Step]:
    """Fix a network, ε and the constants. Start outside the ball, and scale x* and x₀ by s."""
    from sympy import symbols

    K4, loss, d, epsilon, s = symbols("K4 f d epsilon s", positive=True)
    bound = K4 * s**2 * loss * 2**d / (d**4 * epsilon * s)
    statement = "the bound on N tends to 0 with s, so N = 0, while x₀ stays outside the ball"
    return [tends_to(statement, bound, s, 0, 0)]


@pc.claim(
    "huang.theorem31.steps",
    title="The number of steps, with ‖x*‖ in the denominator",
    source="Theorem 3.1 and Corollary 3.1",
    role="detail",
    cases=[{"d": 2, "truth": 1e-28, "ratio": 3.0}],
    every_constant=_no_constants_work,
)
def steps(
    d: int, truth: float, ratio: float, *, K1: float = 1, K4: float = 1, K5: float = 1
) -> pc.Comparison:
    r"""Under the theorem's hypotheses and without noise, $\|x_N - x_*\| \leq
    K_5d^9\sqrt\varepsilon\|x_*\|$ for some $N \leq K_4f(x_0)2^d/(d^4\varepsilon\|x_*\|)$.

    The proof has $\|x_*\|^2$, and the statement dropped the square. As printed, the bound falls
    below 1 when $x_*$ and $x_0$ shrink together, which leaves the path's shape unchanged.

    The witness has $d = 2$, $\varepsilon = K_1/d^{90}$, $x_0 = 3x_*$ and 1 for every constant. It
    stores no matrix, since the WDC and the RRIC alone bound $f(x_0)$ enough to force $N = 0$. So it
    applies to every network that meets them, whatever its $k$.
    """
    epsilon = K1 / d**90
    loss = (1 + epsilon) * loss_on_the_ray(d, epsilon, truth, ratio)
    pc.assume(K4 * loss * 2**d / (d**4 * epsilon * truth) < 1)
    return pc.at_most(abs(ratio - 1), K5 * d**9 * math.sqrt(epsilon), "relative error at N = 0")


@pc.claim(
    "huang.theorem31.steps.repaired",
    title="And with its square, as in the proof",
    source="proof of Theorem 3.1",
    role="repair",
    forall={"truth": st.floats(1e-6, 1e3), "ratio": st.floats(-10, 10)},
    aimed=lambda rng: ({"truth": 1.0, "ratio": 1 + gap / 100} for gap in range(1, 40)),
    draws=50,
    tightened=[{"power": 1}, {"K4": 32}],
)
def repaired(truth: float, ratio: float, *, K4: float = 40, power: float = 2) -> pc.Comparison:
    r"""The same with $N \leq K_4f(x_0)2^d/(d^4\varepsilon\|x_*\|^2)$.

    The attack is on a designed $1 \to 2 \to 100$ network, whose WDC error is 0.02, with $A = I$,
    $K_3 = 1$, $K_4 = 40$ and $K_5d^9 = 1$. That error is far above the theorem's limit.
    """
    G, d, epsilon = line_network(100), 2, 0.0201
    pc.assume(ratio * truth != 0)
    budget = K4 * _loss(G, truth, ratio * truth) * 2**d / (d**4 * epsilon * truth**power)
    nearest = _nearest(G, truth, ratio * truth, budget)
    return pc.at_most(nearest, math.sqrt(epsilon), "least relative error")
