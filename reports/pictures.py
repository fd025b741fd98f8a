"""Images side by side, and the files that `priorcheck solve` writes."""

import io
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from priorcheck.empirical.measurements.losses import nmse
from priorcheck.empirical.measurements.onebit import signs
from priorcheck.empirical.measurements.simulation import Measurements
from priorcheck.empirical.readers.images import to_png
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.exhibits import Chart, Series
from priorcheck.empirical.runtime.ownership import Owned
from priorcheck.empirical.solvers.solution import Solution
from priorcheck.reports import charts
from priorcheck.reports.style import render, styled

FORMAT = 1
FILES = ("solution.json", "solution.npz", "reconstruction.png", "comparison.png", "convergence.png")

Panel = tuple[str, Array]


def gallery(rows: Sequence[Sequence[Panel]], inches: float) -> Figure:
    """Titled images on one scale, from 0 to 1. A vector is drawn as a curve."""
    columns = max(map(len, rows))
    with styled():
        size = inches * columns, (inches + 0.35) * len(rows)
        figure = Figure(figsize=size, layout="constrained")
        for i, row in enumerate(rows):
            for j, (title, image) in enumerate(row):
                ax = figure.add_subplot(len(rows), columns, i * columns + j + 1)
                ax.set_title(title, fontsize=8)
                if image.ndim == 1:
                    ax.plot(image, linewidth=1)
                else:
                    ax.imshow(np.clip(image, 0, 1), "gray", vmin=0, vmax=1, interpolation="nearest")
                    ax.set_axis_off()
    return figure


def convergence(solution: Solution) -> Chart:
    losses = np.clip(solution.history, 1e-34, 1e60)
    series = Series(f"{solution.method}, the run that was kept", np.arange(len(losses)), losses)
    return Chart("iteration", r"squared residual over $\|y\|^2$", [series], "y")


def _owned(folder: Path) -> Owned:
    return Owned(folder, FILES[0], FORMAT, lambda _: FILES[1:])


def prepare(folder: Path) -> None:
    """Fail before the work if the folder cannot be written, or holds someone else's files."""
    _owned(folder).require(FILES[1:])


def _panels(
    solution: Solution, given: Measurements, truth: Array | None, signal: Array
) -> list[Panel]:
    A, y, loss = given.A, np.ravel(given.y), given.loss
    if truth is not None:
        title = f"{solution.method}, nMSE {nmse(signal, truth, loss.name):.3g}"
        return [("original", truth), (title, signal), ("error", np.abs(signal - truth))]
    if not loss.convex:
        misses = loss.simulate(A @ solution.signal) - y
        return [("reconstruction", signal), ("misfit, by rising y", misses[np.argsort(y)])]
    back = (A.T @ (y.conj() if given.dither is None else signs(y))).real.reshape(signal.shape)
    return [
        ("Aᵀy, rescaled", (back - back.min()) / (np.ptp(back) or 1)),
        ("reconstruction", signal),
    ]


def write(
    folder: Path,
    solution: Solution,
    given: Measurements,
    truth: Array | None,
    shape: Any,
    settings: Mapping[str, Any],
) -> dict[str, Any]:
    """Returns the content of solution.json."""
    signal = solution.signal.reshape(shape or -1)
    signal = signal if truth is None else given.loss.aligned(signal, truth, given.A)
    record = {
        "format": FORMAT,
        "priorcheck": version("priorcheck"),
        "model": given.loss.name,
        **{name: getattr(solution, name) for name in ("method", "status", "message", "statistics")},
        "matrix": given.origin,
        "rows": given.A.shape[0],
        "shape": signal.shape,
        "nmse": None if truth is None else nmse(signal, truth, given.loss.name),
        **settings,
    }
    parts = solution.point if isinstance(solution.point, list) else [solution.point]
    arrays: dict[str, Any] = {f"point{i}": part for i, part in enumerate(parts) if part is not None}
    buffer = io.BytesIO()
    np.savez(buffer, format=FORMAT, signal=signal, history=solution.history, **arrays)

    figures = {
        "reconstruction": gallery([[("", signal)]], 4) if signal.ndim == 1 else None,
        "comparison": gallery([_panels(solution, given, truth, signal)], 2.6),
        "convergence": charts.figure([convergence(solution)]),
    }
    files = {
        f"{name}.png": render(figure, "png") if figure else to_png(signal)
        for name, figure in figures.items()
    }
    _owned(folder).write(record, {"solution.npz": buffer.getvalue(), **files})
    return record
