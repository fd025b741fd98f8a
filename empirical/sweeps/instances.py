"""The instances on which methods are compared: a signal, a matrix and the data."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from priorcheck.empirical.measurements.model import Model
from priorcheck.empirical.measurements.models import full_model
from priorcheck.empirical.measurements.onebit import onebit
from priorcheck.empirical.priors import Prior
from priorcheck.empirical.readers.arrays import ARRAY_FORMATS, load_named
from priorcheck.empirical.readers.images import load_truth
from priorcheck.empirical.runtime import Array, real_array, stream
from priorcheck.empirical.solvers.frames import Frame

Draw = Callable[[np.random.Generator], ArrayLike]
Signals = ArrayLike | Draw | str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Sensing = Callable[[np.random.Generator, int, int], Any]
Noise = Callable[[np.random.Generator, Array], ArrayLike]


def _in_file(path: Path, prior: Any) -> Iterator[Array]:
    """A folder's images, the rows of an array, or one image at the prior's size and scale."""
    if path.is_dir():
        for file in sorted(path.iterdir()):
            if (
                file.suffix.lower() in Image.registered_extensions()
                and file.suffix not in ARRAY_FORMATS
            ):
                yield from _in_file(file, prior)
    elif path.suffix.lower() in ARRAY_FORMATS:
        yield from np.atleast_2d(load_named(path, None, "signals"))
    elif isinstance(prior, Prior):
        frame, side = Frame.of(prior), math.isqrt(prior.output_dim)
        grid = frame.grid[:2] or (side, side) * (side**2 == prior.output_dim)
        yield frame.signal(frame.coloured(load_truth(path, grid or None)))
    else:
        yield load_truth(path, None)


def _refuse_misfit(signals: Array, prior: Prior) -> None:
    """Colours on the wrong axis, or pixels up to 255, would only make every method fail."""
    given, wanted = ([side for side in x if side > 1] for x in (signals.shape[1:], prior.shape))
    if given[1:] and wanted[1:] and given != wanted:
        raise ValueError(f"a signal has shape {signals.shape[1:]}, but {prior} gives {prior.shape}")
    low, high = Frame.of(prior).limits or (-math.inf, math.inf)
    if np.abs(signals - np.clip(signals, low, high)).max() > high - low:
        raise ValueError(
            f"the signals run from {signals.min():g} to {signals.max():g}, but those of {prior} "
            f"from {low:g} to {high:g}; rescale them"
        )


def read_signals(signals: Any, prior: Any) -> Array:
    """As flat rows."""
    listed = [signals] if isinstance(signals, str | os.PathLike) else signals
    if isinstance(listed, list | tuple) and all(isinstance(x, str | os.PathLike) for x in listed):
        signals = [signal for path in listed for signal in _in_file(Path(path), prior)]
    rows = real_array("signals", signals)
    one = rows.ndim < 2 or rows.size == getattr(prior, "output_dim", None)
    if isinstance(prior, Prior):
        _refuse_misfit(rows[None] if one else rows, prior)
    rows = rows.reshape(1 if one else len(rows), -1)
    if not (live := rows.any(axis=1)).all():
        raise ValueError(f"signal {live.argmin()} is zero, so a relative error has no meaning")
    return rows


def in_turn(signals: Array, trials: int, seed: int) -> Array:
    """Those that so many trials take, shuffled, since a data set may be sorted by class."""
    return signals[stream(seed, "signals").permutation(len(signals))[:trials]]


@dataclass(frozen=True)
class Instances:
    """`pc.compare` explains each field."""

    model: Model
    signals: Any  # rows of an array, a `Draw`, or None for the prior's range
    matrix: Sensing | None
    corrupt: Noise | None

    def signal(self, rng: np.random.Generator, prior: Any, trial: int) -> Array:
        if callable(self.signals):
            return real_array("a signal", self.signals(rng)).ravel()
        if self.signals is not None:
            return self.signals[trial % len(self.signals)]
        for _ in range(100):
            if (signal := prior.signal(prior.start(rng))).any():
                return signal
        raise ValueError(f"the signals of {prior} are nearly always zero")

    def measure(
        self, rng: np.random.Generator, x: Array, rows: int, noise: float
    ) -> tuple[Any, Any]:
        """A and y. The `noise` is relative to the root mean square of what it is added to."""
        model = full_model(self.model)
        if model.dithered:
            spread = noise * float(np.linalg.norm(x))
            return None, onebit(x, rows, noise=spread, seed=int(rng.integers(2**48)))
        A: Any = self.matrix(rng, rows, len(x)) if self.matrix else None
        if self.matrix and np.shape(A) != (rows, len(x)):
            raise ValueError(f"matrix must give shape {rows, len(x)}, got {np.shape(A)}")
        y, A = model.simulate(x, A, rows if A is None else None, 0, rng)
        if A is not None and not np.array_equal(y, model.measure(A @ x), equal_nan=True):
            raise ValueError(
                f"{model}.measure draws its own random numbers, so the methods would get different "
                "data; let it give the mean, and pass noise=lambda rng, y: rng.poisson(y) or the like"
            )
        if noise:
            spread = noise * math.sqrt(np.mean(np.abs(y) ** 2))
            y, A = model.simulate(x, A, rows if A is None else None, spread, rng)
        return A, self.corrupt(rng, y) if self.corrupt else y
