"""A batch of points of a prior, each moved by Adam towards its own target signal."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.priors import Decoder, Generator
from priorcheck.empirical.priors.image_decoder import ImageDecoder
from priorcheck.empirical.runtime.devices import on_device, to_host
from priorcheck.kernels.reference.adam import adam
from priorcheck.theory.domains import Array

AnyPrior = Decoder | Generator | ImageDecoder


def check_prior(prior: object) -> AnyPrior:
    if not isinstance(prior, AnyPrior):
        raise ValueError(f"the prior must be a Decoder or a Generator, got {type(prior).__name__}")
    return prior


def random_start(prior: AnyPrior, rng: np.random.Generator, norm: float) -> Array:
    """A random point fit to start the search for a signal of about that norm."""
    flat = prior.start(rng)
    if isinstance(prior, ImageDecoder):
        # A nearly flat image, darker than the signal: a sigmoid loses stray light only slowly.
        *_, offset, last = prior.unflatten(flat)
        level = min(max(0.55 * norm / math.sqrt(prior.output_dim), 0.01), 0.5)
        last *= 0.25
        logits = np.full(last.shape[1], math.log(level / (1 - level)))
        offset[:] = np.linalg.lstsq(last.T, logits, rcond=0.1)[0]
    elif prior.is_cone and (size := np.linalg.norm(prior.linearise(flat)[0])):
        flat[-prior.widths[-1] if isinstance(prior, Decoder) else 0 :] *= norm / size
    return flat


@cache
def _fused(on_cpu: bool) -> Any:
    return import_module(f"priorcheck.kernels.{'jit' if on_cpu else 'cuda'}.image_decoder").descend


def _units(prior: AnyPrior, flat: Array) -> Array:
    """The size of each weight's array, so that Adam's steps suit a cone of any scale."""
    if not prior.is_cone:
        return np.ones_like(flat)
    parts = prior.unflatten(flat) if isinstance(prior, Decoder) else [flat]
    return np.concatenate([np.full(p.size, np.sqrt(np.mean(p**2)) or 1.0) for p in parts])


def squares(rows: Array) -> Array:
    """Along the last axis. CuPy has no `vecdot`, which on the CPU is the faster."""
    return np.vecdot(rows, rows) if isinstance(rows, np.ndarray) else (rows * rows).sum(axis=-1)


_ARRAYS = ("points", "units", "moments", "signals")


@dataclass
class Runs:
    """One row per run in each array, of NumPy or CuPy as `xp` says.

    `done` counts the steps that the moments have seen.
    """

    prior: AnyPrior
    points: Array
    units: Array
    moments: Array
    signals: Array
    done: int = 0
    xp: Any = np

    @classmethod
    def at(cls, prior: AnyPrior, points: ArrayLike, xp: Any = np) -> "Runs":
        flats = np.array(points, np.float32 if isinstance(prior, ImageDecoder) else float)
        units = np.array([_units(prior, flat) for flat in flats])
        moments = np.zeros((len(flats), 2, flats.shape[1]), flats.dtype)
        runs = cls(
            prior, flats, units, moments, np.zeros((len(flats), prior.output_dim), flats.dtype)
        ).to(xp)
        runs.descend(runs.signals, np.zeros(0))
        return runs

    @classmethod
    def joined(cls, parts: Sequence["Runs"]) -> "Runs":
        arrays: Any = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in _ARRAYS
        }
        return replace(max(parts, key=lambda part: part.done), **arrays)

    def to(self, xp: Any) -> "Runs":
        return replace(
            self, xp=xp, **{name: xp.asarray(to_host(getattr(self, name))) for name in _ARRAYS}
        )

    def select(self, rows: ArrayLike) -> "Runs":
        """A copy of some runs."""
        index = self.xp.asarray(rows)
        return replace(self, **{name: getattr(self, name)[index] for name in _ARRAYS})

    def descend(self, targets: Array, rates: Array) -> Array:
        """A step for each rate. Returns each run's mean squared error before each step."""
        if isinstance(self.prior, ImageDecoder):
            state = (
                self.points,
                self.moments,
                self.xp.ascontiguousarray(targets, np.float32),
                self.done,
            )
            self.signals, losses = _fused(self.xp is np)(
                self.prior.layout, self.prior.latent, *state, rates
            )
        else:
            losses = self._descend_in_arrays(targets, rates)
        self.done += len(rates)
        return losses

    def _descend_in_arrays(self, targets: Array, rates: Array) -> Array:
        prior, losses = on_device(self.xp, self.prior), self.xp.empty((len(targets), len(rates)))
        weight = self.units / (squares(targets)[:, None] + 1e-200)
        for step, rate in enumerate(rates.tolist()):
            signals, pull_back = prior.linearise(self.points)
            losses[:, step] = squares(signals - targets) / targets.shape[1]
            gradient = weight * pull_back(signals - targets)
            self.points -= rate * self.units * adam(self.moments, gradient, self.done + step + 1)
        self.signals = prior.linearise(self.points)[0]
        return losses
