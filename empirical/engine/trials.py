"""Running a claim on one instance."""

import copy
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from priorcheck.empirical.constants import tape
from priorcheck.empirical.engine.claims import Claim, Instance
from priorcheck.empirical.engine.comparisons import Comparison, Status, Unmet, premises
from priorcheck.theory.steps import Step


@dataclass(frozen=True)
class Trial:
    """`status` is that of the worst comparison, given the premises, or "unmet"."""

    instance: Instance
    status: Status | str
    comparisons: Sequence[Comparison] = ()
    steps: Sequence[Step] = ()
    brackets: Sequence[tape.Entry] = ()

    @property
    def worst(self) -> Comparison:
        return max(self.comparisons, key=lambda comparison: comparison.severity)

    def light(self) -> "Trial":
        """Without the arrays, so that thousands can be kept."""
        return replace(self, instance={}, brackets=())


def run(claim: Claim, instance: Instance, stored: list[tape.Entry] | None = None) -> Trial:
    """With `stored`, the constants inside take those witnesses instead of searching."""
    assumed: list[Status] = []
    token = premises.set(assumed)
    try:
        # A NaN is reported through the verdict. The copy keeps the instance fit to be a witness.
        with tape.running(stored) as brackets, np.errstate(all="ignore"):
            result = claim.body(**copy.deepcopy(instance))
    except Unmet:
        return Trial(instance, "nan" if "nan" in assumed else "unmet")
    finally:
        premises.reset(token)

    parts = list(result) if isinstance(result, list | tuple) else [result]
    comparisons = [part for part in parts if isinstance(part, Comparison)]
    steps = [part for part in parts if isinstance(part, Step)]
    if not parts or len(comparisons) + len(steps) < len(parts) or (steps and claim.kind != "cases"):
        raise ValueError(f"a claim must return at_most, at_least or close_to, got {result!r:.60}")
    trial = Trial(instance, "holds", comparisons, steps, brackets)
    status = trial.worst.status if comparisons else "holds"
    if "open" in assumed:
        status = {"holds": "open", "fails": "doubtful"}.get(status, status)  # type: ignore[assignment]
    return replace(trial, status=status)


def tally(trials: Sequence[Trial]) -> dict[str, int]:
    counts = Counter(trial.status for trial in trials)
    return {
        "trials": len(trials),
        "hypotheses_met": len(trials) - counts["unmet"],
        "violations": counts["fails"],
        "uncertain_violations": counts["doubtful"],
        "search_only": counts["open"],
        "nan": counts["nan"],
    }


def tightest(trials: Sequence[Trial]) -> Trial | None:
    """The trial that breaks the claim most, or comes nearest to it."""
    return max(
        (trial for trial in trials if trial.comparisons and trial.status != "nan"),
        key=lambda trial: (
            trial.status == "fails",
            trial.status == "doubtful",
            trial.worst.relative_excess,
        ),
        default=None,
    )
