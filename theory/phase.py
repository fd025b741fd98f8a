"""Moments of the phase error, for A with N(0, 1/n) entries and a unit x* at angle θ from x.

u = Ax* ∘ (1 − sign(Ax*) ∘ sign(Ax)), and the phase error is ε_p = Aᵀu.
"""

import math

from priorcheck.theory.angles import sine_excess
from priorcheck.theory.domains import positive, whole, within


def _wedge(theta: float) -> float:
    """a = θ − sin θ·cos θ, as a sum that does not cancel near 0."""
    return theta * math.sin(theta) ** 2 - math.cos(theta) * sine_excess(theta)


def flip_energy(theta: float) -> float:
    """E‖u‖² = 4a/π with a = θ − sin θ·cos θ, whatever the size of A.

    >>> pc.theory.flip_energy(np.pi)
    4.0
    """
    return 4 * _wedge(within("theta", theta, 0, math.pi)) / math.pi


def phase_error_energy(theta: float, rows: int, pixels: int) -> float:
    """E‖Aᵀu‖² = (d + 2)/n · 4a/π + (1 − 1/n)(2/π)²(a² + sin⁴θ), for n rows and d pixels.

    >>> pc.theory.phase_error_energy(0.1, 78, 784)
    0.00857639
    """
    own = (whole("pixels", pixels, 2) + 2) / whole("rows", rows) * flip_energy(theta)
    return own + (1 - 1 / rows) * (2 / math.pi) ** 2 * (_wedge(theta) ** 2 + math.sin(theta) ** 4)


def flip_constant(radius: float) -> float:
    """The largest √(E‖u‖²)/‖x − x*‖ over the ball ‖x − x*‖ ≤ radius < 1.

    It is reached where the ball touches its tangent cone, at sin θ = radius.

    >>> pc.theory.flip_constant(0.1)
    0.291785
    """
    return math.sqrt(flip_energy(math.asin(positive("radius", radius, 1)))) / radius
