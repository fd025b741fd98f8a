"""From a quantity to a bracket. The driver owns effort, seeds, devices, margins and replay."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, get_args

import numpy as np

from priorcheck.empirical.constants.bracket import Bracket, certified
from priorcheck.empirical.runtime import Effort, Job, one_thread, progress, tape

Witness = Mapping[str, Any]


@dataclass(frozen=True)
class Proof:
    """A `bound` on the supremum, its `margin` for rounding included, and `witnesses` met on the way.

    `recipe` is stored with the witness, and lets a replay prove the bound again quickly.
    """

    bound: float
    margin: float
    method: str
    witnesses: Sequence[Witness] = ()
    recipe: Witness = field(default_factory=dict)


class Supremum:
    """A supremum over witnesses. An `infimum` is given as the supremum of its negative."""

    infimum = False
    nested = False  # whether an effort's proof, and its witnesses, are never worse than a lesser's
    nothing = -np.inf  # a value that shows no more than having no witness does

    def no_witness(self) -> str:
        return "found no witness"

    def value(self, witness: Witness) -> float:
        """−∞ if it is no witness."""
        raise NotImplementedError

    def prove(self, job: Job) -> Proof:
        raise NotImplementedError

    def search(
        self, job: Job, rng: np.random.Generator, proof: Proof, best: float
    ) -> Iterable[Witness]:
        """Candidates, given the `best` value among the proof's own."""
        raise NotImplementedError

    def last_resort(self) -> Iterable[Witness]:
        """Candidates from farther afield, for when the search has found `nothing`."""
        return ()

    def tighten(self, job: Job, proof: Proof, best: Witness, replaying: bool) -> Proof:
        """A better proof, for a method that aims at the best witness."""
        return proof


def _least(proofs: Iterable[Proof]) -> Proof:
    return min(proofs, key=lambda proof: proof.bound)


def _meets(value: float, proof: Proof) -> bool:
    return (
        value > -np.inf and Bracket(min(value, proof.bound), proof.bound, margin=proof.margin).exact
    )


class Driver:
    """Each effort first does all that the lesser ones do, so its bracket lies inside theirs."""

    def __init__(self, job: Job, name: str, stored: Witness | None) -> None:
        self.job, self.name, self.stored = job, name, stored
        self.record: dict[str, Any] = {}
        efforts = get_args(Effort)[: job.by_effort(1, 2, 3)]
        lesser = [Job(effort, job.seed, job.backend.name) for effort in efforts[:-1]]
        self.rounds = [(each, each.stream(name)) for each in (*lesser, job)]

    def bracket(self, quantity: Supremum, part: str = "") -> Bracket:
        """`part` names it, if several are measured together."""
        stored = self.stored[part] if self.stored and part else self.stored
        found: tuple[float, Witness] = -np.inf, {}

        def best_of(witnesses: Iterable[Witness]) -> tuple[float, Witness]:
            scored = ((quantity.value(witness), witness) for witness in witnesses)
            return max([(-np.inf, {}), *scored], key=lambda pair: pair[0])

        def show(value: float, top: float) -> None:
            progress.bracket(*((-top, -value) if quantity.infimum else (value, top)))

        def keep(other: tuple[float, Witness]) -> None:
            nonlocal found
            found = max(found, other, key=lambda pair: pair[0])
            show(found[0], _least([top, *aimed]).bound)

        @cache
        def proved(job: Job) -> tuple[Proof, tuple[float, Witness]]:
            progress.step("proving a bound")
            proof = quantity.prove(job)
            return proof, best_of([stored] if stored else proof.witnesses)

        if part:
            progress.report(self.name, part)
        # A proof that meets its own witness leaves nothing for the lesser efforts to add.
        top, (value, _) = proved(self.job)
        show(value, top.bound)
        plain, aimed = list[Proof](), list[Proof]()
        for job, rng in self.rounds[-1:] if _meets(value, top) else self.rounds:
            proof, own = proved(self.job if quantity.nested else job)
            plain.insert(0, proof)
            keep(own)
            progress.step(f"searching at {job.effort} effort")
            done = stored or (found[0] > own[0] and _meets(found[0], top))
            for witness in () if done else quantity.search(job, rng, proof, own[0]):
                keep(best_of([witness]))
            empty = found[0] <= quantity.nothing < proof.bound - 2 * proof.margin
            if empty and not stored and job is self.rounds[0][0]:
                keep(best_of(quantity.last_resort()))
            if found[0] == -np.inf or (stored and job is not self.job):
                continue
            proof = quantity.tighten(job, known := _least(plain), found[1], bool(stored))
            if proof is not known:
                keep(best_of(proof.witnesses))
            if proof.bound < known.bound:
                aimed.append(proof)
        progress.bracket()
        if found[0] == -np.inf:
            raise ValueError("the stored point is no witness" if stored else quantity.no_witness())
        proof, witness = (
            _least([proof, *aimed]),
            {k: x for k, x in found[1].items() if k != "recipe"},
        )
        self.record |= {part: witness} if part else {**witness, **proof.recipe}
        ends = (0 - proof.bound, 0 - found[0]) if quantity.infimum else (found[0], proof.bound)
        return certified(Bracket(*ends, witness, proof.method, proof.margin, quantity.infimum))


@contextmanager
def measuring(name: str, effort: Effort, seed: int, device: str | None) -> Iterator[Driver]:
    """Inside a claim, the witnesses go on its tape; a replay takes them back and needs no GPU."""
    stored = tape.recall(name)
    job = Job(effort, seed, "cpu" if stored else device)
    with one_thread():
        yield (driver := Driver(job, name, stored))
    tape.record(name, driver.record)
