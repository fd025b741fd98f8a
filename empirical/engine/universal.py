"""Verdicts on claims that admit no exception: for-all claims, finite lists of cases, and proofs."""

from collections.abc import Sequence
from dataclasses import replace

from priorcheck.empirical.engine import evidence
from priorcheck.empirical.engine.attack.tidying import tidied
from priorcheck.empirical.engine.attempts import BUDGET, ENOUGH, Attempts
from priorcheck.empirical.engine.claims import Claim
from priorcheck.empirical.engine.estimates import support
from priorcheck.empirical.engine.findings import Finding, Verdict
from priorcheck.empirical.engine.proving import upgraded
from priorcheck.empirical.engine.rechecking import run_in_floats
from priorcheck.empirical.engine.trials import Trial, tally, tightest
from priorcheck.empirical.engine.unenclosed import is_plain
from priorcheck.empirical.engine.witnesses import Witness, case_of, describe
from priorcheck.empirical.runtime import Effort, stream


def _at(trial: Trial, digits: int = 6) -> str:
    return f" at {describe(trial.instance, digits)}" if trial.instance else ""


def _room(trial: Trial) -> str:
    worst = trial.worst
    if worst.trivial:
        return "both sides were always 0"
    if worst.noise:
        shown = not worst.noise.caveat
        return f"{worst}{_at(trial)}" if shown else "the tightest is unresolved"
    if worst.status == "tied" and is_plain(trial):
        return f"the sides are within their errors of each other{_at(trial)}"
    if worst.relation == "≈":
        return f"the sides differ most{_at(trial)}, where {worst}"
    if worst.status == "tied" or (worst.excess >= 0 and (worst.gap is None or not worst.gap < 0)):
        return f"no room is left{_at(trial)}, where {worst}"
    share = (
        ""
        if worst.limit.is_zero or worst.measured.is_zero
        else f" ({-100 * worst.relative_excess:.3g}%)"
    )
    return f"the least room is {worst.distance}{share}{_at(trial)}, where {worst}"


def _undecided(trial: Trial) -> str:
    text = f"A likely violation{_at(trial)} is undecided"
    if trial.grounds and trial.grounds.doubt:
        return f"{text}, since it rests on {trial.grounds.doubt}, which can fail: {trial.worst}."
    cause = "the draws" if trial.looks else "an open bracket or by rounding"
    return f"{text}, by {cause}: {trial.worst}."


def _conclude(attempts: Attempts, enough: int, method: str) -> Finding:
    claim, trials = attempts.claim, attempts.finish()
    counts, extreme = tally(trials), tightest([t for t in trials if t.grounds])
    met, unmet = counts["hypotheses_met"], sum(trial.status == "unmet" for trial in trials)
    skipped = len(trials) - met - unmet
    statistics: dict[str, float] = {**counts, "rounding_artefacts": attempts.artefacts}
    if extreme:
        statistics |= extreme.worst.record()
    verdict: Verdict = "inconclusive"
    witness = None
    if extreme and counts["violations"]:
        extreme = tidied(attempts, extreme) if extreme.choices else extreme
        statistics |= extreme.worst.record()
        near = extreme.worst.relative_excess < 1e-4
        verdict = "refuted"
        summary = f"Counterexample{_at(extreme, 17 if near else 6)}: {extreme.worst}."
        witness = Witness(claim.id, claim.digest, [case_of(claim, extreme)])
        method += f" The violation was confirmed {extreme.grounds}."
    elif counts["nan"]:
        first = next(trial for trial in trials if trial.status == "nan")
        summary = f"A value was NaN or overflowed in {counts['nan']:,} of {len(trials):,} instances"
        summary += f", first{_at(first)}." if first.instance else "."
    elif extreme and counts["uncertain_violations"]:
        summary = _undecided(extreme)
    elif met + (skipped if met and attempts.artefacts else 0) < enough:
        summary = f"Only {met} of {len(trials):,} instances met the hypotheses."
        if met == len(trials):
            summary = f"Only {met} instances were tried, and support takes {enough}."
    else:
        verdict, summary = "supported", f"No violation in {met:,} instance{'s' * (met > 1)}"
        if unmet:
            summary += f" ({unmet:,} more missed the hypotheses)"
        if counts["search_only"] and not (extreme and extreme.looks):
            summary += f", search only in {counts['search_only']:,}"
        summary += f"; {_room(extreme)}." if extreme else "."
        if attempts.artefacts:
            method += f" {attempts.artefacts:,} failed in floats, but by no more than rounding."
        if skipped:
            method += f" {skipped:,} more of the same sorts were set aside."
    exhibit = evidence.exhibit(trials)
    finding = Finding(
        claim.id, verdict, summary, method.strip(), statistics, exhibit=exhibit, witness=witness
    )
    return support.qualified(finding, trials, enough)


def check_forall(claim: Claim, effort: Effort, seed: int) -> Finding:
    from priorcheck.empirical.engine.attack.stages import attack

    attempts = Attempts(claim)
    method = attack(claim, claim.planned_draws(effort), stream(seed, claim.id), attempts)
    reach = attempts.reach
    # A small finite domain has fewer instances than that to offer.
    enough = min(ENOUGH, len(attempts.trials) // 2 + 1) if reach.exhausted else ENOUGH
    finding = upgraded(claim, _conclude(attempts, 0 if reach.shortfall else enough, method))
    if finding.verdict != "supported":
        return finding
    if reach.shortfall:
        return replace(finding, verdict="inconclusive", summary=reach.shortfall)
    return replace(finding, summary=f"{finding.summary} {reach.limits}".strip())


def _kinds(trials: Sequence[Trial]) -> set[str]:
    return {comparison.measured.kind for trial in trials for comparison in trial.comparisons}


def _is_proof(trial: Trial) -> bool:
    """Whether a rechecked trial rests only on certified brackets and on enclosed arithmetic."""
    if trial.status == "unmet" or not (trial.comparisons or trial.steps):
        return bool(trial.grounds and (trial.grounds.self_contained or trial.searches.entries))
    enclosed = trial.grounds is not None and trial.grounds.self_contained
    if trial.comparisons and trial.grounds and trial.grounds.obstacle:
        return False  # a certified bracket was compared with a limit that rounding may have moved
    return trial.status == "holds" and all(
        comparison.strictly
        and (
            comparison.measured.kind == "certified"
            or (enclosed and comparison.measured.kind == "exact")
        )
        and (comparison.limit.kind != "unproved" or comparison.limit.ball is not None)
        for comparison in trial.comparisons
    )


def _straddles(trial: Trial) -> bool:
    """Whether a bracket has its two ends on either side of a limit."""
    return any(c.status == "open" and not c.noise for c in trial.comparisons)


def check_cases(claim: Claim, effort: Effort, seed: int) -> Finding:
    attempts, provable, simulated = Attempts(claim), True, False
    assumptions = set[str]()
    for instance in claim.cases or [{}]:
        trial = attempts.recheck.recursions(run_in_floats(claim, instance))
        kinds = _kinds([trial])
        assumptions |= trial.searches.assumptions
        provable &= not (kinds & {"float", "unproved"} or trial.looks)
        suspect = trial.status not in ("holds", "open") or any(
            c.delicate for c in trial.comparisons
        )
        due = suspect or provable or bool(trial.looks) or attempts.recheck.work < BUDGET
        if due and (trial.comparisons or not trial.steps) and not attempts.refuted:
            trial = attempts.settle(trial)
        provable &= not (trial.slow and trial.status == "unmet")
        simulated |= "integer" in kinds and bool(trial.grounds and trial.grounds.sampled)
        attempts.keep(trial)

    trials = attempts.trials
    steps = [step for trial in trials for step in trial.steps]
    comparisons = sum(len(trial.comparisons) for trial in trials)
    parts = []
    if steps:
        tools = " and ".join(sorted({step.tool for step in steps}, reverse=True))
        parts.append(f"{len(steps)} steps checked by {tools}")
    if comparisons:
        parts.append(f"{comparisons:,} comparison{'s' * (comparisons > 1)}")
    extent = f" over all {len(trials):,} listed cases" if claim.cases else ""
    method = f"{' and '.join(parts)}{extent}." if parts else ""
    finding = replace(_conclude(attempts, 1, method), steps=steps)
    if finding.verdict != "supported":
        return finding
    if stuck := [step for step in steps if not step.holds]:
        summary = f"A step of the proof did not go through: {stuck[0].statement}."
        return replace(finding, verdict="inconclusive", summary=summary)
    if simulated:
        summary = (
            "The count comes from one simulation, which shows nothing about what it did not draw. "
            "State the claim with forall= or probability=."
        )
        return replace(finding, verdict="inconclusive", summary=summary)
    if straddling := [trial for trial in trials if _straddles(trial)]:
        sides = next(c for c in straddling[0].comparisons if c.status == "open" and not c.noise)
        summary = (
            f"A bracket has ends on both sides of the limit{_at(straddling[0])}: {sides}. "
            "The search found no violation, but the proved end does not rule one out."
        )
        return replace(finding, verdict="inconclusive", summary=summary)
    if provable and all(map(_is_proof, trials)):
        trusted = f" It takes on trust that {'; '.join(sorted(assumptions))}." * bool(assumptions)
        return replace(finding, verdict="proved", summary=method + trusted)
    return finding
