"""A generator in float32, for searches whose answer is evaluated again in float64."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array, stream
from priorcheck.kernels.activations import Relu
from priorcheck.kernels.layers import Dense, Layer, PullBack

LARGEST = 1e8  # and its inverse: norms whose fourth powers float32 still holds


@dataclass(frozen=True, eq=False)
class _ReluThenDense(Layer):
    """Both layers in one Numba kernel, for a batch on the CPU. `weight` is (in, out)."""

    weight: Array
    bias: Array

    def linearise(self, x: Array, *weights: Array) -> tuple[Array, PullBack]:
        from priorcheck.kernels.jit.rectified import backward, forward

        x = np.ascontiguousarray(x)
        return forward(x, self.weight, self.bias), lambda back: (
            backward(x, self.weight, np.ascontiguousarray(back)),
        )


@lru_cache(maxsize=1)
def single_precision(G: Generator, fuse: bool) -> Generator | None:
    """None if float32 would blur the differences between G's signals, or overflow."""
    single = G.converted(lambda x: x.astype("f") if x.dtype.kind == "f" else x)
    layers: list[Layer] = []
    for before, layer in zip((None, *single.layers), single.layers, strict=False):
        if fuse and type(before) is Relu and type(layer) is Dense and layer.weight.size > 1 << 15:
            layers[-1] = _ReluThenDense(layer.weight.T.copy(), layer.bias)
        else:
            layers.append(layer)
    single.layers = tuple(layers)
    latents = stream(0, "precision").normal(size=(4, G.latent_dim))
    signals = G.signal(latents)
    error = np.abs(single.signal(latents.astype("f")) - signals).max()
    return single if 1e3 * error + 1 / LARGEST < np.ptp(signals, axis=0).max() < LARGEST else None
