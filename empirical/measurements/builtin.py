"""Our four models. Each is a user's three methods, and then the fast paths that it offers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import identity

from priorcheck.empirical.measurements import objectives, onebit
from priorcheck.empirical.measurements.masks import FourierMask
from priorcheck.empirical.measurements.model import FullModel, Squares
from priorcheck.empirical.measurements.objectives import Objective
from priorcheck.empirical.measurements.operators import check_dense, sensing_matrix, squares
from priorcheck.empirical.measurements.pairs import interleave, paired_rows, polar, split
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array, real_array

MOST_NEGATIVE = 0.25  # of ‖y‖². Noise as strong as the magnitudes gives a tenth, signed data half


def _measured(model: FullModel, G: Generator, data: ArrayLike, matrix: Any) -> tuple[Array, Array]:
    """y and A for a landscape, in real numbers."""
    A = sensing_matrix(matrix, G)
    (y,) = model.in_real_numbers(A, [model.data(data, len(A))])[1]
    return y.copy(), paired_rows(A).copy()


def _refuse_matrix(model: FullModel, matrix: Any) -> None:
    if matrix is not None:
        raise ValueError(f"the model '{model}' takes no matrix; its data stand for G(x0) itself")


class Linear(Squares):
    """y = Ax, and ‖Ax − y‖²/2."""

    name, methods, convex, fused = "linear", (*Squares.methods, "lasso", "tv"), True, False

    def measure(self, t: Array) -> Array:
        return t

    def gradient(self, t: Array, y: Array) -> Array:
        return t - y

    def in_real_numbers(self, A: Any, ys: Sequence[Array]) -> tuple[FullModel, Sequence[Array]]:
        if not np.iscomplexobj(A):
            if any(map(np.iscomplexobj, ys)):
                raise ValueError("y is complex but A is real, and so are the signals")
            return self, ys
        if not all(map(np.iscomplexobj, ys)):
            raise ValueError(
                "A is complex but y is real: for magnitudes the model is 'magnitude', and if Ax is "
                "real indeed, give y + 0j"
            )
        return self, [split(y) for y in ys]

    def objective(self, generator: Generator, data: Any, matrix: Any) -> Objective:
        if matrix is None:
            return objectives.Distance(generator, onebit.target(data, generator).copy())
        return objectives.Distance(generator, *_measured(self, generator, data, matrix))


class Magnitude(Squares):
    """y = |Ax|, and ‖|Ax| − y‖²/2. The sign or phase of 0 is 1."""

    name, methods, signs = "magnitude", (*Squares.methods, "sparta"), (1, -1)
    fused: bool | None = True

    def measure(self, t: Array) -> Array:
        return np.abs(t)

    def gradient(self, t: Array, y: Array) -> Array:
        if t.dtype.kind == "c":
            return t - y * np.exp(1j * np.angle(t + 0))  # −0 + 0 is 0
        return t - np.where(t < 0, -y, y)

    def data(self, y: ArrayLike, rows: int) -> Array:
        if np.iscomplexobj(y := super().data(y, rows)):
            raise ValueError(
                "magnitudes are real, but y is complex; take abs(y), or the linear model"
            )
        if (below := np.sum(y[y < 0] ** 2)) > MOST_NEGATIVE * (y @ y):
            raise ValueError(
                f"magnitudes cannot be negative, but y[{y.argmin()}] is {y.min():g}, and "
                f"{below / (y @ y):.0%} of ‖y‖² lies below 0, which is too much for noise"
            )
        return y

    def in_real_numbers(self, A: Any, ys: Sequence[Array]) -> tuple[FullModel, Sequence[Array]]:
        return (Modulus(), [split(y) for y in ys]) if np.iscomplexobj(A) else (self, ys)

    def aligned(self, estimate: Array, truth: Array, A: Any = None) -> Array:
        if isinstance(A, FourierMask):
            return A.aligned(estimate, truth)
        return super().aligned(estimate, truth)

    def objective(self, generator: Generator, data: Any, matrix: Any) -> Objective:
        if matrix is None:
            raise ValueError(
                "the model 'magnitude' needs the matrix A of y = |A·G(x0)|; the command takes "
                "--measurements or --matrix"
            )
        if np.iscomplexobj(matrix):
            raise ValueError(
                "landscapes take magnitudes of a real A; complex ones have curved pieces"
            )
        return objectives.Folded(generator, *_measured(self, generator, data, matrix))


class Modulus(Magnitude):
    """The same on paired rows. Each pair of y is a magnitude and 0."""

    fused, width = None, 2

    def measure(self, t: Array) -> Array:
        return split(polar(t)[0])

    def gradient(self, t: Array, y: Array) -> Array:
        _, cos, sin = polar(t)
        return t - interleave(cos * y[..., 0::2], sin * y[..., 0::2])

    def linearised(self, t: Array, residual: Array, changes: Array) -> tuple[Array, Array]:
        _, cos, sin = polar(t)
        along = cos * changes[..., 0::2] + sin * changes[..., 1::2]
        return interleave(cos * along, sin * along), residual


class Bits(Linear):
    """Dithered signs, which reduce to A = I and y = b = (λ/m)·Aᵀ·signs, whose mean is x.

    ‖x − b‖² is then the one-bit risk, but for the constant ‖b‖².
    """

    name, dithered = "onebit", True
    methods = (None, "exact", "descent")  # exact wherever it applies

    def reduce(
        self, A: Any, y: Any, pixels: int, options: dict[str, Any]
    ) -> tuple[Any, Any, float | None]:
        dither = options.pop("dither", None)
        b, gain = (onebit.target(y), None) if A is None else onebit.back_project(A, y, dither)
        if len(b) != pixels:
            raise ValueError(f"b has {len(b)} entries but G has {pixels} outputs")
        return identity(pixels), b, gain

    def objective(self, generator: Generator, data: Any, matrix: Any) -> Objective:
        _refuse_matrix(self, matrix)
        return Objective(generator, onebit.target(data, generator).copy())


class Spiked(FullModel):
    """y = xxᵀ with no A, and ‖xxᵀ − y‖²/4 in Frobenius's norm."""

    name, signs = "spiked", (1, -1)

    def measure(self, t: Array) -> Array:
        return t[..., :, None] * t[..., None, :]

    def loss(self, t: Array, y: Array) -> Array:
        return (squares(t) ** 2 - 2 * (t @ y * t).sum(axis=-1) + np.vdot(y, y)) / 4

    def gradient(self, t: Array, y: Array) -> Array:
        return squares(t)[..., None] * t - t @ y

    def data(self, y: ArrayLike, rows: int) -> Array:
        if (M := real_array("M", y)).shape != (rows, rows):
            raise ValueError(
                f"the spiked model takes a symmetric {rows} × {rows} matrix, got shape {M.shape}; "
                "from N samples in the rows of Y, it is YᵀY/N − σ²I"
            )
        if np.abs(M - M.T).max() > 1e-6 * np.abs(M).max():
            raise ValueError("M is not symmetric; (M + Mᵀ)/2 has the same stationary points")
        return (M + M.T) / 2

    def reduce(
        self, A: Any, y: Any, pixels: int, options: dict[str, Any]
    ) -> tuple[Any, Any, float | None]:
        _refuse_matrix(self, A)
        return super().reduce(A, y, pixels, options)

    def in_real_numbers(self, A: Any, ys: Sequence[Array]) -> tuple[FullModel, Sequence[Array]]:
        return self, ys

    def objective(self, generator: Generator, data: Any, matrix: Any) -> Objective:
        _refuse_matrix(self, matrix)
        return objectives.Quartic(generator, self.data(data, generator.output_dim))

    def simulate(
        self, signal: Array, A: Any, count: int | None, noise: float, rng: np.random.Generator
    ) -> tuple[Array, Any]:
        """Wigner's matrix, or from `count` samples Wishart's."""
        check_dense(max(size := len(signal), count or 0), size)
        errors = noise * rng.normal(size=(count or size, size))
        if not count:
            return self.measure(signal) + (errors + errors.T) / math.sqrt(2), A
        samples = np.outer(rng.normal(size=count), signal) + errors
        return samples.T @ samples / count - noise**2 * np.eye(size), A


MODELS: dict[str, FullModel] = {x.name: x for x in (Linear(), Magnitude(), Bits(), Spiked())}
