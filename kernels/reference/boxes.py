"""One pass of branch and bound on the WDC error. docs/wdc.md has the argument.

Up to scale, x and z each lie on a face of the cube [−1, 1]ᵏ. A node is a box on a face for each,
held as a 2 × 2 × k array: centres, then half-widths.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from priorcheck.theory.domains import Array

Index = NDArray[np.intp]

NODE_WORK = 40  # a node costs about as much as looking at this many rows
SIGN_NOISE = 2e-14  # covers the rounding of w·x for entries up to 1 and k up to 8
FINEST = 1e-13  # the least resolution, at which centres are still exact
BATCH = 200_000  # units of work taken at once


@dataclass(frozen=True)
class _Nodes:
    boxes: Array
    sure: Array  # Σ wwᵀ over the rows that are active on all of a node
    undecided: csr_array  # nodes × rows

    def __getitem__(self, which: Index) -> "_Nodes":
        return _Nodes(self.boxes[which], self.sure[which], self.undecided[which])


def roots(columns: int) -> Array:
    """Each unordered pair of faces: the deviation is symmetric in x and z."""
    centres = np.vstack([np.eye(columns), -np.eye(columns)])
    pairs = centres[np.transpose(np.triu_indices(2 * columns))]
    return np.stack([pairs, 1 - np.abs(pairs)], axis=1)


def _decide(nodes: _Nodes, units: Array, products: Array) -> _Nodes:
    counts, rows = np.diff(nodes.undecided.indptr), nodes.undecided.indices
    centres, halves = np.repeat(nodes.boxes, counts, axis=0).transpose(1, 2, 0, 3)
    values = np.einsum("srk,rk->sr", centres, units[rows])
    spreads = np.einsum("srk,rk->sr", halves, np.abs(units)[rows]) + SIGN_NOISE
    on, off = (values > spreads).all(axis=0), (values < -spreads).any(axis=0)

    def marked(mask: NDArray[np.bool_]) -> csr_array:
        starts = np.r_[0, np.cumsum(mask)][nodes.undecided.indptr]
        return csr_array((np.ones(starts[-1]), rows[mask], starts), nodes.undecided.shape)

    return _Nodes(nodes.boxes, nodes.sure + marked(on) @ products, marked(~on & ~off))


def _expected(centres: Array) -> Array:
    """Q for each pair of centres."""
    x, z = (centres / np.linalg.norm(centres, axis=2, keepdims=True)).transpose(1, 0, 2)
    p, q = (x + z)[:, :, None], (x - z)[:, :, None]
    along, across = (np.linalg.norm(v, axis=1, keepdims=True) + 1e-100 for v in (p, q))
    swap = across / along * p * p.transpose(0, 2, 1) - along / across * q * q.transpose(0, 2, 1)
    return (2 * np.arctan2(along, across) * np.eye(x.shape[1]) + swap / 2) / (2 * np.pi)


def under(matrices: Array, limits: Array) -> NDArray[np.bool_]:
    """Whether every eigenvalue is under the limit, by the signs of Cholesky's pivots."""
    rest = limits * np.eye(matrices.shape[1])[..., None] - matrices.transpose(1, 2, 0)
    definite = np.ones(len(matrices), dtype=bool)
    while len(rest):
        definite &= rest[0, 0] > 1e-100
        factors = rest[0, 1:] / np.where(definite, rest[0, 0], np.inf)
        rest = rest[1:, 1:] - rest[1:, :1] * factors
    return definite


def _halve(nodes: _Nodes, sides: Index) -> _Nodes:
    """Both halves of each node, except those that are mirror images of other nodes."""
    parents = np.repeat(np.arange(len(sides)), 2)
    boxes, each, sides = nodes.boxes[parents], np.arange(len(parents)), sides[parents]
    axes = boxes[each, 1, sides].argmax(axis=1)
    boxes[each, 1, sides, axes] /= 2
    boxes[each, 0, sides, axes] += (2 * (each % 2) - 1) * boxes[each, 1, sides, axes]
    (x, z), (reach_x, reach_z) = boxes.transpose(1, 2, 0, 3)
    one_face = ((reach_x == 0) & (x == z)).any(axis=1)
    beyond = (x - reach_x >= z + reach_z)[each, (reach_x[:, 0] == 0).astype(np.intp)]
    kept = ~(one_face & beyond)
    return _Nodes(boxes[kept], nodes.sure[parents[kept]], nodes.undecided[parents[kept]])


def prune_boxes(
    units: Array, products: Array, pending: Array, bound: float, resolution: float, budget: int
) -> tuple[float, int, Array]:
    """Halve the `pending` nodes until the error is under `bound` on each.

    `units` holds the rows of W scaled to entries of at most 1, and `products` their wwᵀ, flattened.
    A node on which Q moves by less than `resolution` is not halved: it raises the bound instead.
    Returns the bound (∞ if the work passed `budget`), the work, and the last node that raised it
    (zeros if none did).
    """
    k, work, worst = units.shape[1], 0, np.zeros_like(pending[0])
    everything = csr_array(np.ones((1, len(units))))
    stack = [_Nodes(box[None], np.zeros((1, k * k)), everything) for box in pending]
    while stack:
        nodes = stack.pop()
        cost = nodes.undecided.nnz + NODE_WORK * len(nodes.boxes)
        if cost > BATCH and len(nodes.boxes) > 1:
            stack += [nodes[half] for half in np.array_split(np.arange(len(nodes.boxes)), 2)]
            continue
        if (work := work + cost) > budget:
            return np.inf, work, worst
        nodes = _decide(nodes, units, products)
        squares = (nodes.boxes**2).sum(axis=3)
        ratios = squares[:, 1] / squares[:, 0]
        drift = np.arcsin(np.sqrt(np.minimum(ratios, 1))).sum(axis=1) / np.pi
        deficit = _expected(nodes.boxes[:, 0]) - nodes.sure.reshape(-1, k, k)
        excess = (nodes.undecided @ products).reshape(-1, k, k) - deficit
        # Q ⪯ I/2, so no deficit is above ½.
        stuck = ~(under(excess, bound - drift) & (bound >= 0.5 or under(deficit, bound - drift)))
        small = drift < max(resolution, FINEST)
        if len(leaves := np.flatnonzero(stuck & small)):
            ends = np.linalg.eigvalsh([excess[leaves], deficit[leaves]])[..., -1] + drift[leaves]
            tops = np.maximum(ends[0], np.minimum(ends[1], 0.5))
            if tops.max() > bound:
                bound, worst = float(tops.max()), nodes.boxes[leaves[tops.argmax()]]
        if len(large := np.flatnonzero(stuck & ~small)):
            stack.append(_halve(nodes[large], ratios[large].argmax(axis=1)))
    return bound, work, worst
