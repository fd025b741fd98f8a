"""Running the trials of a sweep that are not yet stored."""

import contextlib
import os
import uuid
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from priorcheck.empirical.runtime import whole
from priorcheck.empirical.runtime.progress import report
from priorcheck.empirical.runtime.workers import connection, run_tasks
from priorcheck.empirical.sweeps import inputs, store
from priorcheck.empirical.sweeps.experiments import RESERVED, Experiment, call, values_of
from priorcheck.empirical.sweeps.fingerprints import fingerprint, state_of
from priorcheck.empirical.sweeps.grids import Cell, cells_of, trial_seed
from priorcheck.empirical.sweeps.reloading import Fresh
from priorcheck.empirical.sweeps.results import Sweep, summarise
from priorcheck.empirical.sweeps.store import Outcome


def _trial(
    fresh: Fresh, named: list[str] | None, cell: Cell, trial: int, seed: int
) -> tuple[Outcome, inputs.Inputs]:
    """With the files that it read, unless `named` is None."""
    point, own = tuple(cell.values()), trial_seed(seed, cell, trial)
    try:
        with inputs.watching(named, fresh.run) as read:
            values = values_of(call(fresh.function, cell, own))
        if taken := values.keys() & {*cell, *RESERVED}:
            raise ValueError(f"the value {min(taken)!r} has the name of another column")
    except (Exception, SystemExit) as error:  # the experiment's own code can raise anything
        return Outcome(
            point, trial, own, {}, " ".join(f"{type(error).__name__}: {error}".split())
        ), {}
    return Outcome(point, trial, own, values), read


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
    texts = [value for values in axes.values() for value in values if isinstance(value, str)]
    code = None if experiment.identity else fingerprint(experiment.function, texts)
    folder, state = None if out is None else Path(out), partial(state_of, experiment.function)
    fresh = Fresh(experiment.function, list(code.files) if code else [], uuid.uuid4().hex)
    named = code.named if code and folder else None

    def survey(known: inputs.Inputs, then: str) -> tuple[inputs.Inputs, list[str]]:
        """Where the trials run, since a cluster's files need not be this machine's."""
        task = known, then, os.getcwd(), fresh.run
        (found,) = run_tasks(inputs.survey, [task], None, client)
        return found

    with (
        connection(scheduler, jobs) as client,
        store.opened(folder, header, code, same_code, state, survey) as (outcomes, add),
    ):
        # A failure may have been the machine's, so failed trials run again.
        missing = [i for i, key in enumerate(keys) if key not in outcomes or outcomes[key].error]
        # Shuffled, batches of tasks cost about the same, and an interrupted sweep covers the grid.
        order = np.random.default_rng(0).permutation(missing).tolist()
        tasks = ((fresh, named, cells[i // trials], i % trials, seed) for i in order)
        with contextlib.closing(run_tasks(_trial, tasks, jobs, client)) as finished:
            for done, (outcome, read) in enumerate(
                finished if missing else [], len(keys) - len(missing) + 1
            ):
                add(outcome, read)
                report(f"Sweeping {experiment.name}", f"{done:,} of {len(keys):,} trials")
                if progress:
                    progress(done, len(keys))
    return summarise(experiment, axes, [outcomes[key] for key in keys], len(missing), seed)
