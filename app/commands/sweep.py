"""sweep."""

import contextlib
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from priorcheck.commands.options import AsJson, Jobs, Out, Scheduler, Seed, print_json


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


def _progress() -> Callable[[int, int], None]:
    live, shown = sys.stderr.isatty(), 0.0

    def report(done: int, total: int) -> None:
        nonlocal shown
        if done == total or time.monotonic() - shown > (0.2 if live else 10):
            shown = time.monotonic()
            print(
                f"{done:,} of {total:,} trials",
                end="\r" if live and done < total else "\n",
                file=sys.stderr,
            )

    return report


def sweep(
    name: Annotated[
        str,
        Argument(
            help="wdc, rec, phase-error, linear, magnitude, onebit, landscape, or FILE.py:FUNCTION."
        ),
    ],
    out: Out,
    settings: Annotated[
        list[str] | None, Option("--set", help="NAME=VALUE,VALUE,…; repeat it.")
    ] = None,
    trials: Annotated[int, Option(min=1, help="Trials at each point of the grid.")] = 20,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> int:
    """Run an experiment over a grid of sizes and fit its scaling law. Run it again to resume.

    Exits 4 if a trial raised.
    """
    import priorcheck as pc
    from priorcheck.reports import sweeps, terminal

    grid, experiment = _grid(settings or []), _experiment(name)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            result = pc.sweep(
                experiment,
                grid,
                trials=trials,
                seed=seed,
                out=out,
                jobs=jobs,
                scheduler=scheduler,
                progress=_progress(),
            )
    except KeyboardInterrupt:
        print(
            f"\nStopped. Finished trials are in {out}; the same command resumes.", file=sys.stderr
        )
        return 130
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
