"""Too few by witnesses, enough by proof, and an estimate between them."""

import math
from dataclasses import replace

import numpy as np

from priorcheck.empirical.constants.driver import Witness, measuring
from priorcheck.empirical.constants.lipschitz.quantity import Lipschitz, latent_ball
from priorcheck.empirical.constants.measurements_needed import too_few
from priorcheck.empirical.constants.measurements_needed.curve import crossing, curve
from priorcheck.empirical.constants.measurements_needed.enough import enough
from priorcheck.empirical.constants.measurements_needed.goal import Goal
from priorcheck.empirical.constants.measurements_needed.result import MeasurementsNeeded
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Effort, Job, tape, within


def _search(goal: Goal, job: Job, most: int) -> Witness:
    """Each effort adds a stage to those of the one before, and the best evidence stands."""
    evidence: Witness = {}
    for stage in range(job.by_effort(1, 2, 3)):
        found = curve(goal, job, stage, most)
        aim = crossing(found, goal.alpha) or found[0, -1]
        for rows in sorted({math.ceil(share * aim) for share in too_few.SHARES}, reverse=True):
            if rows <= evidence.get("rows", 0):
                break
            evidence = too_few.refute(goal, job, stage, rows) or evidence
    return {"curve": found, "too_few": evidence}


@tape.search
def measurements_needed(
    generator: Generator,
    alpha: float = 0.5,
    probability: float = 0.9,
    *,
    radius: float | None = None,
    slack: float = 0.0,
    effort: Effort = "normal",
    seed: int = 0,
) -> MeasurementsNeeded:
    """How many rows a Gaussian A needs for set-REC on differences, with that `probability`.

    The goal is √(1 − α)·‖v‖ − slack ≤ ‖Av‖ ≤ √(1 + α)·‖v‖ + slack for every v = G(x) − G(x′), with
    both latents within `radius` if one is given. The result has a number that is `too_few`, by
    witnesses and a binomial test; one that is `enough`, by proof; and an `estimate` between them.
    `pc.plot` draws it.

    >>> found = pc.measurements_needed(pc.Generator.gaussian([2, 10, 30]), effort="quick")
    >>> found.too_few < found.estimate < found.enough, found.enough
    (True, 1224)
    """
    goal = Goal(
        generator,
        within("alpha", alpha, 0.001, 0.999),
        within("probability", probability, 0.5, 1 - 1e-12),
        latent_ball(generator, radius),
        within("slack", slack, 0, 1e60),
    )
    with measuring("measurements_needed", effort, seed, "cpu") as driver, np.errstate(all="ignore"):
        job, netted = driver.job, goal.slack and goal.radius
        steepest = Lipschitz(generator, goal.radius).prove(job).bound if netted else math.inf
        most, method = enough(goal, steepest)
        driver.record |= driver.stored or _search(goal, job, most)
        evidence, found = driver.record["too_few"], np.asarray(driver.record["curve"])
        missed, draws = too_few.confirm(goal, job, evidence) if evidence else (0, 0)
    least, estimate = evidence.get("rows", 0), crossing(found, goal.alpha)
    alphas = np.geomspace(goal.alpha / 2, 0.999, 12)
    return MeasurementsNeeded(
        too_few=least,
        estimate=None if estimate is None else min(max(round(estimate), least + 1), most),
        enough=most,
        papers=math.ceil(generator.latent_dim * generator.depth * math.log(generator.width)) or 1,
        alpha=goal.alpha,
        probability=goal.probability,
        method=method,
        missed=missed,
        draws=draws,
        witness=evidence,
        curve=found,
        proved=np.array([[enough(replace(goal, alpha=x), steepest)[0] for x in alphas], alphas]),
    )
