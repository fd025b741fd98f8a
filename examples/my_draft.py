"""The draft that docs/tutorial.md repairs."""

import math

from hypothesis import strategies as st

import priorcheck as pc

ANGLES = st.floats(0, math.pi, exclude_min=True)


@pc.claim("draft.shrinks", forall={"theta": ANGLES}, title="Lemma 2, as drafted")
def drafted(theta):
    r"""For $0 < \theta \le \pi$, a layer's angle map has $g(\theta) \le \theta - \theta^2/8$."""
    return pc.at_most(pc.theory.angle_map(theta), theta - theta**2 / 8)


@pc.claim("draft.shrinks.repaired", forall={"theta": ANGLES}, title="Lemma 2")
def repaired(theta):
    r"""For $0 < \theta \le \pi$, it has $g(\theta) \le \theta - \frac{\theta^2}{3\pi}$."""
    return pc.at_most(pc.theory.angle_map(theta), theta - theta**2 / (3 * math.pi))
