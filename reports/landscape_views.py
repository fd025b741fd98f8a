"""Pictures of a landscape. Each view draws on one set of axes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.patches import Circle
from matplotlib.ticker import FuncFormatter, MaxNLocator

from priorcheck import theory
from priorcheck.empirical.geometry.kinks import find_kinks
from priorcheck.empirical.landscapes.radii import stuck_radii, stuck_set
from priorcheck.empirical.landscapes.surface import Surface
from priorcheck.empirical.runtime import Array
from priorcheck.reports.style import COLOURS, INK

BLUE, VERMILION, GREEN, PINK, ORANGE, _ = COLOURS
# One hue from dark to light reads in grey too, and leaves the warm colours to the marks.
DEPTHS = ListedColormap(colormaps["YlGnBu_r"](np.linspace(0.08, 0.97, 256)))
PALE = ListedColormap(DEPTHS(np.linspace(0.3, 1, 256)))  # under dark lines and arrows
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


def _landmarks(surface: Surface, found: bool = True) -> dict[str, list[Array]]:
    land, marks = surface.land, dict[str, list[Array]]()
    if land.x0 is not None:
        marks["$x_0$"] = [land.x0]
        if land.generator.is_relu_throughout:
            marks[r"$-\rho_n x_0$"] = [-theory.rho(land.generator.depth) * land.x0]
    if found:
        marks["global minimum" if land.certified else "lowest found"] = [land.minimiser]
        # Points off a slice would be drawn where they are not.
        for point in land.stationary if land.generator.latent_dim <= 2 else ():
            if point.kind != "dead" and (point.x != land.minimiser).any():
                marks.setdefault(point.kind, []).append(point.x)
    return marks


def _mark(ax: Axes, label: str, *coordinates: Any, **style: Any) -> None:
    ax.plot(*coordinates, ls="", mec="black", mew=0.5, label=label, **_MARKS[label] | style)


def _frame(surface: Surface, ax: Axes) -> None:
    land, limits = surface.land, (surface.ticks[0], surface.ticks[-1])
    names = ["$x[1]$", "$x[2]$"]
    if land.generator.latent_dim > 2:
        anchor = "$x_0$" if land.x0 is not None and land.x0.any() else "the minimiser"
        names = [f"along {anchor}", f"across ($k = {land.generator.latent_dim}$)"]
    ax.set(xlim=limits, ylim=limits, xlabel=names[0], ylabel=names[1])
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(5, symmetric=True, steps=[1, 2, 5, 10]))


def _annotate(surface: Surface, ax: Axes, found: bool = True) -> None:
    for point in surface.land.stationary if found else ():
        if (corners := point.extent) is None:
            continue
        if point.kind == "dead":
            corners = np.vstack([[0, 0], 4 * surface.ticks[-1] * corners])
            ax.fill(
                *corners.T, fc="0.85", ec="0.5", lw=0.6, hatch="////", label="$G = 0$", zorder=2
            )
        else:
            ax.plot(*corners.T, color=VERMILION, lw=1.6, label="flat piece", zorder=4)
    for label, points in _landmarks(surface, found).items():
        _mark(ax, label, *(points @ surface.basis.T).T)
    _frame(surface, ax)
    ax.set_aspect("equal")
    ax.spines[:].set_visible(True)


def _colour_bar(ax: Axes, drawn: Any, label: str, ticks: Any = None) -> None:
    bar = ax.figure.colorbar(drawn, cax=ax.inset_axes((1.03, 0, 0.045, 1)), ticks=ticks)
    bar.formatter = FuncFormatter(lambda value, _: f"{value:.3g}".replace("-", "−"))
    bar.ax.tick_params(labelsize=7, length=2)
    bar.minorticks_off()
    bar.set_label(label)


def _levels(values: Array) -> Array:
    """Closer together where L is low and flat, which is where the stationary points are."""
    levels = np.unique(np.quantile(values, np.linspace(0, 1, 19) ** 1.6))
    return levels if len(levels) > 1 else levels[0] + np.array([-1.0, 1.0])


def _filled(surface: Surface, ax: Axes, values: Array, label: str) -> None:
    ticks, levels = surface.ticks, _levels(values)
    norm = BoundaryNorm(levels, DEPTHS.N)
    drawn = ax.contourf(ticks, ticks, values, levels, cmap=DEPTHS, norm=norm)
    drawn.set(edgecolor="face", linewidth=0.2)  # or vector formats show seams
    _colour_bar(ax, drawn, label, levels[::3])


def _outline(surface: Surface, ax: Axes, colour: str = "0.6") -> None:
    if np.ptp(values := surface.values):
        style: dict[str, Any] = {"colors": colour, "linewidths": 0.4, "linestyles": "solid"}
        ax.contour(surface.ticks, surface.ticks, values, _levels(values)[1:-1], **style)


def _image(surface: Surface, ax: Axes, values: Array, label: str, **style: Any) -> None:
    box = (surface.ticks[0], surface.ticks[-1]) * 2
    _colour_bar(ax, ax.imshow(values, extent=box, origin="lower", **style), label)


def contours(surface: Surface, ax: Axes) -> None:
    _filled(surface, ax, surface.values, "$L(x)$")
    _annotate(surface, ax)


def expected(surface: Surface, ax: Axes) -> None:
    _filled(surface, ax, surface.expected, "$L(x)$ at infinite width")
    _annotate(surface, ax, found=False)


def relief(surface: Surface, ax: Any) -> None:
    values = surface.values
    top = np.quantile(values, 0.65)  # the rim would flatten the basins
    levels, shown = _levels(values), np.minimum(values, top)
    colours = DEPTHS(BoundaryNorm(levels, DEPTHS.N, clip=True)(shown))
    colours[values > top] = (0.9, 0.9, 0.9, 1)
    ax.computed_zorder = False
    grid = np.moveaxis(surface.grid, -1, 0)
    ax.plot_surface(
        *grid,
        shown,
        facecolors=colours,
        rcount=100,
        ccount=100,
        shade=False,
        lw=0.2,
        rasterized=True,
    )
    for label, points in _landmarks(surface).items():
        places = np.array(points) @ surface.basis.T
        if len(places := places[np.abs(places).max(axis=1) <= surface.ticks[-1]]):
            _mark(ax, label, *places.T, np.minimum(surface.risk(places @ surface.basis), top))
    _frame(surface, ax)
    across, along = surface.basis @ surface.land.minimiser
    ax.view_init(38, np.degrees(np.arctan2(along, across)) - 65)
    ax.zaxis.set_major_locator(MaxNLocator(4))
    ax.tick_params(labelsize=7, pad=-1)
    ax.set_zlabel("$L(x)$, capped")
    ax.xaxis.labelpad = ax.yaxis.labelpad = ax.zaxis.labelpad = -3
    ax.set_box_aspect((1, 1, 0.6), zoom=0.95)


def sectors(surface: Surface, ax: Axes) -> None:
    generator, plane = surface.land.generator, surface.land.sectors
    _outline(surface, ax)
    if plane:
        kinks = {
            n: plane.rays[plane.layers == n] * 4 * surface.ticks[-1]
            for n in range(1, generator.depth + 1)
        }
        lines = {n: np.stack([0 * ends, ends], axis=1) for n, ends in kinks.items() if len(ends)}
    else:  # deeper kinks are bent, but the first layer's are lines in any plane
        first = find_kinks(generator, np.zeros(generator.latent_dim), 0)[1][0]
        normals = first.push(surface.basis.T) @ [1, 1j]
        live = (normals != 0) & generator.layers[len(first.before) % len(generator.layers)].kinked
        feet = -first.inputs[live] / normals[live].conj()
        reach = 2j * surface.ticks[-1] * normals[live] / np.abs(normals[live])
        lines = {1: np.c_[feet - reach, feet + reach].view(float).reshape(-1, 2, 2)}
    for layer, segments in lines.items():
        style: dict[str, Any] = {
            "color": COLOURS[(layer - 1) % len(COLOURS)],
            "linestyle": ("-", "--", ":", "-.")[(layer - 1) % 4],
        }
        width, order = min(0.9, 4 / np.sqrt(1 + len(segments))), 2 + 1 / layer
        ax.add_collection(LineCollection(list(segments), linewidth=width, zorder=order, **style))
        ax.plot([], [], lw=1, label=f"kinks of layer {layer}", **style)
    _annotate(surface, ax)


def _slopes(surface: Surface, ax: Axes, label: str) -> None:
    slopes = -np.linalg.norm(surface.gradients, axis=-1)
    steep = min(np.quantile(slopes, 0.05), -1e-300)
    _image(surface, ax, slopes, label, cmap=PALE, vmin=steep, vmax=0)


def steepest(surface: Surface, ax: Axes) -> None:
    _slopes(surface, ax, "steepest slope")
    every = len(surface.ticks) // 13
    sample = (slice(every // 2, None, every),) * 2
    moves = -(surface.gradients[sample] @ surface.basis.T)
    moves /= np.maximum(np.linalg.norm(moves, axis=-1, keepdims=True), 1e-300)
    ax.quiver(*surface.grid[sample].T, *moves.T, color=INK, pivot="middle", scale=24, width=0.005)
    _annotate(surface, ax)


def descent(surface: Surface, ax: Axes) -> None:
    land, label = surface.land, r"no descent along $-v_x$"
    _slopes(surface, ax, "slope along $-v_x$")
    if land.sectors:
        stuck = stuck_set(land.sectors)
        lengths = np.c_[stuck.near, stuck.far].clip(0, 2 * surface.ticks[-1])
        segments = lengths[:, :, None] * stuck.rays[:, None]
        ax.add_collection(LineCollection(list(segments), color=VERMILION, lw=1.2, zorder=6))
        ax.plot(*segments[:, 0].T, "o", color=VERMILION, ms=2.8, mew=0, zorder=6)
        if land.x0 is not None and land.x0.any():
            radii = stuck_radii(land.generator, land.b, land.x0)
            for centre, radius in zip((1, -theory.rho(land.generator.depth)), radii, strict=True):
                if np.isfinite(size := radius * np.linalg.norm(land.x0)):
                    ball = Circle(
                        tuple(centre * land.x0), size, fill=False, ec=INK, ls="--", lw=0.8
                    )
                    ax.add_patch(ball)
            ax.plot([], [], "--", color=INK, lw=0.8, label="least balls around it")
    else:
        label += ", over one grid step"
        ax.plot(
            *surface.grid[surface.stepped_slopes >= 0].T,
            "s",
            color=VERMILION,
            ms=1.4,
            mew=0,
            zorder=6,
        )
    ax.plot([], [], color=VERMILION, lw=1.5, label=label)
    _annotate(surface, ax, found=False)


def basins(surface: Surface, ax: Axes) -> None:
    low, high = surface.values.min(), max(surface.basins.max(), np.quantile(surface.values, 0.2))
    _image(surface, ax, surface.basins, "$L$ where descent ends", cmap=PALE, vmin=low, vmax=high)
    turns = np.exp(2j * np.pi * (np.arange(24) + 0.25) / 24)
    paths = surface.flow(0.95 * surface.ticks[-1] * np.c_[turns.real, turns.imag])
    ax.plot(paths[..., 0], paths[..., 1], color=INK, lw=0.6)
    ax.plot(*paths[0].T, "o", color=INK, ms=1.8)
    ax.plot([], [], color=INK, lw=0.6, label="gradient flow")
    _annotate(surface, ax)


def profile(surface: Surface, ax: Axes) -> None:
    """The least L on each ray, where every dip is a local minimum."""
    if not (plane := surface.land.sectors):
        raise ValueError("the profile needs a generator with 2 inputs and no biases")
    angles = np.sort(np.r_[np.linspace(-np.pi, np.pi, 2000), np.angle(plane.rays @ [1, 1j])])
    rays = np.c_[np.cos(angles), np.sin(angles)]
    energies, gains = plane.terms(rays, plane.locate(rays))
    live = (energies > 1e-14 * energies.max()) & (gains > 0)
    lowest = np.divide(-(gains**2), energies, out=0 * gains, where=live)
    ax.plot(np.degrees(angles), lowest, color=BLUE, lw=1.2)
    for label, points in _landmarks(surface).items():
        if len(places := np.array([x for x in points if x.any()])):
            turns = np.angle(places @ [1, 1j])
            _mark(ax, label, np.degrees(turns), np.interp(turns, angles, lowest))
    ax.set(xlabel="angle of the ray, degrees", ylabel="least $L$ on the ray", xlim=(-180, 180))
    ax.set_xticks(range(-180, 181, 90))


def line(surface: Surface, ax: Axes) -> None:
    """The whole landscape of a generator with one input."""
    ax.plot(surface.ticks, surface.risk(surface.ticks[:, None]), color=BLUE)
    for label, points in _landmarks(surface).items():
        _mark(ax, label, np.ravel(points), surface.risk(np.array(points)))
    ax.set(xlabel="$x$", ylabel="$L(x)$")


VIEWS: dict[str, Callable[[Surface, Any], None]] = {
    "contours": contours,
    "expected": expected,
    "surface": relief,
    "sectors": sectors,
    "steepest": steepest,
    "descent": descent,
    "basins": basins,
    "profile": profile,
}
