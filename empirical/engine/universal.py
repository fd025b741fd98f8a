"""Verdicts on claims that admit no exception: for-all claims, finite lists of cases, and proofs."""

from collections.abc import Sequence
from dataclasses import replace

from priorcheck.empirical.effort import Effort, stream
from priorcheck.empirical.engine import evidence
from priorcheck.empirical.engine.claims import Claim
from priorcheck.empirical.engine.findings import Finding, Verdict
from priorcheck.empirical.engine.trials import Trial, run, tally, tightest
from priorcheck.empirical.engine.witnesses import Case, Witness, describe

ENOUGH = 20  # instances that meet the hypotheses


def _conclude(claim: Claim, trials: Sequence[Trial], enough: int, method: str) -> Finding:
    counts, extreme = tally(trials), tightest(trials)
    met = counts["hypotheses_met"]
    statistics: dict[str, float] = {**counts}
    if extreme:
        worst = extreme.worst
        statistics |= worst.record()
    verdict: Verdict = "inconclusive"
    witness = None
    if extreme and counts["violations"]:
        verdict, summary = "refuted", f"Counterexample: {extreme.worst}."
        witness = Witness(claim.id, claim.digest, [Case(extreme.instance, list(extreme.brackets))])
    elif counts["nan"]:
        first = describe(next(trial for trial in trials if trial.status == "nan").instance)
        summary = f"A value was NaN or overflowed in {counts['nan']:,} of {len(trials):,} instances"
        summary += f", first at {first}." if first else "."
    elif extreme and counts["uncertain_violations"]:
        summary = f"An open bracket leaves a likely violation undecided: {extreme.worst}."
    elif met < enough:
        summary = f"Only {met} of {len(trials):,} instances met the hypotheses."
    else:
        verdict, summary = "supported", f"No violation in {met:,} instance{'s' * (met > 1)}"
        if met < len(trials):
            summary += f" ({len(trials) - met:,} more missed the hypotheses)"
        if counts["search_only"]:
            summary += f", search only in {counts['search_only']:,}"
        summary += f"; the tightest has {extreme.worst}." if extreme else "."
    exhibit = evidence.exhibit(trials)
    return Finding(claim.id, verdict, summary, method, statistics, exhibit=exhibit, witness=witness)


def check_forall(claim: Claim, effort: Effort, seed: int) -> Finding:
    from priorcheck.empirical.engine.attack import attack

    trials, method = attack(claim, claim.planned_draws(effort), stream(seed, claim.id))
    # A small finite domain has fewer instances than that to offer.
    return _conclude(claim, trials, min(ENOUGH, len(trials) // 2 + 1), method)


def check_cases(claim: Claim, effort: Effort, seed: int) -> Finding:
    trials = [run(claim, instance) for instance in claim.cases or [{}]]
    steps = [step for trial in trials for step in trial.steps]
    comparisons = [comparison for trial in trials for comparison in trial.comparisons]
    parts = []
    if steps:
        tools = " and ".join(sorted({step.tool for step in steps}, reverse=True))
        parts.append(f"{len(steps)} steps checked by {tools}")
    if comparisons:
        parts.append(f"{len(comparisons):,} comparison{'s' * (len(comparisons) > 1)}")
    extent = f" over all {len(trials):,} listed cases" if claim.cases else ""
    method = f"{' and '.join(parts)}{extent}." if parts else ""
    finding = replace(_conclude(claim, trials, 1, method), steps=steps)
    if finding.verdict != "supported":
        return finding
    if stuck := [step for step in steps if not step.holds]:
        summary = f"A step of the proof did not go through: {stuck[0].statement}."
        return replace(finding, verdict="inconclusive", summary=summary)
    if all(comparison.proved for comparison in comparisons):
        return replace(finding, verdict="proved", summary=method)
    return finding
