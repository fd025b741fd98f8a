"""A paper of three claims with its own report:  priorcheck check my_audit.py --out my-report"""

import math

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

PAPER = pc.Paper("draft", "Angles through a ReLU layer", "An example draft, first version")
ANGLES = {"theta": st.floats(0, math.pi)}


def curves(rng):
    theta = np.linspace(0, math.pi, 100)
    series = [
        pc.exhibits.Series("after the layer", theta, [pc.theory.angle_map(t) for t in theta]),
        pc.exhibits.Series("claimed limit", theta, 0.9 * theta, "limit"),
    ]
    return pc.exhibits.Exhibit(charts=[pc.exhibits.Chart(r"$\theta$", "angle", series)])


@pc.claim("draft.lemma1", forall=ANGLES, title="Angles shrink", source="Lemma 1", exhibit=curves)
def shrinks(theta):
    r"""A layer maps the angle $\theta$ to at most $0.9\,\theta$."""
    return pc.at_most(pc.theory.angle_map(theta), 0.9 * theta)


@pc.claim("draft.lemma1.repaired", forall=ANGLES, title="They do not grow", role="repair")
def does_not_grow(theta):
    r"""A layer maps the angle $\theta$ to at most $\theta$."""
    return pc.at_most(pc.theory.angle_map(theta), theta)


@pc.claim(
    "draft.theorem2",
    probability=0.9,
    draw=lambda rng: {"W": rng.normal(size=(400, 2)) / 20},
    title="A wide layer is nearly ideal",
    source="Theorem 2",
)
def wide_layer(W):
    """With probability 0.9, a Gaussian 400 × 2 layer has WDC error at most 0.25."""
    return pc.at_most(pc.wdc(W), 0.25)
