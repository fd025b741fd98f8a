"""From a traced output to a chain of layers, and the check of that chain against its source."""

from collections.abc import Callable, Sequence
from graphlib import TopologicalSorter
from typing import Any

import numpy as np
from scipy import sparse

from priorcheck.empirical.priors.tracing.operations import folded
from priorcheck.empirical.priors.tracing.tensors import Node, Tensor
from priorcheck.empirical.runtime import Array, stream
from priorcheck.kernels.activations import Activation, Identity
from priorcheck.kernels.layers import Dense, Layer, Linear
from priorcheck.kernels.wiring import Beside, Taps, unwrapped

Chain = tuple[list[Layer], int, tuple[int, ...]]  # with its inputs, and its output's shape

SCALES = 2.0 ** np.array([0, 0, -10, -3, 2, 2, 5, 5, 10, 10, 20, 20])  # of the latents compared


def _in_order(output: Tensor) -> list[Node]:
    needs, waiting = dict[Node, list[Node]](), list(output.parts)
    while waiting:
        if (node := waiting.pop()) not in needs:
            needs[node] = list(node.input.parts) if node.input else []
            waiting += needs[node]
    return list(TopologicalSorter(needs).static_order())


def _wiring(state: Sequence[Node], wanted: Sequence[Tensor]) -> list[Layer]:
    """From the nodes of the `state`, end to end, to the `wanted` values, end to end."""
    blocks = [[x.parts.get(n, sparse.csr_array((x.size, n.size))) for n in state] for x in wanted]
    matrix, shift = sparse.block_array(blocks, format="csr"), np.hstack([x.shift for x in wanted])
    square = matrix.shape[0] == matrix.shape[1] and not shift.any()
    idle = square and not (matrix != sparse.eye_array(len(shift))).nnz
    return [] if idle else [Taps.of(matrix, shift)]


def chain(latent: Tensor, output: Any) -> Chain:
    """A value that a later layer needs travels beside those between."""
    if not isinstance(output, Tensor) or not output.parts:
        raise ValueError("the output does not depend on the latent")
    nodes = _in_order(output := folded(output))
    if [node for node in nodes if not node.layer] != list(latent.parts):
        raise ValueError("the output depends on more than one input")
    inputs: Any = [node.input for node in nodes[1:]] + [output]
    last_use = {source: i for i, x in enumerate(inputs) for source in x.parts}
    layers, state = list[Layer](), nodes[:1]
    for i, node in enumerate(nodes[1:]):
        kept, layer = [source for source in state if last_use[source] > i], node.layer
        assert layer
        layers += _wiring(state, [inputs[i], *(source.output() for source in kept)])
        if layers and isinstance(layers[-1], Dense) and not isinstance(layer, Activation):
            layers += [Identity()] * isinstance(layer, Dense)
        passing = sum(source.size for source in kept)
        layers.append(Beside(layer, inputs[i].size, passing) if kept else layer)
        state = [node, *kept]
    layers += _wiring(state, [output])
    if not layers or isinstance(layers[-1], Dense):
        layers.append(Identity())
    for linear in (x for x in map(unwrapped, layers) if isinstance(x, Linear)):
        if not (np.isfinite(linear.weight).all() and np.isfinite(linear.bias).all()):
            raise ValueError("its weights hold NaN or infinity, or divide by zero")
    return layers, latent.size, output.shape[output.ndim > 1 and output.shape[0] == 1 :]


def _outputs(layers: Sequence[Layer], x: Array, noise: float = 0) -> tuple[Array, Array]:
    """With noise on each layer's input, as a share of its size; and the largest value on the way."""
    rng, largest = stream(0, "rounding"), np.zeros(len(x))
    for layer in layers:
        size = noise * np.abs(x).max(axis=1, keepdims=True)
        x = layer.forward(x + size * rng.uniform(-1, 1, x.shape) if noise else x)
        largest = np.maximum(largest, np.abs(x).max(axis=1))
    return x, largest


def compare(found: Chain, source: Callable[[Array], Any], floats: Any) -> None:
    """Refuse a chain that differs from its source by more than the source's own rounding.

    `floats` is the `finfo` of the numbers in which the source computes.
    """
    (layers, inputs, _), eps = found, float(floats.eps)
    latents = np.round(stream(0, "comparison").normal(size=(len(SCALES), inputs)) * 16) / 16
    latents[1::2] = -latents[::2]  # so that a single input takes both signs
    latents *= SCALES[:, None]  # they stay exact in any float type
    with np.errstate(all="ignore"):
        ours, largest = _outputs(layers, latents)
        # A saturating layer leaves large latents with outputs that are small beside their rounding.
        blur = np.abs(_outputs(layers, latents, 32 * eps)[0] - ours).max(axis=1)
    room = np.maximum(largest, np.abs(latents).max(axis=1)) < float(floats.max) / 1024
    for i in np.flatnonzero(room | (SCALES <= 1)):
        theirs, seen = np.ravel(source(latents[i])), ours[max(SCALES[i], 4) >= SCALES]
        error = np.abs(ours[i] - theirs).max() if theirs.shape == ours[i].shape else np.inf
        allowed = eps**0.5 * np.ptp(seen, axis=0).max() + eps**0.75 * np.abs(seen).max()
        if not error <= allowed + blur[i] * (SCALES[i] > 4):
            raise ValueError(
                f"its outputs differ by up to {error:.2g} from those of the layers that were read, "
                f"on a scale of {np.abs(seen).max():.2g}, at a latent with entries of about "
                f"{SCALES[i]:.2g}: it does something that they do not show"
            )
