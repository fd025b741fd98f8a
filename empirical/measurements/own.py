"""A user's three methods as a full model, with no fast path."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.measurements.model import FullModel, Model
from priorcheck.empirical.measurements.objectives import Objective
from priorcheck.empirical.measurements.operators import sensing_matrix
from priorcheck.empirical.measurements.pairs import join, paired_rows, split
from priorcheck.empirical.measurements.searched import Searched
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array, number_array


class Own(FullModel):
    """Each call gets its own t in double precision, and may leave the loss's domain in silence."""

    def __init__(self, model: Model, paired: bool = False) -> None:
        self.model, self.paired = model, paired
        self.name, self.signs = type(model).__name__, model.signs
        for name in ("measure", "loss", "gradient"):
            if getattr(type(model), name) is getattr(Model, name):
                raise ValueError(f"{self} has no method {name}; see help(pc.Model) for all three")

    @property
    def given(self) -> Model:
        return self.model

    def _call(self, name: str, t: Array, *y: Array) -> Array:
        t = join(t) if self.paired else t
        with np.errstate(all="ignore"):
            return np.asarray(getattr(self.model, name)(t.astype(np.result_type(t, float)), *y))

    def _shaped(self, name: str, t: Array, y: Array, shape: tuple[int, ...]) -> Array:
        if (found := self._call(name, t, y)).shape != shape:
            raise ValueError(
                f"{self}.{name} must give shape {shape} for a t of shape {t.shape}, got "
                f"{found.shape}; the measurements lie along t's last axis, and a loss sums over it"
            )
        return found

    def measure(self, t: Array) -> Array:
        return self._call("measure", t)

    def loss(self, t: Array, y: Array) -> Array:
        """Infinite outside the domain."""
        values = self._shaped("loss", t, y, t.shape[:-1])
        if np.iscomplexobj(values):
            raise ValueError(f"{self}.loss must be real, but it is complex")
        return np.where(np.isfinite(values), values, np.inf).astype(float)

    def gradient(self, t: Array, y: Array) -> Array:
        found = self._shaped("gradient", t, y, (*t.shape[:-1], t.shape[-1] // (1 + self.paired)))
        return split(found) if self.paired else found.astype(np.result_type(found, float))

    def data(self, y: ArrayLike, rows: int) -> Array:
        """Of any shape that `measure` gives. Whole numbers stay whole, since they may be indices."""
        number_array("y", y)
        y, shape = np.array(y), self.measure(np.ones(rows)).shape
        if y.squeeze().shape != tuple(side for side in shape if side > 1):
            raise ValueError(
                f"from the {rows:,} rows of A, {self}.measure gives data of shape {shape}, "
                f"but y has shape {y.shape}"
            )
        y.flags.writeable = False
        return y.reshape(shape)

    def in_real_numbers(self, A: Any, ys: Sequence[Array]) -> tuple[FullModel, Sequence[Array]]:
        return Own(self.model, np.iscomplexobj(A)), ys

    def objective(self, generator: Generator, data: Any, matrix: Any) -> Objective:
        A = None if matrix is None else sensing_matrix(matrix, generator).copy()
        y = self.data(data, generator.output_dim if A is None else len(A))
        return Searched.of(generator, y, paired_rows(A), self.in_real_numbers(A, [y])[0])
