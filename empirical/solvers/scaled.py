"""A problem as it was posed and checked, and at the standard scale on which the solvers work."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from priorcheck.empirical.measurements.model import FullModel, Squares
from priorcheck.empirical.measurements.operators import (
    Dense,
    Operator,
    check_columns,
    operator,
    squares,
    stack_on,
)
from priorcheck.empirical.priors import Prior, check_prior
from priorcheck.empirical.runtime import Array, number_array, one_thread, stream
from priorcheck.empirical.runtime.devices import CPU, Backend, to_host
from priorcheck.empirical.runtime.threads import available, spread
from priorcheck.empirical.solvers.calibration import calibrate

LARGE = 1 << 15  # pixels, from which a transform of one signal is worth a thread
SAMPLES = 16  # random signals, at which a loss is calibrated


@dataclass(frozen=True)
class Scaled:
    """`A` and `y` are the user's divided by `scale`, so a typical x has ‖Ax‖ = ‖x‖.

    For a `Calibrated` model too, the user's loss has `scale`² times the gradient of this one.
    """

    A: Operator
    y: Array
    model: Squares
    scale: float
    gain: float | None = None  # of one-bit data: the mean square of A's entries

    @cached_property
    def energy(self) -> float:
        return float(self.y @ self.y) or 1.0

    @property
    def count(self) -> int:
        """The real numbers that were measured."""
        return len(self.y) // self.model.width

    def residual(self, measured: Array) -> Array:
        return self.model.gradient(measured, self.y)

    def squared(self, measured: Array) -> Array:
        """The squared residual, from Ax."""
        return 2 * self.model.loss(measured, self.y)

    def misfit(self, measured: Array) -> Any:
        """The same over ‖y‖²."""
        return self.squared(measured) / self.energy

    def share(self, signal: Array) -> float:
        """The same from x, and infinite after an overflow."""
        with np.errstate(over="ignore", invalid="ignore"):
            found = float(self.misfit(self.A.apply(signal)))
        return math.inf if math.isnan(found) else found

    def reported(self, share: float) -> float:
        return float(self.model.reported(np.array(share)))

    def gradient(self, signals: Array) -> tuple[Array, Array]:
        """Ax and half the loss's gradient, for a batch of signals. Threads share a large one."""
        A, parts = self.A, 1
        if self._fuses(
            signals
        ):  # the kernel takes each signal by itself, so any cut gives the same
            parts = min(available(), len(signals)) if A.matrix.size >= 64 * LARGE else 1
        elif A.backend is CPU and not (isinstance(A, Dense) or A.is_foreign):
            parts = len(signals) if signals.shape[1] >= LARGE else 1
        if parts == 1:
            return self._gradient(signals)
        found = spread(self._gradient, np.array_split(signals, parts))
        measured, gradients = map(np.concatenate, zip(*found, strict=True))
        return measured, gradients

    def posed(self, prior: Any) -> "Posed":
        """For a solver function. A step η for the user's own A is η·`scale`² here."""
        return Posed(self.A.matrix, [self.y], prior, self.model)

    def _fuses(self, signals: Array) -> bool:
        matrix = self.A.matrix
        single = isinstance(matrix, np.ndarray) and matrix.dtype == signals.dtype == "f"
        return single and self.model.fused is not None

    def _gradient(self, signals: Array) -> tuple[Array, Array]:
        if self._fuses(signals):
            from priorcheck.kernels.jit.misfit import misfit

            return misfit(self.A.matrix, self.y, self.model.fused, signals)
        measured = self.A.apply(signals)
        return measured, self.A.adjoint(self.residual(measured))


@dataclass(frozen=True, eq=False)
class Batch:
    """Problems of one shape, with a row of `y` and a `scale` each, and one A or a stack of them.

    Only A may be on a GPU. On the CPU a batch holds one problem.
    """

    A: Operator
    y: Array
    model: Squares
    scale: Array
    gain: float | None = None

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, i: int) -> Scaled:
        """On the CPU."""
        A = self.A.select(i).on(CPU)
        return Scaled(A, self.y[i], self.model, float(self.scale[i]), self.gain)

    @cached_property
    def energy(self) -> Array:
        return np.where(energy := squares(self.y).astype(float), energy, 1)

    @property
    def count(self) -> int:
        """The real numbers that were measured of each signal."""
        return int(self.y.shape[1]) // self.model.width

    @property
    def is_foreign(self) -> bool:
        """Whether it runs a user's code, which may not bear threads."""
        return self.A.is_foreign or not self.model.exact

    def select(self, who: Any) -> "Batch":
        return replace(self, A=self.A.select(who), y=self.y[who], scale=self.scale[who])

    def on(self, backend: Backend, dtype: Any = float) -> "Batch":
        """float32 halves the traffic of a dense A."""
        return replace(self, A=self.A.on(backend, dtype), y=self.y.astype(dtype))

    def of_runs(self, runs: int) -> Scaled:
        """As one problem on A's device, for that many signals of each in turn."""
        y = self.A.backend.put(self.y)
        return Scaled(self.A, y.repeat(runs, axis=0) if len(y) > 1 else y[0], self.model, math.nan)

    def losses(self, signals: Array, backend: Backend) -> Array:
        """Each problem's loss at its signal, over ‖y‖², in float64."""
        problem = self.on(backend).of_runs(1)
        return to_host(problem.squared(problem.A.apply(backend.put(signals)))) / self.energy


@dataclass(frozen=True, eq=False)
class Posed:
    """The user's own A and data, checked. A may be a stack, with a matrix for each of `ys`."""

    A: Any
    ys: Sequence[Array]
    prior: Any  # a network, a function, or for the baselines a shape
    model: FullModel
    gain: float | None = None

    def _samples(self) -> Array:
        rng = stream(0, "samples")
        if isinstance(self.prior, Prior):
            return np.array([self.prior.signal(self.prior.start(rng)) for _ in range(SAMPLES)])
        draws = rng.normal(size=(SAMPLES // 2, self.A.shape[-1]))
        return np.vstack([draws, np.abs(draws)])

    def batch(self, backend: Backend = CPU, known: Sequence[Array] = ()) -> Batch:
        """A stack goes to the `backend`. Signals `known` to fit well improve a calibration."""
        model, ys = self.model.in_real_numbers(self.A, self.ys)
        with one_thread():  # BLAS threads, once woken, would spin through the whole solve
            given = stack_on(backend, self.A) if len(self.A.shape) == 3 else operator(self.A)
            scale = given.norm() / math.sqrt(given.shape[-1])
            if not np.all(scale):
                raise ValueError("A is zero, so y says nothing about the signal")
            scales, A = np.broadcast_to(scale, len(ys)), given.scaled(1 / scale)
            if isinstance(model, Squares):
                return Batch(A, ys / scales[:, None], model, scales, self.gain)
            (y,), cone = ys, getattr(self.prior, "is_cone", True)
            samples = given.apply(np.vstack([self._samples(), *known]))
            found = calibrate(model, y, samples, float(scales[0]), cone)
        return Batch(A, found.ideal[None], found, np.sqrt([found.unit]))


def _pixels(A: Any, prior: Any) -> int:
    if isinstance(prior, tuple):
        return math.prod(prior)
    if not is_function(prior):
        return check_prior(prior).output_dim
    if np.ndim(A) < 2:
        raise ValueError("A must be a matrix if the prior is a function, to give the signal's size")
    return int(np.shape(A)[-1])


def is_function(prior: object) -> bool:
    """A PyTorch module is callable too, but is more likely a generator than a projection."""
    return callable(prior) and not isinstance(prior, Prior) and not hasattr(prior, "named_modules")


def pose(
    A: Any, ys: Sequence[Any], prior: Any, model: FullModel, options: dict[str, Any] | None = None
) -> Posed:
    """Everything that can be refused is refused before A is read."""
    pixels, options = _pixels(A, prior), options or {}
    As, ys, gains = zip(*(model.reduce(A, y, pixels, options) for y in ys), strict=True)
    A = As[0] if hasattr(As[0], "shape") else number_array("A", As[0])
    A = np.asarray(A) if isinstance(A, np.ndarray) else A  # products with an np.matrix stay 2-D
    if len(shape := A.shape[len(ys) > 1 and len(A.shape) == 3 :]) != 2:
        raise ValueError(f"A must be a matrix, got shape {shape}")
    check_columns(shape, pixels)
    return Posed(A, [model.data(y, shape[0]) for y in ys], prior, model, gains[0])
