"""The chart for Corollary 1 of the Net-PGD paper."""

import numpy as np

import priorcheck as pc

from .differences import collision


def fading(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    D, difference = collision(rng)
    losses = np.linspace(0, 1, 11)
    matrices = [np.eye(16) - loss * np.outer(difference, difference) for loss in losses]
    series = [
        pc.exhibits.Series(
            "on differences", losses, [pc.rec(A, D, "differences").lower for A in matrices]
        ),
        pc.exhibits.Series("on images", losses, [pc.rec(A, D).lower for A in matrices]),
    ]
    return pc.exhibits.Exhibit(
        charts=[
            pc.exhibits.Chart(
                r"$t$ in $A = I - t\,hh^\top$, $h$ a unit difference", r"exact $\alpha$", series
            )
        ]
    )
