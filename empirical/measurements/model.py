"""A measurement model: the three methods that anyone writes, and the rest that callers ask of one."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import identity

from priorcheck.empirical.measurements.operators import check_columns, gaussian_matrix, squares
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array, number_array

if TYPE_CHECKING:
    from priorcheck.empirical.measurements.objectives import Objective


class Model:
    """How the data y come from t = Ax, and how a candidate t is scored. Subclass it.

    Write the three methods in NumPy. The measurements lie along the last axis of t, and any axes
    before it are a batch. A and y are the ones that you gave, never rescaled. If x and −x give the
    same data, set `signs = (1, -1)`, and `nmse` allows for that.

    >>> class Saturated(pc.Model):
    ...     def measure(self, t): return np.tanh(t)
    ...     def loss(self, t, y): return ((np.tanh(t) - y) ** 2).sum(-1) / 2
    ...     def gradient(self, t, y): return (np.tanh(t) - y) / np.cosh(t) ** 2
    >>> G, A = pc.Generator.gaussian([2, 20, 50]), np.random.default_rng(0).normal(size=(10, 50))
    >>> pc.solve(A, np.tanh(A @ G([1, -2])), G, Saturated()).point.round(6)
    array([ 1., -2.])
    """

    signs: tuple[int, ...] = (1,)  # the multiples of a signal that give the same data

    def measure(self, t: Array) -> Array:
        """The data that t gives. It is used to simulate them."""
        raise NotImplementedError

    def loss(self, t: Array, y: Array) -> Array:
        """One number for each t of the batch. Outside its domain it may be infinite or NaN."""
        raise NotImplementedError

    def gradient(self, t: Array, y: Array) -> Array:
        """The gradient of `loss` in t, with the shape of t."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class FullModel(Model):
    """All that solvers, landscapes and commands ask of a model. The defaults suit any.

    It stands apart from `Model` so that no attribute of a user's class can clash with these.
    """

    name: str
    methods: tuple[str | None, ...] = ("net-pgd", "net-gd", "printed", "latent")  # default first
    convex = False  # whether the loss is known to be, in t
    dithered = False  # whether the data are bits, which go with a dither

    def __repr__(self) -> str:
        return self.name

    @property
    def given(self) -> Model:
        """The model as its user knows it."""
        return self

    def data(self, y: ArrayLike, rows: int) -> Array:
        """y, if this model can give it from so many rows of A."""
        y = number_array("y", y)
        if y.shape not in ((rows,), (rows, 1), (1, rows)):
            raise ValueError(
                f"A has {rows:,} rows, so y must have {rows:,} entries, got shape {y.shape}"
            )
        return y.ravel()

    def reduce(
        self, A: Any, y: Any, pixels: int, options: dict[str, Any]
    ) -> tuple[Any, Any, float | None]:
        """The A and y that the three methods take, and A's gain if it had to be estimated.

        It pops the `options` that it uses.
        """
        return identity(pixels, format="csr") if A is None else A, y, None

    def in_real_numbers(self, A: Any, ys: Sequence[Array]) -> tuple["FullModel", Sequence[Array]]:
        """The model and data that go with A's rows, once any complex ones are paired."""
        raise NotImplementedError

    def method(self, name: str | None) -> str | None:
        if name is not None and name not in self.methods:
            known = tuple(filter(None, self.methods))
            raise ValueError(
                f"method must be a function or one of {known} for this model, got {name!r}"
            )
        return name or self.methods[0]

    def aligned(self, estimate: Array, truth: Array, A: Any = None) -> Array:
        """The estimate, with what the data cannot tell, such as a sign, taken from the truth."""
        return max(self.signs, key=lambda sign: sign * np.vdot(estimate, truth)) * estimate

    def objective(self, generator: Generator, data: Any, matrix: Any) -> "Objective":
        """The loss as a function of the latent, in closed form if the model has one."""
        raise NotImplementedError

    def simulate(
        self, signal: Array, A: Any, count: int | None, noise: float, rng: np.random.Generator
    ) -> tuple[Array, Any]:
        """Data with N(0, `noise`²) errors, and their A, which is Gaussian if it has a `count`."""
        if count:
            A = gaussian_matrix(rng, count, len(signal))
        elif A is not None:
            check_columns(A.shape, len(signal))
        y = self.measure(signal if A is None else A @ signal)
        return y + noise * rng.normal(size=y.shape) if noise else y, A


class Squares(FullModel):
    """Half a squared distance from t to the data, whose gradient is the residual.

    It scales with t and y, so the built-in solvers may rescale both.
    """

    fused: bool | None = None  # for the fused kernel, if it knows the loss: whether it is of |t|
    width = 1  # neighbouring rows of A that make one measurement; they may only be scaled alike
    poor_fit = 0.05  # of ‖y‖²
    exact = True  # False for a loss that was only brought to the scale of such a distance

    def loss(self, t: Array, y: Array) -> Array:
        return squares(self.gradient(t, y)).real / 2

    def misfit(self, t: Array, y: Array) -> tuple[Array, Array]:
        """Twice the loss, and the residual."""
        residual = self.gradient(t, y)
        return squares(residual), residual

    def linearised(self, t: Array, residual: Array, changes: Array) -> tuple[Array, Array]:
        """For Gauss and Newton: rows of changes in t as the data see them, and the residual."""
        return changes, residual

    def fits(self, share: float) -> bool:
        """Whether a misfit, given over ‖y‖², is mere rounding."""
        return share <= 1e-20

    def reported(self, share: Array) -> Array:
        """What a solution shows of a misfit, given over ‖y‖²."""
        return share

    def described(self, share: float) -> str:
        return f"the residual is {math.sqrt(share):.2g} of ‖y‖"
