"""Steps of proofs that several claims share. SymPy is imported only when one is checked."""

import math

from hypothesis import strategies as st

import priorcheck as pc
from priorcheck.empirical.engine.proving import lemma
from priorcheck.theory.steps import Step, identity

ANGLES = st.floats(0, math.pi)


def cosine_after_layers() -> list[Step]:
    """ξ·cos θ + ζ = cos θ_d: it holds with no layer, and each layer keeps it."""
    from sympy import cos, pi, sin, symbols

    from priorcheck.theory.proofs import COS_G, g_is_defined, theta

    xi, start = symbols("xi theta_0")
    zeta, kept = cos(theta) - xi * cos(start), (pi - theta) / pi
    following = xi * kept * cos(start) + zeta * kept + sin(theta) / pi
    return [*g_is_defined(), identity("a layer keeps ξ·cos θ₀ + ζ = cos θ_d", following, COS_G)]


def zeta_is_small() -> list[Step]:
    """ζ has d terms, each sin θᵢ/π times factors in [0, 1], and θᵢ ≤ θ₀."""
    acute = st.floats(0, math.pi / 2)
    return [
        lemma("g(θ) ≥ 0", lambda t: pc.at_least(pc.theory.angle_map(t), 0), t=ANGLES),
        lemma("g(θ) ≤ θ", lambda t: pc.at_most(pc.theory.angle_map(t), t), t=ANGLES),
        lemma("sin θ ≥ 0", lambda t: pc.at_least(math.sin(t), 0), t=ANGLES),
        lemma("cos θ ≥ 0, so sin rises up to π/2", lambda t: pc.at_least(math.cos(t), 0), t=acute),
    ]


def phi_is_lipschitz() -> list[Step]:
    """Turning z by t changes sgn⟨a, z⟩, by 2, only on a double wedge of angle t.

    So the change in Φ lies between ±2·E[aaᵀ; a in the wedge], whatever w is.
    """
    from sympy import Matrix, cos, diag, integrate, pi, sin, symbols

    t, turn = symbols("t phi", positive=True)
    u = Matrix([cos(turn), sin(turn), 0])
    # In the wedge's plane E‖a‖² = 2, and the third axis stands for all the others.
    wedge = 2 * integrate(2 * u * u.T + diag(0, 0, 1), (turn, -t / 2, t / 2)) / (2 * pi)
    return [
        identity(
            "E[aaᵀ; a in the wedge] has the eigenvalues (t ± sin t)/π and t/π",
            wedge,
            diag(t + sin(t), t - sin(t), t) / pi,
        ),
        lemma(
            "2(t + sin t)/π ≤ 4/π times the chord 2·sin(t/2)",
            lambda t: pc.at_most(t + math.sin(t), 4 * math.sin(t / 2)),
            t=ANGLES,
        ),
    ]
