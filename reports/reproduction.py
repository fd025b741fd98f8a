"""The folder that `priorcheck reproduce` writes: index.html, results.json and figures."""

import uuid
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from priorcheck.empirical.catalogue.netpgd.reproduction import FORMAT, Reproduction, grouped
from priorcheck.empirical.runtime.exhibits import Chart, Series
from priorcheck.empirical.runtime.files import to_json, write_atomically
from priorcheck.empirical.runtime.ownership import Owned, Record
from priorcheck.reports import charts, pages, pictures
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
FIGURES = {part: f"figures/figure{part}.svg" for part in ("1a", "1b", "1c", "2a", "2b", "2c")}


def _owned(out: Path) -> Owned:
    def adopt(record: Record) -> list[str]:
        page = out / "index.html"
        ours = page.is_file() and b'id="reproduction"' in page.read_bytes()
        return [*FIGURES.values(), *[page.name] * ours] if "solves" in record else []

    return Owned(out, "results.json", FORMAT, adopt)


def prepare(out: Path, faces: bool) -> None:
    """Fail before the work if the folder cannot be written, or the run would cost it something."""
    (owned := _owned(out)).require(["index.html", *FIGURES.values()])
    if owned.record.get("faces") and not faces:
        raise ValueError(f"{out} holds results on faces, which would be lost; choose another --out")


def write_unfinished(result: Reproduction, out: Path) -> Path:
    """Beside any whole report, and under a name that no other run has."""
    write_atomically(path := out / f"unfinished-{uuid.uuid4().hex[:8]}.json", to_json(result.raw()))
    return path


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
    """Write everything, and return the page."""
    drawn = {part: _gallery(result, part) for part in ("1a", "1b", "2a", "2b") if result.part(part)}
    drawn |= {"1c": _curves(result, "linear"), "2c": _curves(result, "magnitude")}
    svgs = {part: render(figure, "svg") for part, figure in drawn.items()}
    figures = {part: pages.data_url(svg) for part, svg in svgs.items()}
    page = pages.template(
        "reproduction.html", result=result, figures=figures, names=NAMES, floor=FLOOR
    )
    files = {name: svgs.get(part) for part, name in FIGURES.items()}
    _owned(out).write(result.record(), {**files, "index.html": page})
    return out / "index.html"
