"""The most exact way to a landscape that its network allows: sectors, polygons, boxes or a search."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from priorcheck.empirical.constants import least_loss
from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.landscapes import floors
from priorcheck.empirical.landscapes.candidates import candidates
from priorcheck.empirical.landscapes.cells import Cells, cells, expected_work, is_piecewise_linear
from priorcheck.empirical.landscapes.on_disc import disc_points, is_coarse
from priorcheck.empirical.landscapes.search import is_on_rim, minimum_at, plausible_radius, search
from priorcheck.empirical.landscapes.sectors import Sectors
from priorcheck.empirical.landscapes.stationary import Stationary, line_points, planar_points
from priorcheck.empirical.measurements.objectives import Objective
from priorcheck.empirical.optimisers.bfgs import default_steps, minimise
from priorcheck.empirical.runtime import Array, Job

ON_BOXES = 1e-6  # the default tolerance of a branch and bound on boxes
MOST_POLYGONS = 3e4, 5e5, 3e6
POLYGON_WORK = 1e10, 3e11, 3e12  # products


class Found(NamedTuple):
    """In terms of the risk. `advice` says why the bracket may be open."""

    points: list[Stationary]
    least: Bracket
    advice: str
    settled: str = ""
    tolerance: float = least_loss.GAP
    sectors: Sectors | None = None
    cells: Cells | None = None


def _on_cone(L: Objective, x0: Array | None, job: Job) -> Found:
    norms, plane, settled = least_loss.layer_norms(L), None, ""
    if L.generator.latent_dim == 3:
        points, lowest = search(L, x0, None, job)
    elif L.generator.latent_dim == 2:
        points, plane, settled = planar_points(L)
    else:
        points, settled = line_points(L)
    least = least_loss.global_minimum(L, job.effort, points[0].x if settled else lowest, norms)
    advice = "Raise effort, or look for rows that are parallel but for rounding."
    return Found(points, least, advice, settled, sectors=plane)


def _lowered(least: Bracket, point: Stationary, slack: float = 0) -> Bracket:
    if point.value > least.upper + slack:
        return least
    lower = min(least.lower, point.value)
    return replace(least, lower=lower, upper=point.value, witness={"x": point.x})


def _on_line(point: Stationary, radius: float) -> Stationary:
    """From a plane that ignores its second coordinate."""
    if (extent := point.extent) is not None:
        upright = len(extent) and np.ptp(extent[..., 0]) <= 1e-9 * np.abs(extent).max()
        extent = None if upright else extent[..., :1]
    on_rim = point.on_rim and is_on_rim(point.x[:1], radius)
    return replace(point, x=point.x[:1], extent=extent, on_rim=on_rim)


def _on_polygons(
    L: Objective, x0: Array | None, radius: float, gap: float | None, job: Job
) -> Found | None:
    """None if the network has too many, or none."""
    if L.generator.latent_dim > 2 or not is_piecewise_linear(L.network):
        return None
    planar, most = L if L.generator.latent_dim == 2 else L.padded(), job.by_effort(*MOST_POLYGONS)
    count, work = expected_work(planar.network, radius)
    if planar is not L:  # its kinks are parallel
        count, work = 3 * count**0.5, 3 * work / count**0.5
    if count > most or work > job.by_effort(*POLYGON_WORK):
        return None
    if (pieces := cells(planar, radius, 4 * most)) is None:
        return None
    found, ring = candidates(pieces)
    least = floors.on_cells(pieces, found, radius, gap or least_loss.GAP)
    if is_coarse(pieces, found):
        points, settled = search(L, x0, radius, job)[0], ""
    else:
        points, doubtful = disc_points(pieces, found, radius)
        settled = "doubtful" if ring or doubtful else "clear"
    least = _lowered(least, points[0], 1e-13 * L.scale) if points else least
    if planar is not L:
        points = [_on_line(point, radius) for point in points]
        least = replace(least, witness={"x": least.witness["x"][:1]})
    least = replace(least, lower=max(least.lower, floors.anywhere(L, least.witness["x"]).lower))
    advice = "That much is allowed for rounding in so steep a network; try a smaller radius."
    return Found(points, least, advice, settled, cells=pieces if planar is L else None)


def _kept_to(lowest: Array, within: float | None) -> str:
    ending = ", and L still falls at that edge." if is_on_rim(lowest, within) else "."
    return f" The search kept to latents of norm {within:.3g} or less{ending}" if within else ""


def _searched(
    L: Objective, x0: Array | None, radius: float | None, gap: float | None, job: Job
) -> Found:
    within = radius or plausible_radius(L, x0)
    points, lowest = search(L, x0, within, job)
    least, size = floors.anywhere(L, lowest), L.generator.latent_dim
    if radius and size <= least_loss.MAX_LATENT_DIM:
        least = floors.on_boxes(L, least, radius, gap or ON_BOXES, job)
        if least.upper < L.risk(L.network.signal(lowest)):
            run = minimise(L, least.witness["x"], default_steps(L.network, job), radius)
            end = minimum_at(L, run.x, radius)
            least = _lowered(least, end)
            if run.status == "converged" and all(
                end.value < point.value - 1e-9 * L.scale for point in points
            ):
                points.insert(0, end)
        return Found(points, least, "Raise effort or the tolerance.", tolerance=ON_BOXES)
    if radius:
        return Found(points, least, f"Nothing more is certified in {size} dimensions.")
    advice = f"Nothing is certified for this generator without a radius, as {least_loss.why_uncertified(L)}."
    return Found([p for p in points if not p.on_rim], least, advice + _kept_to(lowest, within))


def _only_searched(L: Objective, x0: Array | None, radius: float | None, job: Job) -> Found:
    """A model with no closed form has no bound either."""
    within = radius or plausible_radius(L, x0)
    points, x = search(L, x0, within, job)
    if (value := float(L.risk(L.network.signal(x)))) == np.inf:
        raise ValueError(f"{L.name}.loss is infinite or NaN at every latent that the search tried")
    least = Bracket(-np.inf, value, {"x": x}, "a search", infimum=True)
    advice = f"Nothing is certified, as the loss of {L.name} is known only by its values."
    if radius:
        return Found(points, least, advice)
    return Found([p for p in points if not p.on_rim], least, advice + _kept_to(x, within))


def explore(
    L: Objective, x0: Array | None, radius: float | None, tolerance: float | None, job: Job
) -> Found:
    if not L.closed:
        found = _only_searched(L, x0, radius, job)
    elif radius is None and not least_loss.why_uncertified(L):
        found = _on_cone(L, x0, job)
    else:
        exact = _on_polygons(L, x0, radius, tolerance, job) if radius else None
        found = exact or _searched(L, x0, radius, tolerance, job)
    return found._replace(tolerance=tolerance or found.tolerance)
