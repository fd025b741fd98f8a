"""Images side by side, and the files that `priorcheck solve` writes."""

import io
import math
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorcheck.empirical.measurements.model import FullModel, Squares
from priorcheck.empirical.measurements.models import nmse
from priorcheck.empirical.measurements.onebit import signs
from priorcheck.empirical.measurements.simulation import Measurements
from priorcheck.empirical.readers.images import to_png
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.exhibits import Chart, Series
from priorcheck.empirical.runtime.ownership import Owned
from priorcheck.empirical.solvers.frames import Frame
from priorcheck.empirical.solvers.solution import Solution
from priorcheck.reports import charts
from priorcheck.reports.style import render, styled

FORMAT = 1
FILES = ("solution.json", "solution.npz", "reconstruction.png", "comparison.png", "convergence.png")

Panel = tuple[str, Array]


def show(image: Array, ax: Axes) -> None:
    """From 0 to 1. A vector is drawn as a curve."""
    if image.ndim == 1:
        ax.plot(image, linewidth=1)
    else:
        ax.imshow(np.clip(image, 0, 1), "gray", vmin=0, vmax=1, interpolation="nearest")
        ax.set_axis_off()


def picture(frame: Frame, signal: Array) -> Panel:
    """A flat signal is taken for a square image if its prior has limits, as one for images does."""
    image, side = frame.image(signal), math.isqrt(signal.size)
    if image.ndim == 1:
        square = frame.limits and side**2 == image.size
        return "", image.reshape(side, side) if square else signal
    low, high = image.min(), image.max()
    if max(-low, high - 1) > 0.25 * (high - low):  # clipping would hide it
        return f"black {low:.3g}, white {high:.3g}", (image - low) / (high - low or 1)
    return "", image


def gallery(rows: Sequence[Sequence[Panel]], inches: float) -> Figure:
    """Titled images on one scale."""
    columns = max(map(len, rows))
    with styled():
        size = inches * columns, (inches + 0.35) * len(rows)
        figure = Figure(figsize=size, layout="constrained")
        for i, row in enumerate(rows):
            for j, (title, image) in enumerate(row):
                ax = figure.add_subplot(len(rows), columns, i * columns + j + 1)
                ax.set_title(title, fontsize=8)
                show(image, ax)
    return figure


def convergence(solution: Solution, model: FullModel) -> Chart:
    signed = solution.history.min() < 0
    losses = np.clip(solution.history, -1e60 if signed else 1e-34, 1e60)
    series = Series(f"{solution.method}, the run that was kept", np.arange(len(losses)), losses)
    ours = isinstance(model, Squares) and not model.dithered
    label = r"squared residual over $\|y\|^2$" if ours else "loss"
    return Chart("iteration", label, [series], "" if signed else "y")


def _owned(folder: Path) -> Owned:
    return Owned(folder, FILES[0], FORMAT, lambda _: FILES[1:])


def prepare(folder: Path) -> None:
    """Fail before the work if the folder cannot be written, or holds someone else's files."""
    _owned(folder).require(FILES[1:])


def _panels(
    solution: Solution, given: Measurements, truth: Array | None, signal: Array
) -> list[Panel]:
    A, y, model = given.A, np.ravel(given.y), given.model
    if truth is not None:
        title = f"{solution.method}, nMSE {nmse(signal, truth):.3g}"
        return [("original", truth), (title, signal), ("error", np.abs(signal - truth))]
    if not model.convex:
        misses = np.real(1.0 * model.measure(A @ solution.signal).ravel() - y)
        return [("reconstruction", signal), ("misfit, by rising y", misses[np.argsort(y)])]
    back = solution.frame.image((A.T @ (y.conj() if given.dither is None else signs(y))).real)
    return [
        ("Aᵀy, rescaled", (back - back.min()) / (np.ptp(back) or 1)),
        ("reconstruction", signal),
    ]


def write(
    folder: Path,
    solution: Solution,
    given: Measurements,
    truth: Array | None,
    settings: Mapping[str, Any],
) -> dict[str, Any]:
    """Returns the content of solution.json."""
    frame, signal = solution.frame, solution.signal
    signal = signal if truth is None else given.model.aligned(signal, frame.signal(truth), given.A)
    image = frame.image(signal)
    signal = signal.reshape(frame.signal(image).shape)
    record = {
        "format": FORMAT,
        "priorcheck": version("priorcheck"),
        "model": given.model.name,
        **{name: getattr(solution, name) for name in ("method", "status", "message", "statistics")},
        "matrix": given.origin,
        "rows": given.A.shape[0],
        "shape": image.shape,
        "nmse": None if truth is None else nmse(image, truth),
        **settings,
    }
    parts = solution.point if isinstance(solution.point, list) else [solution.point]
    arrays: dict[str, Any] = {f"point{i}": part for i, part in enumerate(parts) if part is not None}
    buffer = io.BytesIO()
    np.savez(buffer, format=FORMAT, signal=signal, image=image, history=solution.history, **arrays)

    figures = {
        "reconstruction": gallery([[("", signal)]], 4) if signal.ndim == 1 else None,
        "comparison": gallery([_panels(solution, given, truth, image)], 2.6),
        "convergence": charts.figure([convergence(solution, given.model)]),
    }
    files = {
        f"{name}.png": render(figure, "png") if figure else to_png(image)
        for name, figure in figures.items()
    }
    _owned(folder).write(record, {"solution.npz": buffer.getvalue(), **files})
    return record
