"""The loss of any model as a function of the latent. It has no closed form, and can only be searched."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from priorcheck.empirical.measurements.differences import SCALES, check_gradient, in_domain
from priorcheck.empirical.measurements.model import FullModel
from priorcheck.empirical.measurements.objectives import Objective
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array, stream
from priorcheck.kernels.exact import EPS, Numbers

SAMPLES = 16
MULTIPLES = np.geomspace(SCALES[0], SCALES[-1], 81)


@dataclass(frozen=True, eq=False, repr=False)
class Searched(Objective):
    """The risk and the distance are both the model's loss, and `b` is y.

    For want of a formula, its sizes are those at random latents: how much the loss varies, how long
    its gradient is, and how fast that changes.
    """

    model: FullModel = field(kw_only=True)
    spread: float = 1.0
    steep: float = 1.0
    curvature: float = 1.0

    power, closed = 0, False

    @classmethod
    def of(cls, generator: Generator, y: Array, matrix: Array | None, model: FullModel) -> Self:
        L = cls(generator, y, matrix, model=model)
        latents = stream(0, "samples").normal(size=(SAMPLES, generator.latent_dim))
        samples = in_domain(model, y, L.network.signal(latents))
        check_gradient(model, y, samples)
        if generator.is_cone:
            samples = samples * [[L.multiple(t)] for t in samples]
        values, slopes = L.distance(samples), L.slope(samples)
        moves, changes = (np.linalg.norm(np.diff(x, axis=0), axis=1) for x in (samples, slopes))
        sizes = values - values.min(), np.linalg.norm(slopes, axis=1), changes / (moves + 1e-300)
        # A loss such as an exponential one is huge at many of them, so a low quantile is taken.
        low = [float(np.quantile(x[x > 0], 0.25)) if (x > 0).any() else 1.0 for x in sizes]
        return replace(L, spread=low[0], steep=low[1], curvature=low[2])

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.model.name

    @property
    def scale(self) -> float:
        return self.spread

    @property
    def offset(self) -> float:
        return 0.0

    def fits(self, distance: float, slack: float) -> bool:
        return False  # its least value is not known

    def shrinks_to_origin(self, risk: float) -> bool:
        origin = float(self.risk(np.zeros(self.network.output_dim)))
        return origin < np.inf and abs(risk - origin) <= 1e-12 * self.scale + 16 * EPS * abs(origin)

    def risk(self, signals: Numbers) -> Numbers:
        return self.model.loss(signals, self.b)

    def distance(self, signals: Array) -> Array:
        return self.risk(signals)

    def slope(self, signals: Array) -> Array:
        slopes = self.model.gradient(signals, self.b)
        return np.where(np.isfinite(slopes), slopes, 0)

    def steepness(self, length: Any) -> Any:
        return 2 * self.steep

    def metric(self, signal: Array, columns: Array) -> Array:
        return self.curvature * columns.T @ columns

    def multiple(self, signal: Array) -> float:
        best = self.risk(MULTIPLES[:, None] * signal).argmin()
        return float(MULTIPLES[best]) if 0 < best < len(MULTIPLES) - 1 else 1.0

    def least_risk(self) -> float:
        return -np.inf

    def converted(self, convert: Callable[[Array], Any]) -> Self:
        other = replace(self)
        vars(other).update(network=self.network.converted(convert))
        return other
