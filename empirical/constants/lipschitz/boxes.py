"""The greatest norm of the Jacobian of a generator with few inputs, by branch and bound."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from priorcheck.empirical.constants.branching import Boxes
from priorcheck.empirical.geometry import balls
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array
from priorcheck.kernels.activations import Sigmoid, Tanh
from priorcheck.kernels.layers import Dense, Layer
from priorcheck.kernels.wiring import Beside
from priorcheck.kernels.zonotopes import SLACK, Enclosing, Zonotope, box, dot

ROUND_WORK = 2e7  # for each layer, however small

Attained = Callable[[Array], tuple[float, Any]]  # from a latent, a value near it and its witness


def _norms(x: Array) -> Array:
    return np.sqrt(dot(x, x) + 1e-300)


def _greatest(columns: Zonotope, size: int) -> Array:
    """A bound on the norm of each matrix, whose `size` columns are neighbours in the batch."""
    centres = columns.centre.reshape(-1, size, columns.centre.shape[1])
    apart = _norms(columns.symbols).sum(axis=1) + _norms(columns.radius)
    errors = np.minimum(_norms(columns.spread()), apart).reshape(-1, size)
    crossed = np.empty((len(centres), size, size))
    for i in range(size):
        along = np.repeat(centres[:, i], size, axis=0)
        reach = np.abs(dot(columns.symbols, along[:, None])).sum(axis=1) + columns.reach(along)
        crossed[:, i] = reach.reshape(-1, size)
    gram = np.abs(centres @ centres.swapaxes(1, 2)) + crossed + crossed.swapaxes(1, 2)
    gram += errors[:, None] * errors[..., None]
    finite: Any = np.isfinite(gram).all(axis=(1, 2))
    top = np.linalg.eigvalsh(np.where(finite[:, None, None], gram, 0))[:, -1]
    return np.where(finite, np.sqrt(top) * SLACK**size, np.inf)


class OnBall(Boxes):
    """Points of the cube stand for latents of the ball, over its `radius`."""

    def __init__(self, generator: Generator, radius: float, attained: Attained) -> None:
        self.generator, self.radius, self._attained = generator, radius, attained
        self.network, self.rounds = Enclosing(generator.layers), 0.0
        self.overhead = ROUND_WORK * len(generator.layers)
        self.weights = balls.sensitivities(generator)
        self.batch = int(np.clip(2**15 // generator.width, 4, 256))

    @property
    def work(self) -> float:
        return self.network.work + self.rounds

    def misses(self, centres: Array, halves: Array) -> Array:
        return balls.outside(centres, halves)

    def region(self, centres: Array, halves: Array) -> Zonotope:
        return box(self.radius * centres, self.radius * halves)

    def columns(self, around: Zonotope, steps: Zonotope) -> Zonotope:
        return self.network.changes(around, steps)

    def latents(self, centres: Array) -> Array:
        return self.radius * centres

    def attained(self, centre: Array) -> tuple[float, Any]:
        return self._attained(self.latents(centre[None])[0])

    def _directions(self, latents: Array) -> tuple[Array, Array]:
        """Guesses at each Jacobian's norm and right singular vectors. Any basis gives a bound."""
        size, step = latents.shape[1], 1e-7 * _norms(latents)[:, None, None]
        signals = self.generator.signal(latents[:, None] + step * np.eye(size + 1, size, -1))
        columns = (signals[:, 1:] - signals[:, :1]) / step
        gram = np.nan_to_num(columns @ columns.swapaxes(1, 2), posinf=0, neginf=0)
        values, vectors = np.linalg.eigh(gram)
        return np.sqrt(values[:, -1]), vectors.swapaxes(1, 2).reshape(-1, size)

    def ceilings(self, centres: Array, halves: Array) -> tuple[Array, Array]:
        self.rounds += self.overhead * (1 + len(centres) / 1000)
        size, (guesses, u) = self.generator.latent_dim, self._directions(self.latents(centres))
        u = np.pad(u, ((0, 0), (0, centres.shape[1] - size)))
        around = self.region(*(np.repeat(x, size, axis=0) for x in (centres, halves)))
        steps = Zonotope(u, np.zeros((len(u), 0, u.shape[1])), 0 * u)
        try:
            with np.errstate(over="raise", invalid="raise"):
                return _greatest(self.columns(around, steps), size), guesses
        except FloatingPointError:  # a ReLU would take a NaN for an input that is off
            return np.full(len(centres), np.inf), guesses


class OnRays(OnBall):
    """A cone's Jacobian is constant along rays, so the cube's surface stands for every latent."""

    def misses(self, centres: Array, halves: Array) -> Array:
        return (np.abs(centres) + halves).max(axis=1) < 1


class Everywhere(OnRays):
    """The biases are weights of one more input t in [0, 1], and (x, t) stands for the latent x/t."""

    def __init__(self, generator: Generator, attained: Attained) -> None:
        super().__init__(generator, 1, attained)
        layers, self.weights = _lifted(generator), np.r_[self.weights, 0.5]
        self.squashing = None if (last := generator.blocks[-1][1]).homogeneous else last
        self.network = Enclosing(layers[:-1] if self.squashing else layers)

    def columns(self, around: Zonotope, steps: Zonotope) -> Zonotope:
        """A sigmoid or tanh comes last, so only its greatest slope counts: that nearest to 0."""
        found = super().columns(around, steps)
        if not self.squashing:
            return found
        inputs, t = self.network.signals(around), (around.centre + around.spread())[:, -1:]
        nearest = np.maximum(np.abs(inputs.centre) - inputs.spread() * SLACK, 0) / (t * SLACK)
        top = self.squashing.slopes(nearest := np.minimum(nearest, 100), nearest)[1]
        trail = [*found.trail, (lambda back: back * top, np.zeros_like(top))]
        return Zonotope(found.centre * top, found.symbols * top[:, None], found.radius * top, trail)

    def _moved(self, centres: Array, halves: Array) -> tuple[Array, Array]:
        share = np.r_[np.ones(centres.shape[1] - 1), 0.5]
        return share * centres + (1 - share), share * halves

    def misses(self, centres: Array, halves: Array) -> Array:
        return super().misses(*self._moved(centres, halves))

    def region(self, centres: Array, halves: Array) -> Zonotope:
        return box(*self._moved(centres, halves))

    def latents(self, centres: Array) -> Array:
        moved = self._moved(centres, centres)[0]
        return moved[:, :-1] / moved[:, -1:]


def _lifted(generator: Generator) -> Sequence[Layer]:
    layers = list[Layer]()
    for dense, activation in generator.blocks:
        rows, columns = dense.weight.shape
        weight = np.r_[np.c_[dense.weight, dense.bias], np.eye(1, columns + 1, columns)]
        layers += Dense(weight, np.zeros(rows + 1)), Beside(activation, rows, 1)
    return layers


def problem(generator: Generator, radius: float | None, attained: Attained) -> Boxes | None:
    """None if no cube stands for all the latents."""
    if generator.is_cone:
        return OnRays(generator, 1, attained)
    if radius is not None:
        return OnBall(generator, radius, attained)
    if generator.is_dense:
        *hidden, last = (activation for _, activation in generator.blocks)
        if all(x.homogeneous for x in hidden) and (
            last.homogeneous or type(last) in (Sigmoid, Tanh)
        ):
            return Everywhere(generator, attained)
    return None
