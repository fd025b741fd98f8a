"""Verdicts on claims that hold with a stated probability."""

import numpy as np

from priorcheck.empirical.engine import evidence
from priorcheck.empirical.engine.attempts import BUDGET
from priorcheck.empirical.engine.claims import Claim, Instance
from priorcheck.empirical.engine.estimates import confirming, support
from priorcheck.empirical.engine.findings import Finding, Verdict
from priorcheck.empirical.engine.rechecking import Recheck, run_in_floats
from priorcheck.empirical.engine.trials import tally
from priorcheck.empirical.engine.witnesses import Case, Witness, case_of
from priorcheck.empirical.runtime import Effort, stream
from priorcheck.empirical.runtime.digits import up
from priorcheck.empirical.runtime.exhibits import Exhibit, Row
from priorcheck.theory import binomial


def nth_draw(claim: Claim, seed: int, number: int) -> Instance:
    assert claim.draw is not None
    return claim.draw(stream(seed, claim.id, number))


def check_random(claim: Claim, effort: Effort, seed: int) -> Finding:
    assert claim.probability is not None
    draws, rate = claim.planned_draws(effort), 1 - claim.probability
    needed = binomial.failures_to_refute(draws, rate)
    trials, cases, recheck = [], list[Case](), Recheck(claim)
    for number in range(draws):
        trial = run_in_floats(claim, nth_draw(claim, seed, number))
        # Only a witness's failures count towards its test, so later ones are left as they are.
        delicate = any(comparison.delicate for comparison in trial.comparisons)
        due = trial.status in ("fails", "nan") or (delicate and recheck.work < BUDGET)
        undecided = bool(trial.looks) and trial.status in ("open", "doubtful")
        if trial.error or ((due or undecided) and len(cases) < needed):
            trial = recheck(trial)
        # An estimate that cannot tell must not count as a success. An identity never can.
        if trial.status == "open" and any(
            c.status == "open" and c.noise and (c.noise.caveat or c.relation != "≈")
            for c in trial.comparisons
        ):
            trial.status = "doubtful"
        if trial.status == "fails" and len(cases) < needed:
            cases.append(case_of(claim, trial, number))
        trials.append(trial.light())

    counts = tally(trials)
    met, failures = counts["hypotheses_met"], counts["violations"]
    # Refuting counts against all draws and supporting against those that met the hypotheses, so
    # each stands whether or not the probability is conditional on them.
    suspect = failures + counts["uncertain_violations"]
    bound, p_value = binomial.rate_at_most(suspect, met), binomial.p_value(failures, draws, rate)
    statistics = {
        **counts,
        "claimed_failure_rate": rate,
        "failure_rate_at_most": bound,
        "p_value": p_value,
    }
    seen = f"{suspect:,} of {met:,} draws failed"
    if met < draws:
        seen += f" ({draws - met:,} more missed the hypotheses)"
    if suspect > failures:
        seen += f", {suspect - failures:,} of them not certainly"

    verdict: Verdict = "inconclusive"
    witness = None
    if failures >= needed:
        verdict, witness = "refuted", Witness(claim.id, claim.digest, cases, draws, seed)
        summary = (
            f"{seen}, against a claimed rate of {rate:.3g} (p ≤ {up(max(p_value, 1e-300), 2)})."
        )
    elif counts["nan"]:
        summary = f"A value was NaN or overflowed in {counts['nan']:,} of {draws:,} draws."
    elif bound > rate:
        summary = f"{seen}: the rate may be as high as {up(bound, 2)}, and {rate:.3g} is claimed."
    else:
        verdict = "supported"
        if counts["search_only"] and not any(map(confirming.noises, trials)):
            seen += f", search only in {counts['search_only']:,}"
        summary = f"{seen}: the rate is at most {up(bound, 2)}, within the claimed {rate:.3g}."

    rows = [
        Row(
            "failure rate", f"≤ {rate:.3g}", f"{suspect}/{met}; ≤ {up(bound, 2)} at 95%", "estimate"
        )
    ]
    if worsts := [trial.worst for trial in trials if trial.comparisons and trial.status != "nan"]:
        worsts.sort(key=lambda comparison: comparison.relative_excess)
        typical = worsts[int(np.ceil(claim.probability * len(worsts))) - 1]
        rows.insert(0, evidence.row(typical, f"at the {100 * claim.probability:g}% quantile"))
        statistics |= typical.record()
    refuting = (
        f"Refuting takes {needed:,} certain failures"
        if needed <= draws
        else "They are too few to refute"
    )
    method = (
        f"{draws:,} independent draws, a number fixed beforehand. {refuting} (exact binomial test, "
        "false-alarm rate 1e-6); supporting takes a 95% Clopper–Pearson bound within the claimed rate."
    )
    exhibit = Exhibit(rows, evidence.exhibit(trials).charts)
    finding = Finding(
        claim.id, verdict, summary, method, statistics, exhibit=exhibit, witness=witness
    )
    return support.qualified(finding, trials, 1)
