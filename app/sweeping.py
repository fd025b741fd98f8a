"""`pc.sweep`: run the trials, then write the answer beside them."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from priorcheck.empirical.measurements.model import Model
from priorcheck.empirical.runtime.progress import shown
from priorcheck.empirical.sweeps.experiments import from_function
from priorcheck.empirical.sweeps.results import Sweep, summarise
from priorcheck.empirical.sweeps.running import Plan, run_sweep
from priorcheck.reports import sweeps


@shown("Sweeping")
def sweep(
    experiment: str | Model | Callable[..., Any],
    grid: Mapping[str, Any],
    *,
    trials: int = 20,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    progress: Callable[[int, int], None] | None = None,
    same_code: str | None = None,
) -> Sweep:
    """Run `trials` trials at each point of a grid, and fit power laws to them.

    A parameter that is no number, such as a method, splits the laws, and its values meet the same
    random instances. A boolean result is reported as a rate. If every trial raises, so does this.

    experiment: a built-in one's name; a `Model`, for recovery under it; or a function of its
        parameters and of `rng` or `seed` that returns a number, a bracket or a dict of those.
    grid: each parameter's values. For recovery, "method" takes what `compare` takes.
    seed: with a trial's parameters and number, it decides that trial's random numbers.
    out: a folder that stores trials as they finish, so that a second call computes only the rest.
    jobs: the number of processes, by default one per core.
    scheduler: the address or `Client` of a Dask cluster to run on instead, with the same results.
    progress: called as `progress(done, total)` after each trial.
    same_code: a folder whose trials came from other code or data is refused, with a key. Pass that
        to say that the trials still compute the same.

    >>> law = pc.sweep(lambda rng, n: n**2 * rng.uniform(1, 1.01), {"n": [1, 10, 100]}, jobs=1)
    >>> round(law.exponents[0].estimate, 2)
    2.0
    """
    if isinstance(experiment, str | Model | type):
        from priorcheck.empirical.sweeps import builtin

        chosen, grid = builtin.chosen(experiment, grid)
    else:
        chosen = from_function(experiment)
    plan = Plan(
        trials=trials,
        seed=seed,
        out=out,
        jobs=jobs,
        scheduler=scheduler,
        progress=progress,
        same_code=same_code,
    )
    folder = None if out is None else sweeps.owned(Path(out))
    result = summarise(chosen, run_sweep(chosen, grid, plan))
    if folder:
        sweeps.write(result, folder)
    return result
