"""Fresh draws for an instance that the attack chose."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import median

from priorcheck.empirical.engine.estimates import drawing
from priorcheck.empirical.engine.estimates.intervals import Caveat
from priorcheck.empirical.engine.sides import Noise
from priorcheck.empirical.engine.trials import Trial

SUSPECT, LIKELY = 0.5, 0.75  # of the way to a violation: about 3 and 4.5 standard errors
WORK = 10_000  # operations on balls that a look at the full number of draws counts as


def noises(trial: Trial) -> list[Noise]:
    return [comparison.noise for comparison in trial.comparisons if comparison.noise]


def surprise(trial: Trial) -> float:
    return max((noise.surprise for noise in noises(trial)), default=-math.inf)


def caveat(trial: Trial) -> Caveat:
    return max((noise.caveat for noise in noises(trial)), default=Caveat.NONE)


def blur(trial: Trial) -> float:
    """The error that its intervals could hide, as a share of the sides."""
    return max(noise.error / noise.scale if noise.scale else math.inf for noise in noises(trial))


def usual_size(trials: Sequence[Trial]) -> float:
    """The median size of the sides that are estimated."""
    return median([max(x.scale for x in found) for t in trials if (found := noises(t))] or [0])


class Looks:
    """Counts the fresh looks of one check, which share its false-alarm rate."""

    def __init__(self) -> None:
        self.count, self.work, self.usual = 0, 0, 0.0

    def confirm(self, trial: Trial, run: Callable[[], Trial]) -> Trial:
        """The same instance on draws that did not choose it, more of them while it is undecided."""
        for doublings in (-4, 0, 2, drawing.MOST):
            self.count += 1
            self.work += int(WORK * 2.0**doublings)
            with drawing.planned(drawing.Plan(drawing.plan.get().seed, self.count, doublings)):
                again = replace(run(), choices=trial.choices, stream=trial.stream)
            undecided = again.status in ("open", "doubtful")
            # What may be unseen falls faster than the noise does, so more draws may resolve it.
            small = all(max(x.error, x.scale) < self.usual / 10 for x in noises(again))
            settled = surprise(again) < SUSPECT and (small or not caveat(again).hides)
            if not undecided or (doublings >= 0 and settled):
                break
        return again


def finalists(trials: Sequence[Trial]) -> list[int]:
    """Those worth fresh draws: nearest to a violation, most sharply seen, or with a heavy tail."""
    known = [i for i, trial in enumerate(trials) if noises(trial) and not trial.grounds]
    clear = [i for i in known if not caveat(trials[i]) and surprise(trials[i])]
    chosen = sorted(clear, key=lambda i: -surprise(trials[i]))[:2]
    undecided = [i for i in clear if trials[i].status == "open"]
    chosen += sorted(undecided, key=lambda i: blur(trials[i]))[:1]
    for kind in (Caveat.HEAVY, Caveat.RARE):
        # Draws that few may be all that such an instance lacks. Those with hits come first.
        weak = [i for i in known if caveat(trials[i]) == kind]
        weak.sort(key=lambda i: (-surprise(trials[i]), -max(n.scale for n in noises(trials[i]))))
        chosen += weak[: 2 if kind == Caveat.HEAVY else 1]
    unseen = [i for i in known if caveat(trials[i]).hides]
    chosen += sorted(unseen, key=lambda i: -max(n.error for n in noises(trials[i])))[:1]
    return list(dict.fromkeys(chosen))
