"""Running the trials of a sweep that are not yet stored."""

import contextlib
import os
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from priorcheck.empirical.runtime import whole
from priorcheck.empirical.runtime.progress import report
from priorcheck.empirical.runtime.workers import connection, run_tasks
from priorcheck.empirical.sweeps import inputs, store
from priorcheck.empirical.sweeps.experiments import RESERVED, Experiment, call, values_of
from priorcheck.empirical.sweeps.fingerprints import fingerprint, state_of
from priorcheck.empirical.sweeps.grids import Cell, cells_of, is_choice, trial_seed
from priorcheck.empirical.sweeps.header import TRIAL
from priorcheck.empirical.sweeps.reloading import Fresh
from priorcheck.empirical.sweeps.results import Sweep
from priorcheck.empirical.sweeps.store import Outcome

UNSHARED = (
    "This folder keeps the seeds of the release that began it, so trials that differ only in a "
    "non-numeric parameter have different instances."
)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """How to run a sweep. `pc.sweep` explains each field."""

    trials: int = 20
    seed: int = 0
    out: str | os.PathLike[str] | None = None
    jobs: int | None = None
    scheduler: Any = None
    progress: Callable[[int, int], None] | None = None
    same_code: str | None = None


class AllFailed(ValueError):
    """No trial gave a value."""


def require_values(outcomes: Sequence[Outcome], subject: str) -> None:
    if all(outcome.error for outcome in outcomes):
        raise AllFailed(
            f"all {len(outcomes):,} trials of {subject} failed, the first with seed "
            f"{outcomes[0].seed}: {outcomes[0].error}"
        )


def _trial(
    fresh: Fresh, named: list[str] | None, cell: Cell, trial: int, seed: int, numbered: bool
) -> tuple[Outcome, inputs.Inputs]:
    """With the files that it read, unless `named` is None."""
    point, arguments = tuple(cell.values()), {**cell, "trial": trial} if numbered else cell
    try:
        with inputs.watching(named, fresh.run) as read:
            values = values_of(call(fresh.function, arguments, seed))
        if taken := values.keys() & {*cell, *RESERVED}:
            raise ValueError(f"the value {min(taken)!r} has the name of another column")
    except (Exception, SystemExit) as error:  # the experiment's own code can raise anything
        message = " ".join(f"{type(error).__name__}: {error}".split())
        return Outcome(point, trial, seed, {}, message), {}
    return Outcome(point, trial, seed, values), read


def run_sweep(experiment: Experiment, grid: Mapping[str, Any], plan: Plan) -> Sweep:
    """The trials alone, with nothing fitted to them."""
    axes, trials, seed = (
        experiment.axes(grid),
        whole("trials", plan.trials),
        whole("seed", plan.seed, 0),
    )
    cells = cells_of(axes, trials)
    keys = [(tuple(cell.values()), trial) for cell in cells for trial in range(trials)]
    header = {"experiment": experiment.name, "seed": seed, "parameters": list(axes)}
    if experiment.identity:
        header["identity"] = experiment.identity
    parts = experiment.parts if experiment.identity else {TRIAL: experiment.function}
    texts = [value for values in axes.values() for value in values if isinstance(value, str)]
    codes = {name: fingerprint(part, texts) for name, part in parts.items()}
    files = sorted({file for code in codes.values() for file in code.files})
    fresh = Fresh(experiment.function, files, uuid.uuid4().hex)
    folder = None if plan.out is None else Path(plan.out)
    named = [x for code in codes.values() for x in code.named] if codes and folder else None

    def survey(known: inputs.Inputs, then: str) -> tuple[inputs.Inputs, list[str]]:
        """Where the trials run, since a cluster's files need not be this machine's."""
        (found,) = run_tasks(inputs.survey, [(known, then, os.getcwd(), fresh.run)], None, client)
        return found

    source = store.Source(codes, lambda: {k: state_of(x) for k, x in parts.items()}, survey)
    with (
        connection(plan.scheduler, plan.jobs) as client,
        store.opened(folder, header, source, plan.same_code) as (outcomes, add, shared),
    ):
        instances = experiment.instances(cells) if shared else cells

        def task(i: int) -> tuple[Any, ...]:
            place, trial = divmod(i, trials)
            own = trial_seed(seed, instances[place], trial)
            return fresh, named, cells[place], trial, own, experiment.numbered

        # A failure may have been the machine's, so failed trials run again.
        missing = [i for i, key in enumerate(keys) if key not in outcomes or outcomes[key].error]
        # Shuffled, batches of tasks cost about the same, and an interrupted sweep covers the grid.
        tasks = map(task, np.random.default_rng(0).permutation(missing).tolist())
        with contextlib.closing(run_tasks(_trial, tasks, plan.jobs, client)) as finished:
            for done, (outcome, read) in enumerate(
                finished if missing else [], len(keys) - len(missing) + 1
            ):
                add(outcome, read)
                report(f"Sweeping {experiment.name}", f"{done:,} of {len(keys):,} trials")
                if plan.progress:
                    plan.progress(done, len(keys))
    require_values(found := [outcomes[key] for key in keys], experiment.name)
    choices = any(len(values) > 1 and any(map(is_choice, values)) for values in axes.values())
    return Sweep(
        name=experiment.name,
        axes=axes,
        outcomes=found,
        computed=len(missing),
        seed=seed,
        notes=[UNSHARED] * (choices and not shared),
    )
