"""From a quantity to a bracket. The driver owns effort, seeds, devices, margins and replay."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from priorcheck.empirical.constants.bracket import Bracket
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


class Quantity:
    """A supremum over witnesses. An `infimum` is given as the supremum of its negative."""

    infimum = False
    no_witness = "found no witness"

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

    def tighten(self, job: Job, proof: Proof, best: Witness, replaying: bool) -> Proof:
        """A better proof, for a method that aims at the best witness."""
        return proof


class Driver:
    def __init__(self, job: Job, rng: np.random.Generator, stored: Witness | None) -> None:
        self.job, self.rng, self.stored = job, rng, stored
        self.record: dict[str, Any] = {}

    def bracket(self, quantity: Quantity, part: str = "") -> Bracket:
        """`part` names it, if several are measured together."""
        stored = self.stored[part] if self.stored and part else self.stored
        found: tuple[float, Witness] = -np.inf, {}

        def offer(witnesses: Iterable[Witness]) -> None:
            nonlocal found
            progress.report("Bracketing a constant")
            found = max([found, *((quantity.value(w), w) for w in witnesses)], key=lambda x: x[0])

        proof = quantity.prove(self.job)
        offer([stored] if stored else proof.witnesses)
        if not stored:
            offer(quantity.search(self.job, self.rng, proof, found[0]))
        if found[0] == -np.inf:
            raise ValueError("the stored point is no witness" if stored else quantity.no_witness)
        if (tighter := quantity.tighten(self.job, proof, found[1], bool(stored))) is not proof:
            offer(tighter.witnesses)
        value, witness = found[0], {k: x for k, x in found[1].items() if k != "recipe"}
        self.record |= {part: witness} if part else {**witness, **tighter.recipe}
        ends = (0 - tighter.bound, 0 - value) if quantity.infimum else (value, tighter.bound)
        return Bracket(*ends, witness, tighter.method, tighter.margin, quantity.infimum).certify()


@contextmanager
def measuring(name: str, effort: Effort, seed: int, device: str | None) -> Iterator[Driver]:
    """Inside a claim, the witnesses go on its tape; a replay takes them back and needs no GPU."""
    stored = tape.recall(name)
    job = Job(effort, seed, "cpu" if stored else device)
    with one_thread():
        yield (driver := Driver(job, job.stream(name), stored))
    tape.record(name, driver.record)
