import math

import numpy as np
import pytest

import priorcheck as pc
from priorcheck import theory
from priorcheck.empirical.catalogue.netpgd import embeddings
from priorcheck.empirical.catalogue.netpgd import theorem1 as netpgd_theorem1
from priorcheck.empirical.catalogue.netpgd import traces as netpgd_traces
from priorcheck.empirical.solvers.projectors import projector


@pytest.mark.parametrize(
    "claim",
    [
        netpgd_theorem1.theorem1,
        netpgd_theorem1.small_step_repaired,
        netpgd_theorem1.distance_repaired,
    ],
)
def test_a_rate_a_little_too_small_is_refuted(claim):
    assert pc.check(claim.variant(claim.changes[0])).verdict == "refuted"


def test_a_decoder_that_cannot_be_projected_on_is_drawn_again(rng, monkeypatch):
    answers = iter([False, True])
    monkeypatch.setattr(netpgd_traces, "has_exact_projection", lambda D: next(answers))
    netpgd_traces.projectable_decoder(rng, 9, 2, 36)
    assert not list(answers)


def test_bartletts_distortions_are_those_of_gaussian_matrices(rng):
    A = rng.normal(size=(20_000, 12, 2)) / 12**0.5
    direct = np.abs(np.linalg.eigvalsh(A.mT @ A) - 1).max(axis=1)
    drawn = embeddings.distortions(rng, 20_000, 12)
    assert np.quantile(drawn, [0.1, 0.5, 0.9]) == pytest.approx(
        np.quantile(direct, [0.1, 0.5, 0.9]), rel=0.04
    )


def test_the_printed_distance_rate_fails_on_two_lines():
    D, truth, start = netpgd_traces.slowest_start(0.9)
    project = projector(D, np.zeros(0), "exact")
    run = netpgd_traces.trace(
        np.eye(2), D, truth, start, model="linear", eta=0.9, steps=1, project=project
    )
    before, after = netpgd_traces.errors(run, truth)
    along, across = 9.009 - 1 / 9, math.sqrt(80) / 9
    assert after / before == pytest.approx(
        math.hypot(along / 10, across) / math.hypot(along, across)
    )
    printed = theory.loss_rate(0.9, 1, 1, printed=True)
    assert printed < after / before < theory.distance_rate(0.9, 1, 1)
