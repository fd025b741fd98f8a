"""A batch of points of a prior, each moved by Adam towards its own target signal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.measurements.operators import squares
from priorcheck.empirical.priors import ImageDecoder, Prior
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.devices import CPU, Backend, to_host
from priorcheck.empirical.runtime.progress import report
from priorcheck.empirical.runtime.threads import available, spread
from priorcheck.kernels.reference.adam import adam

_ARRAYS = ("points", "units", "moments", "signals")

# In pixels × steps of the fused kernel:
THREAD_WORK = 1 << 16  # from here on, a run is worth a thread
CALL_WORK = 1 << 27  # a call is cut here, about a second in, to report progress


def approach(
    prior: Prior,
    points: Array,
    moments: Array,
    targets: Array,
    done: int,
    rates: Array,
    *,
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


def signals_at(prior: Prior, points: Array, backend: Backend) -> Array:
    """In float64, from points on the host and back to it. The CPU gives what `prior(point)` does."""
    if backend is CPU:
        return np.array([prior.signal(point) for point in points])
    return to_host(prior.converted(backend.put).signal(backend.put(points)))


@dataclass
class Runs:
    """One row per run in each array. `done` counts the steps that the moments have seen."""

    prior: Prior  # on the device, but for the fused kernel, which keeps its own copy there
    points: Array
    units: Array
    moments: Array
    signals: Array
    backend: Backend
    done: int = 0

    @classmethod
    def at(cls, prior: Prior, points: ArrayLike, backend: Backend = CPU) -> "Runs":
        xp, host = backend.xp, np.array(points, np.float32 if prior.is_image else float)
        flats = backend.put(host)
        units = backend.put(prior.units(host if prior.is_cone else host[:, :1]))
        moments = xp.zeros((len(flats), 2, flats.shape[1]), flats.dtype)
        signals = xp.zeros((len(flats), prior.output_dim), flats.dtype)
        moved = prior if prior.is_image else prior.converted(backend.put)
        runs = cls(moved, flats, units, moments, signals, backend)
        runs.approach(signals, np.zeros(0))
        return runs

    @classmethod
    def joined(cls, parts: Sequence["Runs"]) -> "Runs":
        arrays: Any = {name: np.concatenate([getattr(x, name) for x in parts]) for name in _ARRAYS}
        return replace(parts[0], **arrays)

    def select(self, rows: ArrayLike) -> "Runs":
        """A copy of some runs."""
        index = self.backend.put(rows)
        return replace(self, **{name: getattr(self, name)[index] for name in _ARRAYS})

    def update(self, rows: ArrayLike, moved: "Runs") -> None:
        """Takes back a selection that has moved."""
        index, self.done = self.backend.put(rows), moved.done
        for name in _ARRAYS:
            getattr(self, name)[index] = getattr(moved, name)

    def _fused(self, targets: Array, rates: Array) -> Array:
        """The kernel moves each run by itself, so no answer depends on how threads share them."""
        prior = self.prior
        assert isinstance(prior, ImageDecoder)
        descend = self.backend.kernel("image_decoder").descend

        def some(rows: slice) -> tuple[Array, Array]:
            state = self.points[rows], self.moments[rows], targets[rows]
            return descend(prior.layout, prior.latent, *state, done=self.done, rates=rates)

        worth = len(targets) > 1 and prior.output_dim * len(rates) >= THREAD_WORK
        if worth and self.backend is CPU and available() > 1:
            parts = spread(some, [slice(i, i + 1) for i in range(len(targets))])
            self.signals, losses = map(np.concatenate, zip(*parts, strict=True))
        else:
            self.signals, losses = some(slice(None))
        self.done += len(rates)
        return losses

    def approach(self, targets: Array, rates: Array, stage: str = "") -> Array:
        """A step for each rate. Returns each run's mean squared error before each step."""
        targets = self.backend.xp.ascontiguousarray(targets, self.points.dtype)
        if not self.prior.is_image:
            state = self.points, self.moments, targets, self.done, rates
            self.signals, losses = approach(self.prior, *state, units=self.units)
            self.done += len(rates)
            return losses
        size = max(CALL_WORK // targets.size, 4) if self.backend is CPU else len(rates)
        if len(rates) <= size:
            return self._fused(targets, rates)
        parts = []
        for first in range(0, len(rates), size):
            if stage:
                report("Solving", f"{stage}, step {first + 1:,} of {len(rates):,}")
            parts.append(self._fused(targets, rates[first : first + size]))
        return np.concatenate(parts, axis=1)
