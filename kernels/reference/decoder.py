"""Z_{l+1} = U_l·relu(Z_l·W_l) and x = Z_L·W_L, with derivatives in the weights.

The weights may have leading batch axes, and all arrays may be CuPy's.
"""

from collections.abc import Sequence

import numpy as np

from priorcheck.theory.domains import Array


def forward(
    latent: Array, upsamplers: Sequence[Array], weights: Sequence[Array]
) -> tuple[Array, list[Array]]:
    """The image, and the inputs Z_1 … Z_L of the layers for `pull_back`."""
    inputs = [latent]
    for upsampler, matrix in zip(upsamplers, weights[:-1], strict=True):
        inputs.append(upsampler @ np.maximum(inputs[-1] @ matrix, 0))
    return (inputs[-1] @ weights[-1])[..., 0], inputs


def pull_back(
    upsamplers: Sequence[Array], weights: Sequence[Array], inputs: Sequence[Array], cotangent: Array
) -> list[Array]:
    """The gradient of ⟨cotangent, x⟩ in each W_l. Leading axes of `cotangent` are a batch."""
    back = cotangent[..., None]
    gradients = [inputs[-1].swapaxes(-1, -2) @ back]
    for layer in reversed(range(len(upsamplers))):
        active = inputs[layer] @ weights[layer] > 0
        back = active * (upsamplers[layer].T @ back @ weights[layer + 1].swapaxes(-1, -2))
        gradients.append(inputs[layer].swapaxes(-1, -2) @ back)
    return gradients[::-1]


def jacobian(
    upsamplers: Sequence[Array], weights: Sequence[Array], inputs: Sequence[Array]
) -> Array:
    """Pixels × weights, the columns in the order of the flattened W_1 … W_L."""
    gradients = pull_back(upsamplers, weights, inputs, np.eye(len(inputs[-1])))
    return np.hstack([gradient.reshape(len(gradient), -1) for gradient in gradients])
