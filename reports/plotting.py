"""A Matplotlib figure of any result."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.landscapes.landscape import Landscape
from priorcheck.empirical.landscapes.surface import surface
from priorcheck.empirical.measurements.onebit import OneBit
from priorcheck.empirical.runtime import Array, Device
from priorcheck.empirical.runtime.exhibits import Chart, Series
from priorcheck.empirical.runtime.progress import shown
from priorcheck.empirical.solvers.solution import Solution
from priorcheck.reports import charts, landscape_views, pictures
from priorcheck.reports.landscape_marks import has_images
from priorcheck.reports.style import COLOURS, render, styled
from priorcheck.reports.typeset import safe_label


class _ShownFigure(Figure):
    """A figure that a notebook displays without pyplot."""

    def _repr_png_(self) -> bytes:
        return render(self, "png")


class _Panel(NamedTuple):
    draw: Callable[[Axes], None]
    title: str = ""
    view: str = ""  # of a landscape; these share one legend
    tall: bool = False  # with images above it


class _Window(NamedTuple):
    extent: float | None
    device: Device | None
    path: Any


def check_views(view: str | Sequence[str]) -> list[str]:
    views = [view] if isinstance(view, str) else list(view)
    for name in views or [""]:
        if name != "all" and name not in landscape_views.VIEWS:
            known = ", ".join(landscape_views.VIEWS)
            raise ValueError(f"view must be all or among {known}; got {name!r}")
    return views


def _is_path(value: Any) -> bool:
    return isinstance(value, Solution) or hasattr(value, "latents") or np.ndim(value) > 1


def _latents(land: Landscape, path: Any) -> list[Array]:
    """Each run of a solver's result or of an array, as steps × k."""
    if isinstance(path, Solution) and path.path is None:
        raise ValueError(
            f"the method {path.method!r} keeps no path; solver functions that project on a "
            "generator do, and so do one-bit solutions, subgradient_descent and the landscape's own descend"
        )
    steps: Any = path.path if isinstance(path, Solution) else getattr(path, "latents", path)
    if (steps := land.generator.latents(steps, "path")).ndim not in (2, 3) or not steps.size:
        raise ValueError(f"a path has a latent in each row, got shape {steps.shape}")
    return list(steps.reshape(len(steps), -1, steps.shape[-1]).swapaxes(0, 1))


def _landscape_panels(land: Landscape, views: list[str], window: _Window) -> list[_Panel]:
    several = isinstance(window.path, list) and all(map(_is_path, window.path))
    given = [] if window.path is None else window.path if several else [window.path]
    paths = [run for path in given for run in _latents(land, path)]
    sampled = surface(land, window.extent, window.device, paths)
    on_plane = land.slice and land.slice.certified
    caveat = (
        "" if land.certified else "certified on this plane only" if on_plane else "not certified"
    )
    if land.generator.latent_dim == 1:
        return [_Panel(partial(landscape_views.line, sampled), caveat, "line")]
    if "all" in views:
        applies = {
            "expected": sampled.has_theory and land.x0 is not None and land.x0.any(),
            "profile": sampled.planar and sampled.planar.sectors,
        }
        views = [name for name in landscape_views.VIEWS if applies.get(name, True)]
    tall = "contours" in views and has_images(sampled)
    return [_Panel(partial(landscape_views.VIEWS[v], sampled), caveat, v, tall) for v in views]


def _history(solution: Solution) -> Chart:
    losses = np.asarray(solution.history, dtype=float)
    style: Any = "line" if len(losses) > 1 else "points"
    series = Series(f"{solution.method}: {solution.status}", np.arange(len(losses)), losses, style)
    return Chart("iteration", "loss", [series], "y" if (losses > 0).all() else "")


def _bracket(bracket: Bracket, ax: Axes) -> None:
    proved = bracket.lower if bracket.infimum else bracket.upper
    if math.isfinite(proved):
        ax.plot([bracket.attained, proved], [0, 0], color=COLOURS[0], lw=6, alpha=0.25)
        ax.plot(proved, 0, "|", color=COLOURS[1], ms=22, mew=2, label="certified bound")
    ax.plot(bracket.attained, 0, "o", color=COLOURS[0], label="witness")
    ax.update_datalim([(0, 0)])
    ax.set(xlabel=f"{bracket}, {'exact' if bracket.exact else 'open'}", yticks=[], ylim=(-1, 3))
    ax.spines["left"].set_visible(False)
    ax.legend()


def _panels(result: Any, views: list[str], window: _Window) -> list[_Panel]:
    if isinstance(result, Landscape):
        return _landscape_panels(result, views, window)
    if isinstance(result, Bracket):
        return [_Panel(partial(_bracket, result))]
    if isinstance(result, Solution):
        title, image = pictures.picture(result.frame, result.signal)
        signal = _Panel(partial(pictures.show, image), title)
        history = _Panel(partial(charts.draw, _history(result)))
        return [signal, history] if image.ndim > 1 else [history]
    if isinstance(result, OneBit):
        b = np.atleast_2d(result.b)[0]
        label = f"$b$ from {result.measurements:,} bits" + ", first target" * (result.b.ndim > 1)
        found = [Chart("entry", "value", [Series(label, np.arange(len(b)), b, "points")])]
    elif hasattr(result, "exhibit"):
        if not (found := list(result.exhibit.charts)):
            raise ValueError(f"{result!r:.80} has no chart to draw")
    else:
        raise ValueError(f"plot takes a result of priorcheck, got {type(result).__name__}")
    return [_Panel(partial(charts.draw, chart)) for chart in found]


def _legend(axes: Sequence[Axes]) -> tuple[list[Any], list[str]]:
    entries = {
        label: handle
        for ax in axes
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    return list(entries.values()), list(entries)


@shown("Drawing")
def plot(
    result: Any,
    ax: Axes | None = None,
    *,
    view: str | Sequence[str] = "contours",
    extent: float | None = None,
    path: Any = None,
    device: Device | None = None,
) -> Figure:
    """Draw a result, or several as panels: a list of them, or a dict from titles to them.

    With `ax`, the first picture goes there. A landscape is drawn in each `view`: "contours",
    "expected", "surface", "sectors", "steepest", "descent", "basins", "profile" or "all", over
    latents up to `extent`, with its grids computed on `device`. A `path`, or a list of them, is
    drawn over it: latents in rows, a `subgradient_descent`, or the solution of a solver
    function or of one-bit data.

    >>> G = pc.Generator.gaussian([2, 10, 30])
    >>> pc.plot(pc.landscape(G, G([1, 0])), view="profile").savefig("profile.pdf")
    """
    views = check_views(view)
    if isinstance(result, Mapping):
        named = [(str(title), item) for title, item in result.items()]
    else:
        named = [("", item) for item in (result if isinstance(result, list) else [result])]
    panels = [
        panel._replace(title=", ".join(filter(None, [safe_label(title), panel.title])))
        for title, item in named
        for panel in _panels(item, views, _Window(extent, device, path))
    ]
    if not panels:
        raise ValueError("there is nothing to plot")

    with styled():
        if ax is not None:
            if (panels[0].view == "surface") != (ax.name == "3d"):
                raise ValueError(
                    "the view 'surface', and only that, takes axes with projection='3d'"
                )
            figure, axes = ax.figure.figure, [ax]
        else:
            maps = any(panel.view for panel in panels)
            columns = min(len(panels), 3 if maps and len(panels) != 4 else 2)
            rows = math.ceil(len(panels) / columns)
            height = 2.6 + 0.45 * any(panel.tall for panel in panels)
            size = (3.6 * columns, height * rows + 0.5) if maps else (4.4 * columns, 3.1 * rows)
            figure = _ShownFigure(figsize=size, layout="constrained")
            axes = [
                figure.add_subplot(
                    rows, columns, i, projection="3d" if panel.view == "surface" else None
                )
                for i, panel in enumerate(panels, 1)
            ]
        for panel, target in zip(panels, axes, strict=False):
            panel.draw(target)
            if panel.title:
                # A chart keeps its legend above the axes.
                target.set_title(panel.title, fontsize=9, pad=32 if target.get_legend() else 6)
        shared = _legend(
            [target for panel, target in zip(panels, axes, strict=False) if panel.view]
        )
        if shared[0]:
            style: dict[str, Any] = {"handletextpad": 0.3, "columnspacing": 1, "handlelength": 1.4}
            if ax is not None:
                ax.legend(*shared, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=3, **style)
            else:
                across = 3 * columns - any(len(label) > 20 for label in shared[1])
                figure.legend(*shared, loc="outside lower center", ncols=across, **style)
    return figure
