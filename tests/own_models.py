"""Models and solvers as a user writes them."""

import numpy as np
from scipy.special import ndtr

import priorcheck as pc


class Linear(pc.Model):
    def measure(self, t):
        return t

    def loss(self, t, y):
        return ((t - y) ** 2).sum(-1) / 2

    def gradient(self, t, y):
        return t - y


class Saturated(pc.Model):
    def measure(self, t):
        return np.tanh(t)

    def loss(self, t, y):
        return ((np.tanh(t) - y) ** 2).sum(-1) / 2

    def gradient(self, t, y):
        return (np.tanh(t) - y) / np.cosh(t) ** 2


class Absolute(Linear):
    def loss(self, t, y):
        return abs(t - y).sum(-1)

    def gradient(self, t, y):
        return np.sign(t - y)


class Poisson(Linear):
    def loss(self, t, y):
        return (t - y * np.log(t)).sum(-1)

    def gradient(self, t, y):
        return 1 - y / t


class Intensity(pc.Model):
    signs = (1, -1)

    def measure(self, t):
        return abs(t) ** 2

    def loss(self, t, y):
        return ((abs(t) ** 2 - y) ** 2).sum(-1)

    def gradient(self, t, y):
        return 4 * (abs(t) ** 2 - y) * t


class Cells(pc.Model):
    """The squared distance to a quantiser's cell, whose number is y. Its names are common ones."""

    name, width, edges = None, 0.25, np.arange(-400, 401) / 4

    def measure(self, t):
        return np.digitize(t, self.edges) - 1

    def loss(self, t, y):
        return (self.gradient(t, y) ** 2).sum(-1) / 2

    def gradient(self, t, y):
        return t - t.clip(self.edges[y], self.edges[y + 1])


class Staircase(Cells):
    """Its loss is level almost everywhere, and its gradient passes straight through."""

    def gradient(self, t, y):
        return self.width * (self.measure(t) - y)


class Probit(Cells):
    """A likelihood that is clipped far from the data."""

    def _across(self, function, t, y):
        return function((self.edges[y + 1] - t) * 10) - function((self.edges[y] - t) * 10)

    def loss(self, t, y):
        return -np.log(self._across(ndtr, t, y).clip(1e-12)).sum(-1)

    def gradient(self, t, y):
        slope = 10 * self._across(lambda u: np.exp(-(u**2) / 2), t, y) / np.sqrt(2 * np.pi)
        return slope / self._across(ndtr, t, y).clip(1e-12)


def pgd(problem, step=0.8):
    x = problem.start
    while True:
        x = problem.project(x - step * problem.gradient(x))
        yield x


def trained(inputs=3):
    """With biases and a sigmoid, as a VAE's decoder has."""
    rng = np.random.default_rng(inputs)
    weights = rng.normal(size=(40, inputs)) / inputs**0.5, rng.normal(size=(120, 40)) / 3
    return pc.Generator(weights, [0.3 * rng.normal(size=len(W)) for W in weights], "sigmoid")


def instance(G, rng, rows=80):
    """A signal of G, and an A that gives it measurements of size about 1."""
    x = G(rng.normal(size=G.latent_dim))
    return rng.normal(size=(rows, len(x))) / np.linalg.norm(x), x
