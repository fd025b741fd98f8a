"""One draw of the Net-PGD paper's experiments, for the claims on them."""

from collections.abc import Iterable
from functools import partial

import numpy as np

import priorcheck as pc

from ..shared.internals import Array, Instance, LatentKind, drawn_zero
from .solves import NETWORKS, RIVALS, Task, perform


def image_and_seed(rng: np.random.Generator, image: Array | None = None) -> Instance:
    return {"image": drawn_zero() if image is None else image, "seed": int(rng.integers(2**32))}


def solved_error(
    image: Array, seed: int, model: str, rate: float, method: str, latent: LatentKind = "uniform"
) -> float:
    return perform(Task("", "", image, model, rate, method, seed=seed, latent=latent)).nmse


def start_distance(image: Array, seed: int) -> float:
    """The least δᵢ = ‖x⁰ − x̂‖/‖x̂‖ of random weights, over all x̂ within 0.1‖x*‖ of x*."""
    D = pc.Decoder.for_image(image.shape, seed=seed)
    return (float(pc.nmse(D(D.random_weights(seed)), image) ** 0.5) - 0.1) / 1.1


def against_rivals(
    image: Array, seed: int, settings: Iterable[tuple[str, float]], share: float = 1
) -> list[pc.Comparison]:
    """Each network against the best rival at each model and rate, up to the first defeat."""
    comparisons = []
    for model, rate in settings:
        error = partial(solved_error, image, seed, model, rate)
        best = min(map(error, RIVALS[model]))
        for name in NETWORKS:
            label = f"nMSE of {name}, {model}, n/d = {rate:g}"
            comparisons.append(pc.at_most(error(name), share * best, label))
            if comparisons[-1].status == "fails":
                return comparisons
    return comparisons
