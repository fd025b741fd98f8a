"""The priors whose signals, or their differences, can be listed as a finite union of cones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from priorcheck.empirical.geometry.arrangement import arrangement_of, expected_size
from priorcheck.empirical.geometry.cones import Cones, Index, cones_of, count_faces
from priorcheck.empirical.geometry.sectors import exact_fans, expected_work
from priorcheck.empirical.priors import Decoder, Generator, Prior
from priorcheck.empirical.runtime import Array, Effort, by_effort
from priorcheck.kernels.exact import EPS, Numbers, floats, rationals, scaled, times

MAX_UPSAMPLER = 1 << 20  # entries, which are turned into rationals
MAX_RAYS = 6000  # their Gram matrix is stored
MOST_CHANNELS = 4


@dataclass(frozen=True)
class Union:
    """Up to sign, a signal mixes the rays of at most `width` tiles, with one sign on each tile."""

    rays: Array  # columns, each a positive multiple of the exact ray to within its error
    errors: Array
    tiles: Index
    width: int
    rank: int  # no more rays than this are independent
    across: int  # −1 if two tiles take opposite signs, 0 if any
    hidden: Callable[[list[int]], Numbers]  # the exact rays, before `lift`
    lift: Callable[[Numbers], Numbers]
    points: Callable[[Index, Array], list[Array]]  # the flat points for a face and a mix


def _of_decoder(decoder: Decoder, cones: Cones, terms: int, width: int) -> Union:
    upsampler = decoder.upsamplers[0]
    size = np.abs(upsampler) @ (cones.active * (np.abs(cones.latent) @ np.abs(cones.edges.T)))
    errors = (upsampler.shape[1] + 4) * EPS * np.hypot.reduce(size) + 1e-140
    exact = cache(lambda: rationals(upsampler))

    def points(face: Index, mix: Array) -> list[Array]:
        first, second = cones.neurons(face, mix, terms * decoder.widths[0])
        first = first[: decoder.latent.shape[1]] / (np.abs(first).max() or 1)
        parts = zip(np.hsplit(first, terms), np.vsplit(second, terms), (1, -1), strict=False)
        return [decoder.flatten([hidden, sign * output]) for hidden, output, sign in parts]

    return Union(
        rays=upsampler @ cones.rays(),
        errors=errors,
        tiles=cones.tiles,
        width=width,
        rank=min(upsampler.shape),
        across=0,
        hidden=cones.exact_rays,
        lift=lambda rays: times(exact(), rays),
        points=points,
    )


def _decoder(decoder: Decoder, terms: int, effort: Effort) -> Union | None:
    latent, upsampler = decoder.latent, decoder.upsamplers[0]
    if (
        len(decoder.widths) > 1
        or latent.shape[1] > MOST_CHANNELS
        or not latent.any()
        or max(upsampler.size, len(latent) ** 2) > MAX_UPSAMPLER
    ):
        return None
    # Differences are the range at twice the width; more neurons than dimensions add nothing.
    width = min(terms * decoder.widths[0], *upsampler.shape)
    if latent.shape[1] <= 2:
        cones, most = cones_of(latent), by_effort(effort, 200_000, 4_000_000, 40_000_000)
    else:
        most = by_effort(effort, 5000, 100_000, 40_000_000)
        edges, tiles = expected_size(*latent.shape)
        if max(4 * edges**2, count_faces(tiles, width)) > most:
            return None
        cones = arrangement_of(latent)
    return _of_decoder(decoder, cones, terms, width) if cones.count(width) <= most else None


def _generator(generator: Generator, terms: int, effort: Effort) -> Union | None:
    if generator.latent_dim > 2 or not generator.is_relu_cone:
        return None
    most = by_effort(effort, 20_000, 200_000, 80_000_000)
    count, work = expected_work(generator.weights)
    if work > by_effort(effort, 3e5, 5e6, 1e8) or count_faces(2 * count, terms) > most:
        return None
    fans = exact_fans(generator, min(4 * count, MAX_RAYS))
    sectors = [sector for fan in fans or () for sector in fan.sectors()]
    if not sectors or count_faces(2 * len(sectors), terms) > 2 * most:
        return None
    rays = np.array([floats(sector.jacobian @ sector.start) for sector in sectors])
    if not (live := np.abs(rays).max(axis=1) > 0).any():
        return None
    edges = np.array([floats(sector.start) for sector in sectors])[:, : generator.latent_dim]
    lone, paired = np.flatnonzero(live), np.flatnonzero(live & np.roll(live, -1))
    tiles = np.r_[np.c_[lone, np.full(len(lone), -1)], np.c_[paired, (paired + 1) % len(live)]]

    def hidden(chosen: list[int]) -> Numbers:
        starts = scaled(np.array([sectors[ray].start for ray in chosen]))
        return np.array(
            [sectors[ray].jacobian @ x for ray, x in zip(chosen, starts, strict=True)]
        ).T

    def points(face: Index, mix: Array) -> list[Array]:
        chosen, mix = tiles[face][tiles[face] >= 0], mix / mix[np.abs(mix).argmax()]
        return [np.maximum(sign * mix, 0) @ edges[chosen] for sign in (1, -1)[:terms]]

    return Union(
        rays=rays.T,
        errors=2 * EPS * np.linalg.norm(rays, axis=1),
        tiles=tiles,
        width=terms,
        rank=min(len(matrix) for matrix in generator.weights[-1 - (generator.output != "relu") :]),
        across=-1,
        hidden=hidden,
        lift=lambda rays: rays,
        points=points,
    )


def union_of(prior: Prior, terms: int, effort: Effort) -> Union | None:
    """The signals (`terms` = 1) or their differences (2), if this effort can list them."""
    if isinstance(prior, Decoder):
        return _decoder(prior, terms, effort)
    return _generator(prior, terms, effort) if isinstance(prior, Generator) else None
