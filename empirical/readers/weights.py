"""A generator from weights alone, where only names and shapes tell how the layers connect."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, islice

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
_DATA = re.compile(r"(?:.*\.)?(A|x|x0|y|epoch|step|\w*loss|num_batches_tracked)|.*optim.*")


def _take(arrays: dict[str, np.ndarray], *names: str) -> np.ndarray | None:
    return next((arrays.pop(name) for name in names if name in arrays), None)


def find_layers(arrays: Mapping[str, np.ndarray]) -> tuple[list[Layer], dict[str, np.ndarray]]:
    """The layers X.weight (out, in), X.kernel (in, out) and W1 (out, in), and the other arrays."""
    layers, rest = [], dict(arrays)
    for name, array in arrays.items():
        if array.ndim != 2:
            continue
        if match := _NAMED.fullmatch(name):
            weight = array.T if match["kind"] == "kernel" else array
            layers.append(
                Layer(
                    match["layer"] or name, weight, _take(rest, name[:-6] + "bias", name[:-6] + "b")
                )
            )
        elif match := _NUMBERED.fullmatch(name):
            biases = (match["group"] + stem + match["number"] for stem in ("b", "B", "bias"))
            layers.append(Layer(name, array, _take(rest, *biases)))
        else:
            continue
        del rest[name]
    return layers, {name: a for name, a in rest.items() if not _DATA.fullmatch(name)}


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


def _may_act(
    name: str,
    array: np.ndarray,
    wanted: Sequence[str],
    chosen: list[Layer],
    spare: Mapping[str, np.ndarray],
) -> bool:
    """Whether an array outside the chosen layers may belong to their network all the same."""
    if any(name.startswith(f"{layer.name}.") for layer in chosen) or any(
        within(name, w) for w in wanted
    ):
        return True
    groups = accumulate(f"{part}." for part in _parent(name).split("."))
    if any(
        any(other.startswith(group) for other in spare)
        and not any(c.name.startswith(group) for c in chosen)
        for group in groups
    ):
        return False  # it lies with the layers of another network
    if array.size == 1:
        return bool(re.search(r"weight|scale|slope|alpha|gamma", name))
    return array.size in array.shape and any(array.size == len(layer.weight) for layer in chosen)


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
        spare = {
            f"{layer.name}.weight": layer.weight
            for layer in layers
            if all(layer is not c for c in chosen)
        }
        suspects = {
            n: a for n, a in (rest | spare).items() if _may_act(n, a, wanted, chosen, spare)
        }
    if suspects and (layers or any(array.ndim > 2 for array in suspects.values())):
        # The most telling array first: a convolution's kernel, or a normalisation's statistics.
        name = max(suspects, key=lambda name: (suspects[name].ndim > 2, "_mean" in name))
        error = _describe(name, suspects[name])
        raise error if wanted or not layers else undecided(layers, str(error))
    if not chosen:
        raise Refusal(
            "it has no layers named like W1, fc.weight or dense/kernel; for a matrix, give --key"
        )
    return chosen
