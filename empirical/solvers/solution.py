"""What every solver returns."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from priorcheck.empirical.measurements.model import Squares
from priorcheck.empirical.optimisers.bfgs import Status
from priorcheck.empirical.runtime import Array, tape
from priorcheck.empirical.solvers.frames import Frame

UNEXPLAINED = 0.4  # of a random signal's misfit; the poor fit of a trained generator
DISAGREEMENT = 0.15  # squared relative distance from the best run to the nearest runner-up

Solver = TypeVar("Solver", bound=Callable[..., Any])


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """A recovered `signal`, the prior's `point` (weights or latent) that gives it, and how it went.

    `history` is the loss along the run that was kept. `message` explains `status` and says what to
    try next. Only "certified" means a global minimum. `path` has the latents along the run, from
    the one-bit solver or a solver function.

    >>> pc.fit(pc.Decoder.plain([[1], [-1]], [1], [np.eye(2)]), [3, 1])
    Solution(exact, certified: nMSE 0.1; no image is nearer)
    """

    signal: Array
    point: Any
    history: Array
    status: Status
    message: str
    method: str
    statistics: Mapping[str, Any] = field(default_factory=dict)
    frame: Frame = field(default_factory=Frame)
    path: Array | None = None

    @property
    def image(self) -> Array:
        """The signal as rows × columns (× 3) from 0 to 1, as far as the prior's shape and limits tell."""
        return self.frame.image(self.signal)

    def __repr__(self) -> str:
        return f"Solution({self.method}, {self.status}: {self.message})"


class Ending(NamedTuple):
    """Of one run. Its `history` is the squared residual over ‖y‖²."""

    signal: Array
    point: Any
    history: Any
    settled: bool


def _judge(
    model: Squares, loss: float, history: Array, settled: bool, facts: Mapping[str, Any]
) -> tuple[Status, str]:
    spread, share = facts.get("spread"), facts.get("unexplained")
    poor = loss > model.poor_fit if share is None else not share <= UNEXPLAINED
    fit = model.described(loss)
    if history[-1] == np.inf or not history[-1] <= max(2 * history[0], model.poor_fit):
        return "diverged", "the loss grew; take a smaller step, or leave it to the default"
    if not settled and poor and history[-1] < 0.9 * history[-len(history) // 4]:
        return "budget", f"{fit} and still falling; raise the effort"
    if poor and share is not None:
        return "stalled", (
            f"{fit}, not far below a random latent's: heavy noise, a poor local minimum, or a signal "
            "unlike the generator's; check the scale of y against its limits, or raise the effort"
        )
    if poor:
        return "stalled", (
            f"{fit}: a poor local minimum, heavy noise, or a signal far from the prior's range "
            "(an image decoder's pixels lie in [0, 1]); check the scale of y, or raise the effort"
        )
    if spread is not None and spread > DISAGREEMENT and not model.fits(loss):
        return "stalled", (
            f"{fit}, but no other restart found this signal, so it may well be wrong; "
            "take more measurements, or raise the effort"
        )
    if settled and share is not None and loss > 1e-6:
        return "converged", f"{fit}, as noise or a signal outside the generator's range would leave"
    if settled:
        return "converged", fit
    return "budget", f"{fit} and the signal was still moving; more effort may refine it"


def judged(model: Squares, loss: float, run: Ending, method: str, **statistics: Any) -> Solution:
    """Say how a run went, from the measurements alone. `loss` is its signal's."""
    history = np.asarray(run.history, float)
    status, message = _judge(model, loss, history, run.settled, statistics)
    statistics = {"loss": float(model.reported(np.array(loss))), **statistics}
    history = model.reported(history)
    return Solution(run.signal, run.point, history, status, message, method, statistics)


def replayable(solver: Solver) -> Solver:
    """Inside a claim, the solver leaves its result in the witness, and a replay takes it back.

    Either way the result gets its prior's frame, which the witness need not hold.
    """
    signature = inspect.signature(solver)

    @functools.wraps(solver)
    def solve(*args: Any, **kwargs: Any) -> Any:
        prior = signature.bind(*args, **kwargs).arguments["prior"]
        if (stored := tape.recall_result("solution")) is None:
            with tape.paused():
                result = solver(*args, **kwargs)
            several = isinstance(result, list)
            solutions = result if several else [result]
            found = [
                {k: v for k, v in vars(each).items() if k not in ("frame", "path")}
                for each in solutions
            ]
            tape.record("solution", {"several": several, "found": found})
        else:
            several, solutions = stored["several"], [Solution(**each) for each in stored["found"]]
            for each in solutions:
                if each.point is not None and not tape.same(each.signal, prior(each.point), 1e-6):
                    raise ValueError("the stored signal is not that of the stored point")
        frame = Frame.of(prior)
        solutions = [replace(each, frame=frame) for each in solutions]
        return solutions if several else solutions[0]

    return cast(Solver, tape.search(solve))
