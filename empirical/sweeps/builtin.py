"""The experiments that `priorcheck sweep` knows by name. Parameters have the papers' names."""

import numpy as np

from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.constants.phase_error import phase_error
from priorcheck.empirical.constants.rec import rec
from priorcheck.empirical.constants.wdc import wdc
from priorcheck.empirical.effort import Effort
from priorcheck.empirical.priors import Decoder
from priorcheck.empirical.sensing import gaussian_matrix
from priorcheck.empirical.sweeps.experiments import Experiment

# Raise it when a change makes an experiment's stored trials incomparable with new ones.
VERSION = "1"


def _wdc(
    rng: np.random.Generator, seed: int, k: int = 2, d: int = 400, effort: Effort = "normal"
) -> Bracket:
    return wdc(gaussian_matrix(rng, d, k), effort=effort, seed=seed)


def _rec(
    rng: np.random.Generator,
    seed: int,
    n: int = 100,
    d: int = 256,
    d1: int | None = None,
    k1: int = 2,
    k2: int = 2,
    over: str = "range",
    effort: Effort = "normal",
) -> Bracket:
    decoder = Decoder.random(max(d // 4, 1) if d1 is None else d1, [k1, k2], d, seed)
    return rec(gaussian_matrix(rng, n, d), decoder, over, effort=effort, seed=seed)  # type: ignore[arg-type]


def _phase_error(
    rng: np.random.Generator,
    seed: int,
    n: int = 100,
    d: int = 256,
    d1: int | None = None,
    k1: int = 2,
    k2: int = 2,
    radius: float = 0.1,
    adjoint: bool = True,
    effort: Effort = "normal",
) -> Bracket:
    decoder = Decoder.random(max(d // 4, 1) if d1 is None else d1, [k1, k2], d, seed)
    matrix, weights = gaussian_matrix(rng, n, d), decoder.random_weights(seed)
    return phase_error(matrix, decoder, weights, radius, adjoint=adjoint, effort=effort, seed=seed)


EXPERIMENTS = {
    experiment.name: experiment
    for experiment in [
        Experiment("wdc", _wdc, VERSION, {"lower": {"k": 0.5, "d": -0.5}}),
        Experiment("rec", _rec, VERSION, {"lower": {"n": -0.5, "k1": 0.5, "k2": 0.5, "d": 0}}),
        Experiment("phase-error", _phase_error, VERSION),
    ]
}
