"""What a trial in floats comes to in the real numbers. docs/reals.md gives the rules."""

import math
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from inspect import isfunction
from typing import Any

from priorcheck.empirical.engine.claims import Claim, Instance
from priorcheck.empirical.engine.comparisons import Observed, Unmet
from priorcheck.empirical.engine.estimates import confirming
from priorcheck.empirical.engine.induction import awaiting
from priorcheck.empirical.engine.instances import drawn_instance, random_instance
from priorcheck.empirical.engine.reals import (
    Evaluation,
    Undecided,
    Unsupported,
    evaluation,
    lift,
    origins,
)
from priorcheck.empirical.engine.reals.fallible import DEEP, WARY, may_fail
from priorcheck.empirical.engine.reals.foreign import lower
from priorcheck.empirical.engine.reals.lifting import lift_function
from priorcheck.empirical.engine.reals.numbers import Scalar
from priorcheck.empirical.engine.trials import Grounds, Trial, evaluate, run
from priorcheck.empirical.engine.unenclosed import (
    FLOAT_ALLOWANCE,
    Calls,
    cancellation,
    doubled,
    is_plain,
    nudged,
    stands,
    steady,
)
from priorcheck.empirical.runtime import tape
from priorcheck.theory.steps import Step

PRECISIONS = (128, 640, 5120)  # bits
HEAVY = 100_000  # operations; a trial that takes more is not repeated at the highest precision
TOLERATED = 0.05  # of at least 1: more than the allowance of any iterative routine
INTEGRALS = 2  # passes of one check whose integrals are enclosed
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


def lifted_body(body: Callable[..., Any]) -> Any:
    """It is lifted even if it lies in an installed package."""
    return lift_function(body) if isfunction(body) else lift(body)


def obstacle_of(error: BaseException) -> str:
    if isinstance(error, Unsupported):
        return str(error)
    return f"on balls it raises {type(error).__name__}: {error}"


def _undecided(exact: Trial | None) -> bool:
    return not exact or exact.status in ("tied", "nan") or "tied" in exact.premises


class Recheck:
    """Calling it turns a trial in floats into one that a verdict may rest on. It counts `work`."""

    def __init__(self, claim: Claim) -> None:
        self.claim, self.work, self.looks = claim, 0, confirming.Looks()
        self.integrals = 0

    def _real_instance(self, trial: Trial) -> Instance:
        claim = self.claim
        if claim.aimed and not claim.forall:  # with no domain, any numbers will do
            return {name: lift(x, "written") for name, x in trial.instance.items()}
        if claim.forall:
            return drawn_instance(claim.forall, trial.instance, trial.choices, claim.body)
        if not claim.draw:
            origins.note_module(getattr(claim.body, "__globals__", {}))
            return {name: lift(x) for name, x in trial.instance.items()}
        draw, rng = claim.draw, trial.stream
        slight = trial.status == "fails" and not is_plain(trial)
        again = rng and (lambda: lifted_body(draw)(lift(rng())))
        return random_instance(trial.instance, again, slight)

    def _in_balls(
        self, trial: Trial, bits: int, nudge: int = 0, wary: int = 0
    ) -> tuple[Trial | None, Evaluation, Grounds]:
        """The trial, or None if it is undecided or cannot be run, for which the grounds say why."""

        def call() -> Any:
            arguments = self._real_instance(trial)
            state.outside += [x for x in arguments.values() if isinstance(x, Scalar)]
            return lifted_body(self.claim.body)(**arguments)

        result, obstacle, doubt = None, "", ""
        with evaluation(bits, nudge) as state:
            state.wary, searches = wary, tape.Tape(reused=trial.searches.calls)
            try:
                result = evaluate(self.claim, call, trial.instance, searches, Observed())
            except Undecided as error:
                doubt = str(error)
            except (Unsupported, Exception, SystemExit) as error:  # its code, on unexpected numbers
                obstacle = obstacle_of(error)
        self.work += OVERHEAD + state.work * (1 + bits // 1000)
        if obstacle:
            doubt = "integers that may overflow" * state.overflows
            return None, state, Grounds(0, (), False, state.sampled, obstacle, doubt)
        contained = not (state.allowances or state.sampled or state.borrowed or state.singular)
        return (
            result,
            state,
            Grounds(bits, sorted(state.allowances), contained, state.sampled, "", doubt),
        )

    def recursions(self, trial: Trial) -> Trial:
        """With a failed step if the claim's floats changed a recursion, as 1 + 1e-20 would."""
        if awaiting(trial.searches):
            self._in_balls(trial, PRECISIONS[0])
        if not awaiting(trial.searches):
            return trial
        step = Step("the recursion takes no rounded number from the claim", False, "Arb")
        return replace(trial, steps=[*trial.steps, step])

    def _again(self, trial: Trial, instance: Instance) -> Trial:
        self.work += OVERHEAD
        again = run_in_floats(self.claim, instance, tape.Tape(reused=trial.searches.calls))
        return replace(again, searches=trial.searches, choices=trial.choices, stream=trial.stream)

    def _neighbours(self, trial: Trial) -> list[Trial]:
        """Trials of inputs that differ by rounding. At a hypothesis's edge, one may miss it."""
        instances = [nudged(trial.instance, sign) for sign in (1, -1)]
        with evaluation(PRECISIONS[0]), suppress(Unsupported):
            # What a strategy computed may be far from what it stands for.
            meant = lower(self._real_instance(trial), lift)
            if not tape.same(meant, trial.instance, 1e-9):
                instances.append(meant)
        others = [self._again(trial, instance) for instance in instances]
        return [other for other in others if other.comparisons]

    def _violation_in_floats(self, trial: Trial, grounds: Grounds) -> Trial:
        with (calls := Calls()).watching():
            self._again(trial, trial.instance)
        if calls.uses_torch:
            with doubled(calls):
                trial = self._again(trial, trial.instance)
            if trial.status != "fails":
                status = "nan" if trial.error else trial.status
                return replace(trial, status=status, grounds=grounds)
        try:
            with doubled(calls, blurred=True) if calls.uses_torch else nullcontext():
                others = self._neighbours(trial)
        except Unmet:
            return replace(trial, status="unmet", comparisons=(), grounds=grounds)
        except Undecided:
            status = "doubtful" if is_plain(trial) else "tied"
            return replace(trial, status=status, grounds=grounds)
        # A nudge is too small to show the steps in which 1 + x moves at a tiny x.
        cancelled = trial.worst.measured.kind != "integer" and (
            trial.worst.relative_excess < 2.0**-48 * cancellation(trial.instance)
            or trial.worst.excess < FLOAT_ALLOWANCE
        )
        infinite = any(abs(c.limit.best - c.measured.best) == math.inf for c in trial.comparisons)
        if not stands(trial, others):
            # A jump, where it fails on one side or at one point, is no rounding.
            jump = grounds.bits or any(steady(trial, [other]) for other in others)
            status = "doubtful" if is_plain(trial) and jump and not cancelled else "tied"
        elif doubt := grounds.doubt or ("" if grounds.bits else calls.doubt):
            status, grounds = "doubtful", replace(grounds, doubt=doubt)
        else:  # with bits, balls could not decide a branch
            status = "doubtful" if grounds.bits or infinite or cancelled else "fails"
        return replace(trial, status=status, grounds=grounds)

    def _without_balls(self, trial: Trial, grounds: Grounds) -> Trial:
        if trial.error:
            raise trial.error
        if (status := trial.status) == "fails":
            return self._violation_in_floats(trial, grounds)
        if any(abs(c.limit.best - c.measured.best) == math.inf for c in trial.comparisons):
            status = "nan"
        elif status == "holds" and trial.slow:  # an extreme's bound is for the floats it was given
            status = "open"
        return replace(trial, status=status, grounds=grounds)

    def _verified(self, trial: Trial, settled: Trial, grounds: Grounds) -> Trial:
        """A trial that passed through a call that can fail, without trusting that call."""
        exact, state, wary = self._in_balls(trial, grounds.bits, wary=WARY)
        if exact and state.attained:
            deep = self._in_balls(trial, grounds.bits, wary=DEEP)[0]
            exact = exact if deep and deep.status == exact.status else None
        if exact and exact.status in ("fails", "holds", "unmet"):
            return replace(settled, status=exact.status, comparisons=exact.comparisons)
        if settled.status != "fails":
            return settled
        doubt = wary.doubt or ", ".join(filter(may_fail, grounds.allowances))
        return replace(settled, status="doubtful", grounds=replace(grounds, doubt=doubt))

    def __call__(self, trial: Trial) -> Trial:
        if 0 in trial.looks:
            before, instance = self.looks.work, trial.instance
            trial = self.looks.confirm(trial, lambda: run_in_floats(self.claim, instance))
            self.work += self.looks.work - before
        settled, state = self._settle(trial)
        if state.fallible and (grounds := settled.grounds) and grounds.bits:
            # A missed peak can hide a violation, too. That is slow to see, so few passes are tried.
            passes = settled.status == "holds" and "scipy.integrate.quad" in grounds.allowances
            self.integrals += passes
            if settled.status == "fails" or (passes and self.integrals <= INTEGRALS):
                settled = self._verified(trial, settled, grounds)
        if trial.looks and settled.status in ("open", "tied"):
            unsteady = trial.status == "fails" and not (settled.grounds and settled.grounds.bits)
            if confirming.surprise(settled) > confirming.LIKELY * (not unsteady):
                settled = replace(settled, status="doubtful")
        if trial.status == "fails" and settled.status != "fails":
            again = self._again(trial, trial.instance)
            if again.status != "fails" and not again.error:
                raise ValueError("the claim gives two results for one instance; seed what it draws")
        return settled

    def _settle(self, trial: Trial) -> tuple[Trial, Evaluation]:
        for bits in PRECISIONS:
            exact, state, grounds = self._in_balls(trial, bits)
            if grounds.obstacle:
                return self._without_balls(trial, grounds), state
            blurred = state.rounded or bool(state.allowances)  # more bits cannot narrow those
            if not _undecided(exact) or (bits > PRECISIONS[0] and (blurred or state.work > HEAVY)):
                break
        return self._judge(trial, exact, state, grounds), state

    def _judge(
        self, trial: Trial, exact: Trial | None, state: Evaluation, grounds: Grounds
    ) -> Trial:
        blurred, bits = state.rounded or bool(state.allowances), grounds.bits
        if trial.error and (not exact or exact.status == "nan" or state.singular):
            raise trial.error
        if (
            _undecided(exact)
            and blurred
            and trial.status == "fails"
            and (not exact or "tied" not in exact.premises)
        ):
            # Balls swell in a long recursion, which single points do not. But a count, such as a
            # rank, that balls could not decide is moved the same way by every nudge.
            moved = [self._in_balls(trial, bits, nudge)[0] for nudge in (1, -1)]
            if (exact or trial.worst.measured.kind != "integer") and steady(trial, moved):
                return replace(trial, grounds=grounds)
        if not exact or (exact.status == "nan" and trial.status != "nan" and not state.singular):
            return self._without_balls(trial, grounds)
        disputed = exact.status == "tied" and trial.status == "fails" and not blurred
        if disputed and not abs(exact.worst.gap) < trial.worst.excess:
            return self._without_balls(trial, grounds)  # too wide to show it to be rounding
        status, tolerance = exact.status, TOLERATED * state.fallible
        # Wide balls may hide a plain violation. What cancellation made would move with its inputs.
        if status == "tied" and trial.status == "fails" and is_plain(trial, tolerance):
            others = (self._again(trial, nudged(trial.instance, sign)) for sign in (1, -1))
            status = "doubtful" if any(steady(trial, [other]) for other in others) else status
        return replace(
            trial, status=status, comparisons=exact.comparisons, error=None, grounds=grounds
        )
