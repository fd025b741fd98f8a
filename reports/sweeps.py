"""A sweep's answer in its folder: summary.json, and its figure as PNG and PDF."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from priorcheck.empirical.engine.audits import library_versions
from priorcheck.empirical.runtime.files import to_json, write_atomically
from priorcheck.empirical.sweeps.results import Sweep


def record(sweep: Sweep) -> dict[str, Any]:
    return {
        "format": 1,
        "experiment": sweep.name,
        "grid": sweep.axes,
        "seed": sweep.seed,
        "trials": len(sweep.outcomes),
        "computed": sweep.computed,
        "failed": len(sweep.failures),
        "exponents": [asdict(exponent) for exponent in sweep.exponents],
        "transitions": [asdict(transition) for transition in sweep.transitions],
        "notes": sweep.notes,
        "versions": library_versions(),
    }


def write(sweep: Sweep, folder: Path) -> None:
    write_atomically(folder / "summary.json", to_json(record(sweep)))
    if sweep.exhibit.charts:
        from priorcheck.reports import charts, style

        figure = charts.figure(sweep.exhibit.charts)
        for suffix in ("png", "pdf"):
            write_atomically(folder / f"figure.{suffix}", style.render(figure, suffix))
