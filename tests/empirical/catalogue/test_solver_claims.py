import math
from dataclasses import replace

import numpy as np
import pytest

import priorcheck as pc
from priorcheck import theory
from priorcheck.empirical.catalogue.netpgd import theorem1 as netpgd_theorem1
from priorcheck.empirical.catalogue.netpgd import theorem2 as netpgd_theorem2
from priorcheck.empirical.catalogue.netpgd import traces as netpgd_traces
from priorcheck.empirical.solvers.printed import projector


@pytest.mark.parametrize(
    ("claim", "rate"),
    [
        (netpgd_theorem1.theorem1, "loss_rate"),
        (netpgd_theorem1.small_step_repaired, "loss_rate"),
        (netpgd_theorem2.theorem2_repaired, "phase_rate"),
    ],
)
def test_a_rate_five_percent_too_small_is_refuted(claim, rate, monkeypatch):
    claim, right = replace(claim, exhibit=None, draws=2), getattr(theory, rate)
    assert pc.check(claim).verdict == "supported"
    monkeypatch.setattr(theory, rate, lambda *args, **kwargs: 0.95 * right(*args, **kwargs))
    assert pc.check(claim).verdict == "refuted"


def test_the_printed_distance_rate_fails_on_two_lines():
    D, truth, start = netpgd_traces.slowest_start(0.9)
    project = projector(D, np.zeros(0), "exact")
    run = netpgd_traces.trace(np.eye(2), D, truth, start, "linear", 0.9, 1, project)
    before, after = netpgd_traces.errors(run, truth)
    along, across = 9.009 - 1 / 9, math.sqrt(80) / 9
    assert after / before == pytest.approx(
        math.hypot(along / 10, across) / math.hypot(along, across)
    )
    printed = theory.loss_rate(0.9, 1, 1, printed=True)
    assert printed < after / before < theory.distance_rate(0.9, 1, 1)
