"""The folder that `priorcheck reproduce` writes: index.html, results.json and figures."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from priorcheck.empirical.catalogue.netpgd.reproduction import Reproduction, grouped
from priorcheck.empirical.runtime.exhibits import Chart, Series
from priorcheck.empirical.runtime.files import to_json, write_atomically
from priorcheck.reports import charts, folder, pictures
from priorcheck.reports.style import render

NAMES = {
    "fit": "compressed",
    "net-gd": "Net-GD",
    "net-pgd": "Net-PGD",
    "lasso": "Lasso",
    "tv": "TV",
    "sparta": "SPARTA",
}
FLOOR = 1e-4  # of the curves, which an exact recovery would flatten


def prepare(out: Path) -> None:
    """Fail before the work if the folder cannot be written, or holds another kind of report."""
    out.mkdir(parents=True, exist_ok=True)
    for name, mark in (("index.html", b'id="reproduction"'), ("results.json", b'"priorcheck":')):
        if (out / name).exists() and mark not in (out / name).read_bytes():
            raise ValueError(f"{out / name} is not from priorcheck reproduce; choose another --out")


def _gallery(result: Reproduction, part: str) -> Figure:
    rows = [
        [(f"{subject}\nn/d = {rate:g}", outcomes[0].task.image)]
        + [(f"{NAMES[o.task.method]}\n{o.nmse:.2g}", o.estimate) for o in outcomes]
        for (subject, rate), outcomes in grouped(result.part(part), "subject", "rate").items()
    ]
    return pictures.gallery(rows, 0.95 if part.endswith("a") else 1.4)


def _curves(result: Reproduction, model: str) -> Figure:
    rows = [row for row in result.curves() if row["model"] == model]
    rates, series = [row["rate"] for row in rows], []
    for method in rows[0]["nmse"]:
        errors = np.maximum([row["nmse"][method] for row in rows], FLOOR)
        spread = errors.min(axis=1), errors.max(axis=1)
        series.append(Series(NAMES[method], rates, errors.mean(axis=1), "band", spread))
    return charts.figure([Chart("$n/d$", "nMSE", series, "y" if model == "linear" else "xy")])


def write(result: Reproduction, out: Path) -> Path:
    """Write everything, the results before the pictures, and return the page."""
    write_atomically(out / "results.json", to_json(result.record()))
    drawn = {part: _gallery(result, part) for part in ("1a", "1b", "2a", "2b") if result.part(part)}
    drawn |= {"1c": _curves(result, "linear"), "2c": _curves(result, "magnitude")}
    figures = {}
    for part, figure in drawn.items():
        svg = render(figure, "svg")
        write_atomically(out / "figures" / f"figure{part}.svg", svg)
        figures[part] = folder.data_url(svg)
    page = folder.template(
        "reproduction.html", result=result, figures=figures, names=NAMES, floor=FLOOR
    )
    write_atomically(out / "index.html", page)
    return out / "index.html"
