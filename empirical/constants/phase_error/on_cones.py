"""The phase error of a narrow decoder, cone by cone. docs/phase-error.md has the argument."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, product

import numpy as np

from priorcheck.empirical.constants.driver import Proof
from priorcheck.empirical.constants.phase_error.bound import Index, Node, Region, Shares
from priorcheck.empirical.constants.phase_error.search import least_distance
from priorcheck.empirical.constants.rec.unions import Union, union_of
from priorcheck.empirical.geometry.cones import count_faces, list_faces
from priorcheck.empirical.priors import Decoder
from priorcheck.empirical.runtime import Array, Job
from priorcheck.kernels.exact import rounding_unit, whiten

MOST_FACES = 0, 5000, 300_000  # by effort
STEPS = 0, 4000, 150_000
MOST_SLIP = 1e-4  # the share of the radius by which a basis may misplace a signal


@dataclass(frozen=True)
class _Cone(Region):
    """h = B·c + o, for B a basis of the cone's span and o the way from x* to that span."""

    ceilings: Array  # a row stays only if normals[i]·c ≤ ceilings[i]
    walls: Array  # the cone is walls·c ≥ floors
    floors: Array
    gap: float  # ‖o‖
    slip: float  # how far rounding can move h
    face: Index
    mixes: Array | None  # from (c, 1) to the mix of the face's rays

    def inequalities(self, node: Node) -> tuple[Array, Array]:
        return (
            np.vstack([self.normals[node.taken], -self.normals[node.spared], self.walls]),
            np.concatenate([self.levels[node.taken], -self.ceilings[node.spared], self.floors]),
        )

    def length(self, norms: Array) -> Array:
        return np.hypot(norms, self.gap) * (1 - self.unit) - self.slip

    def children(self, node: Node, position: int) -> tuple[Node, Node]:
        without, within = super().children(node, position)
        return self.narrowed(without), within

    def unsettled(self, node: Node) -> int:
        """Those that flip at the nearest point, where they may cancel part of the error."""
        return int(np.count_nonzero(node.distances <= node.distance * (1 + 1e-6)))


@dataclass(frozen=True)
class Ball:
    """The rows that can flip, each turned so that it is negative at x*, in units of the radius."""

    rows: Array  # of length 1
    target: Array
    blur: float  # how far rounding can have moved x*, or its product with a row

    @cached_property
    def unit(self) -> float:
        return rounding_unit(*self.rows.shape)

    @cached_property
    def extent(self) -> float:
        """No signal in the ball is longer."""
        return float(np.linalg.norm(self.target)) + 1

    def cones(self, union: Union, face: Index) -> Iterator[_Cone]:
        """One for each choice of the tiles' signs, unless the span misses the ball."""
        tiles = union.tiles[face]
        chosen, owners = tiles[tiles >= 0], np.nonzero(tiles >= 0)[0]
        if len(set(chosen.tolist())) < len(chosen) or len(chosen) > union.rank:
            return
        rays = union.rays[:, chosen]
        lengths = np.hypot.reduce(np.abs(rays)) + 1e-140
        basis, triangle = np.linalg.qr(rays / lengths)
        unit, tilt, change = self.unit, np.inf, None
        if np.abs(np.diag(triangle)).min() > 1e-13:
            change = np.linalg.inv(triangle)
            error = (union.errors[chosen] / lengths).max() + unit
            tilt = 8 * np.sqrt(len(chosen)) * error * np.linalg.norm(change)
        if not tilt * self.extent < MOST_SLIP:  # then the whole span stands in for the cone
            if (whitened := whiten(union.lift(union.hidden(chosen.tolist())))) is None:
                return
            basis, tilt, change = whitened[0], unit, None
        centre = self.target @ basis
        offset = basis @ centre - self.target
        slip = 4 * (tilt + unit) * self.extent + self.blur
        if (gap := float(np.linalg.norm(offset))) * (1 - unit) - slip > 1:
            return
        normals = self.rows @ basis
        slopes = np.linalg.norm(normals, axis=1) * (1 + unit) + unit
        needed, doubt = -self.rows @ (self.target + offset), 2 * slip
        # In the ball |normal·c| ≤ 1 + slip, so a level further out says no more.
        levels, ceilings = np.clip(
            [needed - doubt, needed + doubt] / slopes, -2 - 2 * slip, 2 + 2 * slip
        )
        normals, walls, mixes = normals / slopes[:, None], normals[:0], None
        cone = _Cone(normals, levels, unit, ceilings, walls, levels[:0], gap, slip, face, mixes)
        if change is None:
            yield cone
            return
        walls = change / (np.linalg.norm(change, axis=1, keepdims=True) * (1 + unit))
        mixes = np.c_[change, change @ centre] / lengths[:, None]
        for signs in product((1, -1), repeat=len(face)):
            turned = np.array(signs)[owners, None] * walls
            if (floors := -turned @ centre - 2 * slip).max() <= 1 + 2 * slip:
                yield replace(cone, walls=turned, floors=floors, mixes=mixes)


def _point(decoder: Decoder, union: Union, node: Node, radius: float) -> list[Array]:
    """The node's nearest point, moved in until its signs are sure."""
    cone = node.region
    if not isinstance(cone, _Cone) or cone.mixes is None or not node.taken:
        return []
    normals, levels = cone.inequalities(node)
    doubts = 8 * (cone.ceilings - cone.levels)[node.taken + node.spared]
    levels = levels + np.r_[doubts, np.full(len(cone.floors), 2 * cone.slip)]
    if (nearest := least_distance(normals, levels)) is None:
        return []
    mix = radius * cone.mixes @ np.r_[nearest, 1]
    flat, rays = union.points(cone.face, mix)[0], union.tiles[cone.face]
    size = np.linalg.norm(decoder.signal(flat))
    decoder.unflatten(flat)[-1] *= np.linalg.norm(union.rays[:, rays[rays >= 0]] @ mix) / (
        size or 1
    )
    return [flat]


def tightened(proof: Proof, decoder: Decoder, ball: Ball, shares: Shares, job: Job) -> Proof:
    """A proof that is no worse than the one given, if this effort can list the decoder's cones."""
    most = job.by_effort(*MOST_FACES)
    union = (
        union_of(decoder, 1, job.effort)
        if most and ball.unit * ball.extent + ball.blur < MOST_SLIP
        else None
    )
    if union is None or count_faces(len(union.tiles), union.width) > most:
        return proof
    faces = chain.from_iterable(list_faces(len(union.tiles), union.width))
    roots = [cone.narrowed(shares.root(cone)) for face in faces for cone in ball.cones(union, face)]
    if not roots:
        return proof
    bound, *nodes = shares.branch(roots, job.by_effort(*STEPS))
    points = [point for node in nodes for point in _point(decoder, union, node, shares.radius)]
    if bound < proof.bound:
        method = "branch and bound on the rows that flip, in each of the range's cones"
        proof = Proof(bound, shares.margin + 4 * shares.unit * bound, method)
    return replace(proof, witnesses=[{"weights": decoder.unflatten(point)} for point in points])
