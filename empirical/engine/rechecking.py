"""What a trial in floats comes to in the real numbers. docs/reals.md gives the rules."""

import math
from collections.abc import Callable
from dataclasses import replace
from inspect import isfunction
from typing import Any

import numpy as np

from priorcheck.empirical.engine.claims import Claim, Instance
from priorcheck.empirical.engine.comparisons import Observed
from priorcheck.empirical.engine.estimates import confirming
from priorcheck.empirical.engine.induction import awaiting
from priorcheck.empirical.engine.reals import Evaluation, Undecided, Unsupported, evaluation, lift
from priorcheck.empirical.engine.reals.arrays import LARGE, Reals, largest
from priorcheck.empirical.engine.reals.lifting import lift_function
from priorcheck.empirical.engine.reals.numbers import ROUNDING, Origin, Scalar
from priorcheck.empirical.engine.strategies import domains
from priorcheck.empirical.engine.trials import Grounds, Trial, evaluate, run
from priorcheck.empirical.runtime import stream, tape
from priorcheck.theory.steps import Step

PRECISIONS = (128, 640, 5120)  # bits
HEAVY = 100_000  # operations; a trial that takes more is not repeated at the highest precision
STEADY = 100  # a violation must be this many times the change that a nudge of its inputs makes
FLOAT_ALLOWANCE = 1e-6  # of the larger side, for a function that runs only in floats
OVERHEAD = 150  # operations that one evaluation costs before it starts

# An overflow or a rounding can raise these, as acos(1.0000000000000002) does.
ARITHMETIC_ERRORS = (ArithmeticError, ValueError)


def run_in_floats(
    claim: Claim, instance: Instance, searches: tape.Tape | None = None, watch: bool = False
) -> Trial:
    """Like `run`, but an error that may be rounding's fault waits for `Recheck`."""
    searches = searches or tape.Tape()
    try:
        return run(claim, instance, searches, watch=watch)
    except ARITHMETIC_ERRORS as error:
        return Trial(instance, "nan", searches=searches, error=error)


def _drawn(value: Any, ends: list[float]) -> Any:
    """A drawn float is exact, but for an end of its interval, which is meant as it was written."""

    def near(x: Any) -> Any:
        return np.any([np.abs(x - end) <= ROUNDING / 4 * abs(end) for end in ends], axis=0)

    if type(value) in (list, tuple):
        return type(value)(_drawn(item, ends) for item in value)
    if isinstance(value, float):
        return lift(value, "written" if near(value) else "exact")
    if ends and isinstance(value, np.ndarray) and value.dtype == float and near(value).any():
        if not isinstance(lifted := lift(value, "exact"), Reals) or value.size > LARGE:
            return lift(value.copy(), "computed")
        for index in zip(*np.nonzero(near(value)), strict=True):
            lifted[index] = lift(float(value[index]))
        return lifted
    return lift(value, "exact")


def real_argument(strategy: Any, value: Any, origin: Origin) -> Any:
    """The reals that a value stands for. `origin` is its own, unless a strategy drew it plainly."""
    if strategy is not None and (ends := domains.ends(strategy, value)) is not None:
        # An end that a few bits hold, such as 1, is what was meant.
        return _drawn(value, [x for x in ends if math.isfinite(x) and math.frexp(x)[0] * 2**24 % 1])
    return lift(value, origin)


def lifted_body(body: Callable[..., Any]) -> Any:
    """It is lifted even if it lies in an installed package."""
    return lift_function(body) if isfunction(body) else lift(body)


def obstacle_of(error: BaseException) -> str:
    if isinstance(error, Unsupported):
        return str(error)
    return f"on balls it raises {type(error).__name__}: {error}"


def _moved(value: Any, shifts: Callable[[tuple[int, ...]], Any]) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_moved(item, shifts) for item in value)
    if type(value) is dict:
        return {name: _moved(item, shifts) for name, item in value.items()}
    if (
        isinstance(value, float | complex | np.inexact | np.ndarray)
        and np.asarray(value).dtype.kind in "fc"
    ):
        share = max(ROUNDING, 16 * float(np.finfo(np.asarray(value).dtype).eps))
        return value + (value * share * shifts(np.shape(value))).astype(np.asarray(value).dtype)
    return value


def nudged(instance: Instance, sign: int) -> Instance:
    """With its floats moved by their rounding, one way or the opposite way."""
    rng = stream(0, "nudge")
    return _moved(
        instance,
        lambda shape: sign * rng.choice([-1, -0.6, 0.6, 1], size=shape or 1).reshape(shape),
    )


def cancellation(value: Any) -> float:
    """How much a formula may well magnify rounding at this input, as 1 − cos x does by 1/x²."""
    if type(value) in (list, tuple, dict):
        return max(map(cancellation, value.values() if type(value) is dict else value), default=1)
    if isinstance(value, int | np.integer):
        return float(min(abs(int(value)), 2**64))
    if not isinstance(value, float | complex | np.inexact | np.ndarray):
        return 1.0
    if (array := np.asarray(value)).dtype.kind not in "fc":
        return 1.0
    # Among very many entries some are tiny by chance.
    exponents = np.frexp(np.abs(array) if array.size <= LARGE else largest(array))[1]
    return 4.0 ** min(int(np.abs(exponents).max(initial=0)), 32)


def _steady(trial: Trial, others: list[Trial | None]) -> bool:
    """Whether the violation stays, and stays nearly the same, when its inputs move by rounding."""
    if not all(other and other.status == "fails" for other in others):
        return False
    changes = [abs(other.worst.excess - trial.worst.excess) for other in others if other]
    return trial.worst.excess > STEADY * max(changes)


class Recheck:
    """Calling it turns a trial in floats into one that a verdict may rest on. It counts `work`."""

    def __init__(self, claim: Claim) -> None:
        self.claim, self.work, self.looks = claim, 0, confirming.Looks()

    def _argument(self, name: str, value: Any) -> Any:
        origin: Origin = "computed" if self.claim.forall or self.claim.draw else "written"
        return real_argument((self.claim.forall or {}).get(name), value, origin)

    def _in_balls(
        self, trial: Trial, bits: int, nudge: int = 0
    ) -> tuple[Trial | None, Evaluation, str]:
        """The trial, or None if it is undecided; and if it cannot be run at all, the reason."""

        def call() -> Any:
            arguments = {name: self._argument(name, x) for name, x in trial.instance.items()}
            state.outside += [x for x in arguments.values() if isinstance(x, Scalar)]
            return lifted_body(self.claim.body)(**arguments)

        result, obstacle = None, ""
        with evaluation(bits, nudge) as state:
            try:
                result = evaluate(
                    self.claim,
                    call,
                    trial.instance,
                    tape.Tape(reused=trial.searches.calls),
                    Observed(),
                )
            except Undecided:
                pass
            except (Unsupported, Exception, SystemExit) as error:  # its code, on unexpected numbers
                obstacle = obstacle_of(error)
        self.work += OVERHEAD + state.work * (1 + bits // 1000)
        return result, state, obstacle

    def recursions(self, trial: Trial) -> Trial:
        """With a failed step if the claim's floats changed a recursion, as 1 + 1e-20 would."""
        if awaiting(trial.searches):
            self._in_balls(trial, PRECISIONS[0])
        if not awaiting(trial.searches):
            return trial
        step = Step("the recursion takes no rounded number from the claim", False, "Arb")
        return replace(trial, steps=[*trial.steps, step])

    def _steady_in_floats(self, trial: Trial) -> bool:
        def moved(sign: int) -> Trial | None:
            instance = nudged(trial.instance, sign)
            self.work += OVERHEAD
            other = run_in_floats(self.claim, instance, tape.Tape(reused=trial.searches.calls))
            return other if other.comparisons else None  # at a hypothesis's edge, one may miss it

        others = [other for other in (moved(1), moved(-1)) if other]
        worst = trial.worst
        if worst.measured.kind == "integer":
            return bool(others) and all(other.status == "fails" for other in others)
        if not others or not _steady(trial, [*others]) or worst.relative_excess <= FLOAT_ALLOWANCE:
            return False
        # Where nothing moves, all digits may have cancelled, or the sides be rounding alone.
        unmoved = all(other.worst.excess == worst.excess for other in others)
        return not unmoved or worst.excess > FLOAT_ALLOWANCE

    def _without_balls(self, trial: Trial, grounds: Grounds) -> Trial:
        if trial.error:
            raise trial.error
        status = trial.status
        infinite = any(abs(c.limit.best - c.measured.best) == math.inf for c in trial.comparisons)
        if status == "fails" and not self._steady_in_floats(trial):
            status = "tied"
        elif status == "fails" and (grounds.bits or infinite):  # balls could not decide a branch
            status = "doubtful"
        elif status == "fails" and trial.worst.measured.kind != "integer":
            # A nudge is too small to show the steps in which 1 + x moves at a tiny x.
            if trial.worst.relative_excess < 2.0**-48 * cancellation(trial.instance):
                status = "doubtful"
        elif infinite:
            status = "nan"
        elif status == "holds" and trial.slow:  # an extreme's bound is for the floats it was given
            status = "open"
        return replace(trial, status=status, grounds=grounds)

    def __call__(self, trial: Trial) -> Trial:
        if 0 in trial.looks:
            before, instance = self.looks.work, trial.instance
            trial = self.looks.confirm(trial, lambda: run_in_floats(self.claim, instance))
            self.work += self.looks.work - before
        settled = self._settle(trial)
        if trial.looks and settled.status in ("open", "tied"):
            unsteady = trial.status == "fails" and not (settled.grounds and settled.grounds.bits)
            if confirming.surprise(settled) > confirming.LIKELY * (not unsteady):
                settled = replace(settled, status="doubtful")
        if trial.status == "fails" and settled.status != "fails":
            again = run_in_floats(
                self.claim, trial.instance, tape.Tape(reused=trial.searches.calls)
            )
            if again.status != "fails" and not again.error:
                raise ValueError("the claim gives two results for one instance; seed what it draws")
        return settled

    def _settle(self, trial: Trial) -> Trial:
        for bits in PRECISIONS:
            exact, state, obstacle = self._in_balls(trial, bits)
            if obstacle:
                return self._without_balls(
                    trial, Grounds(0, sampled=state.sampled, obstacle=obstacle)
                )
            undecided = not exact or exact.status in ("tied", "nan") or "tied" in exact.premises
            blurred = state.rounded or bool(state.allowances)  # more bits cannot narrow those
            if not undecided or (bits > PRECISIONS[0] and (blurred or state.work > HEAVY)):
                break
        contained = not (state.allowances or state.sampled or state.borrowed or state.singular)
        grounds = Grounds(bits, sorted(state.allowances), contained, state.sampled)
        if trial.error and (not exact or exact.status == "nan" or state.singular):
            raise trial.error
        if (
            undecided
            and blurred
            and trial.status == "fails"
            and (not exact or "tied" not in exact.premises)
        ):
            # Balls swell in a long recursion, which single points do not. But a count, such as a
            # rank, that balls could not decide is moved the same way by every nudge.
            moved = [self._in_balls(trial, bits, nudge)[0] for nudge in (1, -1)]
            if (exact or trial.worst.measured.kind != "integer") and _steady(trial, moved):
                return replace(trial, grounds=grounds)
        if not exact or (exact.status == "nan" and trial.status != "nan" and not state.singular):
            return self._without_balls(trial, grounds)
        disputed = exact.status == "tied" and trial.status == "fails" and not blurred
        if disputed and not abs(exact.worst.gap) < trial.worst.excess:
            return self._without_balls(trial, grounds)  # too wide to show it to be rounding
        return replace(
            trial, status=exact.status, comparisons=exact.comparisons, error=None, grounds=grounds
        )
