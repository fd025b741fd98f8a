"""A problem's `project`: one of our projections, warm-started, or the user's own."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np

from priorcheck.empirical.priors import Decoder, Prior
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.solvers import projection as projections
from priorcheck.empirical.solvers.problem import Map
from priorcheck.empirical.solvers.runs import Runs

Kind = Literal["exact", "lm", "adam"]
Projector = Callable[[Array, Array], Array]  # from a signal and the last flat point to the next


def projector(prior: Prior, flat: Array, kind: str | None = None) -> Projector:
    """By default the best that is affordable, and Adam for an image decoder."""
    if kind is None:
        cheap = projections.affords_jacobian(prior, flat) and not prior.is_image
        kind = "exact" if projections.has_exact_projection(prior) else "lm" if cheap else "adam"
    if kind == "exact":
        if not isinstance(prior, Decoder) or not projections.has_exact_projection(prior):
            raise ValueError(
                "the exact projection needs a small two-layer decoder with at most two latent "
                "channels, whose Z and U are not within rounding of degenerate"
            )
        project = projections.exact_projection(prior)
        return lambda signal, _: project(signal)
    if kind == "lm":
        if not projections.affords_jacobian(prior, flat):
            raise ValueError(f"{prior} is too large for Levenberg–Marquardt; project with 'adam'")
        return partial(projections.local_projection, prior)
    if kind != "adam":
        raise ValueError(f"projection must be 'exact', 'lm' or 'adam', got {kind!r}")

    def by_adam(signal: Array, start: Array) -> Array:
        run = Runs.at(prior, [start])
        run.approach(signal[None], np.geomspace(1e-2, 1e-4, 200))
        return run.points[0].astype(float)

    return by_adam


def checked_signal(name: str, value: Any, pixels: int) -> Array:
    """A flat copy, which may hold an overflow."""
    signal = np.array(value)
    if signal.dtype.kind not in "biuf" or signal.size != pixels:
        got = f"{signal.dtype} of shape {signal.shape}" if signal.ndim else repr(value)
        raise ValueError(f"{name} must be a real signal of {pixels:,} entries, got {got}")
    return signal.astype(float).ravel()


class Projection:
    """It remembers its last `target`, the `signal` that it made of it, and that one's `flat` point.

    For a user's function, the flat point is the signal.
    """

    def __init__(self, prior: Prior | Map, flat: Array, project: Projector | None = None) -> None:
        self.prior, self.flat, self.project = prior, flat, project
        self.target = self.signal = self._signal()

    def _signal(self) -> Array:
        return self.prior.signal(self.flat) if isinstance(self.prior, Prior) else self.flat

    def __call__(self, v: Array) -> Array:
        self.target = checked_signal("what is projected", v, len(self.signal))
        if not np.abs(self.target).max() < 1e100:  # it has diverged, which the status will say
            return np.full(len(self.signal), np.nan)
        if self.project:
            self.flat = self.project(self.target, self.flat)
        else:
            found = self.prior(self.target.copy())  # type: ignore[operator]
            self.flat = checked_signal("what the prior returns", found, len(self.signal))
        self.signal = self._signal()
        return self.signal.copy()

    def point_of(self, x: Array) -> Any:
        """The network's point that gives x, if x is the last projection."""
        known = isinstance(self.prior, Prior) and np.array_equal(x, self.signal)
        return self.prior.unflatten(self.flat) if known else None  # type: ignore[union-attr]
