"""The error of a layer in the weight distribution condition."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.constants.driver import Proof, Supremum, Witness, measuring
from priorcheck.empirical.constants.liveness import live_pairs, why_none
from priorcheck.empirical.constants.wdc import (
    boxes,
    deviation,
    extremes,
    on_planar_range,
    on_range,
    planar,
    search,
)
from priorcheck.empirical.measurements.operators import entries
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array, Device, Effort, Job, real_array, tape
from priorcheck.empirical.runtime.memory import require_memory
from priorcheck.kernels.exact import rounding_unit
from priorcheck.theory.angles import unit_pair

TRIVIAL = "max(‖W‖², ½)"  # both terms of the difference lie between 0 and this multiple of I


def _pairs(pairs: Iterable[Any], names: str = "xz") -> list[Witness]:
    return [dict(zip(names, pair, strict=True)) for pair in pairs]


@dataclass
class Wdc(Supremum):
    matrix: Array
    nested = True

    @cached_property
    def margin(self) -> float:
        return rounding_unit(*self.matrix.shape) * (float(np.sum(self.matrix**2)) + 1) + 1e-11

    @cached_property
    def trivial(self) -> float:
        wide = self.matrix if len(self.matrix) <= self.matrix.shape[1] else self.matrix.T
        return max(float(np.linalg.eigvalsh(wide @ wide.T)[-1]), 0.5)

    def value(self, witness: Witness) -> float:
        x, z = (real_array(name, witness[name], 1) for name in "xz")
        if len(unit_pair(x, z)[0]) != (matrix := self.matrix).shape[1]:
            raise ValueError(f"x has {len(x)} entries but W has {matrix.shape[1]} columns")
        return deviation.size(deviation.shared_rows(matrix, x, z), x, z)

    def prove(self, job: Job) -> Proof:
        columns, margin = self.matrix.shape[1], self.margin
        if columns == 1 or not self.matrix.any():
            ends = _pairs((x, x) for x in np.array([[1.0], [-1.0]]) * np.ones(columns))
            return Proof(max(map(self.value, ends)) + margin, margin, "closed form", ends)
        if columns == 2:
            pairs, bound, method = planar.solve(self.matrix, margin / 4)
            return Proof(bound + margin, margin, method, _pairs(pairs))
        if self.trivial <= 0.5 + margin and (x := extremes.starving(self.matrix)) is not None:
            return Proof(self.trivial + margin, margin, TRIVIAL, _pairs([(x, x)]))
        return Proof(
            self.trivial + margin, margin, TRIVIAL, _pairs(extremes.saturating(self.matrix))
        )

    def _is_settled(self, proof: Proof, best: float) -> bool:
        return proof.method != TRIVIAL or best >= self.trivial * (1 - 1e-9)

    def search(
        self, job: Job, rng: np.random.Generator, proof: Proof, best: float
    ) -> Iterable[Witness]:
        rows, columns = self.matrix.shape
        if self._is_settled(proof, best):
            return []
        starts = job.by_effort(4, min(max(3_000_000 // (rows * (columns + 16)), 4), 16), 128)
        crowd = int(np.clip(3e7 / (rows * (columns + 50)), 8, 96))
        crowd = job.by_effort(4 * (job.backend.crowding > 1), crowd, 10 * crowd)
        require_memory(24 * max(starts, crowd) * columns, f"a search among {columns:,} inputs")
        found = search.search(self.matrix, starts, crowd, rng, job.backend)
        return ({"x": x, "z": z} for x, z in found)

    def tighten(self, job: Job, proof: Proof, best: Witness, replaying: bool) -> Proof:
        columns, bound = self.matrix.shape[1], proof.bound - proof.margin
        if columns > boxes.MOST_COLUMNS or self._is_settled(proof, self.value(best)):
            return proof
        budget, pairs = job.by_effort(20 * 10**6, 400 * 10**6, 32 * 10**9) // (columns + 1), []
        if replaying:
            recipe = real_array("the stored recipe", best.get("recipe", [bound, 1]), 1)
            proved = boxes.prove_again(self.matrix, recipe, self.trivial, budget)
        else:
            pair, proved, recipe = boxes.narrow(
                self.matrix,
                lambda pair: self.value(*_pairs([pair])),
                (best["x"], best["z"]),
                self.trivial,
                budget,
            )
            pairs = _pairs([pair])
        method = "branch and bound on pairs of boxes" if proved < self.trivial else TRIVIAL
        return Proof(
            min(proved, self.trivial) + proof.margin,
            proof.margin,
            method,
            pairs,
            {"recipe": recipe},
        )


@dataclass
class WdcOnRange(Wdc):
    network: on_range.Network
    nested = False

    def no_witness(self) -> str:
        return why_none(self.network.generator, 1)

    def last_resort(self) -> list[Witness]:
        pairs = live_pairs(self.network.generator, None)
        return _pairs(
            [[s, t] for pair in pairs for s, t in (pair, pair[[0, 0]], pair[[1, 1]])], "st"
        )

    def value(self, witness: Witness) -> float:
        first, second = (self.network.side(witness[name]) for name in "st")
        return (
            -np.inf
            if first is None or second is None
            else on_range.error(self.matrix, first, second)
        )

    def prove(self, job: Job) -> Proof:
        generator, bound, method = self.network.generator, self.trivial, TRIVIAL
        margin = 2000 * self.margin  # a basis comes from columns with a condition number up to 1000
        latents: list[Array] = []
        if not generator.is_cone or generator.latent_dim > 2:
            method += ", as the generator has biases or more than two inputs"
        elif (solved := on_planar_range.solve(self.matrix, generator, job.effort)) is None:
            method += ", as the network has too many sectors for this effort"
        else:
            latents, proved, blur = solved
            if proved + blur < bound:
                bound, method, margin = proved, "all pairs of sectors", margin + blur
        return Proof(bound + margin, margin, method, _pairs([latents] if latents else [], "st"))

    def search(
        self, job: Job, rng: np.random.Generator, proof: Proof, best: float
    ) -> list[Witness]:
        work = job.by_effort(10**8, 10**9, 3 * 10**10)
        latents = [] if best > -np.inf else on_range.search(self.network, work, rng)
        return _pairs([latents] if latents else [], "st")

    tighten = Supremum.tighten


def _quantity(weights: Any, after: Generator | None) -> Wdc:
    matrix = entries(weights, "W")
    require_memory(6 * matrix.size, "the WDC error of a {:,} × {:,} layer".format(*matrix.shape))
    return Wdc(matrix) if after is None else WdcOnRange(matrix, on_range.Network.of(matrix, after))


def wdc_at(weights: Any, x: ArrayLike, z: ArrayLike, *, after: Generator | None = None) -> float:
    """‖W₊ₓᵀW₊z − Q‖ at one pair, with the signs of Wx and Wz taken in exact arithmetic.

    With `after`, x and z are two latents, and the error is the range-restricted one of `wdc`.

    >>> pc.wdc_at([[1, 0], [0, 1]], [1, 1], [1, 1])
    0.5
    """
    if (error := _quantity(weights, after).value({"x": x, "z": z, "s": x, "t": z})) < 0:
        raise ValueError("the generator is zero at one of the two latents")
    return error


@tape.search
def wdc(
    weights: Any,
    *,
    after: Generator | None = None,
    effort: Effort = "normal",
    seed: int = 0,
    device: Device | None = None,
) -> Bracket:
    """Bracket the supremum of ‖W₊ₓᵀW₊z − Q‖ over nonzero x and z, for W of shape (out, in).

    W₊ₓ keeps the rows with w·x > 0, and Q is `theory.wdc_matrix(x, z)`. The condition assumes the
    scale of N(0, 1/out) entries. The bracket is exact for one or two columns, narrows with
    `effort` for three to six, and for more has max(‖W‖², ½) as its upper end, which a layer with
    fewer rows than columns usually attains. The witness holds "x" and "z".

    `after` is the generator G of the layers before W, and restricts the error to its range: x and
    z are G(s) and G(t), and the norm is that of P_sᵀ(W₊ₓᵀW₊z − Q)P_t, with P an orthonormal basis
    of the range of G's Jacobian. That definition is ours, not the hypothesis of Qiu, Wei and Yang.
    The witness holds "s" and "t". The bracket is narrow if G has no biases and at most two inputs;
    otherwise its upper end is max(‖W‖², ½).

    >>> found = pc.wdc([[1], [-0.5]])
    >>> found.lower, found.exact
    (0.5, True)
    """
    with measuring("wdc" if after is None else "wdc after", effort, seed, device) as driver:
        return driver.bracket(_quantity(weights, after))
