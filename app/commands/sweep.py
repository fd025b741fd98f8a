"""sweep."""

import contextlib
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import priorcheck as pc
from priorcheck.commands.options import (
    AsJson,
    Out,
    Seed,
    Workers,
    argument,
    option,
    print_json,
)

EXPERIMENTS = "wdc, rec, phase-error, linear, magnitude, onebit, landscape, or FILE.py:FUNCTION."


def _value(text: str) -> Any:
    with contextlib.suppress(ValueError):
        return json.loads(text.lower()) if text.lower() in ("true", "false") else int(text)
    with contextlib.suppress(ValueError):
        number = float(text)
        return int(number) if "." not in text and number.is_integer() else number  # 1e4
    return text


def _grid(settings: list[str]) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for setting in settings:
        name, equals, values = setting.partition("=")
        if not equals:
            raise ValueError(f"--set takes NAME=VALUE,VALUE,…, got {setting!r}")
        grid.setdefault(name.strip(), []).extend(
            _value(v.strip()) for v in values.split(",") if v.strip()
        )
    return grid


def _experiment(name: str) -> str | Callable[..., Any]:
    from priorcheck.empirical.runtime.scripts import run_script

    file, _, function = name.rpartition(":")
    if not file.endswith(".py"):
        return name
    if not callable(found := run_script(Path(file)).get(function)):
        raise ValueError(f"{file} has no function {function!r}")
    return found


def sweep(
    *,
    name: Annotated[str, argument(EXPERIMENTS)],
    out: Out,
    settings: Annotated[
        list[str] | None, option("NAME=VALUE,VALUE,…; repeat it.", None, "--set")
    ] = None,
    trials: Annotated[int, option("Trials at each point of the grid.", min=1)] = 20,
    seed: Seed = 0,
    same_code: Annotated[
        str | None, option("Resume though your code was edited: the key that the refusal gave.")
    ] = None,
    workers: Workers,
    as_json: AsJson = False,
) -> int:
    """Run an experiment over a grid of sizes and fit its scaling law. Run it again to resume.

    Exits 4 if a trial raised.
    """
    from priorcheck.empirical.sweeps.running import AllFailed
    from priorcheck.reports import sweeps, terminal

    grid, experiment = _grid(settings or []), _experiment(name)
    running = {**vars(workers), "same_code": same_code}
    try:
        with contextlib.redirect_stdout(sys.stderr):
            result = pc.sweep(experiment, grid, trials=trials, seed=seed, out=out, **running)
    except KeyboardInterrupt:
        print(
            f"\nStopped. Finished trials are in {out}; the same command resumes.", file=sys.stderr
        )
        return 130
    except AllFailed as error:
        print(f"priorcheck: {error}", file=sys.stderr)
        return 4
    if as_json:
        print_json(sweeps.record(result))
    else:
        if rows := [(row.quantity, row.measured, row.printed) for row in result.exhibit.rows]:
            terminal.show(terminal.table(["", "Estimate [95% interval]", "Predicted"], rows))
        terminal.show(
            *result.notes,
            f"{len(result.outcomes):,} trials, {result.computed:,} of them new: {out / 'results.csv'}",
        )
    if failures := result.failures:
        first = failures[0]
        print(
            f"{len(failures):,} trials failed, the first with seed {first.seed}: {first.error}",
            file=sys.stderr,
        )
    return 4 if failures else 0
