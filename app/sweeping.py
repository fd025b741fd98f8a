"""`pc.sweep`: run the trials, then write the answer beside them."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from priorcheck.empirical.runtime.progress import shown
from priorcheck.empirical.sweeps.experiments import from_function
from priorcheck.empirical.sweeps.results import Sweep, summarise
from priorcheck.empirical.sweeps.running import Plan, run_sweep
from priorcheck.reports import sweeps


@shown("Sweeping")
def sweep(
    experiment: str | Callable[..., Any],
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

    `experiment` is a built-in one's name, or a function of its parameters and of `rng` or `seed`
    that returns a number, a bracket or a dict of those. With `out`, trials are stored as they
    finish and a second call computes only what is missing. It runs on `jobs` processes (by default
    one per core), or on the Dask cluster whose address or `Client` is `scheduler`, with the same
    results. `progress(done, total)` is called after each trial.

    A folder whose trials came from other code is refused. The refusal gives a key: pass it as
    `same_code` to say that the function still computes the same.

    >>> law = pc.sweep(lambda rng, n: n**2 * rng.uniform(1, 1.01), {"n": [1, 10, 100]}, jobs=1)
    >>> round(law.exponents[0].estimate, 2)
    2.0
    """
    if isinstance(experiment, str):
        from priorcheck.empirical.sweeps.builtin import EXPERIMENTS

        if experiment not in EXPERIMENTS:
            raise ValueError(
                f"no experiment is named {experiment!r}; there are {', '.join(EXPERIMENTS)}"
            )
    chosen = EXPERIMENTS[experiment] if isinstance(experiment, str) else from_function(experiment)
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
