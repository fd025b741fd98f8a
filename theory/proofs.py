"""The proofs behind the closed forms, step by step. Each docstring says how its steps combine."""

from sympy import (
    Matrix,
    Rational,
    Symbol,
    acos,
    cos,
    diff,
    exp,
    eye,
    integrate,
    log,
    oo,
    pi,
    series,
    sin,
    solve,
    sqrt,
    symbols,
)

from priorcheck.theory.steps import Step, identity, nonnegative, tends_to

theta, phi, r = symbols("theta phi r", positive=True)
rows, pixels = symbols("n d", positive=True)

COS_G = ((pi - theta) * cos(theta) + sin(theta)) / pi
WEDGE = theta - sin(theta) * cos(theta)
FLIP_ENERGY = 4 * WEDGE / pi
PHASE_ERROR_ENERGY = (pixels + 2) / rows * FLIP_ENERGY + (1 - 1 / rows) * (2 / pi) ** 2 * (
    WEDGE**2 + sin(theta) ** 4
)
# Q for x = (1, 0) and z = (cos θ, sin θ).
PLANAR_Q = (
    (pi - theta) * eye(2)
    + sin(theta) * Matrix([[cos(theta), sin(theta)], [sin(theta), -cos(theta)]])
) / (2 * pi)


def _gaussian_mean(function: Matrix, start: object, stop: object) -> Matrix:
    """The mean of function(r, φ)·1{start < φ < stop} for a standard Gaussian in the plane."""
    radial = integrate(function * r * exp(-(r**2) / 2) / (2 * pi), (r, 0, oo))
    return integrate(radial, (phi, start, stop))


def g_is_defined() -> list[Step]:
    return [
        identity("cos g(0) = 1", COS_G.subs(theta, 0), 1),
        identity("cos g(π) = 0", COS_G.subs(theta, pi), 0),
        identity(
            "(cos g)′ = −(π − θ)·sin θ/π", diff(COS_G, theta), -(pi - theta) * sin(theta) / pi
        ),
        nonnegative(
            "π − θ and sin θ are nonnegative, so g rises from 0 to π/2",
            [pi - theta, sin(theta)],
            theta,
            0,
            pi,
        ),
    ]


def rho_is_a_cosine() -> list[Step]:
    """The printed sum obeys ρ_{n+1} = (sin θ̌_n + (π − θ̌_n)·ρ_n)/π. So does cos θ̌_n."""
    previous = Symbol("rho")
    following = sin(theta) / pi + (pi - theta) / pi * previous
    return [
        *g_is_defined(),
        identity("ρ₁ = cos θ̌₁", following.subs({theta: pi, previous: 0}), COS_G.subs(theta, pi)),
        identity(
            "if ρₙ = cos θ̌ₙ then ρₙ₊₁ = cos θ̌ₙ₊₁",
            following.subs(previous, cos(theta)),
            cos(acos(COS_G)),
        ),
    ]


def angles_decay() -> list[Step]:
    """As θ̌_n falls to 0, 1/θ̌_n gains 1/3π a layer in the limit."""
    half_sine = sin(theta / 2) ** 2 - (sin(theta) - theta * cos(theta)) / (2 * pi)
    # 2·sin(g/2) = g + O(g³), which leaves the limit of 1/g − 1/θ unchanged.
    chord = theta * sqrt(series(4 * half_sine / theta**2, theta, 0, 3).removeO())
    return [
        identity("sin²(g/2) = sin²(θ/2) − (sin θ − θ·cos θ)/2π", (1 - COS_G) / 2, half_sine),
        tends_to(
            "1/g(θ) − 1/θ → 1/3π, so n·θ̌ₙ → 3π by Stolz–Cesàro",
            1 / chord - 1 / theta,
            theta,
            0,
            1 / (3 * pi),
        ),
        tends_to(
            "n²(1 − cos(3π/n)) → 9π²/2", rows**2 * (1 - cos(3 * pi / rows)), rows, oo, 9 * pi**2 / 2
        ),
    ]


def wdc_expectation() -> list[Step]:
    """Rotate x to angle 0 and z to angle θ. A row is active at both if θ − π/2 < φ < π/2.

    Its coordinates off that plane are independent of this event, with mean 0 and variance 1.
    """
    row = Matrix([r * cos(phi), r * sin(phi)])
    active = (theta - pi / 2, pi / 2)
    swap = (2 * pi * PLANAR_Q - (pi - theta) * eye(2)) / sin(theta)
    pair = Matrix([[1, cos(theta)], [0, sin(theta)]])
    return [
        identity("M swaps x and z", swap * pair, pair[:, ::-1]),
        identity(
            "in the plane of x and z the mean is Q", _gaussian_mean(row * row.T, *active), PLANAR_Q
        ),
        identity(
            "off that plane it is (π − θ)/2π",
            _gaussian_mean(Matrix([1]), *active)[0],
            (pi - theta) / (2 * pi),
        ),
    ]


def phase_moments() -> list[Step]:
    """Rotate x* to angle 0 and x to angle θ. A row flips on π/2 < φ < π/2 + θ and its mirror image.

    Aᵀu is the mean of n independent vectors v = 2(g·x*)·g·1{flip}, g standard Gaussian, so
    E‖Aᵀu‖² = E‖v‖²/n + (1 − 1/n)‖Ev‖².
    """
    value = 2 * r * cos(phi)
    energy, own, along, across = 2 * _gaussian_mean(
        Matrix(
            [value**2, value**2 * (r**2 + pixels - 2), value * r * cos(phi), value * r * sin(phi)]
        ),
        pi / 2,
        pi / 2 + theta,
    )
    return [
        identity("E‖u‖² = 4a/π", energy, FLIP_ENERGY),
        identity(
            "E‖Aᵀu‖² = (d + 2)/n · 4a/π + (1 − 1/n)(2/π)²(a² + sin⁴θ)",
            own / rows + (1 - 1 / rows) * (along**2 + across**2),
            PHASE_ERROR_ENERGY,
        ),
    ]


def phase_error_is_unbounded() -> list[Step]:
    """For one fixed pair x, x* and n = C·log d, ‖Aᵀu‖ → ∞ in probability, whatever C is.

    Off the plane of x and x*, Aᵀu is Gaussian given u, so ‖Aᵀu‖² ≥ ‖u‖²·χ²_{d−2}/n. By Chebyshev
    each factor is at least half its mean, except with a probability that vanishes.
    """
    constant, energy = symbols("C E", positive=True)
    measurements = constant * log(pixels)
    fourth = _gaussian_mean(Matrix([(2 * r * cos(phi)) ** 4]), 0, 2 * pi)[0]
    return [
        tends_to(
            "‖u‖² and χ² are at least half their means, with probability → 1",
            4 * fourth / (measurements * energy**2) + 8 / (pixels - 2),
            pixels,
            oo,
            0,
        ),
        tends_to(
            "then ‖Aᵀu‖² ≥ E‖u‖²·(d − 2)/4n, which → ∞ along n = C·log d, for every C",
            energy * (pixels - 2) / (4 * measurements),
            pixels,
            oo,
            oo,
        ),
    ]


def simplified_sample_size_falls_short() -> list[Step]:
    """Fix everything but u. Remark 2.1 takes m = p·(q + u), with C′ inside p.

    Equation 4 asks for at least s·log²(λm)·u, with c2 inside s.
    """
    p, q, s, u, dither = symbols("p q s u lambda", positive=True)
    taken = p * (q + u)
    return [
        tends_to(
            "what Equation 4 asks for, over the simplified m, → ∞ with u, for every C′ and c₂",
            s * log(dither * taken) ** 2 * u / taken,
            u,
            oo,
            oo,
        )
    ]


def step_windows_close() -> list[Step]:
    """A window 1/2γ < η < 1/β closes where its ends meet, with γ, β = 1 ∓ α."""
    alpha = Symbol("alpha", positive=True)
    return [
        identity(
            "the window closes at α = 1/3",
            min(solve(2 * (1 - alpha) - (1 + alpha))),
            Rational(1, 3),
        ),
        identity(
            "the printed window closes at α = (5 − √17)/4",
            min(solve(2 * (1 - alpha) ** 2 - (1 + alpha))),
            (5 - sqrt(17)) / 4,
        ),
    ]
