"""Checking a witness again, with no search and no fast kernel, trusting only its instance."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorcheck.empirical.devices import default_device
from priorcheck.empirical.effort import one_thread
from priorcheck.empirical.engine import binomial, domains, witnesses
from priorcheck.empirical.engine.claims import Claim
from priorcheck.empirical.engine.sampled import nth_draw
from priorcheck.empirical.engine.trials import run
from priorcheck.empirical.engine.witnesses import Case, Witness
from priorcheck.empirical.priors import Prior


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


def _same(stored: Any, drawn: Any) -> bool:
    """Equal but for rounding, which differs between machines."""
    if isinstance(drawn, Prior):
        return type(stored) is type(drawn) and _same(vars(stored), vars(drawn))
    if isinstance(drawn, dict):
        return (
            isinstance(stored, dict)
            and stored.keys() == drawn.keys()
            and all(_same(stored[key], drawn[key]) for key in drawn)
        )
    if isinstance(drawn, list | tuple):
        return (
            isinstance(stored, list | tuple)
            and len(stored) == len(drawn)
            and all(map(_same, stored, drawn))
        )
    if np.asarray(drawn).dtype.kind == "f" and np.shape(stored) == np.shape(drawn):
        scale = np.abs(np.nan_to_num(drawn, posinf=0, neginf=0)).max(initial=0)
        return bool(np.allclose(stored, drawn, rtol=0, atol=1e-12 * scale, equal_nan=True))
    return bool(np.array_equal(stored, drawn))


def _foreign(claim: Claim, witness: Witness, case: Case) -> str:
    """Why the case is not an instance of the claim, if it is not."""
    if claim.kind == "random":
        known = isinstance(case.draw, int) and 0 <= case.draw < (witness.draws or 0)
        if not known or not _same(case.instance, nth_draw(claim, witness.seed, case.draw or 0)):
            return f"it is not draw {case.draw} of seed {witness.seed}"
    elif claim.kind == "cases":
        if not any(_same(case.instance, listed) for listed in claim.cases or [{}]):
            return "it is none of the listed cases"
    elif claim.forall and case.instance.keys() != claim.forall.keys():
        return "its arguments are not the claim's"
    elif outside := domains.outside(claim.forall or {}, case.instance):
        return f"{outside[0]} lies outside the claim's domain"
    return ""


def _evaluate(claim: Claim, witness: Witness, case: Case) -> tuple[bool, str]:
    try:
        if reason := _foreign(claim, witness, case):
            return False, reason
        trial = run(claim, case.instance, case.brackets)
    except Exception as error:  # the claim's own code, on an instance that may have been altered
        return False, f"the claim raised {type(error).__name__}: {error}"
    if not trial.comparisons:
        return False, "it does not meet the hypotheses"
    outcome = {"fails": "violated", "holds": "satisfied"}.get(trial.status, "undecided")
    return trial.status == "fails", f"{trial.worst} ({outcome})"


def replay(witness: Witness | str | os.PathLike[str], claim: Claim) -> Replay:
    """Evaluate a witness, or its file, against the claim that it names."""
    if not isinstance(witness, Witness):
        witness = witnesses.load(witness)
    if witness.claim != claim.id:
        raise ValueError(f"the witness is for {witness.claim}, not for {claim.id}")
    with one_thread(), default_device("cpu"):
        results = [_evaluate(claim, witness, case) for case in witness.cases]
    notes = []
    if witness.digest != claim.digest:
        notes.append("The claim's source has changed since; it was evaluated as it stands now.")
    if claim.kind == "forall" and not claim.forall:
        notes.append("The claim names no domain beyond its hypotheses, which were checked.")
    for name, strategy in (claim.forall or {}).items():
        if domains.admits(strategy, witness.instance.get(name)) is None:
            notes.append(f"The strategy for {name} is opaque, so its domain was not checked.")

    confirmed = claim.kind != "scaling" and all(violated for violated, _ in results)
    reason = "The instance meets the hypotheses and breaks the conclusion."
    if not confirmed:
        reason = "The stored numbers do not violate the claim."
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
