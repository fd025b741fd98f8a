"""One draw of the Net-PGD paper's experiments, for the claims on them."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from priorcheck.empirical.catalogue.netpgd.solves import NETWORKS, RIVALS, Task, perform
from priorcheck.empirical.engine.claims import Instance
from priorcheck.empirical.engine.comparisons import Comparison, at_most
from priorcheck.empirical.measurements.models import nmse
from priorcheck.empirical.priors import Decoder
from priorcheck.empirical.priors.image_decoder import LatentKind
from priorcheck.empirical.readers.samples import drawn_zero
from priorcheck.empirical.runtime import Array


def image_and_seed(rng: np.random.Generator, image: Array | None = None) -> Instance:
    return {"image": drawn_zero() if image is None else image, "seed": int(rng.integers(2**32))}


def solved_error(
    image: Array, seed: int, model: str, rate: float, method: str, latent: LatentKind = "uniform"
) -> float:
    return perform(Task("", "", image, model, rate, method, seed=seed, latent=latent)).nmse


def start_distance(image: Array, seed: int) -> float:
    """The least δᵢ = ‖x⁰ − x̂‖/‖x̂‖ of random weights, over all x̂ within 0.1‖x*‖ of x*."""
    D = Decoder.for_image(image.shape, seed=seed)
    return (float(nmse(D(D.random_weights(seed)), image) ** 0.5) - 0.1) / 1.1


def against_rivals(
    image: Array, seed: int, settings: Iterable[tuple[str, float]], share: float = 1
) -> list[Comparison]:
    """Each network against the best rival at each model and rate, up to the first defeat."""
    comparisons = []
    for model, rate in settings:
        error = partial(solved_error, image, seed, model, rate)
        best = min(map(error, RIVALS[model]))
        for name in NETWORKS:
            label = f"nMSE of {name}, {model}, n/d = {rate:g}"
            comparisons.append(at_most(error(name), share * best, label))
            if comparisons[-1].status == "fails":
                return comparisons
    return comparisons
