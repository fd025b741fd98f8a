"""A sweep's answer in its folder: summary.json, and its figure as PNG and PDF."""

from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from priorcheck.empirical.engine.audits import library_versions
from priorcheck.empirical.runtime.ownership import Owned
from priorcheck.empirical.sweeps.intervals import Interval
from priorcheck.empirical.sweeps.results import Sweep

FIGURES = "figure.png", "figure.pdf"
_ANSWER = "exponents", "rates", "transitions", "tolerance", "scores", "differences"


def _plain(item: Any) -> Any:
    if isinstance(item, Interval):
        return item._asdict()
    if is_dataclass(item):
        return {name: _plain(value) for name, value in vars(item).items()}
    return [*map(_plain, item)] if isinstance(item, list | tuple) else item


def record(sweep: Sweep) -> dict[str, Any]:
    return {
        "format": 2,
        "experiment": sweep.name,
        "grid": sweep.axes,
        "seed": sweep.seed,
        "trials": len(sweep.outcomes),
        "computed": sweep.computed,
        "failed": len(sweep.failures),
        **{name: _plain(item) for name, item in vars(sweep).items() if name in _ANSWER},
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
