"""Subgradient descent with negation, as Huang, Hand, Heckel and Voroninski print it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.measurements.model import Model, Squares
from priorcheck.empirical.measurements.models import full_model
from priorcheck.empirical.measurements.operators import operator
from priorcheck.empirical.priors.generator import Generator, check_generator
from priorcheck.empirical.runtime import Array, positive, tape, whole
from priorcheck.empirical.runtime.arguments import LARGEST_ENTRY
from priorcheck.empirical.solvers.pulse import Pulse
from priorcheck.empirical.solvers.scaled import pose


@dataclass(frozen=True, eq=False, repr=False)
class SubgradientPath:
    """`latents[i]` is xᵢ before any negation, and `losses[i]` is f(xᵢ), from i = 0.

    `negated[i]` says whether step i left from −xᵢ. With a batch of starts, each array has a second
    axis for them.
    """

    latents: Array
    losses: Array
    negated: Array

    @property
    def x(self) -> Array:
        """The last iterate."""
        return np.asarray(self.latents[-1])

    def __repr__(self) -> str:
        return f"SubgradientPath({len(self.negated)} steps, loss {self.losses[-1].max():.3g})"


def _problem(G: Generator, y: ArrayLike, matrix: Any, model: str | Model) -> tuple[Any, ...]:
    """A, y and the model in real numbers, at the user's scale, on which a step's length depends."""
    if "printed" not in (full := full_model(model)).methods:
        raise ValueError(f"model must be 'linear', 'magnitude' or a pc.Model, got {model!r}")
    posed = pose(matrix, [y], G, full)
    real, (data,) = full.in_real_numbers(posed.A, posed.ys)
    if not isinstance(real, Squares):
        posed.batch()  # checks its gradient
    return operator(posed.A), data, real


@tape.search
def subgradient_descent(
    G: Generator,
    y: ArrayLike,
    matrix: Any = None,
    *,
    start: ArrayLike,
    step: float,
    steps: int,
    model: str | Model = "linear",
    negation: bool = True,
) -> SubgradientPath:
    """`steps` times: replace x by −x if f(−x) < f(x), and then x by x − `step`·v.

    f(x) is ½‖AG(x) − y‖², or ½‖|AG(x)| − y‖² for the `model` "magnitude", or the loss of your
    own. A is `matrix`, or the identity.
    v is the gradient, with a unit on its kink counted as off and sign(0) = 1, as in
    Algorithm 2 of arXiv 1812.04176v1. `start` is one latent, or a row for each run. There is no
    stopping rule, but a step so long that the iterates overflow raises a `ValueError`.

    >>> G = pc.Generator([[[1], [-1]]])
    >>> path = pc.subgradient_descent(G, G([4]), start=[-2], step=0.5, steps=2)
    >>> path.latents.ravel().tolist(), path.negated.tolist()
    ([-2.0, 3.0, 3.5], [True, False])
    """
    A, data, real = _problem(check_generator(G), y, matrix, model)
    first = G.latents(start, "start")
    if first.ndim > 2:
        raise ValueError(f"start must be one latent or a row for each, got shape {first.shape}")
    step, steps, x = positive("step", step), whole("steps", steps, 0), np.atleast_2d(first)

    def at(x: Array) -> tuple[Array, Callable[[], Array]]:
        """f, and its gradient on request: that at −x is seldom needed."""
        signals, pull_back = G.linearise(x)
        t = A.apply(signals)
        return real.loss(t, data), lambda: pull_back(A.adjoint(real.gradient(t, data)))

    latents, losses = np.empty((steps + 1, *x.shape)), np.empty((steps + 1, len(x)))
    negated, pulse = np.zeros(losses.shape, bool), Pulse("descending", "step", steps)
    for i in range(steps + 1):
        if not np.abs(x).max() <= LARGEST_ENTRY:
            raise ValueError(f"the iterates overflow after {i} steps; step={step:g} is too long")
        latents[i], (losses[i], gradient) = x, at(x)
        pulse.beat(i, losses[i].max)
        moved = x - step * gradient()
        if negation:
            values, gradient = at(-x)
            negated[i] = values < losses[i]
            if negated[i].any():
                moved[negated[i]] = (-x - step * gradient())[negated[i]]
        x = moved
    arrays = latents, losses, negated[:-1]
    return SubgradientPath(*(array[:, 0] if first.ndim == 1 else array for array in arrays))
