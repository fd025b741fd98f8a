"""Running the trials of a sweep that are not yet stored."""

import contextlib
import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from priorcheck.empirical.runtime import whole
from priorcheck.empirical.runtime.progress import report
from priorcheck.empirical.runtime.workers import connection, run_tasks
from priorcheck.empirical.sweeps import store
from priorcheck.empirical.sweeps.experiments import RESERVED, Experiment, call, values_of
from priorcheck.empirical.sweeps.fingerprints import fingerprint, state_of
from priorcheck.empirical.sweeps.grids import Cell, cells_of, trial_seed
from priorcheck.empirical.sweeps.reloading import Fresh
from priorcheck.empirical.sweeps.results import Sweep, summarise
from priorcheck.empirical.sweeps.store import Outcome


def _trial(fresh: Fresh, cell: Cell, trial: int, seed: int) -> Outcome:
    point, own = tuple(cell.values()), trial_seed(seed, cell, trial)
    try:
        values = values_of(call(fresh.function, cell, own))
        if taken := values.keys() & {*cell, *RESERVED}:
            raise ValueError(f"the value {min(taken)!r} has the name of another column")
    except (Exception, SystemExit) as error:  # the experiment's own code can raise anything
        return Outcome(point, trial, own, {}, " ".join(f"{type(error).__name__}: {error}".split()))
    return Outcome(point, trial, own, values)


def run_sweep(
    experiment: Experiment,
    grid: Mapping[str, Any],
    trials: int,
    seed: int,
    out: str | os.PathLike[str] | None,
    jobs: int | None,
    scheduler: Any,
    progress: Callable[[int, int], None] | None,
    same_code: str | None,
) -> Sweep:
    axes, trials, seed = experiment.axes(grid), whole("trials", trials), whole("seed", seed, 0)
    cells = cells_of(axes, trials)
    keys = [(tuple(cell.values()), trial) for cell in cells for trial in range(trials)]
    header = {"experiment": experiment.name, "seed": seed, "parameters": list(axes)}
    if experiment.identity:
        header["identity"] = experiment.identity
    code = None if experiment.identity else fingerprint(experiment.function)
    folder, state = None if out is None else Path(out), partial(state_of, experiment.function)
    fresh = Fresh(experiment.function, code.files if code else {})
    with (
        connection(scheduler, jobs) as client,
        store.opened(folder, header, code, same_code, state) as (outcomes, add),
    ):
        # A failure may have been the machine's, so failed trials run again.
        missing = [i for i, key in enumerate(keys) if key not in outcomes or outcomes[key].error]
        # Shuffled, batches of tasks cost about the same, and an interrupted sweep covers the grid.
        order = np.random.default_rng(0).permutation(missing).tolist()
        tasks = ((fresh, cells[i // trials], i % trials, seed) for i in order)
        with contextlib.closing(run_tasks(_trial, tasks, jobs, client)) as finished:
            for done, outcome in enumerate(
                finished if missing else [], len(keys) - len(missing) + 1
            ):
                add(outcome)
                report(f"Sweeping {experiment.name}", f"{done:,} of {len(keys):,} trials")
                if progress:
                    progress(done, len(keys))
    return summarise(experiment, axes, [outcomes[key] for key in keys], len(missing), seed)
