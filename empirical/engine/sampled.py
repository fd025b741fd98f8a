"""Verdicts on claims that hold with a stated probability."""

import heapq
import math
from collections import Counter
from collections.abc import Callable

import numpy as np

from priorcheck.empirical.engine import evidence
from priorcheck.empirical.engine.attempts import BUDGET
from priorcheck.empirical.engine.claims import Claim, Instance
from priorcheck.empirical.engine.comparisons import Comparison
from priorcheck.empirical.engine.estimates import confirming, support
from priorcheck.empirical.engine.findings import Finding, Verdict
from priorcheck.empirical.engine.rechecking import Recheck, run_in_floats
from priorcheck.empirical.engine.trials import Trial, counted, tightness, underflows
from priorcheck.empirical.engine.witnesses import Case, Witness, case_of
from priorcheck.empirical.runtime import Effort, progress, stream
from priorcheck.empirical.runtime.digits import up
from priorcheck.empirical.runtime.exhibits import Exhibit, Row
from priorcheck.theory import binomial

KEPT = 5_000  # of the first trials, and of the worst later ones


class _Seen:
    """What a verdict and its figure need of the trials, in memory that does not grow with them."""

    def __init__(self) -> None:
        self.statuses, self.first, self.compared = Counter[str](), list[Trial](), 0
        self.estimated, self.tightest = list[Trial](), list[Trial]()
        self.record: tuple[object, ...] = ()
        self.worst: list[tuple[float, int, Comparison]] = []  # a heap

    def add(self, trial: Trial) -> None:
        self.statuses[trial.status] += 1
        if confirming.noises(trial):  # each of these took thousands of draws of its own
            self.estimated.append(trial.light())
        if not trial.comparisons or trial.status == "nan":
            return
        self.compared += 1
        if len(self.first) < KEPT:
            self.first.append(trial.light())
        elif not self.tightest or tightness(trial) > self.record:
            rank = tightness(trial, underflows(trial))
            if not self.tightest or rank > self.record:
                self.tightest, self.record = [trial.light()], rank
        entry = (worst := trial.worst).relative_excess, self.compared, worst
        (heapq.heappush if len(self.worst) < KEPT else heapq.heappushpop)(self.worst, entry)

    def quantile(self, share: float) -> Comparison:
        """Among all draws if it lies in their kept tail, and otherwise among the first."""
        if (above := self.compared - math.ceil(share * self.compared)) < len(self.worst):
            return sorted(self.worst)[-1 - above][2]
        worsts = sorted((trial.worst for trial in self.first), key=lambda c: c.relative_excess)
        return worsts[math.ceil(share * len(worsts)) - 1]


def nth_stream(claim: Claim, seed: int, number: int) -> Callable[[], np.random.Generator]:
    return lambda: stream(seed, claim.id, number)


def nth_draw(claim: Claim, seed: int, number: int) -> Instance:
    assert claim.draw is not None
    return claim.draw(nth_stream(claim, seed, number)())


def check_random(claim: Claim, effort: Effort, seed: int) -> Finding:
    assert claim.probability is not None
    draws, rate = claim.planned_draws(effort), 1 - claim.probability
    needed = binomial.failures_to_refute(draws, rate)
    trials, cases, recheck = _Seen(), list[Case](), Recheck(claim)
    for number in range(draws):
        if not number % 16:
            progress.report(f"Checking {claim.id}", f"{number:,} of {draws:,} draws")
        trial = run_in_floats(claim, nth_draw(claim, seed, number))
        # Only a witness's failures count towards its test, so later ones are left as they are.
        delicate = any(comparison.delicate for comparison in trial.comparisons)
        due = trial.status in ("fails", "nan") or (delicate and recheck.work < BUDGET)
        undecided = bool(trial.looks) and trial.status in ("open", "doubtful")
        if trial.error or ((due or undecided) and len(cases) < needed):
            trial.stream = nth_stream(claim, seed, number)
            trial = recheck(trial)
        # An estimate that cannot tell must not count as a success. An identity never can.
        if trial.status == "open" and any(
            c.status == "open" and c.noise and (c.noise.caveat or c.relation != "≈")
            for c in trial.comparisons
        ):
            trial.status = "doubtful"
        if trial.status == "fails" and len(cases) < needed:
            cases.append(case_of(claim, trial, number))
        trials.add(trial)

    counts = counted(trials.statuses)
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
        if counts["search_only"] and not trials.estimated:
            seen += f", search only in {counts['search_only']:,}"
        summary = f"{seen}: the rate is at most {up(bound, 2)}, within the claimed {rate:.3g}."

    rows = [
        Row(
            "failure rate", f"≤ {rate:.3g}", f"{suspect}/{met}; ≤ {up(bound, 2)} at 95%", "estimate"
        )
    ]
    if trials.compared:
        typical = trials.quantile(claim.probability)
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
    exhibit = Exhibit(rows, evidence.exhibit(trials.first + trials.tightest).charts)
    finding = Finding(
        claim.id, verdict, summary, method, statistics, exhibit=exhibit, witness=witness
    )
    return support.qualified(finding, trials.estimated, 1)
