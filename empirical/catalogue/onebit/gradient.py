"""Equation 5 of the one-bit paper, and its directional derivative."""

import math
from collections.abc import Iterator

import numpy as np

import priorcheck as pc

from ..shared.instances import small_integers
from ..shared.internals import Array, Instance

_NETWORK = {
    "W1": small_integers(4, 2),
    "W2": small_integers(5, 4),
    "b": small_integers(5, bound=9),
    "x": small_integers(2, bound=2),
    "v": small_integers(2),
}


def _output(W1: Array, W2: Array, x: Array) -> Array:
    return np.maximum(W2 @ np.maximum(W1 @ x, 0), 0)


def _quotient(W1: Array, W2: Array, b: Array, x: Array, v: Array) -> float:
    """(L(x + tv) − L(x))/(t‖v‖) at t = 2⁻²⁰⁰, in integers until the last division."""
    scale, (W1, W2, b, x, v) = 2**200, (np.array(a, dtype=object) for a in (W1, W2, b, x, v))
    here, there = (_output(W1, W2, point) for point in (scale * x, scale * x + v))
    return float((there - here) @ (there + here - 2 * scale * b) / scale) / math.sqrt(v @ v)


def _smooth_at(W1: Array, W2: Array, x: Array) -> bool:
    return bool((W1 @ x).all() and (W2 @ np.maximum(W1 @ x, 0)).all())


def _dense_networks(rng: np.random.Generator) -> Iterator[Instance]:
    """Hypothesis favours zeros, which leave most of a network dead."""
    for _ in range(150):
        shapes = {"W1": (4, 2), "W2": (5, 4), "b": (5,), "v": (2,)}
        instance = {name: rng.integers(-3, 4, size=shape) for name, shape in shapes.items()}
        yield {**instance, "x": rng.integers(-2, 3, size=2)}


@pc.claim(
    "onebit.gradient",
    title="The gradient formula, away from kinks",
    source="Equation 5",
    forall=_NETWORK,
    aimed=_dense_networks,
    draws=100,
    tightened={"factor": 1.999},
)
def gradient(
    W1: Array, W2: Array, b: Array, x: Array, v: Array, *, factor: float = 2
) -> pc.Comparison:
    r"""Where no unit is on its kink, $\nabla L(x) = 2\Lambda^\top\Lambda x - 2\Lambda^\top b$, with
    $\Lambda = \prod_j W_{j,+,x}$ and $b = \frac{\lambda}{m}\sum_i y_i a_i$.

    It is compared with a difference quotient of $L$ in exact arithmetic.
    """
    G = pc.Generator([W1, W2])
    pc.assume(bool(v.any()) and _smooth_at(W1, W2, x))
    printed = factor / 2 * pc.risk_gradient(G, b, x) @ v / np.linalg.norm(v)
    return pc.close_to(printed, _quotient(W1, W2, b, x, v), "slope along v", atol=1e-10)


def _valley(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    G, b = pc.Generator([[[1, 0], [0, 1], [0, -1]]]), np.array([1, -1, -1])
    steps = np.linspace(-0.3, 0.3, 61)
    slope = pc.risk_gradient(G, b, [1, 1e-9])[1]
    series = [
        pc.exhibits.Series("$L(1, t)$", steps, pc.risk(G, b, np.c_[np.ones_like(steps), steps])),
        pc.exhibits.Series(
            "the printed slope, from $t > 0$", steps, pc.risk(G, b, [1, 0]) + slope * steps, "limit"
        ),
    ]
    return pc.exhibits.Exhibit(
        charts=[pc.exhibits.Chart("$t$, across a kink at the global minimum", "risk", series)]
    )


@pc.claim(
    "onebit.gradient.kink",
    title="Any sequence will do in the definition of D_z L",
    source="definition of D_z L",
    role="detail",
    forall=_NETWORK,
    aimed=_dense_networks,
    draws=100,
    exhibit=_valley,
)
def kink(W1: Array, W2: Array, b: Array, x: Array, v: Array) -> pc.Comparison:
    r"""Define $D_z L(x) = \lim_N \langle\nabla L(x_N), z/\|z\|\rangle$ along any smooth points
    $x_N \to x$, and $v_x = \lim_N \nabla L(x_N)$. Then $D_{-v_x}L(x) < 0$ means that $L$ falls
    along $-v_x$.

    The definition omits that the sequence must come along $z$. Along the one that defines $v_x$ the
    limit is $-\|v_x\|$, negative at a local minimum on a kink too. Here it is $x + v/N$.

    This is about the definition alone, which is made for every network. The witness is far from
    the WDC and says nothing against Theorem 2.2, whose proof this version does not print.
    onebit.theorem22.measured tests its conclusion with the true derivative.
    """
    beside = 1024 * x + v  # integer weights this small have no other kink so near
    pc.assume(bool(x.any()) and _smooth_at(W1, W2, beside))
    first = (W1 @ beside > 0)[:, None] * W1
    jacobian = (W2 @ first @ beside > 0)[:, None] * (W2 @ first)
    limit = 2 * (_output(W1, W2, x) - b) @ jacobian
    pc.assume(bool(limit.any()))
    return pc.at_most(_quotient(W1, W2, b, x, -limit), 0, "true slope along −v_x")


@pc.claim(
    "onebit.gradient.kink.repaired",
    title="The one-sided derivative is right everywhere",
    source="definition of D_z L",
    role="repair",
    forall=_NETWORK,
    aimed=_dense_networks,
    draws=100,
    tightened={"scale": 0.999},
)
def kink_repaired(
    W1: Array, W2: Array, b: Array, x: Array, v: Array, *, scale: float = 1
) -> pc.Comparison:
    r"""$D_v L(x) = \lim_{t \downarrow 0}\,(L(x + tv) - L(x))/(t\|v\|)$ is found by carrying $v$
    through the network, each unit on its kink passing the positive part of the change.

    This is the printed definition with the sequence taken along $v$ itself.
    """
    G = pc.Generator([W1, W2])
    pc.assume(bool(v.any()))
    return pc.close_to(
        scale * pc.directional_derivative(G, b, x, v),
        _quotient(W1, W2, b, x, v),
        "slope along v",
        atol=1e-10,
    )
