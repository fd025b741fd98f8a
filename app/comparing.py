"""`pc.compare`: run the methods, then write the answer beside their trials."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from priorcheck.empirical.measurements.model import Model
from priorcheck.empirical.measurements.models import load_model
from priorcheck.empirical.runtime import Effort, positive
from priorcheck.empirical.runtime.progress import shown
from priorcheck.empirical.sweeps.comparing import Priors, run_comparison
from priorcheck.empirical.sweeps.comparison import MethodComparison, conclude
from priorcheck.empirical.sweeps.instances import Instances, Noise, Sensing, Signals
from priorcheck.empirical.sweeps.methods import Methods, labelled
from priorcheck.empirical.sweeps.running import Plan
from priorcheck.reports import sweeps


@shown("Comparing")
def compare(
    methods: Methods,
    prior: Priors,
    model: str | Model = "linear",
    *,
    rows: int | Iterable[int],
    trials: int = 20,
    signals: Signals | None = None,
    noise: float | Iterable[float] | Noise = 0.0,
    matrix: Sensing | None = None,
    tolerance: float = 0.1,
    effort: Effort = "normal",
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    progress: Callable[[int, int], None] | None = None,
    same_code: str | None = None,
) -> MethodComparison:
    """Run several methods on the same instances, at each number of measurements in `rows`.

    The result has errors, success rates, the 50% point, paired differences and times, each an
    estimate with a 95% confidence interval, and `plot` draws it. See docs/compare.md.

    methods: a dict from labels to methods, or a list. A method is a name or a function, as in
        `solve`, or a pair of one and a dict of `solve`'s options. The first is the baseline.
    prior: as in `solve`. For a second axis, a list of generators of different latent sizes, or a
        dict from labels to priors.
    model: as in `solve`.
    trials: the number of instances in each cell of the grid.
    signals: by default random ones of the prior's range. Or an array with one in each row, or
        image files or their folder, taken in turn; or a function that draws one from `rng`.
    noise: the size of Gaussian noise relative to the data, or several for a second axis; or a
        function of (rng, y) that returns noisy data.
    matrix: a function of (rng, rows, columns) that draws A; by default N(0, 1/rows) entries.
    tolerance: a run succeeds if ‖x̂ − x*‖/‖x*‖ is at most this.
    effort: as in `solve`.
    seed, out, jobs, scheduler, progress, same_code: as in `sweep`. With `out`, a second call
        computes only what is new, such as a further method.

    >>> G = pc.Generator.gaussian([2, 20, 50])
    >>> found = pc.compare(["net-pgd", "latent"], G, rows=[20], trials=3, jobs=1)
    >>> [rate.estimate for rate in found.rates]
    [1.0, 1.0]
    """
    tolerance, chosen = positive("tolerance", tolerance), labelled(methods)
    instances = Instances(load_model(model), signals, matrix, noise if callable(noise) else None)
    grid = {"rows": rows, "noise": 0 if callable(noise) else noise, "effort": effort}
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
    result = conclude(run_comparison(chosen, prior, instances, grid, plan), tolerance)
    if folder:
        sweeps.write(result, folder)
    return result
