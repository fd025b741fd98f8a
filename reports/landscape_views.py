"""Pictures of a landscape. Each view draws on one set of axes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Circle

from priorcheck import theory
from priorcheck.empirical.geometry.kinks import find_kinks
from priorcheck.empirical.landscapes.radii import least_radii, stuck_set
from priorcheck.empirical.landscapes.surface import Surface
from priorcheck.empirical.runtime import Array
from priorcheck.reports.landscape_marks import annotate, clip, decoded, landmarks, mark
from priorcheck.reports.landscape_shades import PALE, filled, image, outline
from priorcheck.reports.relief import relief
from priorcheck.reports.style import COLOURS, INK

BLUE, VERMILION = COLOURS[:2]
MOST_EDGES = 200_000  # that are drawn


def contours(surface: Surface, ax: Axes) -> None:
    filled(surface, ax, surface.values, "$L(x)$")
    annotate(surface, ax)
    decoded(surface, ax)


def expected(surface: Surface, ax: Axes) -> None:
    filled(surface, ax, surface.expected, "$L(x)$ at infinite width")
    annotate(surface, ax, found=False)


def sectors(surface: Surface, ax: Axes) -> None:
    generator, planar = surface.land.generator, surface.planar
    outline(surface, ax)
    lines: dict[str, Array] = {}
    if planar and (plane := planar.sectors):
        # A slice has a linear layer in front.
        depths = plane.layers - (planar is not surface.land)
        for n in np.unique(depths[depths > 0]):
            ends = plane.rays[depths == n] * 4 * surface.ticks[-1]
            name = "of $|A\\,\\cdot|$" if n > generator.depth else f"of layer {n}"
            lines[f"kinks {name}"] = np.stack([0 * ends, ends], axis=1)
    elif planar and planar.cells and planar.cells.corners.size <= MOST_EDGES:
        corners = planar.radius * planar.cells.corners
        edges = np.stack([corners, np.roll(corners, -1, axis=1)], axis=-1).reshape(-1, 2)
        lines["kinks"] = edges[edges[:, 0].real < edges[:, 1].real].view(float).reshape(-1, 2, 2)
    else:  # deeper kinks are bent, but the first layer's are lines in any plane
        first = find_kinks(generator, np.zeros(generator.latent_dim), 0)[1][0]
        normals = first.push(surface.basis.T) @ [1, 1j]
        live = (normals != 0) & generator.layers[len(first.before) % len(generator.layers)].kinked
        feet = -first.inputs[live] / normals[live].conj()
        reach = 2j * surface.ticks[-1] * normals[live] / np.abs(normals[live])
        lines["kinks of layer 1"] = np.c_[feet - reach, feet + reach].view(float).reshape(-1, 2, 2)
    for number, (label, segments) in enumerate(lines.items()):
        style: dict[str, Any] = {
            "color": COLOURS[number % len(COLOURS)],
            "linestyle": ("-", "--", ":", "-.")[number % 4],
        }
        count = len(segments) ** (0.5 if label == "kinks" else 1)  # those are short
        width, order = min(0.9, 4 / np.sqrt(1 + count)), 2 + 1 / (1 + number)
        drawn = LineCollection(list(segments), linewidth=width, zorder=order, **style)
        drawn.set_rasterized(len(segments) > 10_000)
        clip(surface, ax, ax.add_collection(drawn))
        ax.plot([], [], lw=1, label=label, **style)
    annotate(surface, ax)


def _slopes(surface: Surface, ax: Axes, label: str) -> None:
    slopes = -np.linalg.norm(surface.gradients, axis=-1)
    steep = min(np.quantile(slopes, 0.05), -1e-300)
    image(surface, ax, slopes, label, cmap=PALE, vmin=steep, vmax=0)


def steepest(surface: Surface, ax: Axes) -> None:
    _slopes(surface, ax, "steepest slope")
    every = len(surface.ticks) // 13
    sample = (slice(every // 2, None, every),) * 2
    moves = -(surface.gradients[sample] @ surface.basis.T)
    moves /= np.maximum(np.linalg.norm(moves, axis=-1, keepdims=True), 1e-300)
    arrows = np.c_[surface.grid[sample], moves][surface.within[sample]]
    ax.quiver(*arrows.T, color=INK, pivot="middle", scale=24, width=0.005)
    annotate(surface, ax)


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
            rho = theory.rho(land.generator.depth, land.model)
            for centre, radius in zip((1, -rho), least_radii(stuck, land.x0, rho), strict=True):
                if np.isfinite(size := radius * np.linalg.norm(land.x0)):
                    ball = Circle(
                        tuple(centre * land.x0), size, fill=False, ec=INK, ls="--", lw=0.8
                    )
                    ax.add_patch(ball)
            ax.plot([], [], "--", color=INK, lw=0.8, label="least balls around it")
    else:
        label += ", over one grid step"
        ax.plot(
            *surface.grid[(surface.stepped_slopes >= 0) & surface.within].T,
            "s",
            color=VERMILION,
            ms=1.4,
            mew=0,
            zorder=6,
        )
    ax.plot([], [], color=VERMILION, lw=1.5, label=label)
    annotate(surface, ax, found=False)


def basins(surface: Surface, ax: Axes) -> None:
    values = surface.values[surface.within]
    low, high = values.min(), max(np.nanmax(surface.basins), np.quantile(values, 0.2))
    image(surface, ax, surface.basins, "$L$ where descent ends", cmap=PALE, vmin=low, vmax=high)
    turns = np.exp(2j * np.pi * (np.arange(24) + 0.25) / 24)
    paths = surface.flow(0.95 * surface.ticks[-1] * np.c_[turns.real, turns.imag])
    ax.plot(paths[..., 0], paths[..., 1], color=INK, lw=0.6)
    ax.plot(*paths[0].T, "o", color=INK, ms=1.8)
    ax.plot([], [], color=INK, lw=0.6, label="gradient flow")
    annotate(surface, ax)


def profile(surface: Surface, ax: Axes) -> None:
    """The least L on each ray, where every dip is a local minimum."""
    if not (plane := surface.planar and surface.planar.sectors):
        raise ValueError(
            "the profile needs a ReLU generator with no biases, a built-in model, and no radius"
        )
    angles = np.sort(np.r_[np.linspace(-np.pi, np.pi, 2000), np.angle(plane.rays @ [1, 1j])])
    rays = np.c_[np.cos(angles), np.sin(angles)]
    energies, gains = plane.terms(rays, plane.locate(rays))
    live = (energies > 1e-14**plane.power * energies.max()) & (gains > 0)
    lowest = np.divide(-(gains**2), energies, out=0 * gains, where=live)
    lowest = surface.land.objective.shown(lowest)
    ax.plot(np.degrees(angles), lowest, color=BLUE, lw=1.2)
    for label, points in landmarks(surface).items():
        if len(places := np.array([x for x in points if x.any()])):
            turns = np.angle(places @ [1, 1j])
            mark(ax, label, np.degrees(turns), np.interp(turns, angles, lowest))
    ax.set(xlabel="angle of the ray, degrees", ylabel="least $L$ on the ray", xlim=(-180, 180))
    ax.set_xticks(range(-180, 181, 90))


def line(surface: Surface, ax: Axes) -> None:
    """The whole landscape of a generator with one input."""
    ticks = surface.ticks.clip(-(reach := surface.land.radius or np.inf), reach)
    ax.plot(ticks, surface.risk(ticks[:, None]), color=BLUE)
    for label, points in landmarks(surface).items():
        mark(ax, label, np.array(points)[:, 0], surface.risk(np.array(points) @ surface.basis))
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
