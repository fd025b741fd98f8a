"""The weight distribution condition of the one-bit paper: what layers have, and what follows."""

import math
from collections.abc import Iterator

import numpy as np
from hypothesis import strategies as st

from priorcheck import theory
from priorcheck.empirical.catalogue.instances import floats
from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.constants.wdc.quantity import wdc, wdc_at
from priorcheck.empirical.engine.claims import Instance, claim
from priorcheck.empirical.engine.comparisons import Comparison, assume, at_least, at_most
from priorcheck.empirical.measurements.operators import gaussian_matrix
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.exhibits import Chart, Exhibit, Row, Series
from priorcheck.theory import proofs
from priorcheck.theory.steps import Step


def _at_one_pair(rng: np.random.Generator) -> Exhibit:
    rows, (x, z) = np.geomspace(10, 10**5, 9).astype(int), rng.normal(size=(2, 3))
    errors = [np.mean([wdc_at(gaussian_matrix(rng, d, 3), x, z) for _ in range(5)]) for d in rows]
    series = [
        Series("mean of 5 draws", rows, errors, "points"),
        Series(r"$1/\sqrt{d}$", rows, rows**-0.5, "limit"),
    ]
    row = Row("‖W₊ₓᵀW₊z − Q‖ at one pair, d = 10⁵", "→ 0", f"{errors[-1]:.2g}", "estimate")
    return Exhibit([row], [Chart("rows $d$", "deviation from $Q$ at one pair", series, "xy")])


@claim(
    "onebit.wdc.expectation",
    title="Q is the mean for a Gaussian layer",
    source="Definition 2.1",
    exhibit=_at_one_pair,
)
def expectation() -> list[Step]:
    r"""For $W$ with $N(0, 1/d)$ entries, $\mathbb{E}\,W_{+,x}^\top W_{+,z} = Q_{x,z} =
    \frac{\pi-\theta}{2\pi}I + \frac{\sin\theta}{2\pi}M_{\hat x \leftrightarrow \hat z}$."""
    return proofs.wdc_expectation()


@claim(
    "onebit.wdc.lipschitz",
    title="Q is 1/π-Lipschitz",
    source="beside Definition 2.1",
    role="addition",
    forall={"x": floats(3), "y": floats(3), "z": floats(3)},
    draws=200,
)
def lipschitz(x: Array, y: Array, z: Array) -> Comparison:
    r"""$\|Q_{x,z} - Q_{y,z}\| \leq \angle(x, y)/\pi$ for nonzero $x$, $y$ and $z$."""
    assume(bool(x.any() and y.any() and z.any()))
    change = np.linalg.norm(theory.wdc_matrix(x, z) - theory.wdc_matrix(y, z), 2)
    return at_most(change, theory.WDC_LIPSCHITZ * theory.angle_between(x, y), "change in Q")


def _over_inputs(rng: np.random.Generator) -> Exhibit:
    rows = []
    for k, draws in ((2, 51), (10, 5), (50, 1)):
        error = np.median(
            [wdc(gaussian_matrix(rng, 100 * k, k), effort="quick").lower for _ in range(draws)]
        )
        measured = f"{'' if k == 2 else 'at least '}{10 * error:.2f}"
        rows.append(
            Row(
                f"ε·√(d/k) at k = {k}, d = {100 * k}, median of {draws}",
                "unnamed",
                measured,
                "estimate",
            )
        )
    return Exhibit(rows)


@claim(
    "onebit.wdc.gaussian",
    title="A Gaussian layer's WDC error falls like 1/√d",
    source="beside Definition 2.1",
    role="addition",
    sizes={"d": [100, 400, 1600, 6400]},
    draw=lambda rng, d: {"W": gaussian_matrix(rng, d, 2)},
    draws=50,
    exhibit=_over_inputs,
)
def gaussian(W: Array) -> Comparison:
    r"""A $d \times k$ layer with $N(0, 1/d)$ entries has
    $\varepsilon_{\mathrm{wdc}} \leq C\sqrt{k/d}$.

    The verdict is on the rate in $d$ at $k = 2$, where the error is computed exactly. The constant
    is larger for larger $k$; whether it levels off is onebit.wdc.gaussian.inputs.
    """
    return at_most(wdc(W), math.sqrt(W.shape[1] / len(W)), "WDC error")


@claim(
    "onebit.wdc.gaussian.inputs",
    title="And it grows no faster than √k",
    source="beside Definition 2.1",
    role="addition",
    sizes={"k": [2, 4, 16, 32, 128]},
    draw=lambda rng, k: {"W": gaussian_matrix(rng, 100 * k, k)},
    draws=4,
    thorough_only=True,
)
def gaussian_inputs(W: Array) -> Comparison:
    r"""The constant $C$ in $\varepsilon_{\mathrm{wdc}} \leq C\sqrt{k/d}$ does not grow with $k$.

    Here $d = 100k$. For $k > 2$ the error is the largest that the search finds.
    """
    return at_most(wdc(W, effort="quick"), math.sqrt(W.shape[1] / len(W)), "WDC error")


def _star(rows: int) -> Array:
    """Evenly spread rows, at the scale that balances too much mass against too little."""
    angles = 2 * math.pi * np.arange(rows) / rows
    return np.c_[np.cos(angles), np.sin(angles)] * math.sqrt(2 / (rows + 1))


def _stars(rng: np.random.Generator) -> Iterator[Instance]:
    for rows in range(1, 9):
        yield {"W": np.pad(_star(rows), ((0, 8 - rows), (0, 0))), "d": rows}


def _best_layers(rng: np.random.Generator) -> Exhibit:
    rows = [5, 9, 17, 33, 65, 129, 257, 513, 1025]
    series = [
        Series(
            "Gaussian rows", rows, [wdc(gaussian_matrix(rng, d, 2)).lower for d in rows], "points"
        ),
        Series("evenly spread rows", rows, [wdc(_star(d)).lower for d in rows], "points"),
        Series("floor", rows, [theory.wdc_floor(d, 2) for d in rows], "limit"),
    ]
    return Exhibit(charts=[Chart("rows $d$", "exact WDC error, $k = 2$", series, "xy")])


@claim(
    "onebit.wdc.floor",
    title="No layer gets under k/(2(d + k))",
    source="beside Definition 2.1",
    role="addition",
    forall={"W": floats(8, 2), "d": st.integers(1, 8)},
    aimed=_stars,
    draws=150,
    exhibit=_best_layers,
)
def floor(W: Array, d: int) -> Comparison:
    r"""Every $d \times k$ matrix with $k \geq 2$ has
    $\varepsilon_{\mathrm{wdc}} \geq \frac{k}{2(d+k)}$, and at least $\frac{1}{2}$ if $d < 2k$.

    Crossing a row's hyperplane changes $W_{+,x}^\top W_{+,z}$ by $\|w\|^2$ while $Q$ is continuous,
    so $\|w\|^2 \leq 2\varepsilon$. The traces at $x = z$ and at its negative give
    $\sum\|w\|^2 \geq k(1 - 2\varepsilon)$. The attack is at $k = 2$.
    """
    return at_least(wdc(W[:d]), theory.wdc_floor(d, 2), "WDC error")


def _spiral(rows: int) -> Array:
    """Rows of length √(3/rows) along the golden spiral on the sphere."""
    height = 1 - (2 * np.arange(rows) + 1) / rows
    turn = np.sqrt(1 - height**2) * np.exp(1j * math.pi * (3 - math.sqrt(5)) * np.arange(rows))
    return np.c_[turn.real, turn.imag, height] * math.sqrt(3 / rows)


def _bracket_series(label: str, sizes: list[int], brackets: list[Bracket]) -> list[Series]:
    return [
        Series(f"{label}, certified bound", sizes, [bracket.upper for bracket in brackets]),
        Series(f"{label}, witness", sizes, [bracket.lower for bracket in brackets], "points"),
    ]


def _spirals(rng: np.random.Generator) -> Exhibit:
    sizes = [8, 16, 32, 64]
    spirals = [wdc(_spiral(d)) for d in sizes]
    gaussians = [wdc(gaussian_matrix(rng, d, 3), effort="quick").lower for d in sizes]
    series = [
        *_bracket_series("spiral", sizes, spirals),
        Series("Gaussian rows, witness", sizes, gaussians, "points"),
        Series("floor", sizes, [theory.wdc_floor(d, 3) for d in sizes], "limit"),
    ]
    return Exhibit(charts=[Chart("rows $d$", "WDC error, $k = 3$", series, "xy")])


@claim(
    "onebit.wdc.spiral",
    title="One given layer has WDC error under √(k/d)",
    source="beside Definition 2.1",
    role="addition",
    exhibit=_spirals,
)
def spiral() -> Comparison:
    r"""The $64 \times 3$ layer whose rows have length $\sqrt{3/64}$ and lie on the golden spiral has
    $\varepsilon_{\mathrm{wdc}} \leq \sqrt{k/d}$.

    The layer is that matrix as computed in float64. The bound covers every pair $x$, $z$, by
    branch and bound.
    """
    return at_most(wdc(_spiral(64)), math.sqrt(3 / 64), "WDC error")


def _second_layer(width: int) -> tuple[Array, Generator]:
    first, second = Generator.gaussian([2, width, width]).weights
    return second, Generator([first])


def _plain_and_restricted(rng: np.random.Generator) -> Exhibit:
    widths = [16, 32, 64, 128, 256]
    layers = [_second_layer(width) for width in widths]
    series = [
        *_bracket_series("on the range", widths, [wdc(W, after=G) for W, G in layers]),
        Series(
            "plain, witness", widths, [wdc(W, effort="quick").lower for W, _ in layers], "points"
        ),
    ]
    return Exhibit(charts=[Chart("width $d$", "WDC error of the second layer", series, "xy")])


@claim(
    "onebit.wdc.range",
    title="A layer far from the WDC can have a small error on the range",
    source="beside Definition 2.1",
    role="addition",
    exhibit=_plain_and_restricted,
)
def on_the_range() -> list[Comparison]:
    r"""The second layer of one Gaussian $2 \to 256 \to 256$ network has
    $\varepsilon_{\mathrm{wdc}} \geq 1$, yet
    $\|P_s^\top(W_{+,x}^\top W_{+,z} - Q_{x,z})P_t\| \leq \frac{1}{4}$ for all nonzero
    $x = G(s)$ and $z = G(t)$.

    $G$ is the first layer and $P$ an orthonormal basis of the range of its Jacobian. This
    range-restricted error is our definition, not the paper's hypothesis; for the zero matrix it is
    $\frac{1}{2}$. The network is Generator.gaussian([2, 256, 256]).
    """
    W, G = _second_layer(256)
    return [
        at_least(wdc(W, effort="quick"), 1, "plain error"),
        at_most(wdc(W, after=G), 0.25, "error on the range"),
    ]


@claim(
    "onebit.norm",
    title="A bounded latent gives a bounded signal",
    source="hypothesis of Theorem 2.2",
    role="proof step",
    forall={"W1": floats(2, 2, bound=2), "W2": floats(4, 2, bound=2), "angle": st.floats(-4, 4)},
    draws=100,
)
def norm(W1: Array, W2: Array, angle: float) -> Comparison:
    r"""If every layer has WDC error at most $\varepsilon$ and
    $\|x_0\| \leq R(\frac{1}{2} + \varepsilon)^{-n/2}$, then $\|G(x_0)\| \leq R$.

    The attack is at $n = 2$ and $R = 1$, on layers with two inputs, whose errors are exact.
    """
    error = max(wdc(W1).upper, wdc(W2).upper)
    x0 = theory.latent_radius(1, error, 2) * np.array([math.cos(angle), math.sin(angle)])
    return at_most(np.linalg.norm(Generator([W1, W2])(x0)), 1, "‖G(x₀)‖")
