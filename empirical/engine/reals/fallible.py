"""Library calls that can be simply wrong, which no allowance covers.

An integrator misses a peak, a minimiser stops at a local minimum, and a rank is cut off. A violation
that passed through one is evaluated again, *warily*: the call is verified here, or nothing is refuted.
"""

import heapq
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from flint import arb, fmpq

from priorcheck.empirical.engine.reals.arrays import Reals, data_of, floats
from priorcheck.empirical.engine.reals.linalg import matrix_rank
from priorcheck.empirical.engine.reals.numbers import Real, ball, between, value_of
from priorcheck.empirical.engine.reals.state import Undecided, Unverified, current

ITERATIVE_MODULES = ("scipy.optimize", "scipy.integrate", "scipy.sparse.linalg", "cvxpy")
# These apply a fixed rule, keep a root between two points, or solve a convex problem directly.
_RELIABLE = {
    *"trapezoid cumulative_trapezoid simpson cumulative_simpson romb fixed_quad".split(),
    *"brentq brenth bisect ridder toms748 nnls lsq_linear linear_sum_assignment".split(),
    *"spsolve splu inv norm expm aslinearoperator LinearOperator Bounds".split(),
    *"matvec rmatvec matmat rmatmat dot adjoint transpose".split(),
}
_TRUNCATING = {"matrix_rank", "pinv", "pinvh", "lstsq", "orth", "null_space", "polyfit"}
_SEARCHING = {*"expect quad quadgl quadts quadosc nsum nprod limit findroot odefun".split()}
_MINIMISERS = {
    *"minimize minimize_scalar differential_evolution".split(),
    *"dual_annealing basinhopping shgo direct".split(),
}

PIECES = 2000  # of an integral, which then closes to a few parts in a thousand
FAR, NEAR = 2.0**64, 2.0**-100
NEGLIGIBLE = 1e-7  # of an integral: the integrand times the distance to a point that is left out
DEEPER = 12  # a ball reaches 2¹² times the size of a minimum below it
WARY, DEEP = 1, 2  # in a deep evaluation a minimum lies far below that ball, too


def may_fail(name: str) -> bool:
    last = name.rpartition(".")[2]
    if name.startswith(ITERATIVE_MODULES):
        return last not in _RELIABLE and not last.startswith("__")  # an operator's arithmetic
    if name.startswith(("mpmath", "scipy.stats")):
        return last in _SEARCHING
    return (
        name.startswith(("numpy", "scipy", "torch")) and last.removeprefix("linalg_") in _TRUNCATING
    )


def _enclosed(f: Callable[[Real], Any], top: float) -> Any:
    """∫ f over [0, top], from f's ball on each piece. The piece that is least known is cut next."""

    def piece(low: float, high: float) -> tuple[float, float, float, Any]:
        try:
            value = ball(value_of(f(Real(between(arb(low), arb(high)))))) * (arb(high) - low)
        except Undecided:  # it holds a branch
            value = arb("nan")
        if current().allowances:
            raise Undecided
        return -float(value.rad()) if value.is_finite() else -math.inf, low, high, value

    heap = [piece(0, top)]
    beside = [(0.99 * FAR, FAR)] * (top == FAR)  # pieces next to what is left out
    for _ in range(PIECES):
        _, low, high, value = heapq.heappop(heap)
        cut = (
            (low + high) / 2
            if high <= 4 * low or high <= 1
            else math.sqrt(max(low, 1 / high) * high)
        )
        if high - low > NEAR and low < cut < high:
            heapq.heappush(heap, piece(low, cut))
            heapq.heappush(heap, piece(cut, high))
        elif value.is_finite():
            heapq.heappush(heap, (0.0, low, high, value))
        else:  # a single point, such as a jump or the 0 of sin(x)/x
            step = 64 * (high - low)
            beside += [(x, x + step / 64) for x in (low - step, high + step) if 0 < x < top]
    total = sum((entry[3] for entry in heap), arb(0))
    if not all(100 * abs(piece(*ends)[3]) <= NEGLIGIBLE * abs(total).upper() for ends in beside):
        raise Undecided
    return total


def _quad(func: Any, a: Any, b: Any, args: Any = (), **options: Any) -> tuple[Real, Real]:
    if not options.keys() <= {"epsabs", "epsrel", "limit", "points"}:
        raise Undecided
    extra = args if isinstance(args, tuple) else (args,)

    def from_zero(end: Any, origin: Any) -> Any:
        if ball(value_of(end)).is_finite():
            return _enclosed(
                lambda t: func(origin + (end - origin) * t, *extra) * (end - origin), 1
            )
        sign = 1 if end > 0 else -1
        return _enclosed(lambda t: sign * func(origin + sign * t, *extra), FAR)

    state = current()
    known, singular, state.allowances = state.allowances, state.singular, set()
    finite = [end for end in (a, b) if ball(value_of(end)).is_finite()]
    origin = finite[0] if finite else 0
    try:
        parts = [
            sign * from_zero(end, origin) for sign, end in ((-1, a), (1, b)) if end is not origin
        ]
    finally:
        state.allowances, state.singular = known, singular
    if not (total := sum(parts, arb(0))).is_finite():
        raise Undecided
    return Real(total * arb(1, 1e-6)), Real(total.rad())


class _Attained:
    """A minimiser's result. The function takes the value that it found, and may go lower."""

    def __init__(self, found: Real) -> None:
        size = fmpq(2) ** (DEEPER + math.frexp(abs(found.midpoint) + 1e-3)[1])
        current().attained = True
        below = -(size**2) * 2**100 if current().wary == DEEP else found.ball.upper() - size
        self.fun, self.success = Real(arb(below, size)), True

    def __getattr__(self, name: str) -> Any:
        raise Undecided


def _root(found: Any, func: Any, x0: Any, args: Any = (), **options: Any) -> Any:
    """A function of one number has a root where its sign changes."""
    reach = 1e-6 * (1 + abs(centre := floats(data_of(found))[0].item()))
    ends = (found * 0 + (centre + step) for step in (-reach, reach))
    left, right = (func(end, *(args if isinstance(args, tuple) else (args,))) for end in ends)
    if not data_of(left * right).item() < 0:
        raise Undecided
    return found + Real(arb(0, reach))


def _well_scaled(*parts: Any) -> bool:
    """A linear program's solver has fixed tolerances, and drops tiny coefficients."""
    arrays = [part for part in parts if isinstance(part, Reals | list | np.ndarray)]
    sizes = np.abs(np.concatenate([floats(data_of(part))[0].ravel() for part in arrays]))
    return bool(((sizes == 0) | (sizes > 1e-7) & (sizes < 1e7)).all())


def _keeps_rank(matrix: Any) -> bool:
    """Whether the singular values that floats take for 0 are 0, and the rest are far from it."""
    sizes = np.linalg.svd(floats(data_of(matrix))[0], compute_uv=False)
    if (clear := int((sizes > 1e-10 * sizes.max()).sum())) == sizes.size:
        return True
    return isinstance(matrix, Reals) and clear == matrix_rank(matrix)


def verified(name: str, args: Any, kwargs: Any, trusted: Callable[[], Any]) -> Any:
    """The call's result, with all that it may be wrong by. `trusted` gives it with an allowance."""
    last = name.rpartition(".")[2]
    try:
        if name == "scipy.integrate.quad":
            return _quad(*args, **kwargs)
        if name.startswith("scipy.optimize") and last in _MINIMISERS:
            if (result := trusted()).success:
                return _Attained(result.fun)
        elif name.startswith("scipy.optimize") and last in ("fsolve", "newton"):
            return _root(trusted(), *args, **kwargs)
        elif last == "linprog":
            if _well_scaled(*args, *(x for key, x in kwargs.items() if key != "bounds")):
                return trusted()
        elif last == "polyfit":
            if _keeps_rank(np.vander(floats(data_of(args[0]))[0], int(args[2]) + 1)):
                return trusted()
        elif last in _TRUNCATING and _keeps_rank(args[0]):
            return trusted()
    except (Undecided, NotImplementedError, IndexError, TypeError, ValueError):
        pass
    raise Unverified(name)
