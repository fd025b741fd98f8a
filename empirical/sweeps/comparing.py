"""Running several methods on the same instances, as a sweep."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from priorcheck.empirical.measurements.model import FullModel
from priorcheck.empirical.measurements.models import full_model, nmse
from priorcheck.empirical.priors import Generator, Prior, check_prior
from priorcheck.empirical.runtime import Effort, by_effort, whole, within
from priorcheck.empirical.solvers.problem import Map
from priorcheck.empirical.solvers.scaled import is_function
from priorcheck.empirical.solvers.solving import method_for, solve
from priorcheck.empirical.sweeps.experiments import Experiment
from priorcheck.empirical.sweeps.grids import Value, axes_of
from priorcheck.empirical.sweeps.instances import Instances, in_turn, read_signals
from priorcheck.empirical.sweeps.methods import Options, essence, parts_of
from priorcheck.empirical.sweeps.results import Sweep
from priorcheck.empirical.sweeps.running import Plan, require_values, run_sweep

VERSION = "1"  # raise it when a change makes stored trials incomparable with new ones

Priors = Prior | Map | Sequence[Generator] | Mapping[Any, Prior | Map]


@dataclass(frozen=True, eq=False)
class _Contest:
    methods: Mapping[str, Options]
    priors: Mapping[Value | None, Any]
    instances: Instances

    def __call__(
        self,
        rng: np.random.Generator,
        method: str,
        rows: int,
        noise: float,
        effort: Effort,
        **place: Any,
    ) -> dict[str, float]:
        prior, model = (
            self.priors[place.get("latent_dim", place.get("prior"))],
            self.instances.model,
        )
        # A solver gets A, y and a seed. That is drawn apart, so none of its starts is the truth.
        seed, truth = int(rng.integers(2**48)), self.instances.signal(rng, prior, place["trial"])
        A, y = self.instances.measure(rng, truth.copy(), rows, noise)
        options = {"prior": prior, "model": model, "effort": effort, **self.methods[method]}
        start = time.perf_counter()
        found = solve(A, y, seed=seed, **options).signal
        seconds = time.perf_counter() - start
        with np.errstate(over="ignore", invalid="ignore"):  # of a run that diverged
            error = nmse(found, truth, model, A)
        return {"nmse": math.inf if math.isnan(error) else error, "seconds": seconds}


def _priors(given: Any) -> tuple[str, dict[Any, Any]]:
    """The name of their axis, if they have one, and each under its value on it."""
    if isinstance(given, Mapping):
        axis, found = "prior", dict(given)
    elif isinstance(given, list | tuple):
        axis, found = "latent_dim", {x.latent_dim: x for x in given if isinstance(x, Generator)}
        if len(found) != len(given):
            raise ValueError(
                "a list of priors holds generators of different latent sizes; "
                "give any others as a dict from labels to priors"
            )
    else:
        axis, found = "", {None: given}
    if not found:
        raise ValueError("there are no priors")
    return axis, {key: x if is_function(x) else check_prior(x) for key, x in found.items()}


def _checked(instances: Instances, priors: Sequence[Any]) -> Instances:
    """With its signals read."""
    signals = instances.signals
    if instances.matrix is not None and not callable(instances.matrix):
        raise ValueError(
            "matrix is a function of (rng, rows, columns), since A is new in each trial"
        )
    if full_model(instances.model).dithered and (instances.matrix or instances.corrupt):
        raise ValueError("bits come with their own Gaussian matrix, and take noise as a number")
    if signals is None and any(map(is_function, priors)):
        raise ValueError("a prior that is a function has no range to draw from; give signals")
    if signals is None or callable(signals):
        return instances
    signals = read_signals(signals, priors[0])
    for prior in priors:
        if (size := signals.shape[1]) != getattr(prior, "output_dim", size):
            raise ValueError(
                f"a signal has {size:,} entries, but {prior} gives {prior.output_dim:,}"
            )
    return replace(instances, signals=signals)


def run_comparison(
    methods: Mapping[str, Options],
    prior: Priors,
    instances: Instances,
    grid: Mapping[str, Any],
    plan: Plan,
) -> Sweep:
    """The trials alone. `grid` has the rows, the noise and the effort."""
    axis, priors = _priors(prior)
    instances, axes = _checked(instances, [*priors.values()]), axes_of(grid)
    axes["rows"] = [whole("each of rows", rows) for rows in axes["rows"]]
    axes["noise"] = [within("noise", noise, 0, 1e6) for noise in axes["noise"]]
    by_effort(grid["effort"], 0, 0, 0)
    model, signals = instances.model, instances.signals
    for options in methods.values():  # a misspelt name should not wait for the other methods
        for each in priors.values():
            own = {"prior": each, "model": model, **options}
            method_for(full_model(own.pop("model")), own.pop("method"), own.pop("prior"), own)
    parts = {
        "the model": model.name if isinstance(model, FullModel) else model,
        "the set of signals": signals,
        "the matrix": instances.matrix,
        "the noise": instances.corrupt,
        **{"the prior" + f" {key}" * bool(axis): essence(x) for key, x in priors.items()},
        **parts_of(methods),
    }
    if isinstance(signals, np.ndarray):
        instances = replace(
            instances, signals=in_turn(signals, whole("trials", plan.trials), plan.seed)
        )
    contest = _Contest(methods, priors, instances)
    experiment = Experiment("compare", contest, VERSION, parts=parts, numbered=True)
    found = run_sweep(
        experiment, {"method": [*methods], **axes, **({axis: [*priors]} if axis else {})}, plan
    )
    for label in methods:
        require_values([o for o in found.outcomes if o.point[0] == label], f"the method {label!r}")
    return replace(found, axes={**found.axes, "method": [*methods]})
