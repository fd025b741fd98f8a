"""A batch of points of a prior, each moved by Adam towards its own target signal."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.priors import Decoder, Generator
from priorcheck.empirical.priors.image_decoder import ImageDecoder
from priorcheck.kernels.reference.adam import adam
from priorcheck.theory.arguments import Array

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


def _units(prior: AnyPrior, flat: Array) -> Array:
    """The size of each weight's array, so that Adam's steps suit a cone of any scale."""
    if not prior.is_cone:
        return np.ones_like(flat)
    parts = prior.unflatten(flat) if isinstance(prior, Decoder) else [flat]
    return np.concatenate([np.full(p.size, np.sqrt(np.mean(p**2)) or 1.0) for p in parts])


@dataclass
class Runs:
    """One row per run in each array. `done` counts the steps that the moments have seen."""

    prior: AnyPrior
    points: Array
    units: Array
    moments: Array
    signals: Array
    done: int = 0

    @classmethod
    def at(cls, prior: AnyPrior, points: ArrayLike) -> "Runs":
        flats = np.array(points, np.float32 if isinstance(prior, ImageDecoder) else float)
        units = np.array([_units(prior, flat) for flat in flats])
        moments = np.zeros((len(flats), 2, flats.shape[1]), flats.dtype)
        runs = cls(prior, flats, units, moments, np.zeros((len(flats), prior.output_dim)))
        runs.descend(runs.signals, np.zeros(0))
        return runs

    def select(self, rows: ArrayLike) -> "Runs":
        """A copy of some runs."""
        arrays = ("points", "units", "moments", "signals")
        return replace(self, **{name: getattr(self, name)[np.asarray(rows)] for name in arrays})

    def descend(self, targets: Array, rates: Array) -> Array:
        """A step for each rate. Returns each run's mean squared error before each step."""
        if isinstance(self.prior, ImageDecoder):
            from priorcheck.kernels.jit.image_decoder import descend

            state = self.points, self.moments, np.ascontiguousarray(targets, np.float32), self.done
            self.signals, losses = descend(self.prior.layout, self.prior.latent, *state, rates)
        else:
            losses = self._descend_in_numpy(targets, rates)
        self.done += len(rates)
        return losses

    def _descend_in_numpy(self, targets: Array, rates: Array) -> Array:
        # A generator takes the whole batch at once.
        groups = [slice(None)] if isinstance(self.prior, Generator) else range(len(targets))
        self.signals, losses = np.empty(targets.shape), np.empty((len(targets), len(rates)))
        for rows in groups:
            point, target, units = self.points[rows], targets[rows], self.units[rows]
            weight = units / (np.vecdot(target, target)[..., None] + 1e-200)
            for step, rate in enumerate(rates):
                signal, pull_back = self.prior.linearise(point)
                losses[rows, step] = np.mean((signal - target) ** 2, axis=-1)
                gradient = weight * pull_back(signal - target)
                point -= rate * units * adam(self.moments[rows], gradient, self.done + step + 1)
            self.signals[rows] = self.prior.linearise(point)[0]
        return losses
