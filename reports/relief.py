"""A landscape in three dimensions, cut off at a level above which it would dwarf its basins."""

from typing import Any

import numpy as np
from matplotlib.colors import LightSource
from matplotlib.ticker import MaxNLocator
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from priorcheck.empirical.landscapes.surface import Surface
from priorcheck.empirical.runtime import Array
from priorcheck.reports.landscape_marks import frame, landmarks, mark, say_outside
from priorcheck.reports.landscape_shades import DEPTHS, levels_of

SIDE = 100  # squares across, at most


def _trimmed(triangles: Array, excess: Array) -> Array:
    """The parts of triangles × corners × (x, y, L) where an excess at the corners is at most 0."""
    over: Any = excess > 0
    mixed = over.any(axis=1) & ~over.all(axis=1)
    lone = over[mixed].sum(axis=1) == 1
    # The corner that is alone on its side comes first.
    order = ((over[mixed] == lone[:, None]).argmax(axis=1)[:, None] + np.arange(3)) % 3
    (a, b, c), (p, q, r) = (
        np.take_along_axis(x[mixed], order[..., None], 1).swapaxes(0, 1)
        for x in (triangles, excess[..., None])
    )
    ab, ac = a + (b - a) * p / (p - q), a + (c - a) * p / (p - r)
    parts = ((a, ab, ac), ~lone), ((ab, b, c), lone), ((ab, c, ac), lone)
    return np.vstack([triangles[~over.any(axis=1)], *(np.stack(x, axis=1)[k] for x, k in parts)])


def _top(surface: Surface) -> float:
    """A little above a cone's origin, which parts its basins; and above every other minimum."""
    values, land = surface.values[surface.within], surface.land
    ridge = max([np.quantile(values, 0.2), *(point.value for point in land.minima)])
    origin = land.loss(0 * land.minimiser) if land.generator.is_cone else np.inf
    ridge = max(ridge, origin if origin < np.inf else np.median(values))
    return float(min(ridge + 0.06 * (ridge - values.min()), values.max()))


def relief(surface: Surface, ax: Any) -> None:
    top, step = _top(surface), -(-len(surface.ticks) // SIDE)
    x = np.dstack([surface.grid, surface.values])[::step, ::step]
    squares = np.stack([x[:-1, :-1], x[:-1, 1:], x[1:, 1:], x[1:, :-1]], axis=2).reshape(-1, 4, 3)
    triangles = np.vstack([squares[:, :3], squares[:, [0, 2, 3]]])
    triangles = triangles[np.isfinite(triangles).all(axis=(1, 2))]
    triangles = _trimmed(triangles, triangles[..., 2] - top)
    if radius := surface.land.radius:
        triangles = _trimmed(triangles, np.linalg.norm(triangles[..., :2], axis=-1) - radius)

    low, levels = triangles[..., 2].min(), levels_of(surface.values[surface.within])
    depths = np.interp(triangles[..., 2].mean(axis=1), levels, np.linspace(0, 1, len(levels)))
    sides = (triangles[:, 1:] - triangles[:, :1]) / [*[surface.ticks[-1]] * 2, top - low or 1]
    normals = np.cross(sides[:, 0], sides[:, 1])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300
    across, along = surface.basis @ surface.land.minimiser
    azimuth = np.degrees(np.arctan2(along, across)) - 105
    light = 0.68 + 0.32 * normals @ LightSource(50 - azimuth, 55).direction
    colours = DEPTHS(depths)[:, :3] * light[:, None]
    ax.computed_zorder = False
    ax.add_collection3d(
        Poly3DCollection(
            triangles, facecolors=colours, edgecolors=colours, lw=0.25, rasterized=True
        )
    )
    for label, points in landmarks(surface).items():
        places = np.array(points)
        heights = surface.risk(places @ surface.basis)
        if (seen := (np.abs(places).max(axis=1) <= surface.ticks[-1]) & (heights <= top)).any():
            mark(ax, label, *places[seen].T, heights[seen])
    say_outside(surface, ax)
    frame(surface, ax)
    ax.view_init(45, azimuth)
    first, last = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    ax.set(xlim=(first[0], last[0]), ylim=(first[1], last[1]), zlim=(low, top + (top == low)))
    ax.zaxis.set_rotate_label(False)
    ax.set_zlabel("$L$", rotation=0)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.zaxis.set_major_locator(MaxNLocator(4))
    ax.tick_params(labelsize=7, pad=-1)
    ax.xaxis.labelpad = ax.yaxis.labelpad = ax.zaxis.labelpad = -3
    ax.set_box_aspect((*(last - first)[:2], 0.5 * (last - first)[:2].max()), zoom=1.1)
