"""The experiments that `priorcheck sweep` knows by name. Parameters have the papers' names."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.constants.phase_error.quantity import phase_error
from priorcheck.empirical.constants.rec.quantity import rec
from priorcheck.empirical.constants.wdc.quantity import wdc
from priorcheck.empirical.landscapes.radii import stuck_radii
from priorcheck.empirical.measurements.builtin import MODELS
from priorcheck.empirical.measurements.model import FullModel, Model, Squares
from priorcheck.empirical.measurements.models import full_model, nmse
from priorcheck.empirical.measurements.onebit import onebit
from priorcheck.empirical.measurements.operators import gaussian_matrix
from priorcheck.empirical.priors import Decoder, Generator
from priorcheck.empirical.runtime import Array, Effort, positive, whole
from priorcheck.empirical.solvers.solving import solve
from priorcheck.empirical.sweeps.experiments import Experiment, Threshold
from priorcheck.empirical.sweeps.methods import Options, labelled, parts_of

# Raise it when a change makes an experiment's stored trials incomparable with new ones.
VERSION = "1"


def _decoder(d1: int | None, k1: int, k2: int, d: int, seed: int) -> Decoder:
    return Decoder.random(max(d // 4, 1) if d1 is None else d1, [k1, k2], d, seed)


def _planted(rng: np.random.Generator, k: int, d: int, n: int) -> tuple[Generator, Array]:
    """n Gaussian layers, each after the first 4 times as wide as the last, and x0 with ‖G(x0)‖ = 1."""
    widths = [max(d // 4**above, 1) for above in reversed(range(whole("n", n, 1, 64)))]
    for _ in range(100):
        G = Generator.gaussian([k, *widths], int(rng.integers(2**32)))
        if norm := np.linalg.norm(G(x0 := G.start(rng))):
            return G, x0 / norm
    raise ValueError(f"networks like {G} are nearly always dead; take a larger d")


def _wdc(
    rng: np.random.Generator, seed: int, k: int = 2, d: int = 400, effort: Effort = "normal"
) -> Bracket:
    return wdc(gaussian_matrix(rng, d, k), effort=effort, seed=seed)


def _rec(
    rng: np.random.Generator,
    seed: int,
    *,
    n: int = 100,
    d: int = 256,
    d1: int | None = None,
    k1: int = 2,
    k2: int = 2,
    over: Any = "range",
    effort: Effort = "normal",
) -> Bracket:
    decoder = _decoder(d1, k1, k2, d, seed)
    return rec(gaussian_matrix(rng, n, d), decoder, over, effort=effort, seed=seed)


def _phase_error(
    rng: np.random.Generator,
    seed: int,
    *,
    n: int = 100,
    d: int = 256,
    d1: int | None = None,
    k1: int = 2,
    k2: int = 2,
    radius: float = 0.1,
    adjoint: bool = True,
    effort: Effort = "normal",
) -> Bracket:
    decoder = _decoder(d1, k1, k2, d, seed)
    matrix, weights = gaussian_matrix(rng, n, d), decoder.random_weights(seed)
    return phase_error(matrix, decoder, weights, radius, adjoint=adjoint, effort=effort, seed=seed)


def _recovery(
    model: Model,
    methods: Mapping[str, Options],
    rng: np.random.Generator,
    seed: int,
    *,
    n: int = 100,
    d: int = 256,
    d1: int | None = None,
    k1: int = 2,
    k2: int = 2,
    tolerance: float = 0.1,
    method: str = "net-pgd",
    effort: Effort = "normal",
) -> dict[str, float]:
    decoder, A = _decoder(d1, k1, k2, d, seed), gaussian_matrix(rng, n, d)
    # The truth is drawn from `rng`, so no start that the solver derives from `seed` can be it.
    truth = decoder(decoder.unflatten(decoder.start(rng)))
    y = full_model(model).measure(A @ truth)
    found = solve(
        A, y, seed=seed, **{"prior": decoder, "model": model, "effort": effort, **methods[method]}
    )
    distance = math.sqrt(nmse(found.signal, truth, model))
    return {"distance": distance, "success": distance <= positive("tolerance", tolerance)}


def _onebit(
    rng: np.random.Generator,
    seed: int,
    *,
    m: int = 1000,
    k: int = 2,
    d: int = 100,
    n: int = 2,
    dither: float | None = None,
    vectors: Any = "gaussian",
    noise: float = 0.0,
    tolerance: float = 0.1,
    effort: Effort = "normal",
) -> dict[str, float]:
    G, x0 = _planted(rng, k, d, n)
    data = onebit(G(x0), m, dither=dither, vectors=vectors, noise=noise, seed=seed)
    found = solve(None, data, G, "onebit", effort=effort, seed=seed)
    distance = float(np.linalg.norm(found.signal - G(x0)))
    return {"distance": distance, "success": distance <= positive("tolerance", tolerance)}


def _landscape(
    rng: np.random.Generator, seed: int, d: int = 400, n: int = 2, m: int | None = None
) -> dict[str, float]:
    G, x0 = _planted(rng, 2, d, n)
    return stuck_radii(G, G(x0) if m is None else onebit(G(x0), m, seed=seed), x0)._asdict()


_LEMMA1 = Threshold("success", "n", "k1·k2·log d", lambda c: c["k1"] * c["k2"] * math.log(c["d"]))
_THEOREM21 = Threshold(
    "success",
    "m",
    "k·n·log d / ε²",
    lambda c: c["k"] * c["n"] * math.log(c["d"]) / c["tolerance"] ** 2,
)

EXPERIMENTS = {
    experiment.name: experiment
    for experiment in [
        Experiment("wdc", _wdc, VERSION, {"lower": {"k": 0.5, "d": -0.5}}),
        Experiment("rec", _rec, VERSION, {"lower": {"n": -0.5, "k1": 0.5, "k2": 0.5, "d": 0}}),
        Experiment("phase-error", _phase_error, VERSION),
        Experiment(
            "onebit",
            _onebit,
            VERSION,
            {"distance": {"m": -0.5, "k": 0.5, "n": 0.5, "d": 0}},
            _THEOREM21,
        ),
        # Theorem 2.2's radii go as the fourth root of the WDC error.
        Experiment("landscape", _landscape, VERSION, {"near": {"d": -0.125}, "far": {"d": -0.125}}),
    ]
}


def chosen(experiment: Any, grid: Mapping[str, Any]) -> tuple[Experiment, Mapping[str, Any]]:
    """An experiment by its name, or recovery under a model; and the grid, with methods by label."""
    if isinstance(experiment, str) and experiment in EXPERIMENTS:
        return EXPERIMENTS[experiment], grid
    # Recovery from y = measure(Ax) is an experiment under each of our models that is of that form.
    ours = [name for name, model in MODELS.items() if isinstance(model, Squares)]
    if isinstance(experiment, str) and experiment not in ours:
        names = ", ".join(dict.fromkeys([*EXPERIMENTS, *ours]))
        raise ValueError(f"no experiment is named {experiment!r}; there are {names}")
    model, methods = full_model(experiment), labelled(grid.get("method", "net-pgd"))
    parts = parts_of(methods) | (
        {} if isinstance(model.given, FullModel) else {"the model": model.given}
    )
    function = partial(_recovery, model.given, methods)
    found = Experiment(model.name, function, VERSION, threshold=_LEMMA1, parts=parts)
    return found, {**grid, "method": [*methods]} if grid else grid
