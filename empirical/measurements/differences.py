"""A model's gradient against differences of its loss, one entry at a time."""

import numpy as np

from priorcheck.empirical.measurements.model import FullModel
from priorcheck.empirical.runtime import Array, stream
from priorcheck.kernels.exact import EPS

TRIES = 32  # entries
STEPS = 1e-5, 1e-7, 1e-3, 1e-9, 3e-2  # over the entry, so that none takes it across 0
TOLERANCE = 2e-3
# A loss that is clipped far from the data, as a likelihood often is, disagrees at the clip's edge.
MOST_WRONG = 0.2
SCALES = 10.0 ** np.arange(-6, 7)


def in_domain(model: FullModel, y: Array, samples: Array) -> Array:
    """Those rows of t at which the loss is finite, shrunk if it is so at none."""
    for scale in SCALES[SCALES <= 1][::-1]:
        if (finite := np.isfinite(model.loss(scale * samples, y))).any():
            return scale * samples[finite]
    raise ValueError(
        f"{model}.loss is infinite or NaN at Ax for each of {len(samples)} random signals x, so no "
        "search can start; check that A and the prior keep Ax within the loss's domain, and that it has no 0·log 0"
    )


def _check_batches(model: FullModel, y: Array, samples: Array) -> None:
    for name in ("loss", "gradient"):
        together, alone = (getattr(model, name)(t, y) for t in (samples, samples[-1]))
        size = np.abs(alone[np.isfinite(alone)]).max(initial=0)
        if not np.allclose(together[-1], alone, 0, 1e-4 * size, equal_nan=True):
            raise ValueError(
                f"{model}.{name} differs between a t alone and the same t in a batch; it must "
                "draw no random numbers, and sums and norms must take axis=-1"
            )


def _check_staircase(model: FullModel, y: Array, t: Array) -> None:
    """A loss that is level almost everywhere has no gradient to match. Its stand-in must descend."""
    way = (gradient := model.gradient(t, y)) * np.linalg.norm(t) / np.linalg.norm(gradient)
    if not model.loss(t - np.geomspace(1e-3, 1e3, 13)[:, None] * way, y).min() < model.loss(t, y):
        raise ValueError(f"{model}.gradient is wrong: no step against it lowers the loss")


def check_gradient(model: FullModel, y: Array, samples: Array) -> None:
    """At `samples`, rows of t in the loss's domain. An entry passes if any step confirms it."""
    _check_batches(model, y, samples)
    places = np.flatnonzero(samples)
    chosen = stream(0, "differences").choice(places, min(TRIES, len(places)), replace=False)
    rows, columns = np.divmod(chosen, samples.shape[1])
    claimed, sizes = model.gradient(samples, y)[rows, columns], samples[rows, columns]
    level = unseen = np.zeros(len(rows), bool)
    wrong = ~level
    slopes = np.full(len(rows), np.nan)
    for step in STEPS:
        if not len(who := np.flatnonzero(wrong)):
            break
        moves = np.zeros((len(who), samples.shape[1]))
        moves[np.arange(len(who)), columns[who]] = lengths = step * np.abs(sizes[who])
        up, down = (model.loss(samples[rows[who]] + side * moves, y) for side in (1, -1))
        with np.errstate(all="ignore"):  # a step out of the domain says nothing, and passes
            found, rounding = (up - down) / (2 * lengths), 8 * EPS * np.abs(up) / lengths
            # At a minimum the slope is 0, and the curvature sets the error of a difference.
            bend = np.abs(up + down - 2 * model.loss(samples[rows[who]], y)) / lengths
            allowed = TOLERANCE * (np.abs(found) + bend) + rounding
            agrees = ~np.isfinite(found) | (np.abs(found - claimed[who]) <= allowed)
        if step == STEPS[0]:
            level, slopes = up == down, found
            unseen = level & ~agrees
        wrong[who] = ~(agrees | level[who])
    if wrong.sum() > max(MOST_WRONG * np.sum(~level), 1):
        i = wrong.argmax()
        raise ValueError(
            f"{model}.gradient is not the gradient of its loss: at t[{columns[i]}] = "
            f"{sizes[i]:.4g} it gives {claimed[i]:.4g}, but differences of the loss give "
            f"{slopes[i]:.4g} ({wrong.sum()} of the {len(rows)} entries tried disagree)"
        )
    if unseen.sum() > len(rows) / 2:
        _check_staircase(model, y, samples[rows[unseen.argmax()]])
