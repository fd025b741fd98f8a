"""Draws of the two noise models, and the level ω of the noise that a network sees."""

from collections.abc import Callable, Sequence

import numpy as np

import priorcheck as pc

from ..shared.internals import FRAME, Array, split_plane
from ..shared.networks import gaussian_network


def network_and_truth(
    rng: np.random.Generator, widths: Sequence[int]
) -> tuple[pc.Generator, Array]:
    """A Gaussian network, and a latent with ‖G(x⋆)‖ = 1."""
    G = gaussian_network(rng, widths)
    x0 = G.start(rng)
    return G, x0 / np.linalg.norm(G(x0))


def wishart_noise(rng: np.random.Generator, spike: Array, sigma: float, samples: int) -> Array:
    """Σ_N − Σ, for rows u·y⋆ + σz."""
    n = len(spike)
    Y = np.outer(rng.normal(size=samples), spike) + sigma * rng.normal(size=(samples, n))
    return Y.T @ Y / samples - np.outer(spike, spike) - sigma**2 * np.eye(n)


def noise_level(G: pc.Generator, H: Array) -> float:
    """The largest 2ᵈ‖ΛₓᵀHΛₓ‖ over all sectors of a network with two inputs."""
    columns = np.concatenate([fan.columns for fan in split_plane(G.weights, [0] * G.depth, FRAME)])
    seen = (columns.reshape(-1, len(H)) @ H).reshape(columns.shape) @ columns.swapaxes(1, 2)
    return 2**G.depth * float(np.abs(np.linalg.eigvalsh(seen)).max())


def least_constant(name: str, printed: int, needed: Callable[[], float]) -> list[pc.exhibits.Row]:
    """The constant that 95% of 200 draws stay within."""
    quantile = np.quantile([needed() for _ in range(200)], 0.95)
    return [
        pc.exhibits.Row(
            f"{name}, for 95% of 2 → 20 → 60 networks", f"{printed}", f"{quantile:.2g}", "estimate"
        )
    ]
