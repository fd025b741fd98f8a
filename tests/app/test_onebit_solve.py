import json

import numpy as np
import pytest
from PIL import Image

import priorcheck as pc

G, X0 = pc.Generator.gaussian([2, 20, 64]), np.array([2, -1])


def test_bits_in_any_form_and_streamed_give_one_answer():
    data = pc.onebit(G(X0), 20_000, keep=True)
    found = [
        pc.solve(data.matrix, bits, G, "onebit", dither=data.dither)
        for bits in (data.bits, data.bits > 0)
    ]
    for solution in [*found, pc.solve(None, data, G, "onebit")]:
        assert solution.status == "certified"
        np.testing.assert_allclose(solution.point, found[0].point, atol=1e-6)
    np.testing.assert_allclose(found[0].point, X0, atol=0.3)


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("onebit", {}, "dither"),
        ("onebit", {"dither": 1, "dithre": 1}, "dithre"),
        ("linear", {"dither": 1}, "dither"),
    ],
)
def test_options_that_do_not_belong_are_refused(model, options, cause):
    with pytest.raises(ValueError, match=cause):
        pc.solve(np.eye(64), np.ones(64), G, model, **options)


def test_the_command_from_bits_and_from_an_image(cli):
    data = pc.onebit(G(X0), 20_000, keep=True)
    np.savez("G.npz", W1=G.weights[0], W2=G.weights[1])
    np.savez("data.npz", A=data.matrix, y=data.bits > 0)
    Image.fromarray(np.uint8(255 * G(X0) / G(X0).max()).reshape(8, 8)).save("x.png")
    common = (
        "solve",
        "--model",
        "onebit",
        "--prior",
        "G.npz",
        "--output",
        "relu",
        "--json",
        "--out",
        "s",
    )
    assert (
        cli(*common, "--matrix", "data.npz", "--measurements", "data.npz", "--dither", data.dither)[
            0
        ]
        == 0
    )
    assert pc.nmse(np.load("s/solution.npz")["signal"], G(X0)) < 0.01
    record = json.loads(cli(*common, "x.png", "--rate", 300)[1])
    assert (record["status"], record["nmse"] < 0.01) == ("certified", True)
    assert cli("solve", "x.png", "--model", "onebit")[0] == 2
