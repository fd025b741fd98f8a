"""Evaluating points within a budget of work, each instance once."""

import pickle
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from priorcheck.empirical.engine.attack import sampling
from priorcheck.empirical.engine.attack.points import Block, Follower, Point
from priorcheck.empirical.engine.attack.scores import Score, scores
from priorcheck.empirical.engine.attempts import Attempts
from priorcheck.empirical.engine.claims import Instance
from priorcheck.empirical.engine.strategies.nodes import Rejected
from priorcheck.empirical.engine.trials import Trial

# Work is counted in trials of a small instance. These make one more.
ENTRIES, BLOCKS, HANDED_BACK = 300, 10, 1.5
SLOW = 40  # the further work of a trial that makes an estimate or searches for an extreme
UNTRIED = 0.3  # the work of drawing an instance that is then not evaluated
NEIGHBOURS = 200


class Spent(Exception):
    """The work allowed is done, or a counterexample is found."""


class Visit(NamedTuple):
    """`scores` is empty if the point misses a filter or a hypothesis."""

    point: Point
    scores: list[Score]
    endless: Sequence[int] = ()  # the blocks that are lengths of lists with no limit


def _key(instance: Instance, choices: Any) -> int:
    try:
        plain = {  # pickling an array would be a tenth of the time that an instance takes
            name: (x.shape, x.tobytes()) if type(x) is np.ndarray and x.dtype == float else x
            for name, x in instance.items()
        }
        return hash(pickle.dumps(plain))
    except Exception:  # a function, or a class defined in one
        return hash(pickle.dumps(choices))


def _drawing(follower: Follower) -> float:
    """The work that an instance takes beyond that of a small one."""
    entries = sum([block.values.size for block in follower.point])
    work = entries / ENTRIES + len(follower.point) / BLOCKS + follower.handed_back / HANDED_BACK
    return max(work - 0.4, 0)


def _on_a_jump(trial: Trial) -> bool:
    """Whether a plain violation was set aside, as when a library call chooses among equal pivots."""
    if trial.status not in ("tied", "doubtful") or not (trial.grounds and trial.grounds.allowances):
        return False
    measured, limit = trial.worst.measured.best, trial.worst.limit.best
    return (measured - limit) * (-1 if trial.worst.relation == "≥" else 1) > 1e-3 * abs(limit) > 0


def _untied(block: Block, rng: np.random.Generator) -> Block:
    """With its entries, or whole rows or columns, drawn a little towards the centre."""
    if block.numbers.integer or not block.fine:
        return block
    shape = [side if rng.random() < 0.6 else 1 for side in block.values.shape]
    offsets = block.values - (middle := sampling.centre(block.numbers))
    noise = 1e-8 * np.abs(offsets).max() * rng.uniform(-1, 1, offsets.shape)  # no tie is left
    return block.moved(middle + offsets * (1 - 1e-7 - 1e-4 * rng.random(shape)) + noise)


class Search:
    def __init__(
        self, strategies: Mapping[str, Any], rng: np.random.Generator, attempts: Attempts
    ) -> None:
        self.strategies, self.rng, self.attempts = strategies, rng, attempts
        self.counts: Counter[str] = Counter()
        self.work, self.limit, self.stage = 0.0, 0.0, ""
        self.repeats = 0  # draws of an instance that had been tried
        self.visits: list[Visit] = []
        self.witness: Visit | None = None
        self.finishing = False  # whether to go on although there is a witness
        self._seen: dict[int, list[Score]] = {}
        self._escapes = 5

    def aim(self, instance: Instance) -> list[Score]:
        self.counts["aimed"] += 1
        found = self._seen[_key(instance, None)] = scores(self.attempts(instance, None))
        return found

    def visit(
        self, point: Point = (), style: sampling.Style = sampling.generic, far: bool = False
    ) -> Visit:
        """Try the instance nearest to the point, or a fresh one if there is none."""
        if self.work >= self.limit or (self.witness and not self.finishing):
            raise Spent
        follower = Follower(point, style, self.rng, far)
        try:
            instance = follower.instance(self.strategies)
        except Rejected:
            self.work += UNTRIED + _drawing(follower)
            return Visit(follower.point, [])
        choices = follower.record(self.strategies)
        key = _key(instance, choices)
        if key in self._seen:
            self.work += UNTRIED + _drawing(follower)
            self.repeats += 1
            return Visit(follower.point, self._seen[key], follower.endless)
        self.work += 1 + _drawing(follower)
        self.counts[self.stage] += 1
        self._seen[key] = scores(trial := self.attempts(instance, choices))
        self.work += SLOW * trial.slow
        self.visits.append(visit := Visit(follower.point, self._seen[key], follower.endless))
        if self.attempts.refuted and not self.witness:
            self.witness = visit
        elif self._escapes and _on_a_jump(trial):
            self._escape(visit.point)
        return visit

    def _escape(self, point: Point) -> None:
        """Break the ties among the entries in many ways, to find a side on which it still fails."""
        left, self._escapes, artefacts = self._escapes - 1, 0, self.attempts.artefacts
        self.limit += 2 * NEIGHBOURS
        try:
            for _ in range(NEIGHBOURS):
                if self.attempts.artefacts > artefacts + 2:  # then it is rounding after all
                    break
                self.visit([_untied(block, self.rng) for block in point])
        finally:
            self._escapes = left

    def spend(self, stage: str, work: float, job: Callable[..., Any], *arguments: Any) -> None:
        """Run a job until it ends or has done this much work."""
        self.stage, self.limit = stage, self.work + work
        try:
            job(*arguments)
        except Spent:
            return
