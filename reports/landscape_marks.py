"""What is drawn over a landscape: its points, flat pieces, rim, paths and decoded images."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Circle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from priorcheck import theory
from priorcheck.empirical.landscapes.surface import Surface
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.solvers.frames import Frame
from priorcheck.reports import pictures
from priorcheck.reports.style import COLOURS, INK

_, VERMILION, _, PINK, ORANGE, _ = COLOURS
MOST_IMAGES = 6
HALO: Any = [withStroke(linewidth=1.7, foreground="white", alpha=0.7)]  # for the darkest shades
_MARKS: dict[str, dict[str, Any]] = {
    "global minimum": {"marker": "*", "ms": 10, "mfc": ORANGE, "zorder": 7},
    "lowest found": {"marker": "*", "ms": 10, "mfc": ORANGE, "zorder": 7},
    "minimum": {"marker": "o", "ms": 4, "mfc": VERMILION, "zorder": 6},
    "saddle": {"marker": "D", "ms": 3, "mfc": "white", "zorder": 5},
    "shoulder": {"marker": "s", "ms": 3.5, "mfc": PINK, "zorder": 5},
    "maximum": {"marker": "^", "ms": 5, "mfc": "white", "zorder": 5},
    "$x_0$": {"marker": "P", "ms": 10, "mfc": "white", "zorder": 4.5},
    r"$-\rho_n x_0$": {"marker": "X", "ms": 7.5, "mfc": "white", "zorder": 4.5},
}


def landmarks(surface: Surface, found: bool = True) -> dict[str, list[Array]]:
    """In the plane's coordinates. Points off a slice would be drawn where they are not."""
    land, basis, marks = surface.land, surface.basis, dict[str, list[Array]]()
    if land.x0 is not None:
        marks["$x_0$"] = [basis @ land.x0]
        if surface.has_theory:
            rho = theory.rho(land.generator.depth, land.model)
            marks[r"$-\rho_n x_0$"] = [-rho * basis @ land.x0]
    if found:
        lowest = basis @ land.minimiser
        marks["global minimum" if land.certified else "lowest found"] = [lowest]
        for point in surface.planar.stationary if surface.planar else ():
            x = np.r_[point.x, 0][:2]
            if point.kind != "dead" and not np.allclose(x, lowest, 1e-6, 0):
                marks.setdefault(point.kind, []).append(x)
    return marks


def mark(ax: Axes, label: str, *coordinates: Any, **style: Any) -> None:
    ax.plot(*coordinates, ls="", mec="black", mew=0.5, label=label, **_MARKS[label] | style)


def clip(surface: Surface, ax: Axes, drawn: Any) -> None:
    """To the landscape's disc, unless that covers the window."""
    if (radius := surface.land.radius) and radius <= surface.ticks[-1]:
        drawn.set_clip_path(Circle((0, 0), radius, transform=ax.transData))


def frame(surface: Surface, ax: Axes) -> None:
    land, limits = surface.land, (surface.ticks[0], surface.ticks[-1])
    names = ["$x[1]$", "$x[2]$"]
    if land.generator.latent_dim > 2:
        anchor = "$x_0$" if land.x0 is not None and land.x0.any() else "the minimiser"
        names = [f"along {anchor}", f"across ($k = {land.generator.latent_dim}$)"]
    ax.set(xlim=limits, ylim=limits, xlabel=names[0], ylabel=names[1])
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5, symmetric=True, steps=[1, 2, 5, 10]))


def say_outside(surface: Surface, ax: Any) -> None:
    points = surface.planar.stationary if surface.planar else ()
    far = [p for p in points if p.kind != "dead" and np.abs(p.x).max() > surface.ticks[-1]]
    if far:
        minima = sum(point.kind == "minimum" for point in far)
        text = f"outside: {len(far)} of {len(points)} points, {minima} minim{'um' if minima == 1 else 'a'}"
        box = {"fc": "white", "ec": "none", "alpha": 0.85, "pad": 1.5}
        ax.annotate(text, (0.02, 0.03), xycoords="axes fraction", size=7, bbox=box, zorder=9)


def _pieces(surface: Surface, ax: Axes) -> None:
    for point in surface.planar.stationary if surface.planar else ():
        if (corners := point.extent) is None:
            continue
        if point.kind == "dead" and corners.ndim == 2:
            corners = np.vstack([[0, 0], 4 * surface.ticks[-1] * corners])
            ax.fill(
                *corners.T, fc="0.85", ec="0.5", lw=0.6, hatch="////", label="$G = 0$", zorder=2
            )
        else:
            lines = [corners] if corners.ndim == 2 else list(corners)
            ax.add_collection(LineCollection(lines, color=VERMILION, lw=1.6, zorder=4))
            ax.plot([], [], color=VERMILION, lw=1.6, label="flat piece")


def _paths(surface: Surface, ax: Axes) -> None:
    label = "solver's path" + ", projected" * (surface.land.generator.latent_dim > 2)
    style: dict[str, Any] = {"color": INK, "lw": 0.9, "zorder": 4.2, "path_effects": HALO}
    for path in surface.paths:
        places, lengths = path @ surface.basis.T, np.linalg.norm(path, axis=1)
        # A step that ends opposite to where it began is a negation.
        flips = (path[1:] * path[:-1]).sum(axis=1) < -0.95 * lengths[1:] * lengths[:-1]
        for part in np.split(places, np.flatnonzero(flips) + 1):
            ax.plot(*part.T, ".-", ms=2.5, label=label, **style)
        for i in np.flatnonzero(flips):
            ax.plot(*places[i : i + 2].T, ":", label="jump across 0", **style)
        ax.plot(*places[0], "o", mfc="white", mec=INK, ms=4.5, label="its start", zorder=4.3)


def annotate(surface: Surface, ax: Axes, found: bool = True) -> None:
    if found:
        _pieces(surface, ax)
        _paths(surface, ax)
        say_outside(surface, ax)
    if radius := surface.land.radius:
        ax.add_patch(Circle((0, 0), radius, fill=False, ec=INK, lw=0.7, zorder=3))
    for label, points in landmarks(surface, found).items():
        mark(ax, label, *np.transpose(points))
    frame(surface, ax)
    ax.set_aspect("equal")
    ax.spines[:].set_visible(True)


def has_images(surface: Surface) -> bool:
    G = surface.land.generator
    return pictures.picture(Frame.of(G), np.zeros(G.output_dim))[1].ndim > 1


def decoded(surface: Surface, ax: Axes) -> None:
    """Above the axes, the image at each of the lowest minima that are not side by side."""
    if not has_images(surface):
        return
    land, places, reach = surface.land, list[Array](), surface.ticks[-1]
    minima = surface.planar.minima if surface.planar else []
    for x in (surface.basis @ land.minimiser, *(point.x for point in minima)):
        if np.abs(x).max() <= reach and all(np.linalg.norm(x - y) > reach / 20 for y in places):
            places.append(x)
    places, side = sorted(places[:MOST_IMAGES], key=lambda x: x[0]), 1 / MOST_IMAGES
    for number, x in enumerate(places):
        middle = (number + 0.5) / len(places)
        inset = ax.inset_axes((middle - 0.47 * side, 1.03, 0.94 * side, 0.94 * side))
        signal = land.generator(x @ surface.basis)
        pictures.show(pictures.picture(Frame.of(land.generator), signal)[1], inset)
        line = {"arrowstyle": "-", "shrinkA": 0, "color": INK, "lw": 0.4, "path_effects": HALO}
        ax.annotate("", tuple(x), (middle, 1.03), textcoords="axes fraction", arrowprops=line)
