"""Table 1 and the experiments of the Net-PGD paper.

The audit ships no data, so it uses a drawn zero. `priorcheck reproduce` judges a real one.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from priorcheck.empirical.catalogue.netpgd.solves import (
    NETWORKS,
    PICTURED,
    RATES,
    RIVALS,
    Task,
    perform,
)
from priorcheck.empirical.engine.claims import Claim, Instance, claim
from priorcheck.empirical.engine.comparisons import Comparison, assume, at_least, at_most
from priorcheck.empirical.measurements.losses import nmse
from priorcheck.empirical.priors import Decoder
from priorcheck.empirical.priors.image_decoder import LatentKind
from priorcheck.empirical.readers.samples import drawn_zero
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.exhibits import Chart, Exhibit, Row, Series


def _draw(rng: np.random.Generator, image: Array | None = None) -> Instance:
    return {"image": drawn_zero() if image is None else image, "seed": int(rng.integers(2**32))}


def _error(
    image: Array, seed: int, model: str, rate: float, method: str, latent: LatentKind = "uniform"
) -> float:
    return perform(Task("", "", image, model, rate, method, seed=seed, latent=latent)).nmse


def _distance(image: Array, seed: int) -> float:
    D = Decoder.for_image(image.shape, seed=seed)
    return float(nmse(D(D.random_weights(seed)), image) ** 0.5)


def _over_starts(rng: np.random.Generator) -> Exhibit:
    distances = np.sort([_distance(**_draw(rng)) for _ in range(100)])
    series = [
        Series("random weights", distances, np.linspace(0.01, 1, 100)),
        Series("$x^0 = 0$", [1], [0.5], "points"),
        Series("Table 1", [0.914, 0.942], [0.5, 0.5], "points"),
        Series("what Lemma 2 needs", [0.1, 0.1], [0, 1], "limit"),
    ]
    row = Row("mean δᵢ of random weights", "0.914 to 0.942", f"{distances.mean():.2f}", "estimate")
    return Exhibit([row], [Chart(r"$\delta_i$", "share of starts at or below", series)])


@claim(
    "netpgd.table1",
    title="Random weights are a good enough start for Theorem 2",
    source="Table 1",
    probability=0.5,
    draw=_draw,
    draws=30,
    exhibit=_over_starts,
)
def table1(image: Array, seed: int) -> Comparison:
    r"""Uniform random initial weights meet the condition of Theorem 2,
    $\|x^0 - x^*\| \leq \delta_i\|x^*\|$ with the $\delta_i = 0.1$ of its proof.

    The paper concludes this from $\delta_i < 1$, which $x^0 = 0$ all but meets; its own table is
    nine times too far. Tested against probability 0.5, on Appendix C's network and a zero.
    """
    D = Decoder.for_image(image.shape, seed=seed)
    start = D(D.random_weights(seed))
    return at_most(np.linalg.norm(start - image.ravel()) / np.linalg.norm(image), 0.1, "δᵢ")


@claim(
    "netpgd.table1.repaired",
    title="Random starts usually work all the same",
    source="Table 1",
    role="repair",
    probability=0.75,
    draw=_draw,
    draws=20,
)
def table1_repaired(image: Array, seed: int) -> Comparison:
    r"""From random starts far outside the ball of Theorem 2, Net-PGD recovers a zero from
    $n = d/2$ magnitudes to the nMSE of 0.018 in Table 1.

    An observation on the tuned solver with its restarts, tested against probability 0.75. It draws
    starts of its own, nearly flat images, and the one that wins must have $\delta_i \geq 0.5$,
    measured from the result as in the table.
    """
    outcome = perform(Task("", "", image, "magnitude", 0.5, "net-pgd", seed=seed))
    assert outcome.distances
    comparison = at_most(outcome.nmse, 0.018, "nMSE")
    if comparison.status == "holds":  # a failure counts wherever it started
        assume(at_least(outcome.distances[0], 0.5))
    return comparison


def _over_rates(rng: np.random.Generator) -> Exhibit:
    instance, rows, charts = _draw(rng), [], []
    for model, every in RATES.items():
        rates, series = every[1::2] if model == "linear" else every[2:5], []
        for method in ("net-pgd", *RIVALS[model]):
            errors = [_error(**instance, model=model, rate=rate, method=method) for rate in rates]
            series.append(Series(method, rates, errors))
        charts.append(Chart("$n/d$", f"nMSE, {model}, one draw", series, "y"))
        ours, best = series[0].y[-1], min(series[1:], key=lambda rival: rival.y[-1])
        quantity = f"nMSE of net-pgd and {best.label}, {model}, n/d = {rates[-1]}"
        rows.append(Row(quantity, "net-pgd lower", f"{ours:.2g} and {best.y[-1]:.2g}", "witness"))
    return Exhibit(rows, charts)


@claim(
    "netpgd.experiments",
    title="On a digit, at the pictured rates, the networks beat Lasso, TV and SPARTA",
    source="Figures 1(a) and 2(a)",
    probability=0.5,
    draw=_draw,
    draws=16,
    exhibit=_over_rates,
)
def experiments(image: Array, seed: int) -> list[Comparison]:
    r"""Net-GD and Net-PGD both have a lower nMSE on a zero than Lasso and total variation at
    $n/d = 0.1$, and than SPARTA from magnitudes at $n/d = 0.3$.

    Tested against probability 0.5 over $A$, with every method tuned. These are the rates of the
    paper's pictures, and the verdict covers no others: with more measurements a rival can be
    exact, while a network cannot pass its own error of representation. So few draws can leave it
    inconclusive, but only a thorough audit has enough to refute it.
    """
    comparisons = []
    for model, rate in PICTURED.items():
        error = partial(_error, image, seed, model, rate)
        best = min(map(error, RIVALS[model]))
        comparisons += [at_most(error(name), best, f"nMSE of {name}, {model}") for name in NETWORKS]
    return comparisons


@claim(
    "netpgd.experiments.latents",
    title="Gaussian and Hadamard latents work too",
    source="Appendix C",
    role="detail",
    probability=0.5,
    draw=_draw,
    draws=8,
)
def latents(image: Array, seed: int) -> Comparison:
    r"""With $Z$ Gaussian, or rows of a Hadamard matrix, Net-PGD recovers a zero as it does with a
    uniform $Z$.

    Read as an nMSE of at most 0.02 at $n/d = 0.3$, and tested against probability 0.5. Only a
    thorough audit has enough draws to refute it.
    """
    error = partial(_error, image, seed, "linear", 0.3, "net-pgd")
    return at_most([error("gaussian"), error("hadamard")], 0.02, "nMSE")


def claims_about(image: Array) -> Sequence[Claim]:
    """The claims on the experiments, for another image than the drawn zero."""
    draw = partial(_draw, image=image)
    return [replace(each, draw=draw, exhibit=None) for each in (experiments, latents)]
