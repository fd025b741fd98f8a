"""Any model's loss, brought to the scale of a squared distance so that the solvers' tuning suits it.

The model still gets the user's own Ax and y. Only what it returns is shifted and scaled, which moves
no minimum. docs/models.md says what the estimates below are used for.
"""

from dataclasses import dataclass

import numpy as np

from priorcheck.empirical.measurements.differences import SCALES, check_gradient, in_domain
from priorcheck.empirical.measurements.model import FullModel, Squares
from priorcheck.empirical.measurements.operators import squares
from priorcheck.empirical.optimisers.lbfgs import descend
from priorcheck.empirical.runtime import Array, stream

REACH = 30  # times the largest entry of Ax that was seen, beyond which no t is tried
NEARLY = 0.02  # of a random t's excess over the floor
POOR = 0.2  # of the same: a fit that leaves more has stalled
PASSED = 1e-4  # of the same: a loss this far under the floor shows that to be too high


@dataclass(frozen=True, eq=False, repr=False)
class Calibrated(Squares):
    """At t = `gain`·measured, the model's loss is `floor` + `unit`·misfit/2.

    `ideal` is a measured vector that fits well, and stands for y wherever its size is needed.
    """

    model: FullModel
    y: Array
    gain: float
    floor: float
    unit: float
    ideal: Array
    typical: float  # a random signal's excess over the floor
    signs: tuple[int, ...]

    exact = False

    @property
    def convex(self) -> bool:  # type: ignore[override]
        """It only chooses the tuning, and that for other losses is a search for signs."""
        return len(self.signs) == 1

    @property
    def _whole(self) -> float:
        """The excess over the floor at which the misfit is ‖y‖²."""
        return self.unit * float(squares(self.ideal) or 1) / 2

    @property
    def poor_fit(self) -> float:  # type: ignore[override]
        return POOR * self.typical / self._whole

    def __repr__(self) -> str:
        return repr(self.model)

    def _rows(self, t: Array) -> Array:
        return self.gain * t.reshape(-1, t.shape[-1]).astype(float)

    def measure(self, t: Array) -> Array:
        return self.model.measure(self.gain * t)

    def loss(self, t: Array, y: Array) -> Array:
        values = self.model.loss(self._rows(t), self.y).reshape(t.shape[:-1])
        return (values - self.floor) / self.unit

    def gradient(self, t: Array, y: Array) -> Array:
        return self.misfit(t, y)[1]

    def misfit(self, t: Array, y: Array) -> tuple[Array, Array]:
        """Outside the loss's domain, the gradient leads back to the `ideal`."""
        values, slopes = 2 * self.loss(t, y), self.model.gradient(self._rows(t), self.y)
        slopes = (self.gain / self.unit * slopes).reshape(t.shape).astype(t.dtype)
        known = np.isfinite(slopes) & np.isfinite(values)[..., None]
        return values, np.where(known, slopes, t - self.ideal.astype(t.dtype))

    def linearised(self, t: Array, residual: Array, changes: Array) -> tuple[Array, Array]:
        """Each entry is weighed by its curvature, taken over about the size of the residual."""
        size = max(np.sqrt(np.mean(residual**2)), 1e-7 * np.abs(t).max(), 1e-100)
        move = np.minimum(size, np.abs(t) / 2 + size * (t == 0))
        move *= stream(0, "curvature").choice([-1, 1], len(t))
        up, down = self.gradient(np.array([t + move, t - move]), t)
        weights = np.abs((up - down) / (2 * move))
        roots = np.sqrt(weights + 1e-3 * (np.median(weights) or 1))
        return changes * roots, residual / roots

    def is_passed(self, loss: float) -> bool:
        return loss < self.floor - PASSED * self.typical

    def fits(self, share: float) -> bool:
        return share <= 1e-13 and not self.is_passed(float(self.reported(np.array(share))))

    def reported(self, share: Array) -> Array:
        return self.floor + self._whole * share

    def described(self, share: float) -> str:
        return f"the loss is {self.reported(np.array(share)):.6g}"


def _floor(model: FullModel, y: Array, samples: Array, cone: bool) -> tuple[float, Array]:
    """The least loss that a search finds if t need not come from the prior, and that t."""
    starts = (SCALES[:, None] if cone else np.ones((1, 1))) * samples[0]
    starts = np.vstack([starts, samples, *[y.real] * (y.shape == samples[0].shape)])
    high = REACH * np.abs(starts).max()
    # The Poisson loss of a zero count falls for ever below 0, where no such prior can go.
    low = 1e-13 * np.abs(samples).max() if samples.min() >= 0 else -high
    values = model.loss(starts := starts.clip(low, high), y)
    least, best = float(values.min()), starts[values.argmin()]

    def objective(at: Array) -> tuple[Array, Array]:
        t = (size * at).clip(low, high)
        return model.loss(t, y) / fall, model.gradient(t, y) * (t == size * at) * size / fall

    for _ in range(2):  # L-BFGS expects points and values of size 1, which the first pass finds
        size = float(np.linalg.norm(best))
        if 0 < (fall := size * np.linalg.norm(model.gradient(best, y))) < np.inf:
            end = (size * descend(objective, best[None] / size, 40, -np.inf)[1][0]).clip(low, high)
            if (value := float(model.loss(end, y))) < least:
                least, best = value, end
    return least, best


def _shortened(model: FullModel, y: Array, best: Array, floor: float, sample: Array) -> Array:
    """A loss such as the logistic one falls for ever, so `best` may be far longer than it need be."""
    shares = np.geomspace(0.01, 1, 15)[:, None]
    sample = sample * np.linalg.norm(best) / (np.linalg.norm(sample) or 1)
    excess, usual = (model.loss(shares * t, y) - floor for t in (best, sample))
    enough = shares[np.isfinite(usual) & (excess <= NEARLY * usual)]
    return best * min(2 * enough.min(initial=1), 1)


def _median(values: Array) -> float:
    kept = values[(values > 0) & (values < np.inf)]
    return float(np.median(kept)) if len(kept) else 1.0


def calibrate(model: FullModel, y: Array, samples: Array, gain: float, cone: bool) -> Calibrated:
    """From `samples` of t at random signals, at any scale if they are a `cone`'s."""
    samples = in_domain(model, y, samples)
    check_gradient(model, y, samples)
    floor, best = _floor(model, y, samples, cone)
    norms = np.linalg.norm(samples, axis=1, keepdims=True)
    best = _shortened(model, y, best, floor, samples[norms.argmax()])
    if cone and best.any():
        samples = in_domain(model, y, samples * np.linalg.norm(best) / np.where(norms, norms, 1))
        check_gradient(model, y, samples)  # at the first scale, the loss may have been level
    excess = model.loss(samples, y) - floor
    with np.errstate(all="ignore"):  # for c·‖t − y‖²/2 both are c; near a pole the first is wild
        local = squares(model.gradient(samples, y)) / (2 * excess)
        overall = 2 * excess / squares(samples - best)
    unit = gain**2 * _median(np.minimum(local, 3 * overall))
    even = np.allclose(model.loss(-samples, y) - floor, excess, 1e-9, 0)
    signs = (1, -1) if even else model.signs
    return Calibrated(model, y, gain, floor, unit, best / gain, _median(excess), signs)
