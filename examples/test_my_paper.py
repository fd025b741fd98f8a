"""Keep it true: run `pytest test_my_paper.py` whenever the paper or its code changes."""

from hypothesis import given, settings
from my_lemma import wide_layers

import priorcheck as pc


def test_the_lemma():
    pc.testing.assert_claim(wide_layers)


@settings(deadline=None, derandomize=True)
@given(pc.testing.generators([3, 20, 50]), pc.testing.rngs())
def test_my_gradient(G, rng):
    b, x = rng.normal(size=50), rng.normal(size=3)
    pc.testing.check_gradient(
        lambda x: pc.risk(G, b, x), lambda x: 2 * (G(x) - b) @ G.jacobian(x), x
    )
