"""What every solver returns."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar, cast

from priorcheck.empirical.runtime import tape
from priorcheck.theory.domains import Array

Solver = TypeVar("Solver", bound=Callable[..., Any])
Status = Literal["certified", "converged", "budget", "stalled", "diverged"]


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """A recovered `signal`, the prior's `point` (weights or latent) that gives it, and how it went.

    `history` is the loss along the run that was kept. `message` explains `status` and says what to
    try next. Only "certified" means a global minimum.
    """

    signal: Array
    point: Any
    history: Array
    status: Status
    message: str
    method: str
    statistics: Mapping[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Solution({self.method}, {self.status}: {self.message})"


def replayable(solver: Solver) -> Solver:
    """Inside a claim, the solver leaves its result in the witness, and a replay takes it back."""

    @functools.wraps(solver)
    def solve(*args: Any, **kwargs: Any) -> Any:
        if (stored := tape.recall_result("solution")) is None:
            with tape.paused():
                result = solver(*args, **kwargs)
            several = isinstance(result, list)
            found = [vars(each) for each in (result if several else [result])]
            tape.record("solution", {"several": several, "found": found})
            return result
        prior = inspect.signature(solver).bind(*args, **kwargs).arguments["prior"]
        solutions = [Solution(**fields) for fields in stored["found"]]
        for each in solutions:
            if each.point is not None and not tape.same(each.signal, prior(each.point), 1e-6):
                raise ValueError("the stored signal is not that of the stored point")
        return solutions if stored["several"] else solutions[0]

    return cast(Solver, tape.search(solve))
