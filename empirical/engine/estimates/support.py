"""What the estimates behind a finding show, and what they leave open."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from priorcheck.empirical.engine.estimates.confirming import blur, caveat, noises, usual_size
from priorcheck.empirical.engine.estimates.intervals import Caveat
from priorcheck.empirical.engine.findings import Finding
from priorcheck.empirical.engine.trials import Trial
from priorcheck.empirical.runtime.digits import up


def _visible(trials: Sequence[Trial]) -> str:
    """The median error that their intervals could show."""
    errors = [max(noise.error for noise in noises(trial)) for trial in trials]
    share = median(map(blur, trials))
    draws = int(median(noises(trial)[0].draws for trial in trials))
    size = up(median(errors), 2) + (f" ({up(100 * share, 2)}%)" if share < 0.5 else "")
    where = f"at {len(trials):,} instances (median)" if trials[1:] else "at one instance"
    return f"{size} with {draws:,} draws {where}"


def qualified(finding: Finding, trials: Sequence[Trial], enough: int) -> Finding:
    """Support that rests on estimates says what they could have seen, or is withdrawn."""
    if not (estimated := [trial for trial in trials if noises(trial)]):
        return finding
    weak = [trial for trial in estimated if caveat(trial)]
    clear = [trial for trial in estimated if not caveat(trial)]
    method = "A violation by an estimate counts only on fresh draws, at a false-alarm rate of 1e-6."
    if any(x["witness"].get("assumed") for trial in trials for x in trial.searches.entries):
        method += (
            " The function could not be bounded on intervals, so that rate assumes that no draw is "
            "much larger than those tried in the far tails of its random numbers."
        )
    # An interval that straddles its limit is no bracket that was left to a search.
    searched = sum(
        any(c.status == "open" and not c.noise for c in trial.comparisons) for trial in trials
    )
    counts = {"estimated": len(estimated), "unresolved": len(weak), "search_only": searched}
    finding = replace(
        finding,
        method=f"{finding.method} {method}".strip(),
        statistics={**finding.statistics, **counts},
    )
    if finding.verdict != "supported":
        return finding
    reasons = " or ".join(kind.words for kind in sorted({caveat(trial) for trial in weak}))
    unresolved = f"In {len(weak):,} of {len(estimated):,} instances nothing is shown: {reasons}."
    heavy = any(caveat(trial) == Caveat.HEAVY and trial.grounds for trial in weak)
    # Near a zero of both sides a little may stay unseen, but not as much as the sides usually are.
    usual = usual_size(estimated)
    heavy |= any(
        noise.caveat.hides and not noise.error <= usual / 10
        for trial in weak
        for noise in noises(trial)
        if trial.grounds
    )
    if heavy or (weak and len(clear) < enough):
        return replace(finding, verdict="inconclusive", summary=unresolved)
    groups = [[t for t in clear if bool(t.grounds) == fresh] for fresh in (True, False)]
    seen = ", and of ".join(_visible(group) for group in groups if group)
    summary = f"{finding.summary} The estimates could have shown an error of {seen}."
    return replace(finding, summary=f"{summary} {unresolved}" if weak else summary)
