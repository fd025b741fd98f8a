"""Charts and tables for the Net-PGD paper's experiments."""

import numpy as np

import priorcheck as pc

from .contests import image_and_seed, solved_error, start_distance
from .solves import NETWORKS, RATES, RIVALS


def over_starts(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    distances = np.sort([start_distance(**image_and_seed(rng)) for _ in range(100)])
    series = [
        pc.exhibits.Series("random weights, at least", distances, np.linspace(0.01, 1, 100)),
        pc.exhibits.Series("$x^0 = 0$", [1], [0.5], "points"),
        pc.exhibits.Series("Table 1", [0.914, 0.942], [0.5, 0.5], "points"),
        pc.exhibits.Series("what Lemma 2 needs", [0.1, 0.1], [0, 1], "limit"),
    ]
    row = pc.exhibits.Row(
        "mean δᵢ of PyTorch's default weights, on a drawn zero",
        "0.914 to 0.942",
        f"≥ {distances.mean():.2f}",
        "estimate",
    )
    return pc.exhibits.Exhibit(
        [row], [pc.exhibits.Chart(r"$\delta_i$", "share of starts at or below", series)]
    )


def over_rates(rng: np.random.Generator, model: str) -> pc.exhibits.Exhibit:
    instance, rates = image_and_seed(rng), RATES[model]
    errors = {
        method: np.array(
            [solved_error(**instance, model=model, rate=rate, method=method) for rate in rates]
        )
        for method in (*NETWORKS, *RIVALS[model])
    }
    ours = np.max([errors[name] for name in NETWORKS], axis=0)
    theirs = np.min([errors[name] for name in RIVALS[model]], axis=0)
    rows = [
        pc.exhibits.Row(
            f"nMSE of the worse network and of our best baseline, one draw at n/d = {rate:g}",
            "network lower",
            f"{network:.2g} and {rival:.2g}",
            "witness",
        )
        for rate, network, rival in zip(rates, ours, theirs, strict=True)
    ]
    series = [pc.exhibits.Series(method, rates, each) for method, each in errors.items()]
    return pc.exhibits.Exhibit(
        rows, [pc.exhibits.Chart("$n/d$", f"nMSE, {model}, one draw", series, "y")]
    )
