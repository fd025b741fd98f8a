"""Checking a witness again, with no search and no fast kernel, trusting only its instance."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from priorcheck.empirical.engine import witnesses
from priorcheck.empirical.engine.claims import Claim, Instance
from priorcheck.empirical.engine.interpreter import check_interpreter
from priorcheck.empirical.engine.rechecking import Recheck, run_in_floats
from priorcheck.empirical.engine.sampled import nth_draw, nth_stream
from priorcheck.empirical.engine.strategies import domains
from priorcheck.empirical.engine.strategies.drawing import redraw
from priorcheck.empirical.engine.witnesses import Case, Witness
from priorcheck.empirical.runtime import one_thread, tape
from priorcheck.empirical.runtime.devices import default_device
from priorcheck.empirical.runtime.progress import shown
from priorcheck.theory import binomial


@dataclass(frozen=True)
class Replay:
    """Whether the witness still refutes its claim, why, and both sides of each stored case."""

    id: str
    confirmed: bool
    reason: str
    cases: Sequence[str]
    notes: Sequence[str]

    def __bool__(self) -> bool:
        return self.confirmed


def _same_types(stored: Any, drawn: Any) -> bool:
    if isinstance(drawn, dict):
        return all(_same_types(stored[name], drawn[name]) for name in drawn)
    if isinstance(drawn, list | tuple):
        return all(map(_same_types, stored, drawn))
    if isinstance(drawn, np.ndarray):
        return isinstance(stored, np.ndarray) and stored.dtype == drawn.dtype
    return isinstance(stored, float) == isinstance(drawn, float | np.floating)


def _same(stored: Instance, drawn: Instance) -> bool:
    return tape.same(stored, drawn) and _same_types(stored, drawn)


def _unchecked(claim: Claim, case: Case) -> list[str]:
    """The arguments whose values do not show whether their strategies can draw them."""
    strategies = claim.forall or {}
    return [
        name
        for name in strategies
        if domains.admits(strategies[name], case.instance.get(name)) is None
    ]


def _why_foreign(claim: Claim, witness: Witness, case: Case) -> str:
    """Why the case is not an instance of the claim, if it is not."""
    if claim.kind == "random":
        known = isinstance(case.draw, int) and 0 <= case.draw < (witness.draws or 0)
        if not known or not _same(case.instance, nth_draw(claim, witness.seed, case.draw or 0)):
            return f"it is not draw {case.draw} of seed {witness.seed}"
    elif claim.kind == "cases":
        if not any(_same(case.instance, listed) for listed in claim.cases or [{}]):
            return "it is none of the listed cases"
    elif claim.forall:
        if case.instance.keys() != claim.forall.keys():
            return "its arguments are not the claim's"
        if outside := domains.outside(claim.forall, case.instance):
            return f"{outside[0]} lies outside the claim's domain"
        if (unchecked := _unchecked(claim, case)) and case.choices is not None:
            drawn = redraw(claim.forall, case.choices)
            for name in unchecked:
                if not _same({name: case.instance[name]}, {name: drawn[name]}):
                    return f"{name} is not what its strategy makes of the stored choices"
        elif unchecked and witness.format > 1 and not claim.aimed:
            return f"the file does not say how the strategy for {unchecked[0]} draws it"
    return ""


def _own(claim: Claim, witness: Witness, case: Case) -> Case:
    """With the claim's own objects: its models and functions, and floats whose origin is known."""
    if claim.kind == "cases":
        candidates = claim.cases or []
    elif not any(isinstance(x, witnesses.Code) for x in case.instance.values()):
        return case
    elif claim.forall and case.choices is not None:
        candidates = [redraw(claim.forall, case.choices)]
    else:
        candidates = [nth_draw(claim, witness.seed, case.draw or 0)] if claim.draw else []
    stored = {name: witnesses.stand_in(x) for name, x in case.instance.items()}
    for own in candidates:
        if _same(stored, {name: witnesses.stand_in(x) for name, x in own.items()}):
            return replace(case, instance=own)
    return case


def _evaluate(claim: Claim, witness: Witness, case: Case, notes: set[str]) -> tuple[bool, str]:
    try:
        if reason := _why_foreign(claim, witness, case := _own(claim, witness, case)):
            return False, reason
        searches = tape.Tape([*case.brackets], notes=notes)
        trial = run_in_floats(claim, case.instance, searches, watch=True)
        trial.choices, trial.stream = case.choices, nth_stream(claim, witness.seed, case.draw or 0)
        trial = Recheck(claim)(trial)
    except (Exception, SystemExit) as error:  # the claim's code, on an altered instance perhaps
        return False, f"the claim raised {type(error).__name__}: {error}"
    if not trial.comparisons:
        return False, "it does not meet the hypotheses"
    for name, stored in case.built.items() if witness.digest == claim.digest else ():
        if not tape.same(stored, trial.variables.get(name), 1e-6, 1e-9):
            return False, f"the claim builds another {name} than the file holds"
    notes.add(f"Evaluated {trial.grounds}.")
    outcome = {"fails": "violated", "holds": "satisfied"}.get(trial.status, "undecided")
    return trial.status == "fails", f"{trial.worst} ({outcome})"


@shown("Replaying")
def replay(witness: Witness | str | os.PathLike[str], claim: Claim) -> Replay:
    """Evaluate a witness, or its file, against the claim that it names, in the real numbers.

    >>> wrong = pc.claim("sixths")(lambda: pc.at_most(7, 6))
    >>> pc.replay(pc.check(wrong).witness, wrong).cases
    ['7 > 6 (violated)']
    """
    if not isinstance(witness, Witness):
        witness = witnesses.load(witness)
    if witness.claim != claim.id:
        raise ValueError(f"the witness is for {witness.claim}, not for {claim.id}")
    check_interpreter()
    seen = set[str]()
    with one_thread(), default_device("cpu"):
        results = [_evaluate(claim, witness, case, seen) for case in witness.cases]
    notes = []
    if witness.digest != claim.digest:
        notes.append("The claim's source has changed since; it was evaluated as it stands now.")
    if claim.kind == "forall" and not claim.forall:
        notes.append("The claim names no domain beyond its hypotheses, which were checked.")
    if witness.cases[0].choices is None:
        for name in _unchecked(claim, witness.cases[0]):
            notes.append(f"The strategy for {name} is opaque, so its domain was not checked.")
    notes += sorted(seen)

    confirmed = claim.kind != "scaling" and all(violated for violated, _ in results)
    reason = "The instance meets the hypotheses and breaks the conclusion."
    if not confirmed:
        reason = "The stored numbers are no counterexample to the claim."
    elif claim.probability is not None:
        failures, draws = len({case.draw for case in witness.cases}), witness.draws or 0
        p_value = binomial.p_value(failures, draws, 1 - claim.probability)
        planned = draws in {
            claim.planned_draws(effort) for effort in ("quick", "normal", "thorough")
        }
        confirmed = planned and p_value <= binomial.FALSE_ALARM
        reason = f"{failures} of {draws} draws fail; at the claimed rate that has probability {p_value:.2g}."
        if not planned:
            reason = f"{draws} is not a number of draws that the claim fixes beforehand."
    if confirmed and claim.every_constant:
        steps = claim.every_constant()
        confirmed = bool(steps) and all(step.holds for step in steps)
        reason += (
            f" The proof that no constant works {'checks' if confirmed else 'does not check'}."
        )
    return Replay(claim.id, confirmed, reason, [text for _, text in results], notes)
