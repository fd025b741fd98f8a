"""A network's Lipschitz constant, from the size of its weights."""

from collections.abc import Iterator

import numpy as np

import priorcheck as pc

from ..shared.internals import Instance
from .sensing import network


def _printed(G: pc.Generator) -> float:
    return float((G.width * max(abs(W).max() for W in G.weights)) ** G.depth)


def _networks(rng: np.random.Generator) -> Iterator[Instance]:
    """With weights ever closer to the largest allowed, where the bound is reached."""
    for lowest in [-1, 0, 0.99] * 10:
        depth, width = rng.integers(1, 4), rng.integers(2, 5)
        weights = rng.uniform(lowest, 1, (depth, width, width))
        biases = rng.normal(size=(depth, width))
        yield {"G": pc.Generator(list(weights), list(biases))}


def _shares(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    ones, vae = pc.Generator([np.ones((3, 3))] * 3), network(rng, [20, 500, 500, 784])
    reached, found = (pc.lipschitz(G, effort="quick") for G in (ones, vae))
    return [
        pc.exhibits.Row(
            "L with all weights 1, c = d = 3",
            f"{_printed(ones):g}",
            f"{reached.lower:.6g}",
            "witness",
        ),
        pc.exhibits.Row(
            "L of a Gaussian 20 → 500 → 500 → 784", f"{_printed(vae):.2g}", str(found), "bracket"
        ),
    ]


@pc.claim(
    "bora.lemma85",
    title="A network is (Mcw)ᵈ-Lipschitz",
    source="Lemma 8.5",
    aimed=_networks,
    tightened={"M": 0.99},
    sharp=_shares,
)
def lemma85(G: pc.Generator, *, M: float = 1) -> pc.Comparison:
    r"""A network of $d$ layers, with at most $c$ nodes in each, weights of size at most $w$ and
    $M$-Lipschitz activations, is $(Mcw)^d$-Lipschitz.

    The input counts as a layer, so $k \leq c$. Attacked on ReLU networks with biases. The bound is
    reached, and though it is far off for typical weights, only $\log L$ enters the theorems.
    """
    return pc.at_most(
        pc.lipschitz(G, effort="quick"), M**G.depth * _printed(G), "Lipschitz constant"
    )
