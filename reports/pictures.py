"""Images side by side, and the files that `priorcheck solve` writes."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from priorcheck.empirical.readers.images import to_png
from priorcheck.empirical.runtime.exhibits import Chart, Series
from priorcheck.empirical.runtime.files import to_json, write_atomically
from priorcheck.empirical.solvers.solution import Solution
from priorcheck.reports import charts
from priorcheck.reports.style import render, styled
from priorcheck.theory.domains import Array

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


def prepare(folder: Path) -> None:
    """Fail before the work if the folder cannot be written, or holds someone else's files."""
    folder.mkdir(parents=True, exist_ok=True)
    record = folder / FILES[0]
    if not (record.exists() and b'"priorcheck":' in record.read_bytes()):
        for path in filter(Path.exists, (folder / name for name in FILES)):
            raise ValueError(f"{path} was not written by priorcheck; choose another --out")


def write(
    folder: Path,
    record: Mapping[str, Any],
    solution: Solution,
    signal: Array,
    panels: Sequence[Panel],
) -> None:
    """The results before the pictures."""
    write_atomically(folder / "solution.json", to_json({"format": FORMAT, **record}))
    parts = solution.point if isinstance(solution.point, list) else [solution.point]
    arrays: dict[str, Any] = {f"point{i}": part for i, part in enumerate(parts) if part is not None}
    buffer = io.BytesIO()
    np.savez(buffer, format=FORMAT, signal=signal, history=solution.history, **arrays)
    write_atomically(folder / "solution.npz", buffer.getvalue())

    alone = gallery([[("", signal)]], 4) if signal.ndim == 1 else None
    write_atomically(
        folder / "reconstruction.png", render(alone, "png") if alone else to_png(signal)
    )
    write_atomically(folder / "comparison.png", render(gallery([panels], 2.6), "png"))
    write_atomically(
        folder / "convergence.png", render(charts.figure([convergence(solution)]), "png")
    )
