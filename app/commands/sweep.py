"""sweep."""

import contextlib
import json
import re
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
METHOD = "LABEL=METHOD,OPTION=VALUE,…, or METHOD alone: a name or FILE.py:FUNCTION. Repeat it"
MODEL = "FILE.py:NAME for a model of your own."
SameCode = Annotated[
    str | None, option("Resume though your code or data was edited: the key that the refusal gave.")
]


def _value(text: str) -> Any:
    with contextlib.suppress(ValueError):
        return json.loads(text.lower()) if text.lower() in ("true", "false") else int(text)
    with contextlib.suppress(ValueError):
        number = float(text)
        return int(number) if "." not in text and number.is_integer() else number  # 1e4
    return text


def _grid(settings: list[str]) -> dict[str, Any]:
    grid: dict[str, Any] = {}
    for setting in settings:
        name, equals, values = setting.partition("=")
        if not equals:
            raise ValueError(f"--set takes NAME=VALUE,VALUE,…, got {setting!r}")
        grid.setdefault(name.strip(), []).extend(
            _value(v.strip()) for v in values.split(",") if v.strip()
        )
    return grid


def methods_of(texts: list[str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for text in texts:
        if not (parts := re.fullmatch(r"(?:([^=,]+)=)?([^=,]+)((?:,[^=,]+=[^=,]+)*)", text)):
            raise ValueError(f"--method takes [LABEL=]METHOD[,OPTION=VALUE,…], got {text!r}")
        label, method, rest = parts.groups()
        settings = {
            key.strip(): _value(value) for key, value in re.findall(r",(.+?)=([^,]+)", rest)
        }
        if (label := label or method.rpartition(":")[2] + rest) in found:
            raise ValueError(f"two methods are called {label!r}; write LABEL= before one")
        found[label] = method, settings
    return found


def _experiment(name: str | None, model: str | None) -> Any:
    from priorcheck.empirical.measurements.models import load_model
    from priorcheck.empirical.runtime.scripts import defined_in

    if bool(name) == bool(model):
        raise ValueError("give an experiment, or else --model alone for recovery under that model")
    if ".py:" not in (text := name or model or ""):
        return text
    found = None if model else defined_in(text)
    return load_model(text) if model or isinstance(found, type | pc.Model) else found


def run_stored(
    work: Callable[[], Any], show: Callable[[Any], None], out: Path, as_json: bool
) -> int:
    """Runs a sweep into `out` and prints its answer. The exit status is 4 if a trial raised."""
    from priorcheck.empirical.sweeps.running import AllFailed
    from priorcheck.reports import sweeps, terminal

    try:
        with contextlib.redirect_stdout(sys.stderr):
            result = work()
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
        show(result)
        terminal.show(
            f"{len(result.outcomes):,} trials, {result.computed:,} of them new: {out / 'results.csv'}"
        )
    if failures := result.failures:
        first = failures[0]
        print(
            f"{len(failures):,} trials failed, the first with seed {first.seed}: {first.error}",
            file=sys.stderr,
        )
    return 4 if failures else 0


def _show(result: Any) -> None:
    from priorcheck.reports import terminal

    if rows := [(row.quantity, row.measured, row.printed) for row in result.exhibit.rows]:
        terminal.show(terminal.table(["", "Estimate [95% interval]", "Predicted"], rows))
    terminal.show(*result.notes)


def sweep(
    *,
    name: Annotated[str | None, argument(EXPERIMENTS)] = None,
    model: Annotated[str | None, option(f"Instead, recovery under {MODEL}")] = None,
    methods: Annotated[
        list[str] | None, option(f"For recovery: {METHOD}.", None, "--method")
    ] = None,
    out: Out,
    settings: Annotated[
        list[str] | None, option("NAME=VALUE,VALUE,…; repeat it.", None, "--set")
    ] = None,
    trials: Annotated[int, option("Trials at each point of the grid.", min=1)] = 20,
    seed: Seed = 0,
    same_code: SameCode = None,
    workers: Workers,
    as_json: AsJson = False,
) -> int:
    """Run an experiment over a grid of sizes and fit its scaling law. Run it again to resume.

    Exits 4 if a trial raised.
    """
    grid, experiment = _grid(settings or []), _experiment(name, model)
    if methods:
        if "method" in grid:
            raise ValueError("give the methods with --method or with --set, not both")
        grid["method"] = methods_of(methods)
    running = {"trials": trials, "seed": seed, "out": out, "same_code": same_code, **vars(workers)}
    return run_stored(lambda: pc.sweep(experiment, grid, **running), _show, out, as_json)
