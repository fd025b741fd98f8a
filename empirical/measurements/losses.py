"""What is measured of Ax, and how a signal is scored against it.

A subclass of `Loss` is known by its `name` to every solver, command and sweep that takes a model.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import identity

from priorcheck.empirical.measurements import onebit
from priorcheck.empirical.runtime import Array

LOSSES: dict[str, "Loss"] = {}


class Loss:
    """The squared distance from Ax to the nearest vector that would have given the data y."""

    name: str
    methods: tuple[Any, ...] = ("net-pgd", "net-gd", "printed", "latent")  # the default first
    signs: tuple[int, ...] = (1,)  # the multiples of a signal that give the same data
    convex = True  # in Ax
    fused: bool | None = None  # for the fused kernel, if it knows the loss: whether it is |Ax|

    def __init_subclass__(cls) -> None:
        LOSSES[cls.name] = cls()

    def simulate(self, measured: Array) -> Array:
        """y, from Ax."""
        raise NotImplementedError

    def nearest(self, measured: Array, y: Array) -> Array:
        """The vector nearest to Ax that gives y. It must scale with both."""
        raise NotImplementedError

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

    def aligned(self, estimate: Array, truth: Array) -> Array:
        """The estimate, with the sign that the data cannot tell taken from the truth."""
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

    name, methods, fused = "magnitude", (*Loss.methods, "sparta"), True
    signs, convex = (1, -1), False

    def simulate(self, measured: Array) -> Array:
        return np.abs(measured)

    def nearest(self, measured: Array, y: Array) -> Array:
        return np.where(measured < 0, -y, y)

    def check(self, y: Array) -> None:
        if y.min() < 0:
            raise ValueError(f"magnitudes cannot be negative, but y[{y.argmin()}] is {y.min():g}")


class Bits(Linear):
    """‖x − b‖² for b = (λ/m)·Aᵀy, which is the one-bit risk but for the constant ‖b‖²."""

    name, methods = "onebit", (None, "exact", "descent")  # exact wherever it applies

    def reduce(self, A: Any, ys: Any, pixels: int, options: dict[str, Any]) -> tuple[Any, ...]:
        (y,), dither = ys, options.pop("dither", None)
        b, gain = (onebit.target(y), None) if A is None else onebit.back_project(A, y, dither)
        if len(b) != pixels:
            raise ValueError(f"b has {len(b)} entries but G has {pixels} outputs")
        return identity(pixels), [b], gain


def loss_named(model: str) -> Loss:
    if model not in LOSSES:
        raise ValueError(f"model must be one of {tuple(LOSSES)}, got {model!r}")
    return LOSSES[model]


def nmse(estimate: ArrayLike, truth: ArrayLike, model: str = "linear") -> float:
    """‖x̂ − x*‖²/‖x*‖², for magnitudes up to the global sign.

    >>> pc.nmse([-1, -1], [1, 1]), pc.nmse([-1, -1], [1, 1], "magnitude")
    (4.0, 0.0)
    """
    estimate, truth = np.ravel(estimate), np.ravel(truth)
    if not truth.any():
        raise ValueError("the true signal is zero, so a relative error has no meaning")
    error = loss_named(model).aligned(estimate, truth) - truth
    return float(np.sum(error**2) / np.sum(truth**2))
