"""The NumPy reference on CuPy arrays, against itself on the CPU."""

import json
import sys

import numpy as np
import pytest
from oracles import gain, wdc_deviation

import priorcheck as pc
from priorcheck.empirical.landscapes.surface import surface
from priorcheck.empirical.optimisers.crowd import climb
from priorcheck.kernels import jit, reference


def test_the_batched_wdc_objective(cupy, rng):
    columns, mass, points = rng.normal(size=(4, 50)) / 2, rng.random(50), rng.normal(size=(5, 3, 4))
    points /= np.linalg.norm(points, axis=-1, keepdims=True)
    values, gradients = reference.smoothed_deviation(
        *map(cupy.asarray, (columns, mass, points)), 0.3
    )
    for point, value, gradient in zip(points, values.get(), gradients.get(), strict=True):
        expected = jit.smoothed_deviation(columns, mass, point, 0.3)
        assert value == pytest.approx(expected[0])
        np.testing.assert_allclose(gradient, expected[1], atol=1e-10)


def test_a_crowd_climbs_alike_on_both(cupy, rng):
    def scores(at, done):
        return -((at * at - 1) ** 2).sum(axis=1) + at[:, 0], -4 * at * (at * at - 1)

    arrays, rates = (rng.normal(size=(30, 4)), rng.random((30, 1))), np.full(20, 0.1)
    there = climb(scores, *map(cupy.asarray, arrays), rates, 3)
    np.testing.assert_allclose(there, climb(scores, *arrays, rates, 3), atol=1e-12)


def test_a_wdc_witness_is_evaluated_on_the_cpu(cupy, rng):
    W = rng.normal(size=(200, 8)) / np.sqrt(200)
    found, plain = pc.wdc(W, effort="quick", device="cuda"), pc.wdc(W, effort="quick")
    assert found.lower == pytest.approx(wdc_deviation(W, **found.witness), rel=1e-12)
    assert found.lower > 0.98 * plain.lower
    assert found.upper == plain.upper


@pytest.mark.parametrize(
    ("prior", "options"),
    [
        (pc.Decoder.random(9, [4, 2, 2], 30), {}),
        (pc.Generator.gaussian([5, 12, 30]), {"over": "differences"}),
        (
            pc.Generator(
                pc.Generator.gaussian([3, 12, 30]).weights, [np.ones(12), None], "sigmoid"
            ),
            {"radius": 2},
        ),
    ],
    ids=["decoder", "differences", "radius"],
)
def test_a_rec_witness_is_evaluated_on_the_cpu(cupy, rng, prior, options):
    A = rng.normal(size=(20, 30)) / np.sqrt(20)
    found, plain = (pc.rec(A, prior, effort="quick", device=d, **options) for d in ("cuda", "cpu"))
    points = [prior(point) for point in found.beta.witness.values()]
    assert gain(A, points[0] - sum(points[1:])) == pytest.approx(found.beta.lower, rel=1e-7)
    assert found.lower > 0.98 * plain.lower
    assert found.upper == pytest.approx(plain.upper, rel=1e-9)


@pytest.mark.parametrize("options", [{}, {"vectors": "laplace", "noise": 0.5}, {"keep": True}])
def test_one_bit_sensing(cupy, rng, options):
    signals = rng.normal(size=(3, 20))
    there, here = (pc.onebit(signals, 30_000, device=d, **options) for d in ("cuda", "cpu"))
    np.testing.assert_allclose(there.b, here.b, atol=1e-10)
    assert (there.clipped, there.bias) == pytest.approx((here.clipped, here.bias))
    assert np.array_equal(there.bits, here.bits)


def test_landscape_grids(cupy, rng):
    G = pc.Generator(pc.Generator.gaussian([2, 8, 12]).weights, [np.ones(8), None], "tanh")
    land = pc.landscape(G, rng.normal(size=12), effort="quick")
    sampled = surface(land, device="cuda")
    np.testing.assert_allclose(sampled.values, pc.risk(G, land.b, sampled.grid), atol=1e-12)
    np.testing.assert_allclose(
        sampled.gradients, pc.risk_gradient(G, land.b, sampled.grid), atol=1e-12
    )


def test_a_finding_records_the_back_end_and_replays_without_it(cupy, rng, monkeypatch):
    W = rng.normal(size=(40, 8))
    searched = pc.claim("a")(lambda: pc.at_most(pc.wdc(W, effort="quick"), 1))
    exact = pc.claim("b")(lambda: pc.at_most(pc.wdc(W[:, :2]), 1))
    finding = pc.check(searched, device="cuda")
    assert (finding.verdict, finding.backend) == ("refuted", "cuda")
    assert pc.check(exact, device="cuda").backend == pc.check(searched).backend == "numba"
    monkeypatch.setitem(sys.modules, "cupy", None)
    assert pc.replay(finding.witness, searched)


def test_the_commands_take_the_device(cupy, cli):
    status, out, _ = cli(
        "wdc", "--rows", 30, "--columns", 7, "--effort", "quick", "--device", "cuda", "--json"
    )
    assert (status, json.loads(out)["lower"] > 0.5) == (0, True)


@pytest.mark.parametrize(
    "command",
    ["wdc --rows 9 --columns 2", "rec --rows 5 --generator 2,9", "landscape", "audit onebit.rho"],
)
def test_a_missing_device_is_an_error_even_where_it_would_go_unused(cli, monkeypatch, command):
    monkeypatch.setitem(sys.modules, "cupy", None)
    status, out, err = cli(*command.split(), "--device", "cuda")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "cupy-cuda12x[ctk]" in err
