"""A generator from weights alone, where only names and shapes tell how the layers connect."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from priorcheck.empirical.readers.layers import (
    Layer,
    chains,
    matching,
    undecided,
    unmodelled,
    within,
)
from priorcheck.empirical.readers.limits import Refusal

MOST_UNNUMBERED = 8  # layers whose orders are tried

_NAMED = re.compile(r"(?:(?P<layer>.*)[./])?(?P<kind>weight|kernel)")
_NUMBERED = re.compile(r"(?P<group>(?:.*\.)?)[Ww](?P<number>_?\d+)")
# Stored beside a network without being part of it.
_DATA = re.compile(r"(?:.*\.)?(A|b|x|x0|y)|.*optim.*")


def find_layers(arrays: Mapping[str, np.ndarray]) -> tuple[list[Layer], dict[str, np.ndarray]]:
    """The layers X.weight (out, in), X.kernel (in, out) and W1 (out, in), and the other arrays."""
    layers, rest = [], dict(arrays)
    for name, array in arrays.items():
        if array.ndim != 2:
            continue
        if match := _NAMED.fullmatch(name):
            weight = array.T if match["kind"] == "kernel" else array
            layers.append(Layer(match["layer"] or name, weight, rest.pop(name[:-6] + "bias", None)))
        elif match := _NUMBERED.fullmatch(name):
            biases = [f"{match['group']}{letter}{match['number']}" for letter in "bB"]
            layers.append(
                Layer(name, array, rest.pop(next((b for b in biases if b in rest), ""), None))
            )
        else:
            continue
        del rest[name]
    return layers, {name: a for name, a in rest.items() if a.ndim and not _DATA.fullmatch(name)}


def _parent(name: str) -> str:
    return name.rpartition(".")[0]


def _orders(layers: list[Layer], done: list[Layer]) -> Iterator[list[Layer]]:
    if not layers:
        yield done
    for i, layer in enumerate(layers):
        if chains([*done[-1:], layer]):
            yield from _orders(layers[:i] + layers[i + 1 :], [*done, layer])


def _in_order(layers: list[Layer], everything: list[Layer], stored_in_order: bool) -> list[Layer]:
    """By the file if it records an order, else by the names' numbers, else by the shapes."""
    stems = {re.sub(r"_?\d+", "", layer.name) for layer in layers}
    parents = len({_parent(layer.name) for layer in layers})
    if parents > 1 and (
        len(stems) > 1 or parents < len(layers)
    ):  # not like blocks.0.fc, blocks.1.fc
        raise undecided(everything, "it may hold several networks")
    if stored_in_order:
        orders = [layers]
    elif len(stems) == 1:
        orders = [sorted(layers, key=lambda layer: [*map(int, re.findall(r"\d+", layer.name))])]
    else:
        orders = (
            list(islice(_orders(layers, []), 2)) if len(layers) <= MOST_UNNUMBERED else [[], []]
        )
    if len(orders) > 1:
        raise undecided(everything, "it does not record the order of its layers")
    if not orders or not chains(orders[0]):
        raise undecided(
            everything, "its layers do not form one chain, with weights read as (out, in)"
        )
    return orders[0]


def _describe(name: str, array: np.ndarray) -> Refusal:
    if re.search(r"running_|moving_|batch_?norm", name):
        return unmodelled(name, "part of a batch normalisation")
    return unmodelled(
        name,
        "a convolution" if array.ndim > 2 else f"an array of shape {array.shape} outside any layer",
    )


def choose_layers(
    arrays: Mapping[str, np.ndarray], wanted: Sequence[str] | None, stored_in_order: bool = False
) -> list[Layer]:
    """All the layers, or those `wanted`. Any other array that may act between them is refused."""
    layers, rest = find_layers(arrays)
    if wanted is None:
        suspects = rest
        chosen = _in_order(layers, layers, stored_in_order) if layers and not rest else layers
    else:
        chosen = [
            layer
            for pattern in wanted
            for layer in _in_order(matching(layers, pattern), layers, stored_in_order)
        ]
        parents, widths = (
            {_parent(layer.name) for layer in chosen},
            {len(layer.weight) for layer in chosen},
        )
        suspects = {
            name: array
            for name, array in rest.items()
            if any(within(name, pattern) for pattern in wanted)
            or (
                _parent(_parent(name)) in parents and array.ndim == 1 and array.size in {1, *widths}
            )
        }
    if suspects:
        # The most telling array first: a convolution's kernel, or a normalisation's statistics.
        name = max(suspects, key=lambda name: (suspects[name].ndim > 2, "_mean" in name))
        error = _describe(name, suspects[name])
        raise undecided(layers, str(error)) if wanted is None else error
    if not chosen:
        raise Refusal("it has no layers named like W1, fc.weight or dense/kernel")
    return chosen
