"""Is my lemma true, and what is C?  Run `priorcheck check my_lemma.py`, then this file."""

import numpy as np

import priorcheck as pc


def layer(rng, d, k=2):
    return rng.normal(size=(d, k)) / np.sqrt(d)


@pc.claim("draft.wdc", probability=0.95, draw=lambda rng: {"W": layer(rng, 400)})
def wide_layers(W):
    r"""A Gaussian $400 \times 2$ layer has WDC error at most $0.25$, with probability $0.95$."""
    return pc.at_most(pc.wdc(W), 0.25, "WDC error")


if __name__ == "__main__":
    sizes = {"d": [100, 400, 1600]}
    print(
        pc.fit_constant(lambda rng, d: pc.wdc(layer(rng, d)), lambda d: d**-0.5, sizes, trials=200)
    )
