"""What is measured of Ax, and how a signal is scored against it.

A subclass of `Loss` is known by its `name` to every solver, command and sweep that takes a model.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import identity

from priorcheck.empirical.measurements import onebit
from priorcheck.empirical.measurements.masks import FourierMask
from priorcheck.empirical.measurements.pairs import interleave, polar, split
from priorcheck.empirical.runtime import Array

LOSSES: dict[str, "Loss"] = {}
MOST_NEGATIVE = 0.25  # of ‖y‖². Noise as strong as the magnitudes gives a tenth, signed data half


class Loss:
    """The squared distance from Ax to the nearest vector that would have given the data y."""

    name: str
    methods: tuple[Any, ...] = ("net-pgd", "net-gd", "printed", "latent")  # the default first
    signs: tuple[int, ...] = (1,)  # the multiples of a signal that give the same data
    convex = True  # in Ax
    fused: bool | None = None  # for the fused kernel, if it knows the loss: whether it is |Ax|
    width = 1  # neighbouring rows of A that make one measurement; they may only be scaled alike

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            LOSSES[cls.name] = cls()

    def simulate(self, measured: Array) -> Array:
        """y, from Ax."""
        raise NotImplementedError

    def nearest(self, measured: Array, y: Array) -> Array:
        """The vector nearest to Ax that gives y. It must scale with both."""
        raise NotImplementedError

    def sensed(self, measured: Array, changes: Array) -> Array:
        """Rows of changes in Ax, less what the data cannot see of them: for Gauss–Newton."""
        return changes

    def check(self, y: Array) -> None:
        """Refuse data that this model cannot give."""

    def reduce(self, A: Any, ys: Any, pixels: int, options: dict[str, Any]) -> tuple[Any, ...]:
        """An A and data with the same minimisers, and A's gain if it had to be estimated.

        It pops the `options` that it uses.
        """
        return A, ys, None

    def method(self, name: str | None) -> Any:
        if name is not None and name not in self.methods:
            known = tuple(filter(None, self.methods))
            raise ValueError(f"method must be one of {known} for this model, got {name!r}")
        return name or self.methods[0]

    def aligned(self, estimate: Array, truth: Array, A: Any = None) -> Array:
        """The estimate, with what the data cannot tell, such as a sign, taken from the truth."""
        return max(self.signs, key=lambda sign: sign * np.vdot(estimate, truth)) * estimate


class Linear(Loss):
    """‖Ax − y‖²."""

    name, methods, fused = "linear", (*Loss.methods, "lasso", "tv"), False

    def simulate(self, measured: Array) -> Array:
        return measured

    def nearest(self, measured: Array, y: Array) -> Array:
        return y


class Magnitude(Loss):
    """‖|Ax| − y‖², with sign(0) = 1."""

    name, methods = "magnitude", (*Loss.methods, "sparta")
    fused: bool | None = True
    signs, convex = (1, -1), False

    def simulate(self, measured: Array) -> Array:
        return np.abs(measured)

    def nearest(self, measured: Array, y: Array) -> Array:
        return np.where(measured < 0, -y, y)

    def check(self, y: Array) -> None:
        if np.iscomplexobj(y):
            raise ValueError(
                "magnitudes are real, but y is complex; take abs(y), or the linear model"
            )
        if (below := np.sum(y[y < 0] ** 2)) > MOST_NEGATIVE * (y @ y):
            raise ValueError(
                f"magnitudes cannot be negative, but y[{y.argmin()}] is {y.min():g}, and "
                f"{below / (y @ y):.0%} of ‖y‖² lies below 0, which is too much for noise"
            )

    def aligned(self, estimate: Array, truth: Array, A: Any = None) -> Array:
        if isinstance(A, FourierMask):
            return A.aligned(estimate, truth)
        return super().aligned(estimate, truth)


class Modulus(Magnitude):
    """The same on paired rows, with the phase of 0 taken as 1. Each pair of y is a magnitude and 0."""

    fused, width = None, 2

    def simulate(self, measured: Array) -> Array:
        return split(polar(measured)[0])

    def nearest(self, measured: Array, y: Array) -> Array:
        _, cos, sin = polar(measured)
        return interleave(cos * y[..., 0::2], sin * y[..., 0::2])

    def sensed(self, measured: Array, changes: Array) -> Array:
        _, cos, sin = polar(measured)
        along = cos * changes[..., 0::2] + sin * changes[..., 1::2]
        return interleave(cos * along, sin * along)


class Bits(Linear):
    """‖x − b‖² for b = (λ/m)·Aᵀy, which is the one-bit risk but for the constant ‖b‖²."""

    name, methods = "onebit", (None, "exact", "descent")  # exact wherever it applies

    def reduce(self, A: Any, ys: Any, pixels: int, options: dict[str, Any]) -> tuple[Any, ...]:
        (y,), dither = ys, options.pop("dither", None)
        b, gain = (onebit.target(y), None) if A is None else onebit.back_project(A, y, dither)
        if len(b) != pixels:
            raise ValueError(f"b has {len(b)} entries but G has {pixels} outputs")
        return identity(pixels), [b], gain


ON_PAIRS = {"linear": LOSSES["linear"], "magnitude": Modulus()}


def in_real_numbers(A: Any, ys: list[Any], loss: Loss) -> tuple[list[Array], Loss]:
    """The data and the loss that go with A's rows, once any complex ones are paired."""
    if not np.iscomplexobj(A):
        if any(map(np.iscomplexobj, ys)):
            raise ValueError("y is complex but A is real, and so are the signals")
        return ys, loss
    if loss.name not in ON_PAIRS:
        raise ValueError(f"A is complex, which only the models {tuple(ON_PAIRS)} take")
    if loss.name == "linear" and not all(map(np.iscomplexobj, ys)):
        raise ValueError(
            "A is complex but y is real: for magnitudes the model is 'magnitude', and if Ax is "
            "real indeed, give y + 0j"
        )
    return [split(y) for y in ys], ON_PAIRS[loss.name]


def loss_named(model: str) -> Loss:
    if model not in LOSSES:
        raise ValueError(f"model must be one of {tuple(LOSSES)}, got {model!r}")
    return LOSSES[model]


def nmse(estimate: ArrayLike, truth: ArrayLike, model: str = "linear", A: Any = None) -> float:
    """‖x̂ − x*‖²/‖x*‖², for magnitudes up to the global sign.

    Fourier magnitudes cannot tell a circular shift or a half turn either. Give the `fourier_mask`
    as `A` to allow for those too.

    >>> pc.nmse([-1, -1], [1, 1]), pc.nmse([-1, -1], [1, 1], "magnitude")
    (4.0, 0.0)
    """
    estimate, truth = np.ravel(estimate), np.ravel(truth)
    if np.iscomplexobj(estimate) or np.iscomplexobj(truth):
        raise ValueError("signals are real, but one of these is complex")
    if not truth.any():
        raise ValueError("the true signal is zero, so a relative error has no meaning")
    error = loss_named(model).aligned(estimate, truth, A) - truth
    return float(np.sum(error**2) / np.sum(truth**2))
