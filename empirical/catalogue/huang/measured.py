"""The conclusions of Theorem 3.1 and its lemmas at the sizes of the paper's own experiments."""

import numpy as np

import priorcheck as pc

from ..shared.internals import Array
from ..shared.networks import any_seed, gaussian_problem


def _experiment(seed: int) -> tuple[pc.Generator, Array, Array]:
    return gaussian_problem(seed, [10, 250, 600], 150)


def _errors(seed: int, steps: int, noise: float = 0) -> Array:
    """‖xᵢ − x*‖ from a start that is independent of x*, with the paper's step of 2ᵈ/d² = 1.

    The noise has that norm, and points where the linear piece at x* is weakest.
    """
    G, A, truth = _experiment(seed)
    y = A @ G(truth)
    if noise:
        y = y + noise * np.linalg.svd(A @ G.jacobian(truth), full_matrices=False)[0][:, -1]
    path = pc.subgradient_descent(G, y, A, start=np.eye(len(truth))[0], step=1, steps=steps)
    return np.linalg.norm(path.latents - truth, axis=1)


def _gains_from_negating(seed: int, multiples: list[float]) -> list[float]:
    """(f(−φx*) − f(φx*))/φ for each φ."""
    G, A, truth = _experiment(seed)

    def loss(multiple: float) -> float:
        return np.sum((A @ (G(multiple * truth) - G(truth))) ** 2) / 2

    return [(loss(-phi) - loss(phi)) / phi for phi in multiples]


def _gradient(seed: int, offset: Array) -> Array:
    """∇f(x* + offset)."""
    G, A, truth = _experiment(seed)
    return G.gradient(truth + offset, A.T @ (A @ (G(truth + offset) - G(truth))))


@pc.claim(
    "huang.experiments",
    title="The algorithm recovers the latent",
    source="Section 4",
    probability=0.9,
    draw=any_seed,
    draws=50,
    tightened={"steps": 55},
)
def experiments(seed: int, *, steps: int = 150) -> pc.Comparison:
    r"""With a Gaussian $10 \to 250 \to 600$ network, $m = 150$, $\nu = 1$ and no noise, the relative
    error of the latent falls below $10^{-3}$.

    These are the sizes of the paper's Figure 3. The probability of 0.9 is ours, and so is the limit
    of 150 steps, where the paper allows 50,000.
    """
    return pc.at_most(_errors(seed, steps)[-1], 1e-3, "relative error")


@pc.claim(
    "huang.theorem31.measured",
    title="At real widths it converges linearly, but more slowly",
    source="Theorem 3.1",
    role="addition",
    probability=0.9,
    draw=any_seed,
    draws=50,
    tightened={"c": 0.46},
)
def rate(seed: int, *, c: float = 0.25) -> pc.Comparison:
    r"""At those sizes, with probability 0.9, steps 60 to 80 shrink $\|x_i - x_*\|$ by a factor of
    $1 - 0.25\nu/2^d$ each.

    The theorem has $7/8$ for 0.25, under hypotheses that these networks do not meet.
    """
    errors = _errors(seed, 80)
    return pc.at_most(errors[61:] / errors[60:-1], 1 - c / 4, "contraction")


@pc.claim(
    "huang.theorem31.noise",
    title="And it stops within a small multiple of the noise",
    source="Theorem 3.1",
    role="addition",
    probability=0.9,
    draw=any_seed,
    draws=50,
    tightened={"K7": 1.43},
)
def noise(seed: int, *, K7: float = 2) -> pc.Comparison:
    r"""At those sizes, with probability 0.9, $\|x_{120} - x_*\| \leq K_72^{d/2}\|e\|$ with
    $K_7 = 2$.

    The noise has norm $\|x_*\|/100$, and points where the linear piece at $x_*$ is weakest.
    """
    return pc.at_most(_errors(seed, 120, noise=0.01)[-1], K7 * 2 * 0.01, "error")


@pc.claim(
    "huang.lemma55.measured",
    title="Negation tells the false basin from the true one",
    source="Lemma 5.5",
    role="addition",
    probability=0.9,
    draw=any_seed,
    draws=80,
    tightened={"c": 0.96},
)
def negation(seed: int, *, c: float = 0.5) -> pc.Comparison:
    r"""At those sizes, with probability 0.9 and no noise, $f(-\phi x_*) - f(\phi x_*) \geq
    0.5 \cdot 2^{-d}\phi(1 - \rho_d)\|x_*\|^2$ at $\phi = \rho_d$ and at $\phi = 1$.

    The lemma says that it is positive. At infinite width the factor 0.5 is 1.
    """
    rho = pc.theory.rho(2)
    return pc.at_least(
        _gains_from_negating(seed, [rho, 1]), c * (1 - rho) / 4, "gain from negating, over φ"
    )


@pc.claim(
    "huang.lemma56.measured",
    title="Near x* the gradient points away from it",
    source="Lemmas 5.6 and 6.9",
    role="addition",
    probability=0.9,
    draw=any_seed,
    draws=80,
    tightened={"c": 0.39},
)
def convexity(seed: int, *, c: float = 0.9) -> pc.Comparison:
    r"""At those sizes, with probability 0.9 and no noise, $\|v_x - 2^{-d}(x - x_*)\| \leq
    0.9 \cdot 2^{-d}\|x - x_*\|$ for one given $x$ at a distance of $\|x_*\|/10$ from $x_*$.

    Any factor under 1 gives convergence. The lemma has $1/8$ for
    $\varepsilon < 200^{-4}d^{-6}$, which at $d = 2$ takes a layer of $10^{11}$ rows.
    """
    offset = np.eye(10)[0] / 10
    return pc.at_most(
        np.linalg.norm(_gradient(seed, offset) - offset / 4), c / 4 / 10, "error of the gradient"
    )
