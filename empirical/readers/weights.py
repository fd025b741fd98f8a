"""A generator from weights alone, where only names and shapes tell how the layers connect."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, islice, pairwise

import numpy as np

from priorcheck.empirical.priors import Generator
from priorcheck.empirical.readers.layers import Layer, matching, undecided, within
from priorcheck.empirical.readers.limits import Refusal
from priorcheck.empirical.readers.reparametrised import plain_weights

MOST_UNNUMBERED = 8  # layers whose orders are tried

_NAMED = re.compile(r"(?:(?P<layer>.*)[./])?(?P<kind>weight|kernel)")
_NUMBERED = re.compile(r"(?P<group>(?:.*\.)?)(?:[Ww]s?|[Ww]eights?)(?P<number>_?\d+)")
_BIASES = ("b", "B", "bs", "bias", "biases")
# Stored beside a network without being part of it. An optimiser's state shows by its form.
_DATA = re.compile(
    r"(?:.*\.)?(A|x|x0|y|epoch|step|\w*loss|num_batches_tracked|\w*rng_state|fixed_(noise|z)"
    r"|state\.\d+\.\w+|param_groups\W.*)|.*optim.*"
)
_ANOTHER_NETWORK = re.compile(r"(?i)(?:^|[._])(enc|disc|critic|classif|(net_?)?d(\.|_state))")


def needs_a_graph(name: str, kind: str) -> Refusal:
    return Refusal(
        f"{name} is {kind}, which weights alone do not describe. Load them into their module and "
        "call Generator.from_torch(module, latent_shape), or save the whole model as ONNX or .keras"
    )


def _take(arrays: dict[str, np.ndarray], *names: str) -> np.ndarray | None:
    return next((arrays.pop(name) for name in names if name in arrays), None)


def find_layers(arrays: Mapping[str, np.ndarray]) -> tuple[list[Layer], dict[str, np.ndarray]]:
    """The layers X.weight (out, in), X.kernel (in, out) and W1 (out, in), and the other arrays."""
    layers, rest = [], plain_weights(arrays)
    for name, array in list(rest.items()):
        if array.ndim != 2:
            continue
        if (match := _NAMED.fullmatch(name)) and array.dtype.itemsize > 1:  # else it is quantised
            weight = array.T if match["kind"] == "kernel" else array
            bias = _take(rest, name[:-6] + "bias", name[:-6] + "b")
            layers.append(Layer(match["layer"] or name, weight, bias))
        elif match := _NUMBERED.fullmatch(name):
            biases = (match["group"] + stem + match["number"] for stem in _BIASES)
            layers.append(Layer(name, array, _take(rest, *biases), ours=True))
        else:
            continue
        del rest[name]
    return layers, {name: a for name, a in rest.items() if not _DATA.fullmatch(name)}


def _chains(layers: Sequence[Layer]) -> bool:
    return all(
        first.weight.shape[0] == second.weight.shape[1] for first, second in pairwise(layers)
    )


def _parent(name: str) -> str:
    return name.rpartition(".")[0]


def _orders(layers: list[Layer], done: list[Layer]) -> Iterator[list[Layer]]:
    if not layers:
        yield done
    for i, layer in enumerate(layers):
        if _chains([*done[-1:], layer]):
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
    if not orders or not _chains(orders[0]):
        raise undecided(
            everything, "its layers do not form one chain, with weights read as (out, in)"
        )
    return orders[0]


def _is_kernel(name: str, array: np.ndarray) -> bool:
    return array.ndim > 2 and bool(re.search(r"(?i)weight|kernel|filter|conv|\bw_?\d", name))


def _describe(name: str, array: np.ndarray) -> Refusal:
    if re.search(r"running_|moving_|batch_?norm", name):
        return needs_a_graph(name, "part of a batch normalisation")
    other = f"an array of {array.dtype}, of shape {array.shape}, outside any dense layer"
    return needs_a_graph(name, "a convolution" if _is_kernel(name, array) else other)


def _is_apart(
    name: str, array: np.ndarray, wanted: Sequence[str], chosen: list[Layer], spare: list[Layer]
) -> bool:
    """Whether an array outside the chosen layers is known to be no part of their network."""
    if any(name.startswith(f"{x.name}.") for x in chosen) or any(within(name, w) for w in wanted):
        return False
    if _ANOTHER_NETWORK.search(name) and not any(_ANOTHER_NETWORK.search(x.name) for x in chosen):
        return True
    if any(name == f"{layer.name}.weight" for layer in spare):
        return True
    if _is_kernel(name, array):
        return False
    for group in accumulate(f"{part}." for part in _parent(name).split(".")):
        theirs, ours = (any(f"{x.name}.".startswith(group) for x in xs) for xs in (spare, chosen))
        if theirs and not ours:
            return True
    if any(not x.ours and name.startswith(_parent(x.name)) for x in chosen):
        return False  # all that a framework stores of a module is part of it
    if array.size == 1:
        return not re.search(r"weight|scale|slope|alpha|gamma", name)
    return not (array.size in array.shape and any(array.size == x.weight.shape[0] for x in chosen))


def choose_layers(
    arrays: Mapping[str, np.ndarray], wanted: Sequence[str] | None, stored_in_order: bool = False
) -> list[Layer]:
    """All the layers, or those `wanted`. Any other array that may belong with them is refused."""
    layers, rest = find_layers(arrays)
    if wanted is None:
        chosen = _in_order(layers, layers, stored_in_order) if layers and not rest else layers
    else:
        groups = [matching(layers, pattern) for pattern in wanted]
        chosen = [x for group in groups for x in _in_order(group, layers, stored_in_order)]
        spare = [layer for layer in layers if all(layer is not other for other in chosen)]
        rest |= {f"{layer.name}.weight": layer.weight for layer in spare}
        rest = {n: a for n, a in rest.items() if not _is_apart(n, a, wanted, chosen, spare)}
    if rest and (
        layers or any(_is_kernel(*pair) or _NAMED.fullmatch(pair[0]) for pair in rest.items())
    ):
        # The most telling array first: a convolution's kernel, or a normalisation's statistics.
        name = max(rest, key=lambda name: (_is_kernel(name, rest[name]), "_mean" in name))
        error, ours = _describe(name, rest[name]), layers and all(layer.ours for layer in layers)
        choice_helps = layers and not wanted and (ours or _ANOTHER_NETWORK.search(name))
        raise undecided(layers, str(error)) if choice_helps else error
    if not chosen:
        raise Refusal(
            "it has no layers named like W1, fc.weight or dense/kernel; for a matrix, give --key"
        )
    return chosen


def generator(layers: Sequence[Layer], output: str | None, hidden: str | None) -> Generator:
    found, missing = ", ".join(map(str, layers)), []
    if not _chains(layers):
        raise Refusal(f"these layers do not fit together, with weights read as (out, in): {found}")
    if hidden is None and layers[1:] and not all(layer.ours for layer in layers):
        missing.append("--hidden (hidden=) for those between, such as relu or leaky_relu:0.2")
    if output is None:
        missing.append("--output (output=) for the last, such as relu, linear, sigmoid or tanh")
    if missing or output is None:
        raise Refusal(
            f"it has {found} but does not record their activations; give {', and '.join(missing)}"
        )
    # MATLAB has no vectors, only rows and columns.
    biases = [
        b.ravel() if b is not None and b.size in b.shape else b for b in (x.bias for x in layers)
    ]
    return Generator([layer.weight for layer in layers], biases, output, hidden or "relu")
