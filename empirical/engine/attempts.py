"""The trials of a claim that admits no exception, and which of them are checked beyond floats."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

from priorcheck.empirical.engine.claims import Claim, Instance
from priorcheck.empirical.engine.estimates import confirming
from priorcheck.empirical.engine.rechecking import Recheck, run_in_floats
from priorcheck.empirical.engine.trials import Trial, nearest
from priorcheck.empirical.runtime import tape

BUDGET = 200_000  # operations on balls, after which rechecks thin out
FINALISTS = 5
ENOUGH = 20  # instances that meet the hypotheses, for support


def _order_of_magnitude(x: float) -> float:
    return round(3 * math.asinh(math.log10(abs(x)))) if 0 < abs(x) < math.inf else math.inf


def _sort_of(trial: Trial) -> tuple[Any, ...]:
    """Trials of one sort are likely to share their fate."""
    if trial.error or trial.status == "nan":
        return trial.status, str(trial.error)
    if trial.status == "unmet":
        return ("unmet",)
    if trial.status not in ("fails", "doubtful"):
        delicate = any(comparison.delicate for comparison in trial.comparisons)
        return (
            ("delicate", _order_of_magnitude(trial.worst.limit.best) // 3)
            if delicate
            else ("clear",)
        )
    sizes = trial.worst.excess, trial.worst.relative_excess
    return trial.status, trial.worst.label, *map(_order_of_magnitude, sizes)


@dataclass(frozen=True)
class Reach:
    """What the attack left out."""

    exhausted: bool = False  # it ran out of new instances, in a finite domain
    limits: str = ""  # how far it followed what has no bound
    shortfall: str = ""  # why finding nothing is no support, if so


class Attempts:
    """Call it on an instance. `refuted` says whether any is a violation in the real numbers.

    A true claim can fail in floats thousands of times. Once the budget is spent, only the first,
    second, fourth, … of each sort is rechecked, and the others are set aside. Passes are sampled
    too, since rounding can also hide a violation.
    """

    def __init__(self, claim: Claim) -> None:
        self.claim, self.recheck = claim, Recheck(claim)
        self.trials: list[Trial] = []
        self.refuted, self.artefacts = False, 0
        self.reach = Reach()
        self._seen = Counter[tuple[Any, ...]]()

    def _is_due(self, trial: Trial) -> bool:
        sort = _sort_of(trial)
        self._seen[sort] += 1
        count, spent = self._seen[sort], self.recheck.work / BUDGET
        doubling = not count & (count - 1)
        if trial.status in ("fails", "doubtful", "nan"):
            return spent < 1 or (doubling and (spent < 3 or count == 1 or count > 100))
        if trial.status == "unmet":
            return spent < 0.1
        return doubling and spent < 1 and (sort != ("clear",) or count >= 64)

    def settle(self, trial: Trial) -> Trial:
        """The trial in the real numbers."""
        settled = self.recheck(trial)
        self.refuted |= settled.status == "fails"
        self.artefacts += trial.status in ("fails", "nan") and settled.status not in (
            "fails",
            "doubtful",
            "nan",
        )
        return settled

    def __call__(self, instance: Instance, choices: Any = None) -> Trial:
        trial = run_in_floats(self.claim, instance)
        trial.choices = choices
        if not self.refuted and self._is_due(trial):
            settled = self.settle(trial)
            # Floats miss 0.1 * 3 <= 0.3. That matters only where it hides a counterexample.
            trial = settled if trial.status != "unmet" or self.refuted else trial
        elif trial.status == "nan" or (trial.status in ("fails", "doubtful") and not self.refuted):
            trial = Trial(instance, "skipped")
        self.keep(trial)
        return trial

    def keep(self, trial: Trial) -> None:
        if trial.searches.calls:  # which hold their arguments
            trial.searches = tape.Tape(entries=trial.searches.entries)
        self.trials.append(trial)

    def finish(self) -> list[Trial]:
        """All trials, of which the tightest is rechecked, and none fails unless it was."""
        trials = self.trials
        self.recheck.looks.usual = confirming.usual_size(trials)
        for i in confirming.finalists(trials):
            if not self.refuted:
                trials[i] = self.settle(trials[i])
        for i in nearest(trials, FINALISTS):
            if (before := trials[i]).grounds or (before.looks and self.refuted):
                break
            again = run_in_floats(self.claim, before.instance)
            again.choices = before.choices
            trials[i] = self.settle(again)
            if (trials[i].status == before.status or before.looks) and not before.worst.delicate:
                break
        unchecked = ("fails", "doubtful")
        return [
            Trial(t.instance, "skipped") if t.status in unchecked and not t.grounds else t
            for t in trials
        ]
