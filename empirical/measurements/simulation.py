"""Measurements of a signal: a user's own, or simulated ones."""

from typing import Any, NamedTuple

from priorcheck.empirical.measurements.masks import coded_diffraction
from priorcheck.empirical.measurements.model import FullModel
from priorcheck.empirical.measurements.onebit import onebit
from priorcheck.empirical.measurements.operators import (
    gaussian_matrix,
    subsampled_dct,
)
from priorcheck.empirical.runtime import positive, stream

RATE, BIT_RATE, MASKS = 0.3, 10, 4
GAUSSIAN_ENTRIES = 1 << 26  # past this the default is the fast transform


class Measurements(NamedTuple):
    A: Any
    y: Any
    model: FullModel
    origin: str  # of A
    dither: float | None = None

    @classmethod
    def of(
        cls, A: Any, y: Any, truth: Any, model: FullModel, origin: str, dither: float | None = None
    ) -> "Measurements":
        """With no y, it is measured from the true image."""
        return cls(A, model.measure(A @ truth.ravel()) if y is None else y, model, origin, dither)


def simulate(
    truth: Any,
    model: FullModel,
    rate: float | None,
    sensing: str | None,
    dither: float | None,
    seed: int,
) -> Measurements:
    """`rate` is n/d. `sensing` is "gaussian", "dct" or "diffraction"; by default the first that fits."""
    pixels, bits = truth.size, model.dithered
    usual = BIT_RATE if bits else MASKS if sensing == "diffraction" else RATE
    rate = usual if rate is None else positive("--rate", rate, 1000)
    rows = max(int(rate * pixels), 1)
    if bits:
        if sensing:
            raise ValueError("--sensing does not go with simulated bits")
        data = onebit(truth.ravel(), rows, dither=dither, keep=True, seed=seed)
        return Measurements.of(data.matrix, data.bits, truth, model, "Gaussian", data.dither)
    if sensing == "diffraction":
        if rate % 1:
            raise ValueError(f"for diffraction, --rate is the number of masks, got {rate:g}")
        A = coded_diffraction(truth.shape, int(rate), seed=seed)
        origin = repr(A)
    elif sensing == "dct" or (not sensing and rows * pixels > GAUSSIAN_ENTRIES and rows <= pixels):
        A, origin = subsampled_dct(rows, pixels, seed), "subsampled DCT"
    else:
        A, origin = gaussian_matrix(stream(seed, "matrix"), rows, pixels), "Gaussian"
    return Measurements.of(A, None, truth, model, origin)
