"""Running a claim on one instance."""

import copy
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from priorcheck.empirical.engine.claims import Claim, Instance
from priorcheck.empirical.engine.comparisons import Comparison, Observed, Unmet, observed
from priorcheck.empirical.engine.estimates import drawing
from priorcheck.empirical.engine.sides import Status
from priorcheck.empirical.runtime import progress, tape
from priorcheck.theory.steps import Step

TINY = 1e-75  # its fourth power is about the least float


@dataclass(frozen=True)
class Grounds:
    """How a trial was checked beyond floats. `bits` is 0 if ball arithmetic could not follow it."""

    bits: int
    allowances: Sequence[str] = ()
    self_contained: bool = False  # everything was enclosed, from the claim's own text
    sampled: bool = False
    obstacle: str = ""
    doubt: str = ""  # a call or a type that may have failed, if a violation rests on one

    def __str__(self) -> str:
        if not self.bits:
            return f"in floats with an allowance, since {self.obstacle}"
        calls = f", with an allowance for {', '.join(self.allowances)}" if self.allowances else ""
        return f"in {self.bits}-bit ball arithmetic{calls}"


@dataclass(slots=True)
class Trial:
    """`status` is that of the worst comparison, given the premises.

    Or it is "unmet", or "skipped" for a violation just like others that proved to be rounding.
    """

    instance: Instance
    status: Status | str
    comparisons: Sequence[Comparison] = ()
    steps: Sequence[Step] = ()
    searches: tape.Tape = field(default_factory=tape.Tape)
    premises: Sequence[Status] = ()
    variables: dict[str, Any] = field(default_factory=dict)
    choices: Any = None  # from which the claim's strategies draw the instance
    stream: Callable[[], np.random.Generator] | None = None  # from which a random claim drew it
    error: Exception | None = None
    grounds: Grounds | None = None

    @property
    def worst(self) -> Comparison:
        if len(self.comparisons) == 1:
            return self.comparisons[0]
        return max(self.comparisons, key=lambda comparison: comparison.severity)

    @property
    def looks(self) -> list[int]:
        """For each estimate that it made: 0 for the attack's draws, and more for fresh ones."""
        return [
            x["witness"]["look"] for x in self.searches.entries if x["constant"] == drawing.NAME
        ]

    @property
    def slow(self) -> bool:
        """Whether it calls a function of the user's thousands of times."""
        names = (drawing.NAME, "supremum", "infimum")
        return any(entry["constant"] in names for entry in self.searches.entries)

    def light(self) -> "Trial":
        """Without the arrays, so that thousands can be kept."""
        return replace(self, instance={}, searches=tape.Tape(), variables={}, choices=None)


def evaluate(
    claim: Claim, call: Callable[[], Any], instance: Instance, searches: tape.Tape, seen: Observed
) -> Trial:
    """The trial in which `call` applies the claim's function, or a copy of it, to the instance."""
    token = observed.set(seen)
    try:
        with tape.running(searches), np.errstate(all="ignore"):  # the verdict reports a NaN
            result = call()
    except Unmet:
        return Trial(instance, "nan" if "nan" in seen.premises else "unmet", searches=searches)
    finally:
        observed.reset(token)

    parts = list(result) if isinstance(result, list | tuple) else [result]
    comparisons = [part for part in parts if isinstance(part, Comparison)]
    steps = [part for part in parts if isinstance(part, Step)]
    if not parts or len(comparisons) + len(steps) < len(parts) or (steps and claim.kind != "cases"):
        raise ValueError(f"a claim must return at_most, at_least or close_to, got {result!r:.60}")
    trial = Trial(instance, "holds", comparisons, steps, searches, seen.premises, seen.variables)
    if comparisons:
        trial.status = trial.worst.status
    if trial.status == "holds" and any(part.status == "tied" for part in comparisons):
        trial.status = "tied"
    if "open" in seen.premises and trial.status == "holds":
        trial.status = "open"
    if trial.status == "fails" and any(premise != "holds" for premise in seen.premises):
        trial.status = "doubtful"
    return trial


def run(
    claim: Claim, instance: Instance, searches: tape.Tape | None = None, *, watch: bool = False
) -> Trial:
    """In floats. With `watch`, the trial keeps the function's local variables."""
    if claim.probability is None:  # a random claim counts its draws
        progress.report(f"Checking {claim.id}")
    arguments = {  # copied, to keep the instance fit to be a witness
        name: x
        if isinstance(x, float | int)
        else x.copy()
        if type(x) is np.ndarray
        else copy.deepcopy(x)
        for name, x in instance.items()
    }
    seen = Observed(getattr(claim.body, "__code__", None) if watch else None)
    return evaluate(claim, lambda: claim.body(**arguments), instance, searches or tape.Tape(), seen)


def tally(trials: Sequence[Trial]) -> dict[str, int]:
    return counted(Counter(trial.status for trial in trials))


def counted(counts: Counter[str]) -> dict[str, int]:
    """From the number of trials of each status."""
    return {
        "trials": counts.total(),
        "hypotheses_met": counts.total() - counts["unmet"] - counts["skipped"],
        "violations": counts["fails"],
        "uncertain_violations": counts["doubtful"],
        "search_only": counts["open"],
        "nan": counts["nan"],
    }


def _is_tiny(value: Any) -> bool:
    if isinstance(value, float):
        return 0 < abs(value) < TINY
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return value.size > 0 and 0 < np.abs(value).max() < TINY
    return type(value) in (list, tuple) and any(map(_is_tiny, value[:100]))


def underflows(trial: Trial) -> bool:
    """Whether floats may have lost its sides, which then only seem to meet."""
    size = max(abs(trial.worst.measured.best), abs(trial.worst.limit.best))
    return size < TINY**3 or any(map(_is_tiny, trial.instance.values()))


def tightness(trial: Trial, tiny: bool = False) -> tuple[Any, ...]:
    status, (_, telling, *excess) = trial.status, trial.worst.severity
    return status == "fails", status == "doubtful", not tiny, telling, *excess


def nearest(trials: Sequence[Trial], count: int) -> list[int]:
    """Those that break the claim most, or come nearest to it, with underflows after the others."""
    known = [i for i, trial in enumerate(trials) if trial.comparisons and trial.status != "nan"]
    keys, plain = {}, 0
    for i in sorted(known, key=lambda i: tightness(trials[i]), reverse=True):
        keys[i] = tightness(trials[i], tiny := underflows(trials[i]))
        if (plain := plain + (not tiny)) == count:
            break
    return sorted(keys, key=keys.__getitem__, reverse=True)[:count]


def tightest(trials: Sequence[Trial]) -> Trial | None:
    return next((trials[i] for i in nearest(trials, 1)), None)
