"""Random instances that several claims share."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import priorcheck as pc
from priorcheck.empirical.runtime import Array


def floats(*shape: int, bound: float = 1.0) -> st.SearchStrategy[Array]:
    return arrays(float, shape, elements=st.floats(-bound, bound), fill=st.nothing())


def small_integers(*shape: int, bound: int = 3) -> st.SearchStrategy[Array]:
    """Ties, zeros and kinks are common among these, and float64 multiplies them exactly."""
    return arrays(int, shape, elements=st.integers(-bound, bound), fill=st.nothing())


def decoder(
    rng: np.random.Generator, latent_rows: int, channels: list[int], pixels: int
) -> pc.Decoder:
    return pc.Decoder.random(latent_rows, channels, pixels, seed=int(rng.integers(2**32)))


def weights(rng: np.random.Generator, prior: pc.Decoder) -> list[Array]:
    """Random weights whose image is not zero."""
    while True:
        if prior(drawn := prior.unflatten(prior.start(rng))).any():
            return drawn
