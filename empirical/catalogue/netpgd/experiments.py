"""Table 1 and the experiments of the Net-PGD paper.

The audit ships no data, so it uses a drawn zero. `priorcheck reproduce` judges a real one.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import priorcheck as pc

from ..shared.internals import Array
from . import experiments_exhibits as exhibits
from .contests import against_rivals, image_and_seed, solved_error, start_distance
from .solves import PICTURED, RATES, Task, perform


@pc.claim(
    "netpgd.table1",
    title="A random start meets the condition of Theorem 2",
    source="the sentence under Table 1",
    role="experiment",
    probability=0.5,
    draw=image_and_seed,
    draws=30,
    exhibit=exhibits.over_starts,
)
def table1(image: Array, seed: int) -> pc.Comparison:
    r"""Uniform random initial weights start near enough to $x^*$ for Theorem 2, whose proof needs
    $\delta_i \leq 0.1$.

    This is an observation on the experiments, and no proof rests on it. The table is not in dispute:
    its own $\delta_i$, 0.91 to 0.94, is below the 1 that the sentence asks for, but nine times what
    the proof allows. As there, $\delta_i = \|x^0 - x^T\|/\|x^T\|$ is measured from the last iterate,
    and we take the most favourable $x^T$ that the table admits, within $0.1\|x^*\|$ of $x^*$. Tested
    against probability 0.5, on Appendix C's network and a drawn zero.
    """
    return pc.at_most(start_distance(image, seed), 0.1, "δᵢ")


@pc.claim(
    "netpgd.table1.repaired",
    title="Random starts usually work all the same",
    source="Table 1",
    role="repair",
    tightened={"limit": 0.001},
    probability=0.75,
    draw=image_and_seed,
    draws=20,
)
def table1_repaired(image: Array, seed: int, *, limit: float = 0.018) -> pc.Comparison:
    r"""From random starts far outside the ball of Theorem 2, Net-PGD recovers a zero from
    $n = d/2$ magnitudes to the nMSE of 0.018 in Table 1.

    An observation on the tuned solver with its restarts, tested against probability 0.75. It draws
    starts of its own, nearly flat images, and the one that wins must have $\delta_i \geq 0.5$,
    measured from the result as in the table.
    """
    outcome = perform(Task("", "", image, "magnitude", 0.5, "net-pgd", seed=seed))
    assert outcome.distances
    comparison = pc.at_most(outcome.nmse, limit, "nMSE")
    if comparison.status == "holds":  # a failure counts wherever it started
        pc.assume(pc.at_least(outcome.distances[0], 0.5))
    return comparison


@pc.claim(
    "netpgd.experiments",
    title="The networks beat our Lasso and TV at every n/d from 0.08 to 0.3",
    source="Section 6.1 and Figure 1(c)",
    role="experiment",
    probability=0.5,
    draw=image_and_seed,
    draws=36,  # the fewest at which four exceptions do not stop a refutation
    exhibit=lambda rng: exhibits.over_rates(rng, "linear"),
)
def experiments(image: Array, seed: int) -> list[pc.Comparison]:
    r"""Net-GD and Net-PGD both have a lower nMSE on a zero than Lasso and total variation, at each
    of the six rates from $n/d = 0.08$ to $0.3$.

    The paper ranks the methods without naming a rate, and "at each" is our reading. The baseline is
    our own tuned TV solver, not the paper's TVAL3 at its defaults, and the audit's zero is drawn,
    not MNIST's. So a defeat here does not show that the figure is wrong. With more measurements TV
    can be exact, while a network cannot pass its own error of representation. Tested against
    probability 0.5 over $A$.
    """
    return against_rivals(image, seed, [("linear", rate) for rate in RATES["linear"][::-1]])


@pc.claim(
    "netpgd.experiments.repaired",
    title="They do at n/d = 0.2",
    source="Section 6.1 and Figure 1(c)",
    role="repair",
    probability=0.5,
    draw=image_and_seed,
    draws=20,
    tightened={"rate": 0.3},
)
def experiments_repaired(image: Array, seed: int, *, rate: float = 0.2) -> list[pc.Comparison]:
    r"""Net-GD and Net-PGD both have a lower nMSE on a zero than our Lasso and our total variation,
    at $n/d = 0.2$.

    So the paper's ranking is reproduced where measurements are scarce; netpgd.experiments.pictured
    has $n/d = 0.1$. Tested against probability 0.5 over $A$.
    """
    return against_rivals(image, seed, [("linear", rate)])


@pc.claim(
    "netpgd.experiments.magnitudes",
    title="The networks beat our SPARTA at every n/d from 0.1 to 3",
    source="Section 6.2 and Figure 2(c)",
    role="experiment",
    probability=0.5,
    draw=image_and_seed,
    draws=20,
    exhibit=lambda rng: exhibits.over_rates(rng, "magnitude"),
)
def magnitudes(image: Array, seed: int) -> list[pc.Comparison]:
    r"""From magnitudes, Net-GD and Net-PGD both have a lower nMSE on a zero than SPARTA, at each of
    the six rates from $n/d = 0.1$ to $3$.

    The paper ranks the methods without naming a rate or SPARTA's sparsity, and "at each" is our
    reading. The baseline is our own tuned SPARTA. At $n/d = 3$, which is no longer compressive, it
    keeps every coefficient and can be exact. At 0.1 none of our methods recovers the image, so their
    order there says little. The audit's zero is drawn, not MNIST's. So a defeat here does not show
    that the figure is wrong. Tested against probability 0.5 over $A$.
    """
    least, *others = RATES["magnitude"]  # the two ends first, since a defeat ends the draw
    return against_rivals(image, seed, [("magnitude", rate) for rate in (least, *others[::-1])])


@pc.claim(
    "netpgd.experiments.magnitudes.repaired",
    title="They do at n/d = 1",
    source="Section 6.2 and Figure 2(c)",
    role="repair",
    probability=0.5,
    draw=image_and_seed,
    draws=20,
    tightened={"rate": 3.0},
)
def magnitudes_repaired(image: Array, seed: int, *, rate: float = 1.0) -> list[pc.Comparison]:
    r"""From magnitudes, Net-GD and Net-PGD both have a lower nMSE on a zero than our SPARTA, at
    $n/d = 1$.

    So the paper's ranking is reproduced between the two ends; netpgd.experiments.pictured has
    $n/d = 0.3$. Tested against probability 0.5 over $A$.
    """
    return against_rivals(image, seed, [("magnitude", rate)])


@pc.claim(
    "netpgd.experiments.pictured",
    title="At the pictured rates, the networks beat our Lasso, TV and SPARTA",
    source="Figures 1(a) and 2(a)",
    role="experiment",
    probability=0.5,
    draw=image_and_seed,
    draws=24,
    tightened={"share": 0.03},
)
def pictured(image: Array, seed: int, *, share: float = 1) -> list[pc.Comparison]:
    r"""Net-GD and Net-PGD both have a lower nMSE on a zero than Lasso and total variation at
    $n/d = 0.1$, and than SPARTA from magnitudes at $n/d = 0.3$.

    Tested against probability 0.5 over $A$. Every method is ours and tuned; TV is not TVAL3.
    """
    return against_rivals(image, seed, PICTURED.items(), share)


@pc.claim(
    "netpgd.experiments.latents",
    title="Gaussian and Hadamard latents work too",
    source="Appendix C",
    role="experiment",
    probability=0.5,
    draw=image_and_seed,
    draws=20,
    tightened={"limit": 0.0015},
)
def latents(image: Array, seed: int, *, limit: float = 0.02) -> pc.Comparison:
    r"""With $Z$ Gaussian, or rows of a Hadamard matrix, Net-PGD recovers a zero as it does with a
    uniform $Z$.

    Read as an nMSE of at most 0.02 at $n/d = 0.3$, and tested against probability 0.5.
    """
    error = partial(solved_error, image, seed, "linear", 0.3, "net-pgd")
    return pc.at_most([error("gaussian"), error("hadamard")], limit, "nMSE")


def claims_about(image: Array) -> Sequence[pc.Claim]:
    """The claims on the experiments, for another image than the drawn zero."""
    draw = partial(image_and_seed, image=image)
    return [
        replace(each, draw=draw, exhibit=None)
        for each in (pictured, experiments, magnitudes, latents)
    ]
