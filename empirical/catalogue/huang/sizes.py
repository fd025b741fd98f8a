"""The number of measurements that Section 3.2 gives for the RRIC, and Corollary 3.1 assumes."""

import math

from hypothesis import strategies as st

import priorcheck as pc

from ..shared.internals import Step, tends_to


def _no_constants_work() -> list[Step]:
    """Take d = 2, t = 1/ε and k = t³. The least widths lie below t⁶ and t⁹ once t is large."""
    from sympy import exp, log, oo, symbols

    c, tilde, gamma, t = symbols("c c_tilde gamma t", positive=True)
    m = c * t * log(t) * 2 * t**3 * log(t**15)
    terms = t**9 * exp(-gamma * t**3), t**6 * exp(-gamma * t * log(t)), exp(-gamma * t**3)
    return [
        tends_to("n₁ = t⁶ is wide enough", c * t**5 * log(t) * log(t**3) / t**6, t, oo, 0),
        tends_to("n₂ = t⁹ is wide enough", c * t**8 * log(t) * log(t**6) / t**9, t, oo, 0),
        tends_to("mε²/k → 0, so the RRIC fails with probability → 1", m / t**5, t, oo, 0),
        *(
            tends_to(f"but term {i} of the printed chance of failure → 0", tilde * term, t, oo, 0)
            for i, term in enumerate(terms, 1)
        ),
    ]


@pc.claim(
    "huang.sizes",
    title="The RRIC holds with m of order 1/ε",
    source="Section 3.2, for Corollary 3.1",
    role="proof step",
    aimed=lambda rng: ({"t": 10**power} for power in (6, 7, 8)),
    every_constant=_no_constants_work,
)
def sizes(t: int, *, c: float = 10, tilde: float = 10, gamma: float = 0.1) -> pc.Comparison:
    r"""For Gaussian layers with $n_i \geq c\varepsilon^{-2}\log(1/\varepsilon)n_{i-1}\log n_{i-1}$,
    and $m \geq c\varepsilon^{-1}\log(1/\varepsilon)\,dk\log\prod n_i$, the WDC and the RRIC hold
    except with probability $\sum_{i \geq 2}\tilde cn_ie^{-\gamma n_{i-2}} +
    \tilde cn_1e^{-\gamma\varepsilon^2\log(1/\varepsilon)k} + \tilde ce^{-\gamma\varepsilon m}$,
    for universal constants, a Gaussian $A$ and small enough $\varepsilon$.

    Theorem 3.1 and the linear growth of $m$ with $k$ are unaffected, and Corollary 3.1 is not
    refuted. The paper quotes these sizes from Hand and Voroninski, where the $\varepsilon^{-1}$
    comes from hand.lemma14. It should be $\varepsilon^{-2}$.

    Under the WDC the secants hold a subspace of dimension $k$, on which $A$ has independent columns
    $b_j$. The RRIC needs $\|b_1\|^2 \geq 1 - \varepsilon$ and $\sum_{j>1}\langle b_1, b_j\rangle^2
    \leq \varepsilon^2$, so a $\chi^2_{k-1}$ variable is at most $m\varepsilon^2/(1 - \varepsilon)$.
    Chebyshev's inequality bounds the chance of that, so the witness stores no matrix. It has
    $d = 2$, $\varepsilon = 1/t$, $k = t^3$ and widths $t^6$ and $t^9$.
    """
    epsilon, k, n1, n2, log = 1 / t, t**3, t**6, t**9, math.log(t)
    for inputs, rows in ((k, n1), (n1, n2)):
        pc.assume(pc.at_least(rows, c * t**2 * log * inputs * math.log(inputs)))
    m = math.ceil(c * t * log * 2 * math.log(n1 * n2)) * k
    pc.assume((needed := m * epsilon**2 / (1 - epsilon)) < k - 1)
    exponents = math.log(n2) - gamma * k, math.log(n1) - gamma * t * log, -gamma * epsilon * m
    printed = 1 - tilde * sum(math.exp(max(exponent, -50)) for exponent in exponents)
    return pc.at_least(
        2 * (k - 1) / (k - 1 - needed) ** 2, printed, "bound on the chance of success"
    )


@pc.claim(
    "huang.sizes.repaired",
    title="It does with m of order 1/ε²",
    source="Section 3.2",
    role="repair",
    forall={"k": st.floats(min_value=1), "log_widths": st.floats(min_value=2.3)},
    draws=50,
    tightened={"c": 770},
)
def repaired(k: float, log_widths: float, *, c: float = 800) -> pc.Comparison:
    r"""Let $A$ and $G$ be Gaussian and independent, and $\varepsilon < 1$. If every $n_i \geq 10$ and
    $m \geq 800\varepsilon^{-2}k\log\prod n_i$, the RRIC holds except with probability $e^{-\varepsilon^2m/64}$.

    By hand.lemma15 the range lies in $N \leq 10^d(\prod n_i)^k \leq (\prod n_i)^{k+1}$ subspaces of
    dimension $k$. Two secants lie in a sum of four of them, so hand.lemma14.repaired leaves a chance
    of $2 \cdot 9^{4k}N^4e^{-\varepsilon^2m/32}$. What is checked is that half of this exponent pays
    for the factors in front.
    """
    factors = math.log(2) + 4 * k * math.log(9) + 4 * (k + 1) * log_widths
    return pc.at_most(factors, c * k * log_widths / 64)
