"""A generator from a file that records its operations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from priorcheck.empirical.priors import Generator
from priorcheck.empirical.readers.layers import Layer, generator, matching, undecided, unmodelled
from priorcheck.empirical.readers.limits import Refusal


@dataclass(frozen=True)
class Node:
    """`op` is "dense" (with `layer`), "bias" (with `bias`), an activation, "linear" for anything
    that changes no value, or else the file's own name for the operation."""

    name: str
    op: str
    inputs: Sequence[str]
    layer: Layer | None = None
    bias: np.ndarray | None = None


def _path(nodes: Sequence[Node], chosen: list[Layer], everything: list[Layer]) -> list[Node]:
    """The nodes from the first chosen layer to the last, and on through its activation."""
    by_name = {node.name: node for node in nodes}
    first, last = (
        next(node for node in nodes if node.layer is layer) for layer in (chosen[0], chosen[-1])
    )
    path = [last]
    while path[0] is not first:
        if len(path[0].inputs) > 1:
            raise unmodelled(path[0].name, f"{path[0].op} of several branches")
        if not path[0].inputs or path[0].inputs[0] not in by_name or len(path) > len(nodes):
            raise undecided(everything, f"{last.name} does not follow from {first.name}")
        path.insert(0, by_name[path[0].inputs[0]])
    if [node.layer.name for node in path if node.layer] != [layer.name for layer in chosen]:
        raise undecided(everything, "the layers do not form one chain")
    while after := [node for node in nodes if path[-1].name in node.inputs and not node.layer]:
        if len(after) > 1 or len(path) > len(nodes):
            raise Refusal(f"the network branches after {path[-1].name}")
        path += after
    return path


def trace(nodes: Sequence[Node], wanted: Sequence[str] | None, output: str | None) -> Generator:
    """`nodes` are in an order in which they can be computed."""
    everything = [node.layer for node in nodes if node.layer]
    known = ("dense", "bias", "linear", "relu", "sigmoid", "tanh")
    if wanted is None and (other := next((node for node in nodes if node.op not in known), None)):
        raise undecided(everything, str(unmodelled(other.name, other.op)))
    chosen = (
        everything
        if wanted is None
        else [x for pattern in wanted for x in matching(everything, pattern)]
    )
    if not chosen:
        raise Refusal("it has no dense layers")
    path = _path(nodes, chosen, everything)
    on_path = {node.name for node in path}
    if wanted is None and (
        other := next((n for n in nodes if n.op != "linear" and n.name not in on_path), None)
    ):
        raise undecided(
            everything, str(unmodelled(other.name, f"{other.op} outside the chain of layers"))
        )

    layers, activation = list[Layer](), "relu"
    for node in path:
        if node.layer:
            if activation != "relu":
                raise unmodelled(f"the activation before {node.name}", activation)
            layers.append(node.layer)
            activation = "linear"
        elif node.bias is not None and activation == "linear":
            layer = layers[-1]
            bias = np.broadcast_to(node.bias.ravel(), len(layer.weight)).astype(float)
            layers[-1] = replace(layer, bias=bias if layer.bias is None else layer.bias + bias)
        elif node.op in known[3:] and activation == "linear":
            activation = node.op
        elif node.op != "linear":
            raise unmodelled(
                node.name, node.op if activation == "linear" else f"{node.op} after {activation}"
            )
    if output not in (None, activation):
        raise Refusal(f"it records that the last activation is {activation}, not {output}")
    return generator(layers, activation)
