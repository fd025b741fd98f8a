"""A sweep's answer in its folder: summary.json, and its figure as PNG and PDF."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from priorcheck.empirical.engine.audits import library_versions
from priorcheck.empirical.runtime.ownership import Owned
from priorcheck.empirical.sweeps.results import Sweep

FIGURES = "figure.png", "figure.pdf"


def record(sweep: Sweep) -> dict[str, Any]:
    return {
        "format": 2,
        "experiment": sweep.name,
        "grid": sweep.axes,
        "seed": sweep.seed,
        "trials": len(sweep.outcomes),
        "computed": sweep.computed,
        "failed": len(sweep.failures),
        "exponents": [asdict(exponent) for exponent in sweep.exponents],
        "rates": [asdict(rate) for rate in sweep.rates],
        "transitions": [asdict(transition) for transition in sweep.transitions],
        "notes": sweep.notes,
        "versions": library_versions(),
    }


def owned(folder: Path) -> Owned:
    """Fails if the answer cannot be written there, or would replace a file that was edited."""
    found = Owned(folder, "summary.json", 2, lambda record: FIGURES)
    found.require(FIGURES)
    return found


def write(sweep: Sweep, folder: Owned) -> None:
    figures: dict[str, bytes | None] = dict.fromkeys(FIGURES)
    if sweep.exhibit.charts:
        from priorcheck.reports import charts, style

        figure = charts.figure(sweep.exhibit.charts)
        figures = {name: style.render(figure, name[-3:]) for name in FIGURES}
    folder.write(record(sweep), figures)
