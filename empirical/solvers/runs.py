"""A batch of points of a prior, each moved by Adam towards its own target signal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.priors import ImageDecoder, Prior
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.devices import CPU, Backend, to_host
from priorcheck.empirical.solvers.problem import squares
from priorcheck.kernels.reference.adam import adam

_ARRAYS = ("points", "units", "moments", "signals")


def approach(
    prior: Prior,
    points: Array,
    moments: Array,
    targets: Array,
    done: int,
    rates: Array,
    units: Any = 1.0,
) -> tuple[Array, Array]:
    """Adam on the mean of (signal − target)², in array code. The fused kernels are its twins.

    Returns each run's last signal, and its loss before each step. See `adam` for the arguments.
    """
    pixels = targets.shape[1]
    weight = units / (squares(targets)[:, None] + 1e-200) if not prior.is_image else 2 / pixels

    def objective(points: Array) -> tuple[Array, Array]:
        signals, pull_back = prior.linearise(points)
        return squares(signals - targets) / pixels, weight * pull_back(signals - targets)

    losses = adam(objective, points, moments, done, rates, units)
    return prior.signal(points), np.stack(losses, axis=1) if losses else targets[:, :0]


@dataclass
class Runs:
    """One row per run in each array. `done` counts the steps that the moments have seen."""

    prior: Prior
    points: Array
    units: Array
    moments: Array
    signals: Array
    done: int = 0
    backend: Backend = CPU

    @classmethod
    def at(cls, prior: Prior, points: ArrayLike, backend: Backend = CPU) -> "Runs":
        flats = np.array(points, np.float32 if prior.is_image else float)
        units = np.array([prior.units(flat) for flat in flats])
        moments = np.zeros((len(flats), 2, flats.shape[1]), flats.dtype)
        signals = np.zeros((len(flats), prior.output_dim), flats.dtype)
        runs = cls(prior, flats, units, moments, signals).to(backend)
        runs.approach(runs.signals, np.zeros(0))
        return runs

    @classmethod
    def joined(cls, parts: Sequence["Runs"]) -> "Runs":
        arrays: Any = {name: np.concatenate([getattr(x, name) for x in parts]) for name in _ARRAYS}
        return replace(max(parts, key=lambda part: part.done), **arrays)

    def to(self, backend: Backend) -> "Runs":
        arrays = {name: backend.put(to_host(getattr(self, name))) for name in _ARRAYS}
        return replace(self, backend=backend, **arrays)

    def select(self, rows: ArrayLike) -> "Runs":
        """A copy of some runs."""
        index = self.backend.put(rows)
        return replace(self, **{name: getattr(self, name)[index] for name in _ARRAYS})

    def approach(self, targets: Array, rates: Array) -> Array:
        """A step for each rate. Returns each run's mean squared error before each step."""
        prior, backend = self.prior, self.backend
        targets = backend.xp.ascontiguousarray(targets, self.points.dtype)
        state = self.points, self.moments, targets, self.done, rates
        if isinstance(prior, ImageDecoder):
            fused = backend.kernel("image_decoder").descend
            self.signals, losses = fused(prior.layout, prior.latent, *state)
        else:
            self.signals, losses = approach(prior.converted(backend.put), *state, self.units)
        self.done += len(rates)
        return losses
